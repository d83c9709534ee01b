// A rewritten gate keeps the place that an error of a run should name.
// RUN: qopt %s --qv-simplify --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

!probs = tensor<?xf64>

// CHECK-LABEL: func @a_merged_gate_is_where_its_first_part_was(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.s"() {targets = array<i32: 0>}{{.*}} loc("c.qasm":1:1)
// CHECK-NEXT:  "qv.probs"
func.func @a_merged_gate_is_where_its_first_part_was(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.t"() {targets = array<i32: 0>} : () -> () loc("c.qasm":1:1)
  "qv.t"() {targets = array<i32: 0>} : () -> () loc("c.qasm":2:1)
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @or_where_its_angle_can_fail(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  math.log
// CHECK-NEXT:  %[[SUM:.*]] = arith.addf
// CHECK-NEXT:  "qv.rz"(%[[SUM]]) {targets = array<i32: 0>}{{.*}} loc("c.qasm":2:1)
// CHECK-NEXT:  "qv.probs"
func.func @or_where_its_angle_can_fail(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %log = math.log %b : f64
  "qv.rz"(%a) {targets = array<i32: 0>} : (f64) -> () loc("c.qasm":1:1)
  "qv.rz"(%log) {targets = array<i32: 0>} : (f64) -> () loc("c.qasm":2:1)
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_diagonal_is_where_its_rotation_was(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.rzz"(%[[A]]) {targets = array<i32: 0, 1>}{{.*}} loc("c.qasm":2:1)
// CHECK-NEXT:  "qv.probs"
func.func @a_diagonal_is_where_its_rotation_was(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.rz"(%a) {targets = array<i32: 1>} : (f64) -> () loc("c.qasm":2:1)
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}
