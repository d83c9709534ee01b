// Arithmetic is folded, shared and dropped, and its results stay the same bit for bit.
// RUN: qopt %s --qv-simplify | FileCheck %s

!probs = tensor<?xf64>

// CHECK-LABEL: func @constants_fold(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[FOUR:.*]] = arith.constant 4.0
// CHECK-NEXT:  "qv.rx"(%[[FOUR]]) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @constants_fold(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %nine = arith.constant 9.0 : f64
  %root = math.sqrt %nine : f64
  %sign = "qv.sign"(%root) : (f64) -> f64
  %sum = arith.addf %root, %sign : f64
  "qv.rx"(%sum) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @equal_expressions_are_shared(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[X:.*]] = arith.mulf
// CHECK-NEXT:  "qv.rx"(%[[X]]) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.rx"(%[[X]]) {targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @equal_expressions_are_shared(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %x = arith.mulf %a, %b : f64
  "qv.rx"(%x) {targets = array<i32: 0>} : (f64) -> ()
  %y = arith.mulf %b, %a : f64
  "qv.rx"(%y) {targets = array<i32: 1>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @differences_do_not_commute(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  %[[B:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[X:.*]] = arith.subf %[[A]], %[[B]]
// CHECK-NEXT:  %[[Y:.*]] = arith.subf %[[B]], %[[A]]
// CHECK-NEXT:  "qv.rx"(%[[X]]) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.rx"(%[[Y]]) {targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @differences_do_not_commute(%row: tensor<2xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %x = arith.subf %a, %b : f64
  %y = arith.subf %b, %a : f64
  "qv.rx"(%x) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rx"(%y) {targets = array<i32: 1>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @neutral_operations_go(
// CHECK-NEXT:  %[[A:.*]] = "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.rx"(%[[A]]) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @neutral_operations_go(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %one = arith.constant 1.0 : f64
  %zero = arith.constant 0.0 : f64
  %x = arith.mulf %one, %a : f64
  %y = arith.subf %x, %zero : f64
  %z = arith.negf %y : f64
  %w = arith.negf %z : f64
  "qv.rx"(%w) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @dead_arithmetic_goes_and_its_input_stays(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  "qv.probs"
func.func @dead_arithmetic_goes_and_its_input_stays(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %x = math.cos %a : f64
  %y = math.exp %x : f64
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// -0 + 0 is +0, which atan2 or a division can tell from -0.
// CHECK-LABEL: func @adding_zero_stays(
// CHECK-NEXT:  "qv.input"
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  arith.constant 0.0
// CHECK-NEXT:  %[[X:.*]] = arith.addf
// CHECK-NEXT:  "qv.rx"(%[[X]]) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.probs"
func.func @adding_zero_stays(%row: tensor<1xf64>) -> !probs attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %zero = arith.constant 0.0 : f64
  %x = arith.addf %a, %zero : f64
  "qv.rx"(%x) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}

// CHECK-LABEL: func @the_two_zeros_differ(
// CHECK-NEXT:  "qv.qubits"
// CHECK-NEXT:  %[[X:.*]] = arith.constant 3.14159
// CHECK-NEXT:  %[[Y:.*]] = arith.constant -3.14159
// CHECK-NEXT:  "qv.rx"(%[[X]]) {targets = array<i32: 0>}
// CHECK-NEXT:  "qv.rx"(%[[Y]]) {targets = array<i32: 1>}
// CHECK-NEXT:  "qv.probs"
func.func @the_two_zeros_differ(%row: tensor<0xf64>) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 3} : () -> ()
  %plus = arith.constant 0.0 : f64
  %minus = arith.constant -0.0 : f64
  %n = arith.constant -1.0 : f64
  %x = math.atan2 %plus, %n : f64
  %y = math.atan2 %minus, %n : f64
  "qv.rx"(%x) {targets = array<i32: 0>} : (f64) -> ()
  "qv.rx"(%y) {targets = array<i32: 1>} : (f64) -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}
