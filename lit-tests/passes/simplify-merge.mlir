// Rotations about one axis add up, and CX around a diagonal is a diagonal.
// RUN: qopt %s --qv-simplify | FileCheck %s

!probs = tensor<?xf64>

// CHECK-LABEL: func @constants(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[SUM:.*]] = arith.constant 7.500000e-01
// CHECK-NEXT:  "qv.rx"(%[[SUM]]) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @constants(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %x = arith.constant 0.25 : f64
  %y = arith.constant 0.5 : f64
  "qv.rx"(%x) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rx"(%y) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @inputs(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  %[[B:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[SUM:.*]] = arith.addf %[[A]], %[[B]]
// CHECK-NEXT:  "qv.ry"(%[[SUM]]) {controls = array<i32: 1>, targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @inputs(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.ry"(%a) {controls = array<i32: 1>, targets = array<i32: 0>} : (f64) -> ()
  "qv.ry"(%b) {controls = array<i32: 1>, targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @one_input_again_and_again(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[THREE:.*]] = arith.constant 3.0
// CHECK-NEXT:  %[[SUM:.*]] = arith.mulf %[[THREE]], %[[A]]
// CHECK-NEXT:  "qv.rz"(%[[SUM]]) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @one_input_again_and_again(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.rz"(%a) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rz"(%a) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rz"(%a) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_term_cancels_inside_a_sum(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  %[[B:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.rz"(%[[B]]) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @a_term_cancels_inside_a_sum(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.rz"(%a) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rz"(%b) {targets = array<i32: 0>} : (f64) -> ()
  %minus = arith.negf %a : f64
  "qv.rz"(%minus) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_sum_of_nothing_uncovers_a_pair(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @a_sum_of_nothing_uncovers_a_pair(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %x = arith.constant 0.1 : f64
  %y = arith.constant 0.2 : f64
  %z = arith.constant -0.3 : f64
  "qv.h"() {targets = array<i32: 0>} : () -> ()
  "qv.rz"(%x) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rz"(%y) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rz"(%z) {targets = array<i32: 0>} : (f64) -> ()
  "qv.h"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @through_a_control_with_an_angle_defined_later(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  %[[B:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[SINE:.*]] = math.sin %[[B]]
// CHECK-NEXT:  %[[SUM:.*]] = arith.addf %[[A]], %[[SINE]]
// CHECK-NEXT:  "qv.rz"(%[[SUM]]) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @through_a_control_with_an_angle_defined_later(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.rz"(%a) {targets = array<i32: 0>} : (f64) -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %sine = math.sin %b : f64
  "qv.rz"(%sine) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @phases_keep_a_name(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.s"() {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.sdg"() {targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @phases_keep_a_name(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.t"() {targets = array<i32: 0>} : () -> ()
  "qv.t"() {targets = array<i32: 0>} : () -> ()
  "qv.z"() {targets = array<i32: 1>} : () -> ()
  "qv.s"() {targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_named_phase_and_an_input(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[S:.*]] = arith.constant 1.57079632679489
// CHECK-NEXT:  %[[SUM:.*]] = arith.addf %[[A]], %[[S]]
// CHECK-NEXT:  "qv.p"(%[[SUM]]) {controls = array<i32: 1>, targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @a_named_phase_and_an_input(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.s"() {controls = array<i32: 1>, targets = array<i32: 0>} : () -> ()
  "qv.p"(%a) {controls = array<i32: 0>, targets = array<i32: 1>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @global_phases(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  %[[B:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[SUM:.*]] = arith.addf %[[A]], %[[B]]
// CHECK-NEXT:  "qv.gphase"(%[[SUM]]) {targets = array<i32>}
// CHECK-NEXT:  "qv.h"() {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @global_phases(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.gphase"(%a) {targets = array<i32>} : (f64) -> ()
  "qv.h"() {targets = array<i32: 0>} : () -> ()
  "qv.gphase"(%b) {targets = array<i32>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @cx_rz_cx(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.t"() {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.rzz"(%[[A]]) {targets = array<i32: 0, 1>}
// CHECK-NEXT:  "qv.probs"
func.func @cx_rz_cx(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.rz"(%a) {targets = array<i32: 1>} : (f64) -> ()
  "qv.t"() {targets = array<i32: 0>} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @cx_p_cx_keeps_its_global_phase(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[HALF:.*]] = arith.constant 5.000000e-01
// CHECK-NEXT:  %[[PHASE:.*]] = arith.mulf %[[HALF]], %[[A]]
// CHECK-NEXT:  "qv.rzz"(%[[A]]) {targets = array<i32: 0, 1>}
// CHECK-NEXT:  "qv.gphase"(%[[PHASE]]) {targets = array<i32>}
// CHECK-NEXT:  "qv.probs"
func.func @cx_p_cx_keeps_its_global_phase(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.p"(%a) {targets = array<i32: 1>} : (f64) -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_negated_control_turns_the_other_way(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[MINUS:.*]] = arith.negf %[[A]]
// CHECK-NEXT:  "qv.rzz"(%[[MINUS]]) {targets = array<i32: 0, 1>}
// CHECK-NEXT:  "qv.probs"
func.func @a_negated_control_turns_the_other_way(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {negcontrols = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.rz"(%a) {targets = array<i32: 1>} : (f64) -> ()
  "qv.x"() {negcontrols = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @the_diagonal_merges_in_turn(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  %[[B:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[SUM:.*]] = arith.addf %[[A]], %[[B]]
// CHECK-NEXT:  "qv.rzz"(%[[SUM]]) {targets = array<i32: 1, 0>}
// CHECK-NEXT:  "qv.probs"
func.func @the_diagonal_merges_in_turn(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.rzz"(%a) {targets = array<i32: 1, 0>} : (f64) -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.rz"(%b) {targets = array<i32: 1>} : (f64) -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @a_later_cancellation_uncovers_the_diagonal(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.rzz"(%[[A]]) {targets = array<i32: 0, 1>}
// CHECK-NEXT:  "qv.probs"
func.func @a_later_cancellation_uncovers_the_diagonal(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.rz"(%a) {targets = array<i32: 1>} : (f64) -> ()
  "qv.x"() {targets = array<i32: 1>} : () -> ()
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
  "qv.x"() {targets = array<i32: 1>} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}
