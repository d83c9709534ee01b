// RUN: qopt %s --qv-scatter-to-slice -o %t
// RUN: FileCheck %s --implicit-check-not=stablehlo < %t
// RUN: mlir-opt %t -o /dev/null

// CHECK-LABEL: @index_array_is_a_loop_over_guarded_rows(
// CHECK:      scf.for
// CHECK-NOT:  scf.for
// CHECK:        tensor.extract %arg2
// CHECK:        scf.if
// CHECK:          linalg.generic {{.*}} : tensor<1000000xf64>
// CHECK:          tensor.insert_slice
func.func @index_array_is_a_loop_over_guarded_rows(
    %x: tensor<5x1000000xf64>, %u: tensor<3x1000000xf64>, %at: tensor<3x1xi32>) -> tensor<5x1000000xf64> {
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    %c = "stablehlo.add"(%old, %new) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    "stablehlo.return"(%c) : (tensor<f64>) -> ()
  }) : (tensor<5x1000000xf64>, tensor<3x1xi32>, tensor<3x1000000xf64>) -> tensor<5x1000000xf64>
  return %r : tensor<5x1000000xf64>
}

// CHECK-LABEL: @permuted_indices_in_range_need_no_guard(
// CHECK:     scf.for
// CHECK-NOT: scf.if
// CHECK:       tensor.insert %
func.func @permuted_indices_in_range_need_no_guard(
    %x: tensor<5xf64>, %u: tensor<3xf64>) -> tensor<5xf64> {
  %at = arith.constant dense<[[0], [2], [1]]> : tensor<3x1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<5xf64>, tensor<3x1xi32>, tensor<3xf64>) -> tensor<5xf64>
  return %r : tensor<5xf64>
}

// CHECK-LABEL: @repeated_index_is_no_slice(
// CHECK: scf.for
// CHECK:   arith.addf {{.*}} : f64
func.func @repeated_index_is_no_slice(
    %x: tensor<5xf64>, %u: tensor<3xf64>) -> tensor<5xf64> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<3x1xi32>}> : () -> tensor<3x1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    %c = "stablehlo.add"(%old, %new) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    "stablehlo.return"(%c) : (tensor<f64>) -> ()
  }) : (tensor<5xf64>, tensor<3x1xi32>, tensor<3xf64>) -> tensor<5xf64>
  return %r : tensor<5xf64>
}

// CHECK-LABEL: @stride_that_runs_out_drops_only_its_last_window(
// CHECK: scf.for
// CHECK:   arith.muli
// CHECK:   scf.if
func.func @stride_that_runs_out_drops_only_its_last_window(
    %x: tensor<4xf64>, %u: tensor<3xf64>) -> tensor<4xf64> {
  %at = "stablehlo.constant"() <{value = dense<[[0], [2], [4]]> : tensor<3x1xi32>}> : () -> tensor<3x1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<4xf64>, tensor<3x1xi32>, tensor<3xf64>) -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// CHECK-LABEL: @overlapping_windows_are_no_slice(
// CHECK: scf.for
// CHECK:   tensor.insert_slice {{.*}} [2] [1]
func.func @overlapping_windows_are_no_slice(
    %x: tensor<5xf64>, %u: tensor<3x2xf64>) -> tensor<5xf64> {
  %at = "stablehlo.constant"() <{value = dense<[[0], [1], [2]]> : tensor<3x1xi32>}> : () -> tensor<3x1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<5xf64>, tensor<3x1xi32>, tensor<3x2xf64>) -> tensor<5xf64>
  return %r : tensor<5xf64>
}

// CHECK-LABEL: @batching_axis_is_the_counter(
// CHECK: scf.for %[[I:.*]] = %c0
// CHECK:   scf.if
// CHECK:     tensor.insert %{{.*}}[%[[I]], %{{.*}}]
func.func @batching_axis_is_the_counter(
    %x: tensor<3x4xf64>, %u: tensor<3xf64>, %at: tensor<3x1xi32>) -> tensor<3x4xf64> {
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0],
      scatter_dims_to_operand_dims = [1], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<3x1xi32>, tensor<3xf64>) -> tensor<3x4xf64>
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @complex_sum_is_one_op_inside_one_guard(
// CHECK: scf.if
// CHECK:   linalg.generic
// CHECK:     complex.add
func.func @complex_sum_is_one_op_inside_one_guard(
    %x: tensor<3x4xcomplex<f64>>, %u: tensor<4xcomplex<f64>>, %at: tensor<1xi32>) -> tensor<3x4xcomplex<f64>> {
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<complex<f64>>, %new: tensor<complex<f64>>):
    %c = "stablehlo.add"(%old, %new) : (tensor<complex<f64>>, tensor<complex<f64>>) -> tensor<complex<f64>>
    "stablehlo.return"(%c) : (tensor<complex<f64>>) -> ()
  }) : (tensor<3x4xcomplex<f64>>, tensor<1xi32>, tensor<4xcomplex<f64>>) -> tensor<3x4xcomplex<f64>>
  return %r : tensor<3x4xcomplex<f64>>
}

// CHECK-LABEL: @unsigned_numbers_stay_unsigned(
// CHECK: arith.index_castui
// CHECK: arith.minui
func.func @unsigned_numbers_stay_unsigned(
    %x: tensor<3x4xui32>, %u: tensor<4xui32>, %at: tensor<1xui8>) -> tensor<3x4xui32> {
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<ui32>, %new: tensor<ui32>):
    %c = "stablehlo.minimum"(%old, %new) : (tensor<ui32>, tensor<ui32>) -> tensor<ui32>
    "stablehlo.return"(%c) : (tensor<ui32>) -> ()
  }) : (tensor<3x4xui32>, tensor<1xui8>, tensor<4xui32>) -> tensor<3x4xui32>
  return %r : tensor<3x4xui32>
}
