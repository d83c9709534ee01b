// Only arithmetic that a gate needs and an input decides reaches the IR, and it does so once.
// RUN: qopt %s | FileCheck %s

include "stdgates.inc";
input float t;
const int n = 3;
float unused = sqrt(t);
qubit[n] q;
rx(2 ** n / 16.0 + sin(0)) q[0];
for int i in [0:n - 1] ry((n - 1) * cos(t) + 0) q[i];

// CHECK:         %[[T:.*]] = "qv.input"
// CHECK-NOT:     math.sqrt
// CHECK:         %[[COS:.*]] = math.cos %[[T]]
// CHECK-NEXT:    %[[TWO:.*]] = arith.constant 2.0
// CHECK-NEXT:    %[[ANGLE:.*]] = arith.mulf %[[TWO]], %[[COS]]
// CHECK-NEXT:    %[[HALF:.*]] = arith.constant 5.000000e-01
// CHECK-NEXT:    "qv.rx"(%[[HALF]])
// CHECK-NEXT:    "qv.ry"(%[[ANGLE]]) {targets = array<i32: 0>}
// CHECK-NEXT:    "qv.ry"(%[[ANGLE]]) {targets = array<i32: 1>}
// CHECK-NEXT:    "qv.ry"(%[[ANGLE]]) {targets = array<i32: 2>}
