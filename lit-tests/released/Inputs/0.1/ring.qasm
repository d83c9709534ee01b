OPENQASM 3.0;
include "stdgates.inc";
input float t;
qubit[8] q;
bit c;
for int i in [0:15] {
  ry(t + i) q[i % 8];
  cx q[i % 8], q[(i + 1) % 8];
}
c = measure q[0];
