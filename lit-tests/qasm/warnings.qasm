// Valid programs that are unlikely to do what was meant, and their innocent likes.
// RUN: qopt %s --split-input-file --verify-diagnostics -o /dev/null

// expected-warning @+1 {{this division of integers drops its remainder}}
for int i in [1:9] U(i / 10, 0, 0) $0;
// -----
U(-(1 / 2 + 1) * pi, 0, 0) $0; // expected-warning {{this division of integers drops its remainder}}
// -----
pow(1 / 2) @ U(1, 0, 0) $0; // expected-warning {{this division of integers drops its remainder}}
// -----
const float half = 1 / 2; // expected-warning {{this division of integers drops its remainder}}
U(half, 0, 0) $0;
// -----
input int n;
U(n / 2, 0, 0) $0; // expected-warning {{this division of integers drops its remainder}}
// -----
const int half = 5 / 2;
const array[float, 3] v = {1, 2, 3};
qubit[3] q;
U(v[5 / 2], half + 4 / 2, int(1 / 2) + pi / 2) q[5 / 2];
// -----
U(pi / (2 ^ 3), 0, 0) $0; // expected-warning {{'^' is exclusive or in OpenQASM 3; a power is '**'}}
// -----
OPENQASM 2.0;
qreg q[1];
U(1 / 2, 2 ^ 3, 0) q;
// -----
int i = 2.5; // expected-warning {{storing a float in an integer drops its fraction}}
int[4] j = 9; // expected-warning {{the value does not fit int[4], and wraps around}}
int[4] k = int[4](9.5);
qubit q;
// -----
input float beta; input float gamma;
gate layer(beta, gamma) a { U(beta, gamma, 0) a; }
layer(beta, gamma) $0;
layer(2 * gamma, 0) $0;
// expected-warning @+1 {{input 'gamma' is passed for the parameter 'beta' of gate 'layer'}}
layer(gamma, beta) $0;
for float gamma in {1} layer(gamma, 0) $0;
// expected-warning @+1 {{input 'gamma' is passed for the parameter 'beta' of gate 'layer'}}
gate outer(beta, gamma) a { layer(gamma, beta) a; }
outer(beta, gamma) $0;
// -----
measure $0; // expected-warning {{this outcome is not stored in a bit of the top level}}
// expected-warning @+1 {{this outcome is not stored in a bit of the top level}}
{ bit local = measure $1; }
// -----
defcalgrammar "openpulse";
defcal x $0 { play(d0, gaussian(1.0, 160dt)); } // expected-warning {{calibrations are ignored}}
U(1, 0, 0) $0;
// -----
x $0;
// expected-warning @+1 {{this request for a result is ignored}}
#pragma braket result expectation z($0)
// -----
input angle t;
U(-t / 2, 0, 0) $0; // expected-warning {{an 'angle' is reduced to [0, 2π)}}
U(t / 3, 0, 0) $0;
// -----
include "stdgates.inc";
input angle[32] t;
crx(t) $0, $1; // expected-warning {{an 'angle' is reduced to [0, 2π)}}
// -----
include "stdgates.inc";
gate turn(v) a { ry(v) a; } // expected-warning {{an 'angle' is reduced to [0, 2π)}}
const angle t = -1;
ctrl @ turn(t) $0, $1;
// -----
gate half(v) a { U(0.5 * (1 - v), 0, 0) a; } // expected-warning {{an 'angle' is reduced}}
input angle t;
half(t) $0;
// -----
include "stdgates.inc";
input angle t;
const angle within = 1;
rx(2 * t + 1) $0; rzz(-t) $0, $1; cp(t) $0, $1; ctrl @ U(t, t, t) $0, $1;
ry(cos(t) / 2 + float(t) / 2) $0;
crx(within / 2) $0, $1;
// -----
const angle a = 1; const angle b = 2;
U(a / b, 0, 0) $0; // expected-warning {{drops its remainder}}
U(pi / 8 * (angle[4](pi) / angle[4](pi / 4)), 0, 0) $0;
// -----
for uint i in [1:3] U(0.1 * (i ^ 2), 0, 0) $0; // expected-warning {{'^' is exclusive or}}
// -----
const int n = 6;
for int i in [0:n:2] { } // expected-warning {{this range has the step 6 and ends at 2}}
for int i in [n - 1:0] { } // expected-warning {{this range is empty; to count down}}
for int i in [0:2:6] for int j in [i + 1:3] for int k in [0:2 * n:n] U(1, 0, 0) $0;
// -----
cnot $0, $1;
U(1, 2, 3) $0;
ctrl @ U(1, 2, 3) $0, $1; // expected-warning {{for Amazon Braket's matrix write 'u'}}
