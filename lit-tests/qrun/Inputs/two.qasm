// Qubit 0 is 1 with probability sin²(a/2), and qubit 1 with probability sin²(b/2).
OPENQASM 3.0;
include "stdgates.inc";
input float a;
input float b;
qubit[2] q;
ry(a) q[0];
ry(b) q[1];
