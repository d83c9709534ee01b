// Four layers of RY on a chain of four qubits, with CX between neighbours after all but the last.
OPENQASM 3.0;
include "stdgates.inc";

input array[float[64], 16] theta;
qubit[4] q;

for int layer in [0:3] {
  for int i in [0:3] ry(theta[4 * layer + i]) q[i];
  if (layer < 3) {
    for int i in [0:2] cx q[i], q[i + 1];
  }
}
