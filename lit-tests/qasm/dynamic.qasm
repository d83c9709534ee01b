// Only what a later statement needs is measured in its place, and a bit is written once.
// RUN: qopt %s --qv-batch --emit=program | FileCheck %s

include "stdgates.inc";
qubit[4] q;
bit early; bit late; bit derived;

// A state that a run is given may not be |0>.
// CHECK:      bit derived
// CHECK-NEXT: reset q0
reset q[0];
late = measure q[3];

// CHECK-NEXT: measure q0 -> b0
// CHECK-NEXT: [[EARLY:v[0-9]+]] = b0
early = measure q[0];

// A variable is a constant on a path where it is one, so this needs no choice of a qubit.
// CHECK:      if [[EARLY]]
// CHECK-NEXT: x q2
// CHECK-NEXT: h q1
// CHECK-NEXT: end
// CHECK-NEXT: if
// CHECK-NEXT: y q1
int target = 1;
if (early) { target = 2; x q[target]; }
if (early) h q[1];
if (!early) y q[1];

// CHECK-NEXT: end
// CHECK-NEXT: [[LOCAL:v[0-9]+]] = measure q1
// CHECK:      [[NOT:v[0-9]+]] = subf {{v[0-9]+}} [[LOCAL]]
{ bit local = measure q[1]; derived = !local; }

// CHECK-NEXT: measure q3 -> b1
// CHECK-NEXT: b2 = [[NOT]]
// CHECK-NOT:  {{.}}
