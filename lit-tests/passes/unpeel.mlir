// RUN: qopt %s --qv-unpeel | FileCheck %s --implicit-check-not="call @"
// RUN: qopt %s --qv-scatter-to-slice --qv-unpeel | FileCheck %s --check-prefix=SLICES

#rows = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>
!row = tensor<2xf64>
!probs = tensor<4xf64>
func.func private @circuit(%x: !row) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}
func.func private @take(tensor<5x2xf64>, tensor<i64>) -> !row
func.func private @log(index)

// As Catalyst 0.8 emits it: the first row's index is a constant, and the others' wrap round.
// CHECK-LABEL: func @scatters
// CHECK:       %[[ZERO:.*]] = arith.constant 0 : index
// CHECK:       scf.for %{{.*}} = %[[ZERO]] to %c5 step %c1 iter_args(%{{.*}} = %arg1)
// CHECK:         call @take
// CHECK:         call @circuit
// SLICES-LABEL: func @scatters
// SLICES-NOT:   call
// SLICES:       scf.for %{{.*}} = %c0{{.*}} to %c5 step %c1 iter_args(%{{.*}} = %arg1)
func.func @scatters(%x: tensor<5x2xf64>, %old: tensor<5x4xf64>) -> tensor<5x4xf64> {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %zero = "stablehlo.constant"() <{value = dense<0> : tensor<i64>}> : () -> tensor<i64>
  %five = "stablehlo.constant"() <{value = dense<5> : tensor<i64>}> : () -> tensor<i64>
  %top = "stablehlo.constant"() <{value = dense<0> : tensor<1xi64>}> : () -> tensor<1xi64>
  %row0 = call @take(%x, %zero) : (tensor<5x2xf64>, tensor<i64>) -> !row
  %probs0 = call @circuit(%row0) : (!row) -> !probs
  %first = "stablehlo.scatter"(%old, %top, %probs0) <{scatter_dimension_numbers = #rows}> ({
  ^bb0(%a: tensor<f64>, %b: tensor<f64>):
    "stablehlo.return"(%b) : (tensor<f64>) -> ()
  }) : (tensor<5x4xf64>, tensor<1xi64>, !probs) -> tensor<5x4xf64>
  %all = scf.for %i = %c1 to %c5 step %c1 iter_args(%out = %first) -> tensor<5x4xf64> {
    %n = arith.index_cast %i : index to i64
    %at = tensor.from_elements %n : tensor<i64>
    %row = func.call @take(%x, %at) : (tensor<5x2xf64>, tensor<i64>) -> !row
    %probs = func.call @circuit(%row) : (!row) -> !probs
    %below = "stablehlo.compare"(%at, %zero) <{comparison_direction = #stablehlo<comparison_direction LT>}>
        : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %back = "stablehlo.add"(%at, %five) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %chosen = "stablehlo.select"(%below, %back, %at) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
    %place = "stablehlo.reshape"(%chosen) : (tensor<i64>) -> tensor<1xi64>
    %next = "stablehlo.scatter"(%out, %place, %probs) <{scatter_dimension_numbers = #rows}> ({
    ^bb0(%a: tensor<f64>, %b: tensor<f64>):
      "stablehlo.return"(%b) : (tensor<f64>) -> ()
    }) : (tensor<5x4xf64>, tensor<1xi64>, !probs) -> tensor<5x4xf64>
    scf.yield %next : tensor<5x4xf64>
  }
  return %all : tensor<5x4xf64>
}

// The same text with another property is another op.
// RUN: sed '/^ *%%first = /s/#rows/#rows, unique_indices = true/' %s \
// RUN:   | qopt --qv-unpeel | FileCheck %s --check-prefix=OTHER
// OTHER-LABEL: func @scatters
// OTHER:       call @circuit
// OTHER:       scf.for %{{.*}} = %c1 to %c5

// CHECK-LABEL: func @two_steps_with_effects_before_an_empty_loop
// CHECK:       %[[START:.*]] = arith.constant 3 : index
// CHECK-NEXT:  scf.for %{{.*}} = %[[START]] to %c7 step %c2 iter_args(%{{.*}} = %arg0)
// CHECK-NEXT:    call @log
func.func @two_steps_with_effects_before_an_empty_loop(%x: f64) -> f64 {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  call @log(%c3) : (index) -> ()
  %once = math.sin %x : f64
  call @log(%c5) : (index) -> ()
  %twice = math.sin %once : f64
  %last = scf.for %i = %c7 to %c2 step %c2 iter_args(%old = %twice) -> f64 {
    func.call @log(%i) : (index) -> ()
    %new = math.sin %old : f64
    scf.yield %new : f64
  }
  return %last : f64
}

// The peeled step runs whatever the bound.
// CHECK-LABEL: func @bound_that_may_be_below_the_start
// CHECK:       %[[END:.*]] = arith.maxsi %arg1, %c1
// CHECK:       scf.for %{{.*}} = %c0 to %[[END]]
func.func @bound_that_may_be_below_the_start(%x: f64, %n: index) -> f64 {
  %c1 = arith.constant 1 : index
  %once = math.sin %x : f64
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%old = %once) -> f64 {
    %new = math.sin %old : f64
    scf.yield %new : f64
  }
  return %last : f64
}

// CHECK-LABEL: func @folded_angles
// CHECK:       scf.for %{{.*}} = %c0 to %c5 step %c1 iter_args(%{{.*}} = %arg0)
// CHECK:         call @circuit
func.func @folded_angles(%old: tensor<5x4xf64>) -> tensor<5x4xf64> {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %half = arith.constant 0.5 : f64
  %row0 = arith.constant dense<[0.0, 0.5]> : !row
  %probs0 = call @circuit(%row0) : (!row) -> !probs
  %first = tensor.insert_slice %probs0 into %old[0, 0] [1, 4] [1, 1] : !probs into tensor<5x4xf64>
  %all = scf.for %i = %c1 to %c5 step %c1 iter_args(%out = %first) -> tensor<5x4xf64> {
    %n = arith.index_cast %i : index to i64
    %a = arith.sitofp %n : i64 to f64
    %b = arith.addf %a, %half : f64
    %row = tensor.from_elements %a, %b : !row
    %probs = func.call @circuit(%row) : (!row) -> !probs
    %next = tensor.insert_slice %probs into %out[%i, 0] [1, 4] [1, 1] : !probs into tensor<5x4xf64>
    scf.yield %next : tensor<5x4xf64>
  }
  return %all : tensor<5x4xf64>
}

// The canonicalizer has replaced the loop of one step by its body.
// CHECK-LABEL: func @two_rows_and_two_results
// CHECK:       %[[ALL:.*]]:2 = scf.for %[[I:.*]] = %c0{{.*}} to %c2 {{.*}} = %arg1, %{{.*}} = %arg2)
// CHECK:         %[[TWICE:.*]] = arith.muli %[[I]], %c2
// CHECK:         %[[AT:.*]] = arith.addi %[[TWICE]], %c1
// CHECK:         tensor.extract_slice %arg0[%[[AT]], 0]
// CHECK:         call @circuit
// CHECK:         tensor.insert_slice %{{.*}}[%[[I]], 0]
// CHECK:         tensor.insert %{{.*}}[%[[I]]]
// CHECK:       return %[[ALL]]#0, %[[ALL]]#1
func.func @two_rows_and_two_results(%x: tensor<5x2xf64>, %p: tensor<2x4xf64>, %z: !row)
    -> (tensor<2x4xf64>, !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %row0 = tensor.extract_slice %x[1, 0] [1, 2] [1, 1] : tensor<5x2xf64> to !row
  %probs0 = call @circuit(%row0) : (!row) -> !probs
  %p0 = tensor.insert_slice %probs0 into %p[0, 0] [1, 4] [1, 1] : !probs into tensor<2x4xf64>
  %one0 = tensor.extract %probs0[%c1] : !probs
  %z0 = tensor.insert %one0 into %z[%c0] : !row
  %row1 = tensor.extract_slice %x[3, 0] [1, 2] [1, 1] : tensor<5x2xf64> to !row
  %probs1 = call @circuit(%row1) : (!row) -> !probs
  %p1 = tensor.insert_slice %probs1 into %p0[1, 0] [1, 4] [1, 1] : !probs into tensor<2x4xf64>
  %one1 = tensor.extract %probs1[%c1] : !probs
  %z1 = tensor.insert %one1 into %z0[%c1] : !row
  return %p1, %z1 : tensor<2x4xf64>, !row
}
