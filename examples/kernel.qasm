// A quantum kernel: encodes the point x and then undoes the encoding of the point y. The
// probability of the outcome 00 is the squared overlap of their states. points.csv holds points.
OPENQASM 3.0;
include "stdgates.inc";

input array[float[64], 2] x;
input array[float[64], 2] y;

gate encode(u, v) a, b {
  h a;
  h b;
  rz(u) a;
  rz(v) b;
  cx a, b;
  rz(u * v) b;
  cx a, b;
}

qubit[2] q;

encode(x[0], x[1]) q[0], q[1];
inv @ encode(y[0], y[1]) q[0], q[1];
