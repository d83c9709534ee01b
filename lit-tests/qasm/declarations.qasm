// Inputs, qubits and bits keep their order and their names, wherever they are declared.
// RUN: qopt %s --qv-batch --emit=program | FileCheck %s --match-full-lines

OPENQASM 3.0;
input float[64] t10;
qubit lone;
input angle θ;
input array[int, 2, 2] m;
U(0, 0, t10) lone;
input uint[8] u;
input bool flag;
input bit[2] b;
qreg old[2];
qubit[1] one;
output bit[2] c;
bit[2] secret = "01"; // a variable, and no bit of the circuit
creg d[1];
{ bit local; }
bit e;
e = measure lone;
c = measure old;

// CHECK:      input float t10
// CHECK-NEXT: input angle θ
// CHECK-NEXT: input int m[0][0]
// CHECK-NEXT: input int m[0][1]
// CHECK-NEXT: input int m[1][0]
// CHECK-NEXT: input int m[1][1]
// CHECK-NEXT: input uint u
// CHECK-NEXT: input bool flag
// CHECK-NEXT: input bool b[0]
// CHECK-NEXT: input bool b[1]
// CHECK-NEXT: qubit lone
// CHECK-NEXT: qubit old[2]
// CHECK-NEXT: qubit one[1]
// CHECK-NEXT: bit c[2]
// CHECK-NEXT: bit d[1]
// CHECK-NEXT: bit e
// CHECK:      measure q1 -> b0
// CHECK-NEXT: measure q2 -> b1
// CHECK-NEXT: measure q0 -> b3
