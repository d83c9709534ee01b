// Version 2 has real arithmetic, '^' for a power, and a U without the phase of version 3.
// RUN: qopt %s --qv-batch --emit=program | FileCheck %s --implicit-check-not=gphase
// RUN: grep -v '^OPENQASM' %s | qopt --from=qasm --qv-batch --emit=program | FileCheck %s

OPENQASM 2.0;
include "qelib1.inc";
qreg q[2];
creg c[2];

// CHECK:      v0 = 0.5
// CHECK-NEXT: v1 = -4
// CHECK-NEXT: v2 = 512
// CHECK-NEXT: u(v0, v1, v2) q0
U(1/2, -2^2, 2^3^2) q[0];

// CHECK-NEXT: x q1 if q0
if (c == 0) CX q[0], q[1];
if (c == 1) h q;

// CHECK-NEXT: measure q0 -> b0
// CHECK-NEXT: measure q1 -> b1
measure q -> c;
