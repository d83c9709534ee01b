// A Bell pair, measured along two directions in the XZ plane. The bits agree with probability
// cos²((alice - bob) / 2). chsh.csv holds the four settings of a CHSH test.
OPENQASM 3.0;
include "stdgates.inc";

input angle alice;
input angle bob;

qubit[2] q;
bit[2] c;

h q[0];
cx q[0], q[1];
ry(-alice) q[0];
ry(-bob) q[1];
c = measure q;
