// A modifier gives the cheapest gates that are exact. Unit tests check their matrices.
// RUN: qopt %s | grep '"qv\.' | FileCheck %s

include "stdgates.inc";
qubit[3] q;
gate pair a, b { s a; cx a, b; }

// CHECK:      "qv.qubits"
// CHECK-NEXT: "qv.x"() {controls = array<i32: 2, 0>, targets = array<i32: 1>}
// CHECK-NEXT: "qv.sdg"() {controls = array<i32: 2>, targets = array<i32: 0>}
ctrl @ inv @ pair q[2], q[0], q[1];

// CHECK-NEXT: "qv.sx"() {controls = array<i32: 0>, targets = array<i32: 1>}
pow(0.5) @ cx q[0], q[1];

// CHECK-NEXT: "qv.tdg"
pow(-0.25) @ z q[0];

// CHECK-NEXT: "qv.rz"
pow(1000000) @ rz(0.1) q[0];

// CHECK-NEXT: "qv.h"
pow(1000001) @ h q[0];

// CHECK-NEXT: "qv.matrix"({{.*}}) {controls = array<i32: 0>, targets = array<i32: 1, 2>}
pow(0.5) @ cswap q[0], q[1], q[2];

// CHECK-NEXT: "qv.gphase"({{.*}}) {controls = array<i32: 1>
ctrl @ gphase(1) q[1];
