// RUN: qopt %s --split-input-file | FileCheck %s
// RUN: qopt %s --split-input-file --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=PLACE

// CHECK-LABEL: func private @loop_circuit(%arg0: tensor<2xf64>) -> tensor<8xf64>
// CHECK-NEXT: "qv.qubits"() {name = "q", size = 3 : i64}
// CHECK-NEXT: %[[A:.*]] = "qv.element"(%arg0) {index = 0 : i64}
// CHECK-NEXT: %[[B:.*]] = "qv.element"(%arg0) {index = 1 : i64}
// CHECK-NEXT: "qv.rx"(%[[A]]) {negcontrols = array<i32: 1>, targets = array<i32: 0>}
// CHECK-NEXT: "qv.rx"(%[[B]]) {negcontrols = array<i32: 2>, targets = array<i32: 1>}
// CHECK-NEXT: "qv.probs"() :
// CHECK-LABEL: func @loop(
// CHECK-NEXT: %[[P:.*]] = call @loop_circuit(%arg0)
// CHECK-NEXT: return %[[P]]
// PLACE-COUNT-2: "qv.rx"{{.*}}loc("ansatz.py":7:3)
func.func @loop(%x: tensor<2xf64>) -> tensor<8xf64> {
  %n = arith.constant 3 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %false = arith.constant false
  "qv.tape_begin"(%n) : (i64) -> ()
  scf.for %i = %c0 to %c2 step %c1 {
    %j = arith.addi %i, %c1 : index
    %target = arith.index_cast %i : index to i64
    %control = arith.index_cast %j : index to i64
    %a = tensor.extract %x[%i] : tensor<2xf64>
    "qv.tape_gate"(%target, %control, %false, %a) {gate = "rx", controls = 1}
        : (i64, i64, i1, f64) -> () loc("ansatz.py":7:3)
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %e = tensor.empty() : tensor<8xf64>
  %p = "qv.tape_run"(%e) : (tensor<8xf64>) -> tensor<8xf64>
  return %p : tensor<8xf64>
}

// -----

// A while loop, inside two adjoints. The circuit has nothing to read, and the loop's result stays.
// CHECK-LABEL: func private @adjoints_circuit() -> tensor<32xcomplex<f64>>
// CHECK: "qv.t"() {targets = array<i32: 1>}
// CHECK-NEXT: "qv.sdg"() {targets = array<i32: 4>}
// CHECK-NEXT: "qv.sdg"() {targets = array<i32: 2>}
// CHECK-NEXT: "qv.sdg"() {targets = array<i32: 1>}
// CHECK-NEXT: "qv.state"
// CHECK-LABEL: func @adjoints(
// CHECK-NOT: scf.while
// CHECK: %[[S:.*]] = call @adjoints_circuit()
// CHECK-NEXT: return %[[S]], %
func.func @adjoints() -> (tensor<32xcomplex<f64>>, i64) {
  %one = arith.constant 1 : i64
  %n = arith.constant 5 : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_begin_adjoint"() : () -> ()
  %last = scf.while (%q = %one) : (i64) -> i64 {
    %more = arith.cmpi slt, %q, %n : i64
    scf.condition(%more) %q : i64
  } do {
  ^bb0(%q: i64):
    "qv.tape_gate"(%q) {gate = "s"} : (i64) -> ()
    %next = arith.shli %q, %one : i64
    scf.yield %next : i64
  }
  "qv.tape_begin_adjoint"() : () -> ()
  "qv.tape_gate"(%one) {gate = "t"} : (i64) -> ()
  "qv.tape_end_adjoint"() : () -> ()
  "qv.tape_end_adjoint"() : () -> ()
  "qv.tape_result"() {kind = "state"} : () -> ()
  %e = tensor.empty() : tensor<32xcomplex<f64>>
  %s = "qv.tape_run"(%e) : (tensor<32xcomplex<f64>>) -> tensor<32xcomplex<f64>>
  return %s, %last : tensor<32xcomplex<f64>>, i64
}

// -----

// Calls that pass the same wires share a circuit, whatever their angles.
// CHECK-LABEL: func @callers(
// CHECK: call @[[FIRST:turn_staged[_0-9]*]](%{{[a-z_0-9]*}}) :
// CHECK-NEXT: call @[[SECOND:turn_staged[_0-9]*]](%arg0) :
// CHECK-NEXT: call @[[FIRST]](%arg0) :
// CHECK-NEXT: call @turn(%arg1, %arg0) :
// CHECK: "qv.ry"(%{{.*}}) {targets = array<i32: 1>}
// CHECK: func private @[[FIRST]](%arg0: tensor<f64>)
// CHECK: "qv.ry"(%{{.*}}) {targets = array<i32: 0>}
// CHECK: func private @[[SECOND]](%arg0: tensor<f64>)
// CHECK: func private @turn(
// CHECK: qv.tape_run
func.func @callers(%x: tensor<f64>, %w: tensor<2xi32>) -> tensor<4xf64> {
  %a = "stablehlo.constant"() <{value = dense<[0, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %b = arith.constant dense<[1, 0]> : tensor<2xi32>
  %again = arith.constant dense<[0, 1]> : tensor<2xi32>
  %half = arith.constant dense<0.5> : tensor<f64>
  %0 = call @turn(%a, %half) : (tensor<2xi32>, tensor<f64>) -> tensor<4xf64>
  %1 = call @turn(%b, %x) : (tensor<2xi32>, tensor<f64>) -> tensor<4xf64>
  %2 = call @turn(%again, %x) : (tensor<2xi32>, tensor<f64>) -> tensor<4xf64>
  %3 = call @turn(%w, %x) : (tensor<2xi32>, tensor<f64>) -> tensor<4xf64>
  return %3 : tensor<4xf64>
}
func.func private @turn(%wires: tensor<2xi32>, %x: tensor<f64>) -> tensor<4xf64> {
  %n = arith.constant 2 : i64
  %c1 = arith.constant 1 : index
  %narrow = tensor.extract %wires[%c1] : tensor<2xi32>
  %q = arith.extsi %narrow : i32 to i64
  %a = tensor.extract %x[] : tensor<f64>
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_gate"(%q, %a) {gate = "ry"} : (i64, f64) -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %e = tensor.empty() : tensor<4xf64>
  %p = "qv.tape_run"(%e) : (tensor<4xf64>) -> tensor<4xf64>
  return %p : tensor<4xf64>
}

// -----

// Each tape is staged or left by itself, and a later one may read an earlier one's result.
// CHECK-LABEL: func @three_tapes(
// CHECK: %[[FIRST:.*]] = call @three_tapes_circuit()
// CHECK: "qv.tape_begin"
// CHECK: "qv.tape_gate"(%arg0)
// CHECK: "qv.tape_run"
// CHECK: %[[THIRD:.*]] = call @three_tapes_circuit_0(%[[FIRST]])
// CHECK-NEXT: math.sqrt %[[THIRD]]
func.func @three_tapes(%w: i64) -> (tensor<f64>, tensor<f64>) {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  %one = arith.constant 1.0 : f64
  %e = tensor.empty() : tensor<f64>
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_term"(%one, %q) {paulis = "Z"} : (f64, i64) -> ()
  "qv.tape_result"() {kind = "expval"} : () -> ()
  %first = "qv.tape_run"(%e) : (tensor<f64>) -> tensor<f64>
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_gate"(%w) {gate = "h"} : (i64) -> ()
  "qv.tape_term"(%one, %q) {paulis = "Z"} : (f64, i64) -> ()
  "qv.tape_result"() {kind = "expval"} : () -> ()
  %second = "qv.tape_run"(%e) : (tensor<f64>) -> tensor<f64>
  %a = tensor.extract %first[] : tensor<f64>
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_term"(%a, %q) {paulis = "X"} : (f64, i64) -> ()
  "qv.tape_result"() {kind = "variance"} : () -> ()
  %third = "qv.tape_run"(%e) : (tensor<f64>) -> tensor<f64>
  %root = math.sqrt %third : tensor<f64>
  return %second, %root : tensor<f64>, tensor<f64>
}

// -----

// A branch on a comparison needs no classical code.
// CHECK-LABEL: func private @branch_circuit(
// CHECK: %[[X:.*]] = "qv.element"(%arg0)
// CHECK: %[[POSITIVE:.*]] = "qv.less"(%{{.*}}, %[[X]])
// CHECK: %[[OTHERWISE:.*]] = arith.subf %{{.*}}, %[[POSITIVE]]
// CHECK: %[[PHASE:.*]] = "qv.keep"(%{{.*}}, %[[OTHERWISE]])
// CHECK: %[[LOG:.*]] = math.log %[[X]]
// CHECK: %[[ANGLE:.*]] = "qv.keep"(%[[LOG]], %[[POSITIVE]])
// CHECK: "qv.p"(%[[PHASE]])
// CHECK-NEXT: "qv.ry"(%[[ANGLE]])
// CHECK-LABEL: func @branch(
// CHECK-NEXT: call @branch_circuit(%arg0)
func.func @branch(%t: tensor<f64>) -> tensor<2xf64> {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  %zero = arith.constant 0.0 : f64
  %x = tensor.extract %t[] : tensor<f64>
  %positive = arith.cmpf ogt, %x, %zero : f64
  "qv.tape_begin"(%n) : (i64) -> ()
  scf.if %positive {
    %a = math.log %x : f64
    "qv.tape_gate"(%q, %a) {gate = "ry"} : (i64, f64) -> ()
  } else {
    "qv.tape_gate"(%q) {gate = "s"} : (i64) -> ()
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %e = tensor.empty() : tensor<2xf64>
  %p = "qv.tape_run"(%e) : (tensor<2xf64>) -> tensor<2xf64>
  return %p : tensor<2xf64>
}

// -----

// An arm's read and its division stay under its condition.
// CHECK-LABEL: func @guarded(
// CHECK: %[[INSIDE:.*]] = arith.cmpi eq, %arg1
// CHECK: scf.if %[[INSIDE]]
// CHECK-NEXT: arith.divui
// CHECK: scf.if %[[INSIDE]]
// CHECK-NEXT: tensor.extract %arg0
// CHECK: call @guarded_circuit(
func.func @guarded(%x: tensor<4xf64>, %case: index, %i: index) -> tensor<2xf64> {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  "qv.tape_begin"(%n) : (i64) -> ()
  scf.index_switch %case
  case 2 {
    %at = arith.divui %case, %i : index
    %a = tensor.extract %x[%at] : tensor<4xf64>
    "qv.tape_gate"(%q, %a) {gate = "ry"} : (i64, f64) -> ()
    scf.yield
  }
  default {
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %e = tensor.empty() : tensor<2xf64>
  %p = "qv.tape_run"(%e) : (tensor<2xf64>) -> tensor<2xf64>
  return %p : tensor<2xf64>
}
