// RUN: qopt %s --qv-batch | FileCheck %s --implicit-check-not=scf.for --implicit-check-not=qv.batch --implicit-check-not="call @" --implicit-check-not=math.

func.func private @small(%x: tensor<2xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> tensor<4xf64>
  return %probs : tensor<4xf64>
}

!wide = tensor<1048576xf64>
func.func private @wide(%x: tensor<2xf64>) -> !wide attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 20} : () -> ()
  %probs = "qv.probs"() : () -> !wide
  return %probs : !wide
}

!huge = tensor<4194304xf64>
func.func private @huge(%x: tensor<2xf64>) -> !huge attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 22} : () -> ()
  %probs = "qv.probs"() : () -> !huge
  return %probs : !huge
}

// The exponential is invariant, the sine is needed on both sides, and the sum keeps its order.
// CHECK-LABEL: func @arithmetic_on_both_sides
// CHECK:       math.exp
// CHECK:       %[[BEFORE:.*]]:2 = scf.for {{.*}} -> (tensor<5x2xf64>, tensor<5xf64>)
// CHECK:         math.sin
// CHECK:       %[[ALL:.*]] = "qv.batch"(%[[BEFORE]]#0, %
// CHECK:       scf.for %[[I:.*]] = {{.*}} iter_args(%[[SUM:.*]] = %arg1) -> (f64)
// CHECK-NEXT:    tensor.extract %[[BEFORE]]#1[%[[I]]]
// CHECK-NEXT:    tensor.extract_slice %[[ALL]][%[[I]], 0]
// CHECK:         arith.addf %[[SUM]]
func.func @arithmetic_on_both_sides(%x: tensor<5xf64>, %w: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %total = scf.for %i = %c0 to %c5 step %c1 iter_args(%sum = %w) -> f64 {
    %a = tensor.extract %x[%i] : tensor<5xf64>
    %sine = math.sin %a : f64
    %scale = math.exp %w : f64
    %row = tensor.from_elements %sine, %scale : tensor<2xf64>
    %r = func.call @small(%row) : (tensor<2xf64>) -> tensor<4xf64>
    %p = tensor.extract %r[%c1] : tensor<4xf64>
    %term = arith.mulf %p, %sine : f64
    %next = arith.addf %sum, %term : f64
    scf.yield %next : f64
  }
  return %total : f64
}

// CHECK-LABEL: func @invariant_call
// CHECK:       %[[ONCE:.*]] = call @small(%arg0)
// CHECK:       scf.for
// CHECK-NEXT:    tensor.extract %[[ONCE]]
func.func @invariant_call(%x: tensor<2xf64>, %w: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %all = scf.for %i = %c0 to %c4 step %c1 iter_args(%sum = %w) -> f64 {
    %r = func.call @small(%x) : (tensor<2xf64>) -> tensor<4xf64>
    %p = tensor.extract %r[%i] : tensor<4xf64>
    %next = arith.addf %sum, %p : f64
    scf.yield %next : f64
  }
  return %all : f64
}

// With no rows, the circuit must not run, and the element may not exist.
// CHECK-LABEL: func @invariant_call_that_may_not_run
// CHECK:       scf.for
// CHECK:         tensor.extract %arg0
// CHECK:         "qv.batch"{{.*}}axes = [array<i32: -1>, array<i32: 0>]
func.func @invariant_call_that_may_not_run(%x: tensor<?xf64>, %old: tensor<?x4xf64>, %n: index)
    -> tensor<?x4xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = scf.for %i = %c0 to %n step %c1 iter_args(%p = %old) -> tensor<?x4xf64> {
    %a = tensor.extract %x[%c0] : tensor<?xf64>
    %row = tensor.from_elements %a, %a : tensor<2xf64>
    %r = func.call @small(%row) : (tensor<2xf64>) -> tensor<4xf64>
    %p1 = tensor.insert_slice %r into %p[%i, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<?x4xf64>
    scf.yield %p1 : tensor<?x4xf64>
  }
  return %all : tensor<?x4xf64>
}

// Four such rows fill the budget.
// CHECK-LABEL: func @long_rows_go_in_chunks
// CHECK:       scf.for %{{.*}} to %c250
// CHECK:         %[[IN:.*]] = tensor.extract_slice %arg0[%{{.*}}, 0] [4, 2] [1, 1]
// CHECK:         %[[SPACE:.*]] = tensor.empty() : tensor<4x1048576xf64>
// CHECK:         "qv.batch"(%[[IN]], %[[SPACE]])
// CHECK:         scf.for
func.func @long_rows_go_in_chunks(%x: tensor<1000x2xf64>, %w: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1000 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %w) -> f64 {
    %row = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : tensor<1000x2xf64> to tensor<2xf64>
    %r = func.call @wide(%row) : (tensor<2xf64>) -> !wide
    %p = tensor.extract %r[%i] : !wide
    %next = arith.addf %sum, %p : f64
    scf.yield %next : f64
  }
  return %total : f64
}

// CHECK-LABEL: func @unknown_count_goes_in_chunks
// CHECK:       %[[CAPACITY:.*]] = arith.minui %dim, %c4
// CHECK:       scf.for
// CHECK:         tensor.empty(%[[CAPACITY]]) : tensor<?x1048576xf64>
// CHECK:         "qv.batch"
// CHECK:         scf.for
func.func @unknown_count_goes_in_chunks(%x: tensor<?x2xf64>, %w: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?x2xf64>
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %w) -> f64 {
    %row = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : tensor<?x2xf64> to tensor<2xf64>
    %r = func.call @wide(%row) : (tensor<2xf64>) -> !wide
    %p = tensor.extract %r[%c0] : !wide
    %next = arith.addf %sum, %p : f64
    scf.yield %next : f64
  }
  return %total : f64
}

// CHECK-LABEL: func @one_row_fills_the_budget
// CHECK:       scf.for
// CHECK:         call @huge
func.func @one_row_fills_the_budget(%x: tensor<5x2xf64>, %w: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %total = scf.for %i = %c0 to %c5 step %c1 iter_args(%sum = %w) -> f64 {
    %row = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : tensor<5x2xf64> to tensor<2xf64>
    %r = func.call @huge(%row) : (tensor<2xf64>) -> !huge
    %p = tensor.extract %r[%i] : !huge
    %next = arith.addf %sum, %p : f64
    scf.yield %next : f64
  }
  return %total : f64
}

// CHECK-LABEL: func @independent_inside_dependent
// CHECK:       scf.for {{.*}} iter_args(%[[OLD:.*]] = %arg0)
// CHECK:         tensor.extract_slice %[[OLD]][0, 0] [5, 2]
// CHECK:         "qv.batch"
func.func @independent_inside_dependent(%x: tensor<5x4xf64>) -> tensor<5x4xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %last = scf.for %k = %c0 to %c5 step %c1 iter_args(%old = %x) -> tensor<5x4xf64> {
    %blank = tensor.empty() : tensor<5x4xf64>
    %all = scf.for %i = %c0 to %c5 step %c1 iter_args(%p = %blank) -> tensor<5x4xf64> {
      %row = tensor.extract_slice %old[%i, 0] [1, 2] [1, 1] : tensor<5x4xf64> to tensor<2xf64>
      %r = func.call @small(%row) : (tensor<2xf64>) -> tensor<4xf64>
      %p1 = tensor.insert_slice %r into %p[%i, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<5x4xf64>
      scf.yield %p1 : tensor<5x4xf64>
    }
    scf.yield %all : tensor<5x4xf64>
  }
  return %last : tensor<5x4xf64>
}

// The second call needs the step before, and the first does not.
// CHECK-LABEL: func @only_one_call_is_independent
// CHECK:       "qv.batch"(%arg0,
// CHECK:       scf.for
// CHECK:         call @small
func.func @only_one_call_is_independent(%x: tensor<5x2xf64>, %start: tensor<4xf64>) -> tensor<4xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %last = scf.for %i = %c0 to %c5 step %c1 iter_args(%old = %start) -> tensor<4xf64> {
    %row = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : tensor<5x2xf64> to tensor<2xf64>
    %r = func.call @small(%row) : (tensor<2xf64>) -> tensor<4xf64>
    %sum = arith.addf %r, %old : tensor<4xf64>
    %half = tensor.extract_slice %sum[0] [2] [1] : tensor<4xf64> to tensor<2xf64>
    %new = func.call @small(%half) : (tensor<2xf64>) -> tensor<4xf64>
    scf.yield %new : tensor<4xf64>
  }
  return %last : tensor<4xf64>
}
