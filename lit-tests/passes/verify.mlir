// RUN: qopt %s --split-input-file --verify-diagnostics

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{unknown operation 'qv.cnot'}}
  "qv.cnot"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{unknown operation 'vq.h' in a circuit}}
  "vq.h"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

// expected-error @below {{unknown operation 'qv.colums'}}
%0 = "qv.colums"() : () -> index

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{'qv.h' needs the attribute 'targets'}}
  "qv.h"() : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %a = arith.constant 1.0 : f32
  // expected-error @below {{operand 0 of 'qv.rx' must be an f64}}
  "qv.rx"(%a) {targets = array<i32: 0>} : (f32) -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{'qv.x' has no attribute 'control'}}
  "qv.x"() {control = array<i32: 1>, targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{'targets' must be an array<i32>}}
  "qv.x"() {targets = array<i64: 0>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{'controls' must be an array<i32>}}
  "qv.x"() {controls = [1], targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{qubit 2 is not among the 2 declared so far}}
  "qv.x"() {targets = array<i32: 2>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{qubit -1 is not among}}
  "qv.x"() {negcontrols = array<i32: -1>, targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{qubit 0 appears twice in one 'qv.x'}}
  "qv.x"() {controls = array<i32: 0>, targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{'qv.swap' takes 2 target(s), not 1}}
  "qv.swap"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{'qv.rx' takes 1 operand(s), not 0}}
  "qv.rx"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{a matrix takes 1 to 8 targets, not 0}}
  "qv.matrix"() {targets = array<i32>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{'qv.matrix' takes 32 operand(s), not 0}}
  "qv.matrix"() {targets = array<i32: 0, 1>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{bit 0 is not among the 0 declared so far}}
  "qv.measure"() {bit = 0, qubit = 0} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{'q' is declared twice}}
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  // expected-error @below {{a name must not be empty or hold a NUL}}
  "qv.bits"() {name = "a\00"} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  // expected-error @below {{'size' must be an i64 from 0 to 4294967295}}
  "qv.qubits"() {name = "q", size = -1} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  // expected-error @below {{'size' must be an i64}}
  "qv.qubits"() {name = "q", size = 1 : i128} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{a circuit has at most 2147483647 qubits}}
  "qv.qubits"() {name = "r", size = 2147483647} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.physical_qubit"() {number = 5} : () -> ()
  // expected-error @below {{physical qubits must ascend, but $3 follows $5}}
  "qv.physical_qubit"() {number = 3} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<1xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  // expected-error @below {{'type' must be}}
  %a = "qv.input"(%row) {name = "a", type = "complex"} : (tensor<1xf64>) -> f64
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<1xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  %other = tensor.empty() : tensor<1xf64>
  // expected-error @below {{'qv.input' must read an argument of the circuit}}
  %a = "qv.input"(%other) {name = "a"} : (tensor<1xf64>) -> f64
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %early = "qv.probs"() : () -> tensor<?xf64>
  // expected-error @below {{'qv.h' must come before 'qv.probs'}}
  "qv.h"() {targets = array<i32: 0>} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  // expected-error @below {{probabilities are a 1-D tensor of f64}}
  %early = "qv.probs"() : () -> tensor<?xf32>
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  %yes = arith.constant true
  // expected-error @below {{'qv.qubits' must stand directly in its circuit}}
  scf.if %yes { "qv.qubits"() {name = "q", size = 2} : () -> () }
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  // expected-error @below {{'qv.columns' cannot stand in a circuit}}
  %n = "qv.columns"() {callee = @circuit} : () -> index
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

// expected-error @below {{'qv.qubits' belongs in a function marked qv.circuit}}
"qv.qubits"() {name = "q", size = 2} : () -> ()

// -----

// expected-error @below {{only a func.func at the top of the module can be marked qv.circuit}}
%zero = arith.constant {qv.circuit} 0 : index

// -----

// expected-error @below {{a circuit has a body of one block}}
func.func private @circuit() attributes {qv.circuit}

// -----

// expected-error @below {{a circuit takes tensors of f64 or complex<f64> with static shapes}}
func.func @circuit(%row: tensor<?xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

// expected-error @below {{the row has 2 columns, but the circuit declares 1 inputs}}
func.func @circuit(%row: tensor<2xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

// expected-error @below {{a circuit must have a result, and return each in its order}}
func.func @circuit(%row: tensor<0xf64>) -> tensor<0xf64> attributes {qv.circuit} {
  return %row : tensor<0xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<8xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{the circuit has 2^2 outcomes, not 8}}
  %probs = "qv.probs"() : () -> tensor<8xf64>
  return %probs : tensor<8xf64>
}

// -----

// expected-error @below {{'callee' must name a function marked qv.circuit}}
%n = "qv.columns"() {callee = @missing} : () -> index

// -----

func.func private @circuit(%row: tensor<2xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> tensor<4xf64>
  return %probs : tensor<4xf64>
}
func.func @main(%table: tensor<2xf64>, %out: tensor<?x4xf64>) {
  // expected-error @below {{a row of operand 0 must have the shape of the circuit's argument}}
  %all = "qv.batch"(%table, %out) {callee = @circuit} : (tensor<2xf64>, tensor<?x4xf64>) -> tensor<?x4xf64>
  return
}

// -----

func.func private @circuit(%row: tensor<2xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> tensor<4xf64>
  return %probs : tensor<4xf64>
}
func.func @main(%table: tensor<?x3xf64>, %out: tensor<?x4xf64>) {
  // expected-error @below {{a row of operand 0 must have the shape of the circuit's argument}}
  %all = "qv.batch"(%table, %out) {callee = @circuit} : (tensor<?x3xf64>, tensor<?x4xf64>) -> tensor<?x4xf64>
  return
}

// -----

func.func private @circuit(%row: tensor<2xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> tensor<4xf64>
  return %probs : tensor<4xf64>
}
func.func @main(%table: tensor<?x2xf64>, %out: tensor<?x8xf64>) {
  // expected-error @below {{a row of operand 1 must have the shape of the circuit's result}}
  %all = "qv.batch"(%table, %out) {callee = @circuit} : (tensor<?x2xf64>, tensor<?x8xf64>) -> tensor<?x8xf64>
  return
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{qubit 2 is not among the 2 declared so far}}
  "qv.reset"() {qubit = 2} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %outcome = "qv.outcome"() {qubit = 0} : () -> f64
  // expected-error @below {{a 'qv.end_if' must end this condition before 'qv.probs'}}
  "qv.begin_if"(%outcome) : (f64) -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

func.func @circuit(%row: tensor<0xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{no 'qv.begin_if' is open here}}
  "qv.end_if"() : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

// -----

module attributes {qv.version = 1} {}

// -----

// expected-error @below {{of version 2 of the qv dialect, and this qvmap reads up to 1}}
module attributes {qv.version = 2} {
  "qv.later"() : () -> ()
}

// -----

// expected-error @below {{'qv.version' must be a positive i64}}
module attributes {qv.version = "1"} {}
