// RUN: qopt %s --qv-batch | FileCheck %s --implicit-check-not=scf.for --implicit-check-not=linalg. --implicit-check-not="call @"

func.func private @one(%x: tensor<2xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> tensor<4xf64>
  return %probs : tensor<4xf64>
}

func.func private @two(%x: tensor<2xf64>, %w: tensor<f64>) -> (tensor<4xf64>, tensor<f64>)
    attributes {qv.circuit} {
  %c = "qv.element"(%w) {index = 0} : (tensor<f64>) -> f64
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> tensor<4xf64>
  "qv.term"(%c) {qubits = array<i32: 0>, paulis = "Z"} : (f64) -> ()
  %z = "qv.expval"() : () -> tensor<f64>
  return %probs, %z : tensor<4xf64>, tensor<f64>
}

// CHECK-LABEL: func @other_axes_and_several_results
// CHECK:       %[[ALL:.*]]:2 = "qv.batch"(%arg0, %arg1, %{{.*}}) {axes = [array<i32: 1>, array<i32: -1>, array<i32: 1>, array<i32: 0>]
// CHECK-NEXT:  return %[[ALL]]#0, %[[ALL]]#1
func.func @other_axes_and_several_results(%x: tensor<2x5xf64>, %w: tensor<f64>)
    -> (tensor<4x5xf64>, tensor<5xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0.0 : f64
  %blank = tensor.empty() : tensor<5x4xf64>
  %zeros = linalg.fill ins(%zero : f64) outs(%blank : tensor<5x4xf64>) -> tensor<5x4xf64>
  %more = arith.constant dense<0.0> : tensor<5xf64>
  %all:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%p = %zeros, %z = %more)
      -> (tensor<5x4xf64>, tensor<5xf64>) {
    %row = tensor.extract_slice %x[0, %i] [2, 1] [1, 1] : tensor<2x5xf64> to tensor<2xf64>
    %r:2 = func.call @two(%row, %w) : (tensor<2xf64>, tensor<f64>) -> (tensor<4xf64>, tensor<f64>)
    %p1 = tensor.insert_slice %r#0 into %p[%i, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<5x4xf64>
    %scalar = tensor.extract %r#1[] : tensor<f64>
    %z1 = tensor.insert %scalar into %z[%i] : tensor<5xf64>
    scf.yield %p1, %z1 : tensor<5x4xf64>, tensor<5xf64>
  }
  %to = tensor.empty() : tensor<4x5xf64>
  %turned = linalg.transpose ins(%all#0 : tensor<5x4xf64>) outs(%to : tensor<4x5xf64>) permutation = [1, 0]
  return %turned, %all#1 : tensor<4x5xf64>, tensor<5xf64>
}

// CHECK-LABEL: func @nested_loops_are_one_batch
// CHECK:       %[[ALL:.*]]:2 = "qv.batch"(%arg0, %arg1, %{{.*}}) {axes = [array<i32: 0, -1>, array<i32: -1, 0>, array<i32: 0, 1>, array<i32: 1, 0>]
// CHECK-NEXT:  return %[[ALL]]#0, %[[ALL]]#1
func.func @nested_loops_are_one_batch(%x: tensor<3x2xf64>, %w: tensor<5xf64>)
    -> (tensor<3x5x4xf64>, tensor<5x3xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %p0 = arith.constant dense<0.0> : tensor<3x5x4xf64>
  %z0 = arith.constant dense<0.0> : tensor<5x3xf64>
  %all:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %p0, %z = %z0)
      -> (tensor<3x5x4xf64>, tensor<5x3xf64>) {
    // One result is collected as by vmap, and the other is written in place.
    %blank = tensor.empty() : tensor<5x4xf64>
    %inner:2 = scf.for %j = %c0 to %c5 step %c1 iter_args(%q = %blank, %y = %z)
        -> (tensor<5x4xf64>, tensor<5x3xf64>) {
      %row = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : tensor<3x2xf64> to tensor<2xf64>
      %weight = tensor.extract %w[%j] : tensor<5xf64>
      %boxed = tensor.from_elements %weight : tensor<f64>
      %r:2 = func.call @two(%row, %boxed) : (tensor<2xf64>, tensor<f64>) -> (tensor<4xf64>, tensor<f64>)
      %q1 = tensor.insert_slice %r#0 into %q[%j, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<5x4xf64>
      %y1 = tensor.insert_slice %r#1 into %y[%j, %i] [1, 1] [1, 1] : tensor<f64> into tensor<5x3xf64>
      scf.yield %q1, %y1 : tensor<5x4xf64>, tensor<5x3xf64>
    }
    %p1 = tensor.insert_slice %inner#0 into %p[%i, 0, 0] [1, 5, 4] [1, 1, 1]
        : tensor<5x4xf64> into tensor<3x5x4xf64>
    scf.yield %p1, %inner#1 : tensor<3x5x4xf64>, tensor<5x3xf64>
  }
  return %all#0, %all#1 : tensor<3x5x4xf64>, tensor<5x3xf64>
}

// CHECK-LABEL: func @part_of_the_rows
// CHECK:       %[[IN:.*]] = tensor.extract_slice %arg0[1, 1] [3, 2] [2, 1]
// CHECK-NEXT:  %[[OUT:.*]] = tensor.extract_slice %arg1[5, 0] [3, 4] [6, 1]
// CHECK-NEXT:  %[[ALL:.*]] = "qv.batch"(%[[IN]], %[[OUT]]) {callee = @one}
// CHECK-NEXT:  tensor.insert_slice %[[ALL]] into %arg1[5, 0] [3, 4] [6, 1]
func.func @part_of_the_rows(%x: tensor<7x3xf64>, %old: tensor<20x4xf64>) -> tensor<20x4xf64> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %all = scf.for %i = %c1 to %c6 step %c2 iter_args(%p = %old) -> tensor<20x4xf64> {
    %row = tensor.extract_slice %x[%i, 1] [1, 2] [1, 1] : tensor<7x3xf64> to tensor<2xf64>
    %r = func.call @one(%row) : (tensor<2xf64>) -> tensor<4xf64>
    %thrice = arith.muli %i, %c3 : index
    %at = arith.addi %thrice, %c2 : index
    %p1 = tensor.insert_slice %r into %p[%at, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<20x4xf64>
    scf.yield %p1 : tensor<20x4xf64>
  }
  return %all : tensor<20x4xf64>
}

// CHECK-LABEL: func @bounds_that_may_cross
// CHECK:       %[[END:.*]] = arith.maxsi %arg3, %arg2
// CHECK-NEXT:  %[[SPAN:.*]] = arith.subi %[[END]], %arg2
// CHECK-NEXT:  %[[ROWS:.*]] = arith.ceildivui %[[SPAN]], %arg4
// CHECK:       tensor.extract_slice %arg0[%arg2, 0] [%[[ROWS]], 2] [%arg4, 1]
// CHECK:       "qv.batch"
func.func @bounds_that_may_cross(%x: tensor<?x2xf64>, %old: tensor<?x4xf64>, %start: index,
                                 %end: index, %step: index) -> tensor<?x4xf64> {
  %all = scf.for %i = %start to %end step %step iter_args(%p = %old) -> tensor<?x4xf64> {
    %row = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : tensor<?x2xf64> to tensor<2xf64>
    %r = func.call @one(%row) : (tensor<2xf64>) -> tensor<4xf64>
    %p1 = tensor.insert_slice %r into %p[%i, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<?x4xf64>
    scf.yield %p1 : tensor<?x4xf64>
  }
  return %all : tensor<?x4xf64>
}

// CHECK-LABEL: func @all_rows_agree
// CHECK:       %[[ALL:.*]] = "qv.batch"(%arg0, %arg1) {axes = [array<i32: -1>, array<i32: 0>]
// CHECK-NEXT:  return %[[ALL]]
func.func @all_rows_agree(%x: tensor<2xf64>, %old: tensor<5x4xf64>) -> tensor<5x4xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %all = scf.for %i = %c0 to %c5 step %c1 iter_args(%p = %old) -> tensor<5x4xf64> {
    %r = func.call @one(%x) : (tensor<2xf64>) -> tensor<4xf64>
    %p1 = tensor.insert_slice %r into %p[%i, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<5x4xf64>
    scf.yield %p1 : tensor<5x4xf64>
  }
  return %all : tensor<5x4xf64>
}

// CHECK-LABEL: func @no_rows
// CHECK-NEXT:  arith.constant
// CHECK-NEXT:  arith.constant
// CHECK-NEXT:  return %arg1
func.func @no_rows(%x: tensor<2xf64>, %old: tensor<4xf64>) -> tensor<4xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = scf.for %i = %c1 to %c0 step %c1 iter_args(%p = %old) -> tensor<4xf64> {
    %r = func.call @one(%x) : (tensor<2xf64>) -> tensor<4xf64>
    scf.yield %r : tensor<4xf64>
  }
  return %all : tensor<4xf64>
}

// CHECK-LABEL: func @one_circuit_feeds_the_next
// CHECK:       %[[FIRST:.*]] = "qv.batch"(%arg0, %{{.*}}) {callee = @one}
// CHECK-NEXT:  %[[PART:.*]] = tensor.extract_slice %[[FIRST]][0, 1] [5, 2] [1, 2]
// CHECK-NEXT:  %[[SECOND:.*]] = "qv.batch"(%[[PART]], %arg1) {callee = @one}
// CHECK-NEXT:  return %[[SECOND]]
func.func @one_circuit_feeds_the_next(%x: tensor<5x2xf64>, %old: tensor<5x4xf64>) -> tensor<5x4xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %all = scf.for %i = %c0 to %c5 step %c1 iter_args(%p = %old) -> tensor<5x4xf64> {
    %row = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : tensor<5x2xf64> to tensor<2xf64>
    %r = func.call @both(%row) : (tensor<2xf64>) -> tensor<4xf64>
    %p1 = tensor.insert_slice %r into %p[%i, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<5x4xf64>
    scf.yield %p1 : tensor<5x4xf64>
  }
  return %all : tensor<5x4xf64>
}

// CHECK-NOT: @both
func.func private @both(%row: tensor<2xf64>) -> tensor<4xf64> {
  %first = call @one(%row) : (tensor<2xf64>) -> tensor<4xf64>
  %part = tensor.extract_slice %first[1] [2] [2] : tensor<4xf64> to tensor<2xf64>
  %second = call @one(%part) : (tensor<2xf64>) -> tensor<4xf64>
  return %second : tensor<4xf64>
}

// CHECK-LABEL: func @each_row_replaces_itself
// CHECK:       %[[IN:.*]] = tensor.extract_slice %arg0[0, 0] [5, 2] [1, 1]
// CHECK-NEXT:  "qv.batch"(%[[IN]], %arg0)
func.func @each_row_replaces_itself(%x: tensor<5x4xf64>) -> tensor<5x4xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %all = scf.for %i = %c0 to %c5 step %c1 iter_args(%p = %x) -> tensor<5x4xf64> {
    %row = tensor.extract_slice %p[%i, 0] [1, 2] [1, 1] : tensor<5x4xf64> to tensor<2xf64>
    %r = func.call @one(%row) : (tensor<2xf64>) -> tensor<4xf64>
    %p1 = tensor.insert_slice %r into %p[%i, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<5x4xf64>
    scf.yield %p1 : tensor<5x4xf64>
  }
  return %all : tensor<5x4xf64>
}

// CHECK-LABEL: func @rows_of_another_shape
// CHECK-DAG:   %[[IN:.*]] = tensor.collapse_shape %arg0 {{.*}} into tensor<5x2xf64>
// CHECK-DAG:   %[[OUT:.*]] = tensor.collapse_shape %arg1 {{.*}} into tensor<5x4xf64>
// CHECK:       %[[ALL:.*]] = "qv.batch"(%[[IN]], %[[OUT]])
// CHECK-NEXT:  tensor.expand_shape %[[ALL]] {{.*}} into tensor<5x2x2xf64>
func.func @rows_of_another_shape(%x: tensor<5x2x1xf64>, %old: tensor<5x2x2xf64>) -> tensor<5x2x2xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %all = scf.for %i = %c0 to %c5 step %c1 iter_args(%p = %old) -> tensor<5x2x2xf64> {
    %column = tensor.extract_slice %x[%i, 0, 0] [1, 2, 1] [1, 1, 1] : tensor<5x2x1xf64> to tensor<2x1xf64>
    %row = tensor.collapse_shape %column [[0, 1]] : tensor<2x1xf64> into tensor<2xf64>
    %r = func.call @one(%row) : (tensor<2xf64>) -> tensor<4xf64>
    %square = tensor.expand_shape %r [[0, 1]] output_shape [2, 2] : tensor<4xf64> into tensor<2x2xf64>
    %p1 = tensor.insert_slice %square into %p[%i, 0, 0] [1, 2, 2] [1, 1, 1]
        : tensor<2x2xf64> into tensor<5x2x2xf64>
    scf.yield %p1 : tensor<5x2x2xf64>
  }
  return %all : tensor<5x2x2xf64>
}

// This is what the canonicalizer leaves of a loop with one step.
// CHECK-LABEL: func @one_row
// CHECK:       %[[ALL:.*]]:2 = "qv.batch"(%arg0, %arg1, %{{.*}}) {axes = [array<i32: 1>, array<i32: -1>, array<i32: 0>, array<i32: 0>]
// CHECK-NEXT:  return %[[ALL]]#0, %[[ALL]]#1
func.func @one_row(%x: tensor<2x1xf64>, %w: tensor<f64>) -> (tensor<1x4xf64>, tensor<1xf64>) {
  %zero = arith.constant 0.0 : f64
  %row = tensor.extract_slice %x[0, 0] [2, 1] [1, 1] : tensor<2x1xf64> to tensor<2xf64>
  %r:2 = call @two(%row, %w) : (tensor<2xf64>, tensor<f64>) -> (tensor<4xf64>, tensor<f64>)
  %blank = tensor.empty() : tensor<1x4xf64>
  %zeros = linalg.fill ins(%zero : f64) outs(%blank : tensor<1x4xf64>) -> tensor<1x4xf64>
  %p = tensor.insert_slice %r#0 into %zeros[0, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<1x4xf64>
  %scalar = tensor.extract %r#1[] : tensor<f64>
  %z = tensor.from_elements %scalar : tensor<1xf64>
  return %p, %z : tensor<1x4xf64>, tensor<1xf64>
}

// CHECK-LABEL: func @flattened_and_turned_rows
// CHECK:       %[[ALL:.*]] = "qv.batch"(%arg0, %{{.*}}) {axes = [array<i32: 1, 2>, array<i32: 0, 1>]
// CHECK-NEXT:  return %[[ALL]]
func.func @flattened_and_turned_rows(%x: tensor<2x3x5xf64>) -> tensor<3x5x4xf64> {
  %flat = tensor.collapse_shape %x [[0], [1, 2]] : tensor<2x3x5xf64> into tensor<2x15xf64>
  %to = tensor.empty() : tensor<15x2xf64>
  %rows = linalg.transpose ins(%flat : tensor<2x15xf64>) outs(%to : tensor<15x2xf64>) permutation = [1, 0]
  %blank = tensor.empty() : tensor<15x4xf64>
  %all = "qv.batch"(%rows, %blank) {callee = @one} : (tensor<15x2xf64>, tensor<15x4xf64>) -> tensor<15x4xf64>
  %grid = tensor.expand_shape %all [[0, 1], [2]] output_shape [3, 5, 4]
      : tensor<15x4xf64> into tensor<3x5x4xf64>
  return %grid : tensor<3x5x4xf64>
}

// Only one result gains the axis of size 1, so it cannot be the batch's.
// CHECK-LABEL: func @transpose_beyond_an_axis_of_one
// CHECK:       %[[ALL:.*]]:2 = "qv.batch"({{.*}}) {axes = [array<i32: 0>, array<i32: -1>, array<i32: 1>, array<i32: 0>]
// CHECK-NEXT:  tensor.expand_shape %[[ALL]]#0 {{.*}} tensor<4x5xf64> into tensor<4x1x5xf64>
func.func @transpose_beyond_an_axis_of_one(%x: tensor<5x2xf64>, %w: tensor<f64>, %p: tensor<5x4xf64>,
                                           %z: tensor<5xf64>) -> (tensor<4x1x5xf64>, tensor<5xf64>) {
  %all:2 = "qv.batch"(%x, %w, %p, %z)
      {callee = @two, axes = [array<i32: 0>, array<i32: -1>, array<i32: 0>, array<i32: 0>]}
      : (tensor<5x2xf64>, tensor<f64>, tensor<5x4xf64>, tensor<5xf64>) -> (tensor<5x4xf64>, tensor<5xf64>)
  %more = tensor.expand_shape %all#0 [[0], [1, 2]] output_shape [5, 1, 4]
      : tensor<5x4xf64> into tensor<5x1x4xf64>
  %to = tensor.empty() : tensor<4x1x5xf64>
  %turned = linalg.transpose ins(%more : tensor<5x1x4xf64>) outs(%to : tensor<4x1x5xf64>) permutation = [2, 1, 0]
  return %turned, %all#1 : tensor<4x1x5xf64>, tensor<5xf64>
}
