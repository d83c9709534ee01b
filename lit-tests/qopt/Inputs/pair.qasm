// Two gates that cancel, around one that stays.
OPENQASM 3.0;
include "stdgates.inc";
input angle θ;
qubit[2] q;
bit[2] c;
h q[0];
rx(2 * θ) q[1];
h q[0];
c = measure q;
