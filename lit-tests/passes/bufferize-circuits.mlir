// RUN: qopt %s --split-input-file --qv-bufferize | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=memref.copy --implicit-check-not=linalg.fill --implicit-check-not=memref.cast
// RUN: qopt %root/examples/qaoa.qasm --qv-lower-vmap | FileCheck %s --check-prefix=QASM

// QASM-LABEL: func @main(%arg0: memref<?x2xf64>) -> memref<?x?xf64>
// QASM-NEXT: arith.constant
// QASM-NEXT: memref.dim
// QASM-NEXT: qv.columns
// QASM-NEXT: %[[RESULT:.*]] = memref.alloc
// QASM-NEXT: "qv.batch"(%arg0, %[[RESULT]])
// QASM-NEXT: return %[[RESULT]]

// CHECK-LABEL: func private @circuit(%arg0: tensor<2xf64>) -> (tensor<2xf64>, tensor<f64>)
// CHECK: arith.constant 7.0
func.func private @circuit(%row: tensor<2xf64>) -> (tensor<2xf64>, tensor<f64>) attributes {qv.circuit} {
  %unused = arith.constant 7.0 : f64
  %x = "qv.element"(%row) {index = 1} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 1} : () -> ()
  "qv.rx"(%x) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> tensor<2xf64>
  "qv.term"(%x) {qubits = array<i32: 0>, paulis = "Z"} : (f64) -> ()
  %mean = "qv.expval"() : () -> tensor<f64>
  return %probs, %mean : tensor<2xf64>, tensor<f64>
}

// CHECK-LABEL: @call_in_a_loop_writes_its_column_and_its_element
// CHECK: %[[PROBS:.*]] = memref.alloc() {{.*}}memref<2x5xf64>
// CHECK: %[[MEANS:.*]] = memref.alloc() {{.*}}memref<5xf64>
// CHECK: scf.for %[[I:[^ ]*]] =
// CHECK-DAG: %[[ROW:.*]] = memref.subview %arg0[%[[I]], 0]
// CHECK-DAG: %[[COLUMN:.*]] = memref.subview %[[PROBS]][0, %[[I]]]
// CHECK-DAG: %[[MEAN:.*]] = memref.subview %[[MEANS]][%[[I]]]
// CHECK: "qv.batch"(%[[ROW]], %[[COLUMN]], %[[MEAN]]) {axes = [array<i32>, array<i32>, array<i32>], callee = @circuit}
func.func @call_in_a_loop_writes_its_column_and_its_element(%x: tensor<5x2xf64>) -> (tensor<2x5xf64>, tensor<5xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %no_probs = arith.constant dense<0.0> : tensor<2x5xf64>
  %no_means = arith.constant dense<0.0> : tensor<5xf64>
  %all:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%p = %no_probs, %m = %no_means) -> (tensor<2x5xf64>, tensor<5xf64>) {
    %row = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : tensor<5x2xf64> to tensor<2xf64>
    %y:2 = func.call @circuit(%row) : (tensor<2xf64>) -> (tensor<2xf64>, tensor<f64>)
    %p1 = tensor.insert_slice %y#0 into %p[0, %i] [2, 1] [1, 1] : tensor<2xf64> into tensor<2x5xf64>
    %m1 = tensor.insert_slice %y#1 into %m[%i] [1] [1] : tensor<f64> into tensor<5xf64>
    scf.yield %p1, %m1 : tensor<2x5xf64>, tensor<5xf64>
  }
  return %all#0, %all#1 : tensor<2x5xf64>, tensor<5xf64>
}

// CHECK-LABEL: @batch_does_not_overwrite_its_input
// CHECK: %[[INPUT:.*]] = memref.alloca() : memref<5x2xf64>
// CHECK: %[[PROBS:.*]] = memref.alloc() : memref<5x2xf64>
// CHECK: %[[MEANS:.*]] = memref.alloca() : memref<5xf64>
// CHECK: "qv.batch"(%[[INPUT]], %[[PROBS]], %[[MEANS]])
func.func @batch_does_not_overwrite_its_input(%x: tensor<5x2xf64>) -> tensor<5x2xf64> {
  %input = math.sin %x : tensor<5x2xf64>
  %zeros = arith.constant dense<0.0> : tensor<5xf64>
  %y:2 = "qv.batch"(%input, %input, %zeros) {callee = @circuit} : (tensor<5x2xf64>, tensor<5x2xf64>, tensor<5xf64>) -> (tensor<5x2xf64>, tensor<5xf64>)
  return %y#0 : tensor<5x2xf64>
}

// -----

// CHECK-LABEL: @tape_keeps_its_order_and_its_unused_run
// CHECK: %[[MATRIX:.*]] = memref.subview %arg0
// CHECK: "qv.tape_begin"
// CHECK-NEXT: "qv.tape_gate"(%{{.*}}, %[[MATRIX]])
// CHECK-NEXT: "qv.tape_result"
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: "qv.tape_run"
// CHECK-NEXT: "qv.tape_begin"
// CHECK-NEXT: "qv.tape_result"
// CHECK-NEXT: %[[RESULT:.*]] = memref.alloc()
// CHECK-NEXT: "qv.tape_run"(%[[RESULT]])
// CHECK-NEXT: return %[[RESULT]]
func.func @tape_keeps_its_order_and_its_unused_run(%x: tensor<4x4xcomplex<f64>>, %qubit: i64, %count: i64) -> tensor<2xf64> {
  %empty = tensor.empty() : tensor<2xf64>
  %matrix = tensor.extract_slice %x[0, 0] [2, 2] [2, 2] : tensor<4x4xcomplex<f64>> to tensor<2x2xcomplex<f64>>
  "qv.tape_begin"(%count) : (i64) -> ()
  "qv.tape_gate"(%qubit, %matrix) {gate = "matrix"} : (i64, tensor<2x2xcomplex<f64>>) -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %unused = "qv.tape_run"(%empty) : (tensor<2xf64>) -> tensor<2xf64>
  "qv.tape_begin"(%count) : (i64) -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %probs = "qv.tape_run"(%empty) : (tensor<2xf64>) -> tensor<2xf64>
  return %probs : tensor<2xf64>
}
