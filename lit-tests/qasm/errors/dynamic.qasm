// What would need a measurement before the end, or gates that differ between rows.
// RUN: qopt %s --split-input-file --verify-diagnostics -o /dev/null

bit c = measure $0; // expected-note {{the measurement is here}}
U(1, 0, 0) $0; // expected-error {{a gate after a measurement of $0 is not supported yet}}
// -----
qubit[2] q;
measure q[1]; // expected-note {{the measurement is here}}
ctrl @ gphase(1) q; // expected-error {{a gate after a measurement of q[1] is not supported yet}}
// -----
bit c = measure $0; // expected-note {{the measurement is here}}
reset $0; // expected-error {{a reset after a measurement of $0 is not supported yet}}
// -----
CX $0, $1; // expected-note {{the gate is here}}
reset $0; // expected-error {{a reset of $0 after a gate has acted on it is not supported yet}}
// -----
OPENQASM 2.0;
qreg q[2]; creg c[2];
measure q[0] -> c[1];
// expected-error @+1 {{a condition that depends on a measurement is not supported yet}}
if (c == 1) U(1, 0, 0) q[1];
// -----
bit c = measure $0;
bit copy = c;
// expected-error @+1 {{a condition that depends on a measurement is not supported yet}}
while (copy) { }
// -----
bit c = measure $0;
// expected-error @+1 {{a condition that depends on a measurement is not supported yet}}
switch (c) { default { } }
// -----
bit c = measure $0;
U(pi * c, 0, 0) $1; // expected-error {{a value that depends on a measurement is not supported yet}}
// -----
bit c = measure $0;
c ^= 1; // expected-error {{a value that depends on a measurement is not supported yet}}
// -----
// expected-error @+1 {{a value that depends on a measurement is not supported yet}}
bool b = measure $0;
// -----
bit c = measure $0; // expected-note {{the measurement is here}}
c = 0; // expected-error {{overwriting a measured bit with a classical value is not supported yet}}
// -----
qubit[2] q;
bit[2] c = measure q; // expected-note {{the measurement is here}}
// expected-error @+1 {{overwriting a measured bit with a classical value is not supported yet}}
c >>= 1;
// -----
input float t;
if (t > 0) { } // expected-error {{a condition that depends on an input is not supported yet}}
// -----
input int n;
// expected-error @+1 {{a loop's range that depends on an input is not supported yet}}
for int i in [0:n] { }
// -----
input int n; qubit[2] q;
reset q[n]; // expected-error {{an index that depends on an input is not supported yet}}
// -----
input bool b;
def f() -> bool { U(1, 0, 0) $0; return true; }
// expected-error @+1 {{an input decides whether the subroutine after '&&' is called}}
bool both = b && f();
// -----
input int n;
qubit[n] q; // expected-error {{a size that depends on an input is not supported yet}}
// -----
OPENQASM 2.0;
gate prepare a {
  reset a; // expected-error {{a reset of q[0] after a gate has acted on it is not supported yet}}
  U(1, 0, 0) a; // expected-note {{the gate is here}}
}
qreg q[1];
prepare q;
prepare q; // expected-note {{in the call of gate 'prepare'}}
// -----
gate turn a { gphase(1); }
ctrl @ turn $0, $1; // expected-note {{the gate is here}}
reset $0; // expected-error {{a reset of $0 after a gate has acted on it is not supported yet}}
