// RUN: qopt %s --qv-scatter-to-slice -o %t
// RUN: FileCheck %s --implicit-check-not=scf.for < %t
// RUN: mlir-opt %t -o /dev/null

// CHECK-LABEL: @row_is_one_insert_slice(
// CHECK-NEXT: tensor.insert_slice %arg1 into %arg0[1, 0] [1, 268435456] [1, 1]
// CHECK-NEXT: return
func.func @row_is_one_insert_slice(
    %x: tensor<3x268435456xf64>, %u: tensor<268435456xf64>) -> tensor<3x268435456xf64> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x268435456xf64>, tensor<1xi32>, tensor<268435456xf64>) -> tensor<3x268435456xf64>
  return %r : tensor<3x268435456xf64>
}

// CHECK-LABEL: @mhlo_column_is_one_insert_slice(
// CHECK-NEXT: tensor.insert_slice %arg1 into %arg0[0, 1, 0] [2, 1, 4] [1, 1, 1]
// CHECK-NEXT: return
func.func @mhlo_column_is_one_insert_slice(
    %x: tensor<2x3x4xf64>, %u: tensor<2x4xf64>) -> tensor<2x3x4xf64> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "mhlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #mhlo.scatter<
      update_window_dims = [0, 1], inserted_window_dims = [1], scatter_dims_to_operand_dims = [1]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "mhlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<2x3x4xf64>, tensor<1xi32>, tensor<2x4xf64>) -> tensor<2x3x4xf64>
  return %r : tensor<2x3x4xf64>
}

// CHECK-LABEL: @unknown_offset_is_guarded(
// CHECK:      %[[LAST:.*]] = arith.constant 2 : index
// CHECK:      %[[AT:.*]] = arith.index_cast
// CHECK-NEXT: %[[FITS:.*]] = arith.cmpi ule, %[[AT]], %[[LAST]]
// CHECK-NEXT: scf.if %[[FITS]]
// CHECK-NEXT:   tensor.insert_slice %arg1 into %arg0[%[[AT]], 0] [1, 4] [1, 1]
// CHECK:      else
// CHECK-NEXT:   scf.yield %arg0
func.func @unknown_offset_is_guarded(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>, %at: tensor<1xi32>) -> tensor<3x4xf64> {
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @clamped_offset_needs_no_guard(
// CHECK-NOT: scf.if
// CHECK:     tensor.insert_slice
func.func @clamped_offset_needs_no_guard(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>, %i: tensor<1xi32>) -> tensor<3x4xf64> {
  %low = arith.constant dense<0> : tensor<1xi32>
  %high = arith.constant dense<2> : tensor<1xi32>
  %raised = arith.maxsi %i, %low : tensor<1xi32>
  %at = arith.minsi %raised, %high : tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @offset_clamped_one_too_high_is_guarded(
// CHECK: scf.if
func.func @offset_clamped_one_too_high_is_guarded(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>, %i: tensor<1xi32>) -> tensor<3x4xf64> {
  %low = arith.constant dense<0> : tensor<1xi32>
  %high = arith.constant dense<3> : tensor<1xi32>
  %raised = arith.maxsi %i, %low : tensor<1xi32>
  %at = arith.minsi %raised, %high : tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @sum_that_wraps_is_not_taken_at_face_value(
// CHECK-NEXT: return %arg0
func.func @sum_that_wraps_is_not_taken_at_face_value(
    %x: tensor<300x4xf64>, %u: tensor<4xf64>) -> tensor<300x4xf64> {
  %half = arith.constant dense<100> : tensor<1xi8>
  %at = arith.addi %half, %half : tensor<1xi8>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<300x4xf64>, tensor<1xi8>, tensor<4xf64>) -> tensor<300x4xf64>
  return %r : tensor<300x4xf64>
}

// CHECK-LABEL: @window_that_sticks_out_is_dropped_whole(
// CHECK-NEXT: return %arg0
func.func @window_that_sticks_out_is_dropped_whole(
    %x: tensor<4xf64>, %u: tensor<4xf64>) -> tensor<4xf64> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// CHECK-LABEL: @empty_update_changes_nothing(
// CHECK-NEXT: return %arg0
func.func @empty_update_changes_nothing(
    %x: tensor<3x4xf64>, %u: tensor<0x4xf64>, %at: tensor<0x1xi32>) -> tensor<3x4xf64> {
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<0x1xi32>, tensor<0x4xf64>) -> tensor<3x4xf64>
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @dynamic_extents_are_guarded(
// CHECK: %[[SIZE:.*]] = tensor.dim %arg1
// CHECK: scf.if
// CHECK:   tensor.insert_slice %arg1 into %arg0[1, 0] [1, %[[SIZE]]] [1, 1]
func.func @dynamic_extents_are_guarded(
    %x: tensor<?x?xf64>, %u: tensor<?xf64>) -> tensor<?x?xf64> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<?x?xf64>, tensor<1xi32>, tensor<?xf64>) -> tensor<?x?xf64>
  return %r : tensor<?x?xf64>
}

// CHECK-LABEL: @iota_is_a_stride(
// CHECK-NEXT: tensor.insert_slice %arg1 into %arg0[0] [3] [2]
// CHECK-NEXT: return
func.func @iota_is_a_stride(
    %x: tensor<5xf64>, %u: tensor<3xf64>) -> tensor<5xf64> {
  %iota = "stablehlo.iota"() <{iota_dimension = 0}> : () -> tensor<3xi32>
  %two = "stablehlo.constant"() <{value = dense<2> : tensor<3xi32>}> : () -> tensor<3xi32>
  %even = "stablehlo.multiply"(%iota, %two) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %at = "stablehlo.broadcast_in_dim"(%even) <{broadcast_dimensions = array<i64: 0>}>
      : (tensor<3xi32>) -> tensor<3x1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<5xf64>, tensor<3x1xi32>, tensor<3xf64>) -> tensor<5xf64>
  return %r : tensor<5xf64>
}

// CHECK-LABEL: @reversed_descent_is_a_stride(
// CHECK-NEXT: tensor.insert_slice %arg1 into %arg0[1] [3] [2]
// CHECK-NEXT: return
func.func @reversed_descent_is_a_stride(
    %x: tensor<6xf64>, %u: tensor<3xf64>) -> tensor<6xf64> {
  %down = "stablehlo.constant"() <{value = dense<[5, 3, 1]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %up = "stablehlo.reverse"(%down) <{dimensions = array<i64: 0>}> : (tensor<3xi32>) -> tensor<3xi32>
  %at = "stablehlo.reshape"(%up) : (tensor<3xi32>) -> tensor<3x1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<6xf64>, tensor<3x1xi32>, tensor<3xf64>) -> tensor<6xf64>
  return %r : tensor<6xf64>
}

// CHECK-LABEL: @stride_in_an_unknown_row_has_one_guard(
// CHECK:      scf.if
// CHECK-NEXT:   tensor.insert_slice %arg1 into %arg0[%{{.*}}, 0] [1, 3] [1, 2]
func.func @stride_in_an_unknown_row_has_one_guard(
    %x: tensor<4x5xf64>, %u: tensor<3xf64>, %i: tensor<i32>) -> tensor<4x5xf64> {
  %iota = "stablehlo.iota"() <{iota_dimension = 0}> : () -> tensor<3xi32>
  %two = "stablehlo.constant"() <{value = dense<2> : tensor<3xi32>}> : () -> tensor<3xi32>
  %even = "stablehlo.multiply"(%iota, %two) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %row = "stablehlo.broadcast_in_dim"(%i) <{broadcast_dimensions = array<i64>}>
      : (tensor<i32>) -> tensor<3x1xi32>
  %column = "stablehlo.broadcast_in_dim"(%even) <{broadcast_dimensions = array<i64: 0>}>
      : (tensor<3xi32>) -> tensor<3x1xi32>
  %at = "stablehlo.concatenate"(%row, %column) <{dimension = 1}>
      : (tensor<3x1xi32>, tensor<3x1xi32>) -> tensor<3x2xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<4x5xf64>, tensor<3x2xi32>, tensor<3xf64>) -> tensor<4x5xf64>
  return %r : tensor<4x5xf64>
}

// CHECK-LABEL: @add_of_f64_is_one_op_on_the_slice(
// CHECK-NEXT: %[[OLD:.*]] = tensor.extract_slice %arg0[1, 0] [1, 4] [1, 1]
// CHECK-NEXT: %[[NEW:.*]] = linalg.generic {{.*}} ins(%arg1 : {{.*}}) outs(%[[OLD]] :
// CHECK:        arith.addf %out, %in : f64
// CHECK:      tensor.insert_slice %[[NEW]] into %arg0[1, 0] [1, 4] [1, 1]
func.func @add_of_f64_is_one_op_on_the_slice(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    %c = "stablehlo.add"(%old, %new) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    "stablehlo.return"(%c) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @multiply_of_i64_is_one_op_on_the_slice(
// CHECK-NEXT: %[[OLD:.*]] = tensor.extract_slice %arg0[1, 0] [1, 4] [1, 1]
// CHECK-NEXT: %[[NEW:.*]] = linalg.generic {{.*}} ins(%arg1 : {{.*}}) outs(%[[OLD]] :
// CHECK:        arith.muli %out, %in : i64
// CHECK:      tensor.insert_slice %[[NEW]] into %arg0[1, 0] [1, 4] [1, 1]
func.func @multiply_of_i64_is_one_op_on_the_slice(
    %x: tensor<3x4xi64>, %u: tensor<4xi64>) -> tensor<3x4xi64> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<i64>, %new: tensor<i64>):
    %c = "stablehlo.multiply"(%old, %new) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    "stablehlo.return"(%c) : (tensor<i64>) -> ()
  }) : (tensor<3x4xi64>, tensor<1xi32>, tensor<4xi64>) -> tensor<3x4xi64>
  return %r : tensor<3x4xi64>
}

// CHECK-LABEL: @minimum_of_f32_is_one_op_on_the_slice(
// CHECK-NEXT: %[[OLD:.*]] = tensor.extract_slice %arg0[1, 0] [1, 4] [1, 1]
// CHECK-NEXT: %[[NEW:.*]] = linalg.generic {{.*}} ins(%arg1 : {{.*}}) outs(%[[OLD]] :
// CHECK:        arith.minimumf %out, %in : f32
// CHECK:      tensor.insert_slice %[[NEW]] into %arg0[1, 0] [1, 4] [1, 1]
func.func @minimum_of_f32_is_one_op_on_the_slice(
    %x: tensor<3x4xf32>, %u: tensor<4xf32>) -> tensor<3x4xf32> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    %c = "stablehlo.minimum"(%old, %new) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%c) : (tensor<f32>) -> ()
  }) : (tensor<3x4xf32>, tensor<1xi32>, tensor<4xf32>) -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}

// CHECK-LABEL: @maximum_of_i32_is_one_op_on_the_slice(
// CHECK-NEXT: %[[OLD:.*]] = tensor.extract_slice %arg0[1, 0] [1, 4] [1, 1]
// CHECK-NEXT: %[[NEW:.*]] = linalg.generic {{.*}} ins(%arg1 : {{.*}}) outs(%[[OLD]] :
// CHECK:        arith.maxsi %out, %in : i32
// CHECK:      tensor.insert_slice %[[NEW]] into %arg0[1, 0] [1, 4] [1, 1]
func.func @maximum_of_i32_is_one_op_on_the_slice(
    %x: tensor<3x4xi32>, %u: tensor<4xi32>) -> tensor<3x4xi32> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    %c = "stablehlo.maximum"(%old, %new) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "stablehlo.return"(%c) : (tensor<i32>) -> ()
  }) : (tensor<3x4xi32>, tensor<1xi32>, tensor<4xi32>) -> tensor<3x4xi32>
  return %r : tensor<3x4xi32>
}

// CHECK-LABEL: @add_of_i1_is_one_op_on_the_slice(
// CHECK-NEXT: %[[OLD:.*]] = tensor.extract_slice %arg0[1, 0] [1, 4] [1, 1]
// CHECK-NEXT: %[[NEW:.*]] = linalg.generic {{.*}} ins(%arg1 : {{.*}}) outs(%[[OLD]] :
// CHECK:        arith.ori %out, %in : i1
// CHECK:      tensor.insert_slice %[[NEW]] into %arg0[1, 0] [1, 4] [1, 1]
func.func @add_of_i1_is_one_op_on_the_slice(
    %x: tensor<3x4xi1>, %u: tensor<4xi1>) -> tensor<3x4xi1> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<i1>, %new: tensor<i1>):
    %c = "stablehlo.add"(%old, %new) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    "stablehlo.return"(%c) : (tensor<i1>) -> ()
  }) : (tensor<3x4xi1>, tensor<1xi32>, tensor<4xi1>) -> tensor<3x4xi1>
  return %r : tensor<3x4xi1>
}

// CHECK-LABEL: @body_in_linalg_is_one_op_on_the_slice(
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: arith.addf {{.*}} : tensor<4xf64>
// CHECK-NEXT: tensor.insert_slice
func.func @body_in_linalg_is_one_op_on_the_slice(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "mhlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #mhlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    %empty = tensor.empty() : tensor<f64>
    %c = linalg.generic {iterator_types = [],
        indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>, affine_map<() -> ()>]}
        ins(%old, %new : tensor<f64>, tensor<f64>) outs(%empty : tensor<f64>) {
    ^bb0(%a: f64, %b: f64, %out: f64):
      %sum = arith.addf %a, %b : f64
      linalg.yield %sum : f64
    } -> tensor<f64>
    "mhlo.return"(%c) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @several_results_share_a_guard(
// CHECK:      scf.if
// CHECK-NEXT:   tensor.insert_slice %arg2 into %arg0
// CHECK-NEXT:   tensor.insert_slice %arg3 into %arg1
func.func @several_results_share_a_guard(%x: tensor<4xf64>, %y: tensor<4xi8>, %u: tensor<2xf64>,
    %v: tensor<2xi8>, %at: tensor<1xi32>) -> (tensor<4xf64>, tensor<4xi8>) {
  %r:2 = "stablehlo.scatter"(%x, %y, %at, %u, %v) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%a: tensor<f64>, %b: tensor<i8>, %c: tensor<f64>, %d: tensor<i8>):
    "stablehlo.return"(%c, %d) : (tensor<f64>, tensor<i8>) -> ()
  }) : (tensor<4xf64>, tensor<4xi8>, tensor<1xi32>, tensor<2xf64>, tensor<2xi8>)
      -> (tensor<4xf64>, tensor<4xi8>)
  return %r#0, %r#1 : tensor<4xf64>, tensor<4xi8>
}

// JAX first turns a negative index round, which a counter never is.
// CHECK-LABEL: @counter_of_a_vmap_is_the_offset(
// CHECK:      scf.for %[[I:.*]] = {{.*}} iter_args(%[[ROWS:.*]] = %arg0)
// CHECK-NEXT:   tensor.insert_slice %arg1 into %[[ROWS]][%[[I]], 0] [1, 4] [1, 1]
// CHECK-NEXT:   scf.yield
func.func @counter_of_a_vmap_is_the_offset(%x: tensor<3x4xf64>, %u: tensor<4xf64>)
    -> tensor<3x4xf64> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %all = scf.for %i = %c1 to %c3 step %c1 iter_args(%rows = %x) -> tensor<3x4xf64> {
    %number = arith.index_cast %i : index to i64
    %n = tensor.from_elements %number : tensor<i64>
    %zero = "stablehlo.constant"() <{value = dense<0> : tensor<i64>}> : () -> tensor<i64>
    %three = "stablehlo.constant"() <{value = dense<3> : tensor<i64>}> : () -> tensor<i64>
    %negative = "stablehlo.compare"(%n, %zero)
        <{comparison_direction = #stablehlo<comparison_direction LT>}>
        : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %turned = "stablehlo.add"(%n, %three) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %row = "stablehlo.select"(%negative, %turned, %n)
        : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
    %narrow = "stablehlo.convert"(%row) : (tensor<i64>) -> tensor<i32>
    %at = "stablehlo.reshape"(%narrow) : (tensor<i32>) -> tensor<1xi32>
    %r = "stablehlo.scatter"(%rows, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
        update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
    ^bb0(%old: tensor<f64>, %new: tensor<f64>):
      "stablehlo.return"(%new) : (tensor<f64>) -> ()
    }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
    scf.yield %r : tensor<3x4xf64>
  }
  return %all : tensor<3x4xf64>
}

// CHECK-LABEL: @slice_drops_every_axis_of_size_one(
// CHECK: tensor.insert_slice {{.*}} [1, 2, 1] [1, 2, 1] : tensor<2xf64> into
func.func @slice_drops_every_axis_of_size_one(
    %x: tensor<1x3x1xf64>, %u: tensor<2x1xf64>) -> tensor<1x3x1xf64> {
  %at = arith.constant dense<[[0], [2]]> : tensor<2x1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [1],
      index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<1x3x1xf64>, tensor<2x1xi32>, tensor<2x1xf64>) -> tensor<1x3x1xf64>
  return %r : tensor<1x3x1xf64>
}
