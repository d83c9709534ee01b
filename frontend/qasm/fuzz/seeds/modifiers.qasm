include "stdgates.inc";
input float t; input int n;
gate one(v) a { U(v, 1, 2) a; gphase(v); sx a; }
gate two a, b { h a; ecr a, b; }
qubit[4] q;
ctrl @ negctrl(2) @ inv @ rx(t) q[0], q[1], q[2], q[3];
pow(0.5) @ one(t) q[0]; pow(t) @ two q[1], q[2]; pow(n) @ x q;
inv @ pow(1.5) @ swap q[0], q[3]; pow(-3) @ two q[0:1], q[2:3];
pow(t) @ ctrl @ gphase(π) q[1]; pow(0.25) @ rzz(t) q[0], q[1];
