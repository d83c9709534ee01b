// RUN: qopt %s --qv-batch | FileCheck %s

func.func private @circuit(%row: tensor<1xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  "qv.rx"(%a) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// CHECK-LABEL: func @dynamic_rows
// CHECK:       %[[EMPTY:.*]] = tensor.empty
// CHECK-NEXT:  %[[ALL:.*]] = "qv.batch"(%arg0, %[[EMPTY]]) {callee = @circuit}
// CHECK-NEXT:  return %[[ALL]]
func.func @dynamic_rows(%table: tensor<?x1xf64>) -> tensor<?x?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %table, %c0 : tensor<?x1xf64>
  %columns = "qv.columns"() {callee = @circuit} : () -> index
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xf64>
  %all = scf.for %r = %c0 to %rows step %c1 iter_args(%out = %empty) -> tensor<?x?xf64> {
    %row = tensor.extract_slice %table[%r, 0] [1, 1] [1, 1] : tensor<?x1xf64> to tensor<1xf64>
    %probs = func.call @circuit(%row) : (tensor<1xf64>) -> tensor<?xf64>
    %next = tensor.insert_slice %probs into %out[%r, 0] [1, %columns] [1, 1]
        : tensor<?xf64> into tensor<?x?xf64>
    scf.yield %next : tensor<?x?xf64>
  }
  return %all : tensor<?x?xf64>
}
