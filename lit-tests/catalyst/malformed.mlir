// RUN: qopt %s --split-input-file --verify-diagnostics
// MLIR does not verify Catalyst's ops, so the import must.

func.func @f(%x: f32) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{'quantum.custom' must take f64 angles}}
  %g = "quantum.custom"(%x, %a) {gate_name = "RX"} : (f32, !quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{must give back each qubit}}
  "quantum.custom"(%a) {gate_name = "S"} : (!quantum.bit) -> ()
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{needs the string 'gate_name'}}
  %g = "quantum.custom"(%a) {gate_name = 3} : (!quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{'RX' takes 1 parameters and 1 wires, not 0 and 1}}
  %g = "quantum.custom"(%a) {gate_name = "RX"} : (!quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{the 'adjoint' of 'quantum.custom' takes no value}}
  %g = "quantum.custom"(%a) {gate_name = "S", adjoint = false} : (!quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f(%x: f64) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  %b = "quantum.extract"(%r) {idx_attr = 1} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{one value for each control qubit}}
  %g:2 = "quantum.multirz"(%x, %a, %b) {operandSegmentSizes = array<i32: 1, 1, 1, 0>}
      : (f64, !quantum.bit, !quantum.bit) -> (!quantum.bit, !quantum.bit)
  return
}

// -----

func.func @f(%x: f64, %c: i1) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  // expected-error @below {{one value for each control qubit}}
  "quantum.gphase"(%x, %c) : (f64, i1) -> ()
  return
}

// -----

func.func @f(%x: f64) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{takes only control qubits}}
  %g = "quantum.gphase"(%x, %a) : (f64, !quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{the wires of 'quantum.custom' must all differ}}
  %g:2 = "quantum.custom"(%a, %a) {gate_name = "CZ"}
      : (!quantum.bit, !quantum.bit) -> (!quantum.bit, !quantum.bit)
  return
}

// -----

func.func @f(%x: f64) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{the 'pauli_product' of 'quantum.paulirot'}}
  %g = "quantum.paulirot"(%x, %a) {pauli_product = ["W"]} : (f64, !quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f(%m: tensor<2x3xcomplex<f64>>) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{must be a square matrix of size 2}}
  %g = "quantum.unitary"(%m, %a) : (tensor<2x3xcomplex<f64>>, !quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f(%v: tensor<2xi1>) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{must be a vector of size 1}}
  %g = "quantum.set_basis_state"(%v, %a) : (tensor<2xi1>, !quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f(%w: tensor<1xcomplex<f64>>) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  %z = "quantum.namedobs"(%a) {type = #quantum<named_observable PauliZ>} : (!quantum.bit) -> !quantum.obs
  // expected-error @below {{must hold real numbers}}
  %h = "quantum.hamiltonian"(%w, %z) : (tensor<1xcomplex<f64>>, !quantum.obs) -> !quantum.obs
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  // expected-error @below {{wire 2 is not among the device's 2}}
  %q = "quantum.extract"(%r) {idx_attr = 2} : (!quantum.reg) -> !quantum.bit
  %g = "quantum.custom"(%q) {gate_name = "S"} : (!quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  // expected-error @below {{needs either an i64 operand or the i64 'idx_attr'}}
  %q = "quantum.extract"(%r) : (!quantum.reg) -> !quantum.bit
  return
}

// -----

func.func @f() {
  // expected-error @below {{cannot give -1 wires}}
  %r = "quantum.alloc"() {nqubits_attr = -1} : () -> !quantum.reg
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  "quantum.dealloc"(%r) : (!quantum.reg) -> ()
  // expected-error @below {{must come between 'quantum.alloc' and 'quantum.dealloc'}}
  %g = "quantum.custom"(%a) {gate_name = "S"} : (!quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{the 'type' of 'quantum.namedobs'}}
  %z = "quantum.namedobs"(%a) {type = #quantum<named_observable PauliW>} : (!quantum.bit) -> !quantum.obs
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %all = "quantum.compbasis"(%r) : (!quantum.reg) -> !quantum.obs
  // expected-error @below {{'quantum.expval' needs an operator}}
  %e = "quantum.expval"(%all) : (!quantum.obs) -> f64
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  %z = "quantum.namedobs"(%a) {type = #quantum<named_observable PauliZ>} : (!quantum.bit) -> !quantum.obs
  // expected-error @below {{'quantum.probs' needs a 'quantum.compbasis'}}
  %p = "quantum.probs"(%z) : (!quantum.obs) -> tensor<2xf64>
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %all = "quantum.compbasis"(%r) : (!quantum.reg) -> !quantum.obs
  // expected-error @below {{one f64 for each basis state}}
  %p = "quantum.probs"(%all) : (!quantum.obs) -> tensor<8xf64>
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  %one = "quantum.compbasis"(%a) : (!quantum.bit) -> !quantum.obs
  // expected-error @below {{must be of all wires}}
  %p = "quantum.state"(%one) : (!quantum.obs) -> tensor<2xcomplex<f64>>
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  // expected-error @below {{ends in 'quantum.yield'}}
  %s = "quantum.adjoint"(%r) ({
  ^bb0(%in: !quantum.reg):
  }) : (!quantum.reg) -> !quantum.reg
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  // expected-error @below {{'quantum.yield' must be the plain end}}
  "quantum.yield"() : () -> ()
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  // expected-error @below {{'other.op' cannot take or give these quantum values}}
  "other.op"(%r) : (!quantum.reg) -> ()
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  "other.op"() ({
    // expected-error @below {{'quantum.custom' is not supported inside 'other.op'}}
    %g = "quantum.custom"(%a) {gate_name = "S"} : (!quantum.bit) -> !quantum.bit
  }) : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{the callee of 'catalyst.launch_kernel' is not a function}}
  "catalyst.launch_kernel"() {callee = @none::@f} : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{does not have the type of its callee}}
  %x = "catalyst.launch_kernel"() {callee = @f} : () -> f64
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  // expected-error @below {{a circuit cannot call itself}}
  func.call @f() : () -> ()
  return
}

// -----

func.func private @again(%r: !quantum.reg) {
  // expected-error @below {{this call is recursive}}
  func.call @again(%r) : (!quantum.reg) -> ()
  return
}
func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  func.call @again(%r) : (!quantum.reg) -> ()
  return
}

// -----

// expected-error @below {{a public function cannot take or return qubits}}
func.func @f(%r: !quantum.reg) {
  "quantum.dealloc"(%r) : (!quantum.reg) -> ()
  return
}

// -----

// expected-error @below {{must be one block that ends in a return}}
func.func @f() {
  "quantum.device_release"() : () -> ()
  cf.br ^end
^end:
  return
}

// -----

// expected-error @below {{'quantum.init' is not supported in this place}}
"quantum.init"() : () -> ()
