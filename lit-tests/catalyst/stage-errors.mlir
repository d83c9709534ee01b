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
