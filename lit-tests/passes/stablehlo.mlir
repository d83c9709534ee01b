// RUN: qopt %s --qv-scatter-to-slice -o %t
// RUN: FileCheck %s --implicit-check-not=hlo. --implicit-check-not=conversion_cast < %t
// RUN: mlir-opt %t -o /dev/null

// CHECK-LABEL: @one_element_is_a_scalar(
// CHECK:      %[[X:.*]] = tensor.extract %arg0[
// CHECK-NEXT: %[[SINE:.*]] = math.sin %[[X]] : f64
// CHECK-NEXT: tensor.from_elements %[[SINE]] : tensor<f64>
func.func @one_element_is_a_scalar(%x: tensor<3xf64>) -> tensor<f64> {
  %0 = "stablehlo.slice"(%x) <{start_indices = array<i64: 1>, limit_indices = array<i64: 2>,
      strides = array<i64: 1>}> : (tensor<3xf64>) -> tensor<1xf64>
  %1 = "stablehlo.sine"(%0) : (tensor<1xf64>) -> tensor<1xf64>
  %2 = "stablehlo.reshape"(%1) : (tensor<1xf64>) -> tensor<f64>
  return %2 : tensor<f64>
}

// CHECK-LABEL: @arithmetic_on_a_splat_is_one_fill(
// CHECK-NEXT: arith.constant 4.0
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: return
func.func @arithmetic_on_a_splat_is_one_fill() -> tensor<268435456xf64> {
  %0 = "mhlo.constant"() <{value = dense<2.0> : tensor<268435456xf64>}> : () -> tensor<268435456xf64>
  %1 = "chlo.square"(%0) : (tensor<268435456xf64>) -> tensor<268435456xf64>
  return %1 : tensor<268435456xf64>
}

// CHECK-LABEL: @chain_is_one_loop_and_a_broadcast_is_computed_once(
// CHECK:      %[[SINES:.*]] = linalg.generic
// CHECK:        math.sin
// CHECK-NOT:  linalg.broadcast
// CHECK:      linalg.generic {{.*}} ins(%[[SINES]], %arg1 :
// CHECK:        arith.addf
// CHECK-NEXT:   arith.mulf
// CHECK-NOT:  linalg.generic
func.func @chain_is_one_loop_and_a_broadcast_is_computed_once(
    %x: tensor<3xf64>, %y: tensor<3x4xf64>) -> tensor<3x4xf64> {
  %0 = "stablehlo.sine"(%x) : (tensor<3xf64>) -> tensor<3xf64>
  %1 = "mhlo.broadcast_in_dim"(%0) <{broadcast_dimensions = dense<0> : tensor<1xi64>}>
      : (tensor<3xf64>) -> tensor<3x4xf64>
  %2 = "stablehlo.add"(%1, %y) : (tensor<3x4xf64>, tensor<3x4xf64>) -> tensor<3x4xf64>
  %3 = "stablehlo.multiply"(%2, %2) : (tensor<3x4xf64>, tensor<3x4xf64>) -> tensor<3x4xf64>
  return %3 : tensor<3x4xf64>
}

// CHECK-LABEL: @select_on_one_condition_is_no_loop(
// CHECK-NEXT: %[[IF:.*]] = tensor.extract %arg0[]
// CHECK-NEXT: arith.select %[[IF]], %arg1, %arg2 : tensor<3xf64>
func.func @select_on_one_condition_is_no_loop(
    %if: tensor<i1>, %x: tensor<3xf64>, %y: tensor<3xf64>) -> tensor<3xf64> {
  %0 = "stablehlo.broadcast_in_dim"(%if) <{broadcast_dimensions = array<i64>}>
      : (tensor<i1>) -> tensor<3xi1>
  %1 = "stablehlo.select"(%0, %x, %y) : (tensor<3xi1>, tensor<3xf64>, tensor<3xf64>) -> tensor<3xf64>
  return %1 : tensor<3xf64>
}

// CHECK-LABEL: @signs_become_attributes(
// CHECK-SAME: tensor<3xi8> {qv.unsigned}) -> (tensor<3xi8> {qv.unsigned}, tensor<3xi32>)
// CHECK: arith.extui
func.func @signs_become_attributes(%x: tensor<3xui8>) -> (tensor<3xui8>, tensor<3xi32>) {
  %0 = "stablehlo.convert"(%x) : (tensor<3xui8>) -> tensor<3xi32>
  return %x, %0 : tensor<3xui8>, tensor<3xi32>
}

// CHECK-LABEL: @transposed_factor_is_not_copied(
// CHECK-NOT:  linalg.transpose
// CHECK:      linalg.fill
// CHECK-NEXT: linalg.matmul indexing_maps = {{.*}} ins(%arg0, %arg0 :
func.func @transposed_factor_is_not_copied(%x: tensor<8x9xf64>) -> tensor<8x8xf64> {
  %0 = "stablehlo.transpose"(%x) <{permutation = array<i64: 1, 0>}> : (tensor<8x9xf64>) -> tensor<9x8xf64>
  %1 = "stablehlo.dot_general"(%x, %0) <{dot_dimension_numbers = #stablehlo.dot<
      lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}>
      : (tensor<8x9xf64>, tensor<9x8xf64>) -> tensor<8x8xf64>
  return %1 : tensor<8x8xf64>
}

// CHECK-LABEL: @sum_down_the_columns_is_a_vecmat(
// CHECK: linalg.vecmat ins(%arg1, %arg0 :
func.func @sum_down_the_columns_is_a_vecmat(%x: tensor<8x9xf32>, %v: tensor<8xf32>) -> tensor<9xf32> {
  %0 = "stablehlo.dot_general"(%x, %v) <{dot_dimension_numbers = #stablehlo.dot<
      lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>}>
      : (tensor<8x9xf32>, tensor<8xf32>) -> tensor<9xf32>
  return %0 : tensor<9xf32>
}

// CHECK-LABEL: @cumulative_sum_is_one_pass(
// CHECK:     scf.for
// CHECK-NOT: scf.for
func.func @cumulative_sum_is_one_pass(%x: tensor<9xf64>, %zero: tensor<f64>) -> tensor<9xf64> {
  %0 = "stablehlo.reduce_window"(%x, %zero) <{window_dimensions = array<i64: 9>,
      padding = dense<[[8, 0]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<f64>, %b: tensor<f64>):
    %sum = "stablehlo.add"(%a, %b) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    "stablehlo.return"(%sum) : (tensor<f64>) -> ()
  }) : (tensor<9xf64>, tensor<f64>) -> tensor<9xf64>
  return %0 : tensor<9xf64>
}

// CHECK-LABEL: @true_takes_the_first_branch(
// CHECK-NEXT: return %arg0
func.func @true_takes_the_first_branch(%x: tensor<3xf64>, %y: tensor<3xf64>) -> tensor<3xf64> {
  %true = arith.constant dense<true> : tensor<i1>
  %0 = "stablehlo.if"(%true) ({ "stablehlo.return"(%x) : (tensor<3xf64>) -> () },
      { "stablehlo.return"(%y) : (tensor<3xf64>) -> () }) : (tensor<i1>) -> tensor<3xf64>
  return %0 : tensor<3xf64>
}

// CHECK-NOT: @row_of
func.func private @row_of(%x: tensor<4x3xf64>, %i: tensor<i32>) -> tensor<3xf64> {
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 3>, dimension_numbers =
      #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>}>
      : (tensor<4x3xf64>, tensor<i32>) -> tensor<3xf64>
  return %0 : tensor<3xf64>
}

func.func private @use(tensor<3xf64>)

// CHECK-LABEL: @counter_in_range_needs_no_clamp(
// CHECK:      scf.for %[[I:.*]] = %c0
// CHECK-NEXT:   tensor.extract_slice %arg0[%[[I]], 0] [1, 3] [1, 1]
// CHECK-NEXT:   call @use
func.func @counter_in_range_needs_no_clamp(%x: tensor<4x3xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %0 = arith.index_cast %i : index to i32
    %1 = tensor.from_elements %0 : tensor<i32>
    %2 = func.call @row_of(%x, %1) : (tensor<4x3xf64>, tensor<i32>) -> tensor<3xf64>
    func.call @use(%2) : (tensor<3xf64>) -> ()
  }
  return
}

// CHECK-LABEL: @counter_one_too_high_keeps_its_upper_clamp(
// CHECK:      scf.for %[[I:.*]] = %c0
// CHECK-NEXT:   %[[AT:.*]] = arith.minsi %[[I]], %c3
// CHECK-NEXT:   tensor.extract_slice %arg0[%[[AT]], 0]
func.func @counter_one_too_high_keeps_its_upper_clamp(%x: tensor<4x3xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  scf.for %i = %c0 to %c5 step %c1 {
    %0 = arith.index_cast %i : index to i32
    %1 = tensor.from_elements %0 : tensor<i32>
    %2 = func.call @row_of(%x, %1) : (tensor<4x3xf64>, tensor<i32>) -> tensor<3xf64>
    func.call @use(%2) : (tensor<3xf64>) -> ()
  }
  return
}

// CHECK-LABEL: @product_that_may_wrap_keeps_both_clamps(
// CHECK: arith.maxsi
// CHECK: arith.minsi
func.func @product_that_may_wrap_keeps_both_clamps(%x: tensor<4x3xf64>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %end = arith.constant 46342 : i32
  scf.for %i = %c0 to %end step %c1 : i32 {
    %0 = arith.muli %i, %i : i32
    %1 = tensor.from_elements %0 : tensor<i32>
    %2 = func.call @row_of(%x, %1) : (tensor<4x3xf64>, tensor<i32>) -> tensor<3xf64>
    func.call @use(%2) : (tensor<3xf64>) -> ()
  }
  return
}

// CHECK-LABEL: @recursion_stays_a_call(
// CHECK: call @again
func.func @recursion_stays_a_call(%x: tensor<f64>) -> tensor<f64> {
  %0 = call @again(%x) : (tensor<f64>) -> tensor<f64>
  return %0 : tensor<f64>
}

// CHECK: func.func private @again
// CHECK:   arith.negf
func.func private @again(%x: tensor<f64>) -> tensor<f64> {
  %0 = "stablehlo.negate"(%x) : (tensor<f64>) -> tensor<f64>
  %1 = call @again(%0) : (tensor<f64>) -> tensor<f64>
  return %1 : tensor<f64>
}
