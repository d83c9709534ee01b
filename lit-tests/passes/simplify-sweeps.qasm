// The rotations about Z meet in the second sweep, and need a product that the first has erased.
// RUN: qopt %s --qv-simplify | FileCheck %s

// CHECK:      %[[T:.*]] = "qv.input"
// CHECK:      "qv.qubits"() {name = "r"
// CHECK-NEXT: %[[THREE:.*]] = arith.constant 3.0
// CHECK-NEXT: %[[ANGLE:.*]] = arith.mulf %[[THREE]], %[[T]]
// CHECK-NEXT: "qv.rz"(%[[ANGLE]])
// CHECK-NEXT: "qv.probs"
include "stdgates.inc";
input float t;
qubit q;
qubit[70] r;
rx(3 * t) q;
rx(-3 * t) q;
rz(2 * t) q;
for int i in [0:69] cz q, r[i];
rz(t) q;
for int i in [69:-1:0] cz q, r[i];
