// Each of these tapes stays exactly as it was.
// RUN: qopt %s --from=mlir > %t.before
// RUN: qopt %s > %t.after
// RUN: diff %t.before %t.after

!probs = tensor<2xf64>

func.func @run_time_wire(%q: i64, %e: !probs) -> !probs {
  %n = arith.constant 1 : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_gate"(%q) {gate = "h"} : (i64) -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (!probs) -> !probs
  return %p : !probs
}

func.func @run_time_bound(%end: i64, %e: !probs) -> !probs {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  scf.for %i = %q to %end step %n : i64 {
    "qv.tape_gate"(%q) {gate = "h"} : (i64) -> ()
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (!probs) -> !probs
  return %p : !probs
}

func.func @too_many_trips(%e: !probs) -> !probs {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  %end = arith.constant 1000000000000 : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  scf.for %i = %q to %end step %n : i64 {
    "qv.tape_gate"(%q) {gate = "h"} : (i64) -> ()
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (!probs) -> !probs
  return %p : !probs
}

func.func @endless(%e: !probs) -> !probs {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  %true = arith.constant true
  "qv.tape_begin"(%n) : (i64) -> ()
  scf.while : () -> () {
    scf.condition(%true)
  } do {
    "qv.tape_gate"(%q) {gate = "h"} : (i64) -> ()
    scf.yield
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (!probs) -> !probs
  return %p : !probs
}

func.func @bad_qubit_in_an_arm(%c: i1, %e: !probs) -> !probs {
  %n = arith.constant 1 : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  scf.if %c {
    "qv.tape_gate"(%n) {gate = "h"} : (i64) -> ()
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (!probs) -> !probs
  return %p : !probs
}

func.func @adjoint_that_an_arm_closes(%c: i1, %e: !probs) -> !probs {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_begin_adjoint"() : () -> ()
  "qv.tape_gate"(%q) {gate = "s"} : (i64) -> ()
  scf.if %c {
    "qv.tape_end_adjoint"() : () -> ()
    "qv.tape_begin_adjoint"() : () -> ()
  }
  "qv.tape_gate"(%q) {gate = "h"} : (i64) -> ()
  "qv.tape_end_adjoint"() : () -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (!probs) -> !probs
  return %p : !probs
}

func.func @effect_in_a_loop(%count: memref<i64>, %e: !probs) -> !probs {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  scf.for %i = %q to %n step %n : i64 {
    memref.store %i, %count[] : memref<i64>
    "qv.tape_gate"(%q) {gate = "h"} : (i64) -> ()
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (!probs) -> !probs
  return %p : !probs
}

func.func @wire_divided_by_zero(%e: !probs) -> !probs {
  %zero = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  %q = arith.divsi %n, %zero : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_gate"(%q) {gate = "h"} : (i64) -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (!probs) -> !probs
  return %p : !probs
}

// Unrolled, the recurrence would be 5,000 ops on tensors.
func.func @too_much_classical_code(%x: !probs, %e: !probs) -> !probs {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  %end = arith.constant 5000 : i64
  %c0 = arith.constant 0 : index
  "qv.tape_begin"(%n) : (i64) -> ()
  %last = scf.for %i = %q to %end step %n iter_args(%t = %x) -> !probs : i64 {
    %a = tensor.extract %t[%c0] : !probs
    "qv.tape_gate"(%q, %a) {gate = "rx"} : (i64, f64) -> ()
    %next = math.tanh %t : !probs
    scf.yield %next : !probs
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %p = "qv.tape_run"(%e) : (!probs) -> !probs
  return %p : !probs
}

func.func @run_twice(%e: !probs) -> (!probs, !probs) {
  %n = arith.constant 1 : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %first = "qv.tape_run"(%e) : (!probs) -> !probs
  %second = "qv.tape_run"(%e) : (!probs) -> !probs
  return %first, %second : !probs, !probs
}
