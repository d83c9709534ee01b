// RUN: qopt %s --qv-simplify --emit=program | FileCheck %s --match-full-lines
// The arguments' columns lie side by side, and a complex element takes two.
// CHECK:      circuit measured
// CHECK-NEXT: qubit q[3]
// CHECK-NEXT: prepare q2 from parameter 6
// CHECK-NEXT: v0 = parameter 5
// CHECK-NEXT: v1 = parameter 10
// CHECK-NEXT: v2 = keep v0 v1
// CHECK-NEXT: ry(v2) q1 {{.*}}
// CHECK-NEXT: probs q2 q0
// CHECK-NEXT: term v0 Z1 matrix(v0, v1, v1, v1, v1, v1, v0, v1) q0
// CHECK-NEXT: term v1
// CHECK-NEXT: variance
// CHECK-NEXT: state
// CHECK-NEXT: circuit plain
func.func @measured(%x: tensor<2x3xf64>, %start: tensor<2xcomplex<f64>>, %w: tensor<f64>)
    -> (tensor<4xf64>, tensor<f64>, tensor<8xcomplex<f64>>) attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.prepare"(%start) {targets = array<i32: 2>} : (tensor<2xcomplex<f64>>) -> ()
  %a = "qv.element"(%x) {index = 5} : (tensor<2x3xf64>) -> f64
  %b = "qv.element"(%w) {index = 0} : (tensor<f64>) -> f64
  %kept = "qv.keep"(%a, %b) : (f64, f64) -> f64
  "qv.ry"(%kept) {targets = array<i32: 1>} : (f64) -> ()
  %probs = "qv.probs"() {qubits = array<i32: 2, 0>} : () -> tensor<4xf64>
  "qv.term"(%a, %a, %b, %b, %b, %b, %b, %a, %b)
      {qubits = array<i32: 1, 0>, paulis = "Z", matrices = array<i32: 1>}
      : (f64, f64, f64, f64, f64, f64, f64, f64, f64) -> ()
  "qv.term"(%b) {qubits = array<i32>, paulis = ""} : (f64) -> ()
  %variance = "qv.variance"() : () -> tensor<f64>
  %state = "qv.state"() : () -> tensor<8xcomplex<f64>>
  return %probs, %variance, %state : tensor<4xf64>, tensor<f64>, tensor<8xcomplex<f64>>
}

func.func @plain() -> tensor<1xf64> attributes {qv.circuit} {
  %probs = "qv.probs"() : () -> tensor<1xf64>
  return %probs : tensor<1xf64>
}
