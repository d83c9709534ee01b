OPENQASM 2.0;
include "qelib1.inc";
opaque delay(t) a;
gate mix(t, u) a, b { u3(t^2, -u/2, ln(3)) a; cu1(pi/4) a, b; rzz(t) b, a; }
qreg q[3]; qreg r[3]; creg c[3];
reset q; h q; cx q, r; mix(.5, 1e-1) q[0], r[1];
rccx q[0], q[1], q[2]; barrier q, r[0];
if (c == 0) x r;
measure q -> c;
