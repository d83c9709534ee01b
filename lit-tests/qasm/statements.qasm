// Loops, branches, calls and broadcasts leave a flat list of gates, each with its place.
// RUN: qopt %s --qv-batch --emit=program | FileCheck %s

include "stdgates.inc";
#pragma any text; even with $ and "
pragma more text
qubit[2] a;
qubit[2] b;
let all = a ++ b;

// CHECK:      x q2 if q0 // {{.*}}statements.qasm:[[@LINE+2]]:1
// CHECK-NEXT: x q3 if q1
cx a, b;

// CHECK-NEXT: h q3
// CHECK-NEXT: h q1
@annotation with text
for int i in [3:-2:0] h all[i];

// CHECK-NEXT: y q0 // {{.*}}:[[@LINE+3]]:15
// CHECK-NEXT: z q2
def mark(qubit target, int n) {
  if (n == 0) y target;
  else z target;
}
int n = 0;
while (n < 4) {
  mark(all[n], n);
  n += 2;
}

// CHECK-NEXT: s q1
switch (n) {
  case 4 { box { s a[-1]; } }
  default { t a; }
}

// CHECK-NOT: q{{[0-9]}}
stretch gap;
barrier a, b[0];
delay[gap + 10ns] all;
id all;
