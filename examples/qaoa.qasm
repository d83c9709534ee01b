// One layer of MaxCut QAOA on the Petersen graph: 10 nodes, 15 edges.
OPENQASM 3.0;
include "stdgates.inc";

input float gamma;
input float beta;

gate edge(g) a, b {
  cx a, b;
  rz(-g) b;
  cx a, b;
}

qubit[5] outer;
qubit[5] inner;

h outer;
h inner;
for int i in [0:4] {
  edge(gamma) outer[i], outer[(i + 1) % 5];
  edge(gamma) inner[i], inner[(i + 2) % 5];
  edge(gamma) outer[i], inner[i];
}
rx(2 * beta) outer;
rx(2 * beta) inner;
