// Inverse pairs and identities go.
// RUN: qopt %s --qv-simplify | FileCheck %s

!probs = tensor<?xf64>

// CHECK-LABEL: func @self_inverse_pair(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @self_inverse_pair(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.h"() {targets = array<i32: 0>} : () -> ()
  "qv.h"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @named_inverse_pair(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @named_inverse_pair(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.sx"() {targets = array<i32: 0>} : () -> ()
  "qv.sxdg"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @controlled_pair_on_a_high_qubit(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @controlled_pair_on_a_high_qubit(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 100} : () -> ()
  "qv.x"() {controls = array<i32: 1, 0>, negcontrols = array<i32: 2>, targets = array<i32: 99>} : () -> ()
  "qv.x"() {controls = array<i32: 0, 1>, negcontrols = array<i32: 2>, targets = array<i32: 99>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @nested_pairs(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @nested_pairs(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.h"() {targets = array<i32: 0>} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.y"() {targets = array<i32: 1>} : () -> ()
  "qv.y"() {targets = array<i32: 1>} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.h"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @symmetric_targets(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @symmetric_targets(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.swap"() {targets = array<i32: 0, 1>} : () -> ()
  "qv.swap"() {targets = array<i32: 1, 0>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_phase_gates_target_is_one_of_its_controls(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @a_phase_gates_target_is_one_of_its_controls(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.z"() {controls = array<i32: 1>, targets = array<i32: 0>} : () -> ()
  "qv.z"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @through_gates_that_commute(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.t"() {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.sx"() {targets = array<i32: 1>}
// CHECK-NEXT:  "qv.h"() {targets = array<i32: 2>}
// CHECK-NEXT:  "qv.probs"
func.func @through_gates_that_commute(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.t"() {targets = array<i32: 0>} : () -> ()
  "qv.sx"() {targets = array<i32: 1>} : () -> ()
  "qv.h"() {targets = array<i32: 2>} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @opposite_angles(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @opposite_angles(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %minus = arith.negf %a : f64
  "qv.rx"(%a) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rx"(%minus) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @opposite_huge_angles(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @opposite_huge_angles(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %huge = arith.constant 1.0e20 : f64
  %minus = arith.constant -1.0e20 : f64
  "qv.rx"(%huge) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rx"(%minus) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @u_and_its_inverse(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @u_and_its_inverse(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %na = arith.negf %a : f64
  %nb = arith.negf %b : f64
  "qv.u"(%a, %a, %b) {targets = array<i32: 0>} : (f64, f64, f64) -> ()
  "qv.u"(%na, %nb, %na) {targets = array<i32: 0>} : (f64, f64, f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @matrix_and_its_conjugate_transpose(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @matrix_and_its_conjugate_transpose(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %o = arith.constant 0.0 : f64
  %i = arith.constant 1.0 : f64
  %n = arith.constant -1.0 : f64
  "qv.matrix"(%o, %o, %i, %o, %o, %i, %o, %o) {targets = array<i32: 0>} : (f64, f64, f64, f64, f64, f64, f64, f64) -> ()
  "qv.matrix"(%o, %o, %o, %n, %i, %o, %o, %o) {targets = array<i32: 0>} : (f64, f64, f64, f64, f64, f64, f64, f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @zero_angles(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @zero_angles(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %zero = arith.constant -0.0 : f64
  %none = arith.mulf %zero, %a : f64
  "qv.ry"(%zero) {controls = array<i32: 1>, targets = array<i32: 0>} : (f64) -> ()
  "qv.rz"(%none) {targets = array<i32: 0>} : (f64) -> ()
  "qv.u"(%zero, %zero, %zero) {targets = array<i32: 0>} : (f64, f64, f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @whole_turns(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @whole_turns(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %turn = arith.constant 6.283185307179586 : f64
  %two = arith.constant 12.566370614359172 : f64
  "qv.p"(%turn) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rx"(%two) {targets = array<i32: 1>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @identity_matrix(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @identity_matrix(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %o = arith.constant 0.0 : f64
  %i = arith.constant 1.0 : f64
  "qv.matrix"(%i, %o, %o, %o, %o, %o, %i, %o) {targets = array<i32: 0>} : (f64, f64, f64, f64, f64, f64, f64, f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}
