// A value beyond an integer's declared width is refused where it is given, also from printed IR.
// RUN: qrun %s --set n=-8 --set u=3 -o - | FileCheck %s --check-prefix=FITS
// RUN: not qrun %s --set n=8 --set u=3 2>&1 | FileCheck %s --check-prefix=INT
// RUN: not qrun %s --set n=-9 --set u=3 2>&1 | FileCheck %s --check-prefix=INT
// RUN: printf 'n,u\n7,0\n7,4\n' > %t.csv
// RUN: qopt %s -o %t.mlir
// RUN: not qrun %t.mlir --params %t.csv 2>&1 | FileCheck %s --check-prefix=UINT
// RUN: sed 's/uint\[2\]/bool[2]/' %t.mlir | not qopt 2>&1 | FileCheck %s --check-prefix=TYPE

// cos(5/2)^2
// FITS: -8,3,0.641831092731
// INT: error: {{.*}}'n' would be {{8|-9}}; it must be from -2^(n-1) to below 2^(n-1), since it is an int[n]
// UINT: .csv:3:3: error: 'u' is {{.*}}4{{.*}}; it must be below 2^n, since it is a uint[n]
// TYPE: error: {{.*}}type
include "stdgates.inc";
input int[4] n;
input uint[2] u;
qubit q;
ry(n) q;
ry(u) q;
