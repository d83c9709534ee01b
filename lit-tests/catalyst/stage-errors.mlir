// RUN: qopt %s --split-input-file --verify-diagnostics

func.func @past_the_last_qubit(%e: tensor<4xf64>) -> tensor<4xf64> {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %n = arith.constant 2 : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  scf.for %i = %zero to %n step %one : i64 {
    %q = arith.addi %i, %one : i64
    // expected-error @below {{qubit 2 is not among the circuit's 2}}
    "qv.tape_gate"(%q) {gate = "h"} : (i64) -> ()
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (tensor<4xf64>) -> tensor<4xf64>
  return %p : tensor<4xf64>
}

// -----

func.func @control_is_the_target(%e: tensor<4xf64>) -> tensor<4xf64> {
  %q = arith.constant 1 : i64
  %n = arith.constant 2 : i64
  %true = arith.constant true
  "qv.tape_begin"(%n) : (i64) -> ()
  // expected-error @below {{qubit 1 is used twice}}
  "qv.tape_gate"(%q, %q, %true) {gate = "x", controls = 1} : (i64, i64, i1) -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (tensor<4xf64>) -> tensor<4xf64>
  return %p : tensor<4xf64>
}

// -----

func.func @catalysts_wire_past_the_last() -> tensor<8xf64> {
  %one = arith.constant 1 : i64
  %end = arith.constant 9 : i64
  %step = arith.constant 4 : i64
  %r = "quantum.alloc"() {nqubits_attr = 3} : () -> !quantum.reg
  scf.for %i = %one to %end step %step : i64 {
    %a = "quantum.extract"(%r, %i) : (!quantum.reg, i64) -> !quantum.bit
    // expected-error @below {{wire 5 is not among the circuit's 3}}
    %b = "quantum.custom"(%a) {gate_name = "T"} : (!quantum.bit) -> !quantum.bit
  }
  %all = "quantum.compbasis"(%r) : (!quantum.reg) -> !quantum.obs
  %p = "quantum.probs"(%all) : (!quantum.obs) -> tensor<8xf64>
  return %p : tensor<8xf64>
}

// -----

func.func @catalysts_wire_twice() -> tensor<8xf64> {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %end = arith.constant 3 : i64
  %r = "quantum.alloc"() {nqubits_attr = 3} : () -> !quantum.reg
  scf.for %i = %zero to %end step %one : i64 {
    %a = "quantum.extract"(%r, %i) : (!quantum.reg, i64) -> !quantum.bit
    %b = "quantum.extract"(%r) {idx_attr = 2} : (!quantum.reg) -> !quantum.bit
    // expected-error @below {{wire 2 is used twice}}
    %c:2 = "quantum.custom"(%a, %b) {gate_name = "CZ"}
        : (!quantum.bit, !quantum.bit) -> (!quantum.bit, !quantum.bit)
  }
  %all = "quantum.compbasis"(%r) : (!quantum.reg) -> !quantum.obs
  %p = "quantum.probs"(%all) : (!quantum.obs) -> tensor<8xf64>
  return %p : tensor<8xf64>
}
