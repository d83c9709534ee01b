// RUN: qopt %s --split-input-file --verify-diagnostics

func.func @circuit(%a: tensor<2xcomplex<f64>>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{column 4 is not among the argument's 4}}
  %e = "qv.element"(%a) {index = 4} : (tensor<2xcomplex<f64>>) -> f64
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

func.func @circuit(%a: tensor<2xcomplex<f64>>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{2 qubit(s) take 2^2 complex amplitudes}}
  "qv.prepare"(%a) {targets = array<i32: 0, 1>} : (tensor<2xcomplex<f64>>) -> ()
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

func.func @circuit(%a: tensor<2xcomplex<f64>>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  "qv.h"() {targets = array<i32: 1>} : () -> ()
  // expected-error @below {{at most one 'qv.prepare', before any gate}}
  "qv.prepare"(%a) {targets = array<i32: 0>} : (tensor<2xcomplex<f64>>) -> ()
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

func.func @circuit() -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{the circuit has 2^1 outcomes, not 4}}
  %r = "qv.probs"() {qubits = array<i32: 1>} : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

func.func @circuit() -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{a state is a 1-D tensor of complex<f64>}}
  %r = "qv.state"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

func.func @circuit() -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{'qv.expval' yields a tensor<f64>}}
  %r = "qv.expval"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

func.func @circuit() -> tensor<f64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %c = arith.constant 1.0 : f64
  // expected-error @below {{'paulis' may hold only X, Y and Z}}
  "qv.term"(%c) {qubits = array<i32: 0>, paulis = "H"} : (f64) -> ()
  %r = "qv.expval"() : () -> tensor<f64>
  return %r : tensor<f64>
}

// -----

func.func @circuit() -> tensor<f64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %c = arith.constant 1.0 : f64
  // expected-error @below {{the term's factors take 1 qubit(s), not 2}}
  "qv.term"(%c) {qubits = array<i32: 0, 1>, paulis = "X"} : (f64) -> ()
  %r = "qv.expval"() : () -> tensor<f64>
  return %r : tensor<f64>
}

// -----

func.func @circuit() -> tensor<f64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %c = arith.constant 1.0 : f64
  // expected-error @below {{'qv.term' takes 9 operand(s), not 1}}
  "qv.term"(%c) {qubits = array<i32: 0>, paulis = "", matrices = array<i32: 1>} : (f64) -> ()
  %r = "qv.expval"() : () -> tensor<f64>
  return %r : tensor<f64>
}

// -----

func.func @circuit() -> tensor<f64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %c = arith.constant 1.0 : f64
  %r = "qv.expval"() : () -> tensor<f64>
  // expected-error @below {{must follow this term}}
  "qv.term"(%c) {qubits = array<i32: 0>, paulis = "X"} : (f64) -> ()
  return %r : tensor<f64>
}

// -----

func.func @circuit() -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %c = arith.constant 1.0 : f64
  "qv.term"(%c) {qubits = array<i32: 0>, paulis = "X"} : (f64) -> ()
  // expected-error @below {{cannot stand between terms and their result}}
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

func.func @circuit() -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %c = arith.constant 1.0 : f64
  // expected-error @below {{'qv.keep' has 2 operand(s), not 1}}
  %k = "qv.keep"(%c) : (f64) -> f64
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

func.func @circuit() -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{a qv op takes attributes}}
  "qv.h"() <{control = array<i32: 1>}> {targets = array<i32: 0>} : () -> ()
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

func.func @circuit() -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  // expected-error @below {{cannot stand in a circuit}}
  "qv.tape_end_adjoint"() : () -> ()
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

func.func @circuit(%a: tensor<3xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}
func.func @main(%a: tensor<5x3xf64>, %d: tensor<5x4xf64>) {
  // expected-error @below {{'axes' must hold an array<i32> for each operand}}
  %r = "qv.batch"(%a, %d) {callee = @circuit, axes = [array<i32: 0>]}
      : (tensor<5x3xf64>, tensor<5x4xf64>) -> tensor<5x4xf64>
  return
}

// -----

func.func @circuit(%a: tensor<3xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}
func.func @main(%a: tensor<5x3xf64>, %d: tensor<5x4xf64>) {
  // expected-error @below {{operand 1 has no free axis -1}}
  %r = "qv.batch"(%a, %d) {callee = @circuit, axes = [array<i32: 0>, array<i32: -1>]}
      : (tensor<5x3xf64>, tensor<5x4xf64>) -> tensor<5x4xf64>
  return
}

// -----

func.func @circuit(%a: tensor<3xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}
func.func @main(%a: tensor<5x3xf64>, %d: tensor<5x4xf64>) {
  // expected-error @below {{operand 0 has no free axis 0}}
  %r = "qv.batch"(%a, %d) {callee = @circuit, axes = [array<i32: 0, 0>, array<i32: 0, 1>]}
      : (tensor<5x3xf64>, tensor<5x4xf64>) -> tensor<5x4xf64>
  return
}

// -----

func.func @circuit(%a: tensor<3xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}
func.func @main(%a: tensor<3x6xf64>, %d: tensor<5x4xf64>) {
  // expected-error @below {{operand 1 has 5 rows, where another has 6}}
  %r = "qv.batch"(%a, %d) {callee = @circuit, axes = [array<i32: 1>, array<i32: 0>]}
      : (tensor<3x6xf64>, tensor<5x4xf64>) -> tensor<5x4xf64>
  return
}

// -----

func.func @circuit(%a: tensor<3xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}
func.func @main(%a: tensor<5x3xf32>, %d: tensor<5x4xf64>) {
  // expected-error @below {{operand 0 must be a tensor or a memref of f64}}
  %r = "qv.batch"(%a, %d) {callee = @circuit, axes = [array<i32: 0>, array<i32: 0>]}
      : (tensor<5x3xf32>, tensor<5x4xf64>) -> tensor<5x4xf64>
  return
}

// -----

func.func @circuit(%a: tensor<3xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %r = "qv.probs"() : () -> tensor<4xf64>
  return %r : tensor<4xf64>
}
func.func @main(%a: tensor<5x3xf64>, %d: tensor<5x4xf64>) {
  // expected-error @below {{fills tensors and returns each}}
  "qv.batch"(%a, %d) {callee = @circuit, axes = [array<i32: 0>, array<i32: 0>]}
      : (tensor<5x3xf64>, tensor<5x4xf64>) -> ()
  return
}

// -----

func.func @main(%q: i64, %a: f64, %t: i1) {
  // expected-error @below {{the number of qubits}}
  "qv.tape_begin"(%a) : (f64) -> ()
  return
}

// -----

func.func @main(%q: i64, %a: f64, %t: i1) {
  // expected-error @below {{there is no gate 'cnot'}}
  "qv.tape_gate"(%q) {gate = "cnot"} : (i64) -> ()
  return
}

// -----

func.func @main(%q: i64, %a: f64, %t: i1) {
  // expected-error @below {{an i1 for each control}}
  "qv.tape_gate"(%q, %q, %a) {gate = "rx", controls = 1} : (i64, i64, f64) -> ()
  return
}

// -----

func.func @main(%q: i64, %a: f64, %t: i1) {
  // expected-error @below {{or its matrix}}
  "qv.tape_gate"(%q) {gate = "matrix"} : (i64) -> ()
  return
}

// -----

func.func @main(%q: i64, %a: f64, %t: i1) {
  // expected-error @below {{their amplitudes}}
  "qv.tape_prepare"(%q) : (i64) -> ()
  return
}

// -----

func.func @main(%q: i64, %a: f64, %t: i1) {
  // expected-error @below {{its factors' qubits}}
  "qv.tape_term"(%a, %q) {paulis = "XY"} : (f64, i64) -> ()
  return
}

// -----

func.func @main(%q: i64, %a: f64, %t: i1) {
  // expected-error @below {{'kind' must be}}
  "qv.tape_result"() {kind = "counts"} : () -> ()
  return
}

// -----

func.func @main(%q: i64, %a: f64, %t: i1) {
  // expected-error @below {{and otherwise nothing}}
  "qv.tape_result"(%q) {kind = "state"} : (i64) -> ()
  return
}

// -----

func.func @main(%q: i64, %a: f64, %t: i1) {
  // expected-error @below {{arrays of f64}}
  "qv.tape_run"(%a) : (f64) -> ()
  return
}

// -----

func.func @main() {
  // expected-error @below {{'stablehlo.return' cannot end a block of 'func.func'}}
  "stablehlo.return"() : () -> ()
}
