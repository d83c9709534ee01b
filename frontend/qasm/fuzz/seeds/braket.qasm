OPENQASM 3.0;
input angle t;
input int[4] n;
bit[2] b;
qubit[2] q;
let r = {q[1], q[0]};
gate pauli(w) a { x a; }
pauli(X) r[0];
ms(t, -t / 2, 3 ** n % 5) q[0], q[1];
pow(0.5) @ pswap(1) q[1], q[0];
b[0] = measure q[0];
#pragma braket result probability all
