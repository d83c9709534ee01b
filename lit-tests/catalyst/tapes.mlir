// RUN: qopt %s --split-input-file | FileCheck %s --implicit-check-not=quantum
// Each circuit here has a wire that only a run knows, so it stays a tape.

!reg = !quantum.reg
!bit = !quantum.bit
!obs = !quantum.obs

// Wire w of 3 is qubit 2 - w, lists are reversed, and a loop carries no register.
// CHECK-LABEL: func.func @wires(
// CHECK-SAME:      %[[WIRE:[a-z0-9_]+]]: i64, %[[STEPS:[a-z0-9_]+]]: index, %[[VALUE:[a-z0-9_]+]]: i1
// CHECK-DAG:     %[[TWO:[a-z0-9_]+]] = arith.constant 2 : i64
// CHECK-DAG:     %[[THREE:[a-z0-9_]+]] = arith.constant 3 : i64
// CHECK:         "qv.tape_begin"(%[[THREE]])
// CHECK:         %[[TURNED:[a-z0-9_]+]] = arith.subi %[[TWO]], %[[WIRE]]
// CHECK:         %[[QUBIT:[a-z0-9_]+]] = arith.select %{{[a-z0-9_]+}}, %[[TURNED]], %[[WIRE]]
// CHECK:         scf.for %{{[a-z0-9_]+}} = %{{[a-z0-9_]+}} to %[[STEPS]] step %{{[a-z0-9_]+}} {
// CHECK-NEXT:      "qv.tape_begin_adjoint"
// CHECK-NEXT:      "qv.tape_gate"(%[[QUBIT]], %[[TWO]], %[[VALUE]]) {controls = 1 : i64, gate = "t"}
// CHECK-NEXT:      "qv.tape_end_adjoint"
// CHECK-NEXT:    }
// CHECK-NEXT:    "qv.tape_result"(%[[QUBIT]], %[[TWO]]) {kind = "probs"}
// CHECK-NEXT:    tensor.empty() : tensor<4xf64>
// CHECK-NEXT:    %[[PROBS:[a-z0-9_]+]] = "qv.tape_run"
// CHECK-NEXT:    return %[[PROBS]]
func.func @wires(%wire: i64, %steps: index, %value: i1) -> tensor<4xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = "quantum.alloc"() {nqubits_attr = 3} : () -> !reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!reg) -> !bit
  %b = "quantum.extract"(%r, %wire) : (!reg, i64) -> !bit
  %out:3 = scf.for %i = %c0 to %steps step %c1 iter_args(%s = %r, %p = %a, %q = %b)
      -> (!reg, !bit, !bit) {
    %g:2 = "quantum.custom"(%q, %p, %value) {gate_name = "T", adjoint}
        : (!bit, !bit, i1) -> (!bit, !bit)
    scf.yield %s, %g#1, %g#0 : !reg, !bit, !bit
  }
  %basis = "quantum.compbasis"(%out#1, %out#2) : (!bit, !bit) -> !obs
  %probs = "quantum.probs"(%basis) : (!obs) -> tensor<4xf64>
  "quantum.dealloc"(%out#0) : (!reg) -> ()
  return %probs : tensor<4xf64>
}

// -----

!reg = !quantum.reg
!bit = !quantum.bit
!obs = !quantum.obs

// The use of the first result waits for the run. A second tape takes it, and all wires in their
// order need no list. A third tape measures nothing, and goes.
// CHECK-LABEL: func.func @tapes(
// CHECK:         "qv.tape_term"({{.*}}) {paulis = "Y"}
// CHECK-NEXT:    "qv.tape_result"() {kind = "expval"}
// CHECK-NEXT:    "qv.tape_term"({{.*}}) {paulis = "Y"}
// CHECK-NEXT:    "qv.tape_result"() {kind = "variance"}
// CHECK:         %[[FILLED:[a-z0-9_]+]]:2 = "qv.tape_run"
// CHECK:         %[[MEAN:[a-z0-9_]+]] = tensor.extract %[[FILLED]]#0[]
// CHECK:         %[[SINE:[a-z0-9_]+]] = math.sin %[[MEAN]]
// CHECK:         "qv.tape_begin"
// CHECK:         "qv.tape_gate"(%{{[a-z0-9_]+}}, %[[SINE]]) {gate = "rx"}
// CHECK-NEXT:    "qv.tape_result"() {kind = "probs"}
// CHECK:         "qv.tape_run"
// CHECK-NOT:     qv.tape
func.func @tapes(%wire: i64) -> (f64, tensor<4xf64>) {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !reg
  %q = "quantum.extract"(%r, %wire) : (!reg, i64) -> !bit
  %y = "quantum.namedobs"(%q) {type = #quantum<named_observable PauliY>} : (!bit) -> !obs
  %mean = "quantum.expval"(%y) : (!obs) -> f64
  %sine = math.sin %mean : f64
  %variance = "quantum.var"(%y) : (!obs) -> f64
  "quantum.dealloc"(%r) : (!reg) -> ()

  %s = "quantum.alloc"() {nqubits_attr = 2} : () -> !reg
  %p = "quantum.extract"(%s, %wire) : (!reg, i64) -> !bit
  %turned = "quantum.custom"(%sine, %p) {gate_name = "RX"} : (f64, !bit) -> !bit
  %back = "quantum.insert"(%s, %wire, %turned) : (!reg, i64, !bit) -> !reg
  %a = "quantum.extract"(%back) {idx_attr = 0} : (!reg) -> !bit
  %b = "quantum.extract"(%back) {idx_attr = 1} : (!reg) -> !bit
  %basis = "quantum.compbasis"(%a, %b) : (!bit, !bit) -> !obs
  %probs = "quantum.probs"(%basis) : (!obs) -> tensor<4xf64>
  "quantum.dealloc"(%back) : (!reg) -> ()

  %t = "quantum.alloc"() {nqubits_attr = 2} : () -> !reg
  "quantum.gphase"(%sine) : (f64) -> ()
  "quantum.dealloc"(%t) : (!reg) -> ()
  return %variance, %probs : f64, tensor<4xf64>
}

// -----

!reg = !quantum.reg
!bit = !quantum.bit
!obs = !quantum.obs

// A subroutine is inlined, also in an adjoint region, and then goes.
// CHECK-LABEL: func.func @adjoint(
// CHECK:         "qv.tape_begin_adjoint"
// CHECK:         gate = "s"
// CHECK-NEXT:    "qv.tape_end_adjoint"
// CHECK-NOT:   @phase
func.func @adjoint(%wire: i64) -> tensor<4xcomplex<f64>> {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !reg
  %s = "quantum.adjoint"(%r) ({
  ^bb0(%in: !reg):
    %out = func.call @phase(%in, %wire) : (!reg, i64) -> !reg
    "quantum.yield"(%out) : (!reg) -> ()
  }) : (!reg) -> !reg
  %basis = "quantum.compbasis"(%s) : (!reg) -> !obs
  %state = "quantum.state"(%basis) : (!obs) -> tensor<4xcomplex<f64>>
  return %state : tensor<4xcomplex<f64>>
}
func.func private @phase(%r: !reg, %wire: i64) -> !reg {
  %q = "quantum.extract"(%r, %wire) : (!reg, i64) -> !bit
  %p = "quantum.custom"(%q) {gate_name = "S"} : (!bit) -> !bit
  %s = "quantum.insert"(%r, %wire, %p) : (!reg, i64, !bit) -> !reg
  return %s : !reg
}

// -----

!reg = !quantum.reg
!bit = !quantum.bit
!obs = !quantum.obs

// A gate on another wire moves after the prepared state.
// CHECK-LABEL: func.func @prepare(
// CHECK:         "qv.tape_begin"
// CHECK-NEXT:    "qv.tape_prepare"
// CHECK-NEXT:    gate = "h"
func.func @prepare(%state: tensor<2xcomplex<f64>>, %wire: i64) -> tensor<2xf64> {
  %r = "quantum.alloc"() {nqubits_attr = 2} : () -> !reg
  %a = "quantum.extract"(%r) {idx_attr = 0} : (!reg) -> !bit
  %b = "quantum.extract"(%r) {idx_attr = 1} : (!reg) -> !bit
  %h = "quantum.custom"(%a) {gate_name = "Hadamard"} : (!bit) -> !bit
  %set = "quantum.set_state"(%state, %b) : (tensor<2xcomplex<f64>>, !bit) -> !bit
  %q = "quantum.extract"(%r, %wire) : (!reg, i64) -> !bit
  %basis = "quantum.compbasis"(%q) : (!bit) -> !obs
  %probs = "quantum.probs"(%basis) : (!obs) -> tensor<2xf64>
  return %probs : tensor<2xf64>
}
