// RUN: qopt %s --split-input-file --verify-diagnostics
// What Catalyst can express, and qvmap does not run.

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{postselection needs shots}}
  %m:2 = "quantum.measure"(%a) {postselect = 1 : i32} : (!quantum.bit) -> (i1, !quantum.bit)
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %all = "quantum.compbasis"(%r) : (!quantum.reg) -> !quantum.obs
  // expected-error @below {{'quantum.sample' needs a device with shots}}
  %s = "quantum.sample"(%all) : (!quantum.obs) -> tensor<9x2xf64>
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %all = "quantum.compbasis"(%r) : (!quantum.reg) -> !quantum.obs
  // expected-error @below {{'quantum.counts' needs a device with shots}}
  %s:2 = "quantum.counts"(%all) : (!quantum.obs) -> (tensor<4xf64>, tensor<4xi64>)
  return
}

// -----

func.func @f() {
  // expected-error @below {{'quantum.alloc_qb' is not supported}}
  %q = "quantum.alloc_qb"() : () -> !quantum.bit
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  // expected-error @below {{a second 'quantum.alloc' is not supported}}
  %more = "quantum.alloc"() {nqubits_attr = 1} : () -> !quantum.reg
  return
}

// -----

func.func @f() {
  %shots = arith.constant -100
  // expected-error @below {{cannot take -100 shots}}
  "quantum.device"(%shots) : (i64) -> ()
  return
}

// -----

func.func @f(%shots: i64) {
  "quantum.device"(%shots) : (i64) -> ()
  %r = "quantum.alloc"() {nqubits_attr = 65} : () -> !quantum.reg
  %all = "quantum.compbasis"(%r) : (!quantum.reg) -> !quantum.obs
  // expected-error @below {{a sample has at most 64 wires}}
  %s = "quantum.sample"(%all, %shots) : (!quantum.obs, i64) -> tensor<?x65xf64>
  return
}

// -----

func.func @f() {
  // expected-error @below {{cannot take -50 shots}}
  "quantum.device"() {kwargs = "{'shots': -50, 'mcmc': False}"} : () -> ()
  return
}

// -----

func.func @f(%wire: i64) {
  "quantum.device"() {auto_qubit_management} : () -> ()
  %r = "quantum.alloc"() {nqubits_attr = 0} : () -> !quantum.reg
  // expected-error @below {{give the device its number of wires}}
  %q = "quantum.extract"(%r, %wire) : (!quantum.reg, i64) -> !quantum.bit
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{'gradient.adjoint' is not supported}}
  %g = "gradient.adjoint"(%x) {callee = @f} : (f64) -> f64
  return
}

// -----

func.func @f() {
  // expected-error @below {{'catalyst.callback_call' is not supported}}
  "catalyst.callback_call"() {callee = @f} : () -> ()
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{'catalyst.print' is not supported}}
  "catalyst.print"(%x) : (f64) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{'quantum.teleport' is not supported}}
  "quantum.teleport"() : () -> ()
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{the gate 'Permute' of 'quantum.custom' is not supported}}
  %g = "quantum.custom"(%a) {gate_name = "Permute"} : (!quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  %all = "quantum.compbasis"(%r) : (!quantum.reg) -> !quantum.obs
  %s = "quantum.state"(%all) : (!quantum.obs) -> tensor<4xcomplex<f64>>
  // expected-error @below {{a gate after a measurement}}
  %g = "quantum.custom"(%a) {gate_name = "S"} : (!quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f(%v: tensor<2xcomplex<f64>>) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  %g = "quantum.custom"(%a) {gate_name = "S"} : (!quantum.bit) -> !quantum.bit
  // expected-error @below {{only as a circuit's first gate}}
  %s = "quantum.set_state"(%v, %g) : (tensor<2xcomplex<f64>>, !quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f(%c: i1) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  %z = "quantum.namedobs"(%a) {type = #quantum<named_observable PauliZ>} : (!quantum.bit) -> !quantum.obs
  scf.if %c {
    // expected-error @below {{'quantum.expval' is not supported inside 'scf.if'}}
    %e = "quantum.expval"(%z) : (!quantum.obs) -> f64
  }
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  %z = "quantum.namedobs"(%a) {type = #quantum<named_observable PauliZ>} : (!quantum.bit) -> !quantum.obs
  %x = "quantum.namedobs"(%a) {type = #quantum<named_observable PauliX>} : (!quantum.bit) -> !quantum.obs
  %p = "quantum.tensor"(%z, %x) : (!quantum.obs, !quantum.obs) -> !quantum.obs
  // expected-error @below {{a product whose factors share a wire}}
  %e = "quantum.expval"(%p) : (!quantum.obs) -> f64
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  %z = "quantum.namedobs"(%a) {type = #quantum<named_observable PauliZ>} : (!quantum.bit) -> !quantum.obs
  %e = "quantum.expval"(%z) : (!quantum.obs) -> f64
  %w = tensor.from_elements %e : tensor<1xf64>
  // expected-error @below {{cannot depend on another result}}
  %h = "quantum.hamiltonian"(%w, %z) : (tensor<1xf64>, !quantum.obs) -> !quantum.obs
  %again = "quantum.expval"(%h) : (!quantum.obs) -> f64
  return
}

// -----

func.func @f(%x: f64) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{must be a constant count}}
  %g = "quantum.pcphase"(%x, %x, %a) : (f64, f64, !quantum.bit) -> !quantum.bit
  return
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{back on the wire that it came from}}
  %s = "quantum.insert"(%r, %a) {idx_attr = 1} : (!quantum.reg, !quantum.bit) -> !quantum.reg
  return
}

// -----

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%m: !transform.any_op) {
    // expected-error @below {{Catalyst's pass 'gridsynth' may change the results}}
    %0 = transform.apply_registered_pass "gridsynth" to %m : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
  func.func @setup() {
    "quantum.init"() : () -> ()
    return
  }
}

// -----

func.func @f() {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !quantum.reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!quantum.reg) -> !quantum.bit
  // expected-error @below {{program capture drops its control values; write it with qml.ctrl}}
  %x = "quantum.custom"(%a) {gate_name = "MultiControlledX"} : (!quantum.bit) -> !quantum.bit
  return
}

// -----

// expected-error @below {{Catalyst has already compiled this program to LLVM}}
llvm.func @__catalyst__rt__finalize()

// -----

// expected-error @below {{export before Catalyst bufferizes}}
memref.global "private" constant @zero : memref<f64> = dense<0.0>
func.func @circuit() {
  %qubits = "quantum.alloc"() {nqubits_attr = 1} : () -> !quantum.reg
  return
}
