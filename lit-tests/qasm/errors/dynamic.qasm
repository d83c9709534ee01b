// What may not depend on an input or a measurement.
// RUN: qopt %s --split-input-file --verify-diagnostics -o /dev/null

bit c = measure $0;
// expected-error @+1 {{it has no bound of at most 1000 turns; give it one, as in 'for int turn}}
while (c) { U(1, 0, 0) $0; c = measure $0; }
// -----
int tries = 0;
// expected-error @+1 {{an input or a measurement decides when this loop ends}}
while (true) { tries += 1; bit c = measure $0; if (c) break; }
// -----
input int n;
// expected-error @+1 {{an input or a measurement decides when this loop ends}}
while (n > 0) { U(1, 0, 0) $0; n -= 1; }
// -----
input int n;
// expected-error @+1 {{a loop's range must not depend on an input or a measurement; try each value}}
for int i in [0:n] { }
// -----
input int n;
qubit[n] q; // expected-error {{a size must not depend on an input or a measurement}}
// -----
qubit[3] q;
bit c = measure q[0];
reset q[c:2]; // expected-error {{a slice's bound must not depend on an input or a measurement}}
// -----
qubit[2] q;
bit c = measure q[0];
let chosen = q[c]; // expected-error {{or stand in a 'let'}}
// -----
def f(qubit a) -> bit { return measure a; }
qubit[2] q;
reset q[f(q[0])]; // expected-error {{a call that acts on qubits or changes outer variables}}
// -----
input int n; qubit[2] q; int calls = 0;
def f() -> int { int k = n; if (n > 0) calls += 1; k += 1; return k; }
reset q[f()]; // expected-error {{a call that acts on qubits or changes outer variables}}
// -----
input float t; qubit[2] q;
reset q[t]; // expected-error {{an index must be an integer, not a float}}
// -----
input int n; qubit q; bit[1] b;
// expected-error @+1 {{a statement may have at most 8 indices that depend on}}
int sum = b[n] + b[n] + b[n] + b[n] + b[n] + b[n] + b[n] + b[n] + b[n];
// -----
input float t; qubit q;
switch (t) { default { } } // expected-error {{a switch's value must be an integer, not a float}}
// -----
bit c = measure $0;
switch (c) {
  case 0, 1 { }
  case 1 { } // expected-error {{the case 1 is listed twice}}
}
// -----
// expected-error @+1 {{a case with a colon cannot fall through}}
switch (1) { case 0: { } case 1: { } break; }
// -----
// expected-error @+1 {{'f' ends without returning a value}}
def f(qubit a) -> int { bit b = measure a; if (b) return 1; }
int n = f($0); // expected-note {{in the call of subroutine 'f'}}
// -----
complex z = 1;
bit c = measure $0;
if (c) z = 1im; // expected-error {{a complex number that depends on an input or a measurement}}
// -----
input float t;
gate g(a) q { if (a > 0) U(1, 0, 0) q; }
pow(0.5) @ g(t) $0; // expected-error {{so its power must be a constant integer}}
// -----
qubit[54] q;
bit[54] c = measure q;
int n = c; // expected-error {{needs more than 53 bits; compare it as it is, or take a slice}}
