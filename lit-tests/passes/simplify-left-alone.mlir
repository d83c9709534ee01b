// Near misses of each rewrite.
// RUN: qopt %s --qv-simplify | FileCheck %s

!probs = tensor<?xf64>

func.func private @elsewhere()

// CHECK-LABEL: func @a_gate_between_that_does_not_commute(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.h"() {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.z"() {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.h"() {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @a_gate_between_that_does_not_commute(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.h"() {targets = array<i32: 0>} : () -> ()
  "qv.z"() {targets = array<i32: 0>} : () -> ()
  "qv.h"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_gate_between_on_the_other_qubit(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.z"() {controls = array<i32: 2>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @a_gate_between_on_the_other_qubit(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.z"() {controls = array<i32: 2>, targets = array<i32: 1>} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @control_and_target_traded(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 1>, targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @control_and_target_traded(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.x"() {controls = array<i32: 1>, targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @controls_that_differ(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.x"() {negcontrols = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.x"() {targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @controls_that_differ(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.x"() {negcontrols = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.x"() {targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @targets_whose_order_matters(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK:       "qv.rzx"(%{{[a-z0-9_]+}}) {targets = array<i32: 0, 1>}
// CHECK-NEXT:  "qv.rzx"(%{{[a-z0-9_]+}}) {targets = array<i32: 1, 0>}
// CHECK-NEXT:  "qv.probs"
func.func @targets_whose_order_matters(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.rzx"(%a) {targets = array<i32: 0, 1>} : (f64) -> ()
  "qv.rzx"(%a) {targets = array<i32: 1, 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @controlled_rz_is_not_symmetric(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK:       "qv.rz"(%{{[a-z0-9_]+}}) {controls = array<i32: 1>, targets = array<i32: 0>}
// CHECK-NEXT:  "qv.rz"(%{{[a-z0-9_]+}}) {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @controlled_rz_is_not_symmetric(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.rz"(%a) {controls = array<i32: 1>, targets = array<i32: 0>} : (f64) -> ()
  "qv.rz"(%a) {controls = array<i32: 0>, targets = array<i32: 1>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @rz_and_p_differ_by_a_phase(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK:       "qv.rz"(%{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.p"(%{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @rz_and_p_differ_by_a_phase(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %minus = arith.negf %a : f64
  "qv.rz"(%a) {targets = array<i32: 0>} : (f64) -> ()
  "qv.p"(%minus) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @one_turn_of_rx_is_minus_one(
// CHECK-NEXT:  "qv.qubits"
// CHECK:       "qv.rx"(%{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @one_turn_of_rx_is_minus_one(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %turn = arith.constant 6.283185307179586 : f64
  "qv.rx"(%turn) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_tiny_angle(
// CHECK-NEXT:  "qv.qubits"
// CHECK:       "qv.rz"(%{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @a_tiny_angle(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %tiny = arith.constant 1.0e-20 : f64
  "qv.rz"(%tiny) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_huge_angle_would_swallow_a_small_one(
// CHECK-NEXT:  "qv.qubits"
// CHECK:       "qv.rz"(%{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.rz"(%{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @a_huge_angle_would_swallow_a_small_one(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %huge = arith.constant 1.0e17 : f64
  %one = arith.constant 1.0 : f64
  "qv.rz"(%huge) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rz"(%one) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @u_with_its_angles_negated_in_place(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK:       "qv.u"(%{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.u"(%{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @u_with_its_angles_negated_in_place(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %na = arith.negf %a : f64
  %nb = arith.negf %b : f64
  "qv.u"(%a, %a, %b) {targets = array<i32: 0>} : (f64, f64, f64) -> ()
  "qv.u"(%na, %na, %nb) {targets = array<i32: 0>} : (f64, f64, f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_matrix_that_is_not_unitary(
// CHECK-NEXT:  "qv.qubits"
// CHECK:       "qv.matrix"(%{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.matrix"(%{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @a_matrix_that_is_not_unitary(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %o = arith.constant 0.0 : f64
  %two = arith.constant 2.0 : f64
  "qv.matrix"(%two, %o, %o, %o, %o, %o, %two, %o) {targets = array<i32: 0>} : (f64, f64, f64, f64, f64, f64, f64, f64) -> ()
  "qv.matrix"(%two, %o, %o, %o, %o, %o, %two, %o) {targets = array<i32: 0>} : (f64, f64, f64, f64, f64, f64, f64, f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// A row with a <= 0 must still be an error.
// CHECK-LABEL: func @angles_that_may_not_be_finite(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK:       "qv.rx"(%{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.rx"(%{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @angles_that_may_not_be_finite(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %log = math.log %a : f64
  %minus = arith.negf %log : f64
  "qv.rx"(%log) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rx"(%minus) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @zero_times_what_may_not_be_finite(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK:       "qv.rx"(%{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @zero_times_what_may_not_be_finite(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %zero = arith.constant 0.0 : f64
  %ratio = arith.divf %a, %b : f64
  %x = arith.mulf %zero, %ratio : f64
  "qv.rx"(%x) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @cx_rx_on_the_control_cx(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.rz"(%{{[a-z0-9_]+}}) {targets = array<i32: 1>}
// CHECK-NEXT:  "qv.rx"(%{{[a-z0-9_]+}}) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @cx_rx_on_the_control_cx(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.rz"(%a) {targets = array<i32: 1>} : (f64) -> ()
  "qv.rx"(%a) {targets = array<i32: 0>} : (f64) -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @cx_ry_cx(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.ry"(%{{[a-z0-9_]+}}) {targets = array<i32: 1>}
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @cx_ry_cx(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.ry"(%a) {targets = array<i32: 1>} : (f64) -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @cx_rz_another_cx(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.rz"(%{{[a-z0-9_]+}}) {targets = array<i32: 1>}
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 2>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @cx_rz_another_cx(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.rz"(%a) {targets = array<i32: 1>} : (f64) -> ()
  "qv.x"() {controls = array<i32: 2>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_measurement_between(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.bits"
// CHECK-NEXT:  "qv.x"() {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.measure"
// CHECK-NEXT:  "qv.x"() {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @a_measurement_between(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.bits"() {name = "c"} : () -> ()
  "qv.x"() {targets = array<i32: 0>} : () -> ()
  "qv.measure"() {bit = 0, qubit = 0} : () -> ()
  "qv.x"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @an_unknown_op_between(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.x"() {targets = array<i32: 0>}
// CHECK-NEXT:  call @elsewhere
// CHECK-NEXT:  "qv.x"() {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @an_unknown_op_between(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {targets = array<i32: 0>} : () -> ()
  func.call @elsewhere() : () -> ()
  "qv.x"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}
