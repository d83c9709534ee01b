include "stdgates.inc";
input uint[2] k; qubit[3] q; bit[2] c; int n = 0;
def f(qubit a) -> uint[2] { bit b = measure a; if (b) return 2; reset a; return 1; }
for int i in [0:2] { h q; c = measure q[0:1]; if (c == 3) break; else if (c[0]) continue; n += f(q[2]); }
while (!c[k % 2] && f(q[0]) > 1) { c = 3; }
switch (c << k) { case 0, 1 { cx q[k], q[c]; } default { rx(n) q[0]; end; } }
bit[60] w; w[0:1] = c; if (w == 1152921504606846975) x q;
