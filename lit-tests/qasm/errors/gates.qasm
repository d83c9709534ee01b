// Gate definitions and calls that are wrong.
// RUN: qopt %s --split-input-file --verify-diagnostics -o /dev/null

include "stdgates.inc";
rx $0; // expected-error {{gate 'rx' takes 1 parameter, not 0}}
// -----
include "stdgates.inc";
cx $0; // expected-error {{gate 'cx' takes 2 qubits, not 1}}
// -----
include "stdgates.inc";
rx(1); // expected-error {{gate 'rx' takes 1 qubit, not 0}}
// -----
include "stdgates.inc";
ctrl(2) @ x $0, $1; // expected-error {{with its modifiers, gate 'x' takes 3 qubits, not 2}}
// -----
include "stdgates.inc";
ctrl(0) @ x $0; // expected-error {{a number of controls must be from 1}}
// -----
qubit[2] q;
CX q[1], q; // expected-error {{qubit q[1] is given twice}}
// -----
qubit[2] q;
let twice = q ++ q[0:0]; // expected-error {{qubit q[0] is given twice}}
// -----
gate g a, b { CX a, a; } // expected-error {{qubit $0 is given twice}}
g $0, $1; // expected-note {{in the call of gate 'g'}}
// -----
qubit[2] a; qubit[3] b;
CX a, b; // expected-error {{this register has 3 qubits, but an earlier one has 2}}
// -----
bit c;
U(0, 0, 0) c; // expected-error {{expected a qubit, found a bit}}
// -----
qubit[2] q;
gphase(q); // expected-error {{expected a number, found a register of 2 qubits}}
// -----
gphase(1e300 * 1e300); // expected-error {{this angle comes out as inf; it must be finite}}
// -----
pow((-1.0) ** 0.5) @ gphase(1); // expected-error {{this power comes out as nan}}
// -----
gate g { } // expected-error {{a gate needs at least one qubit}}
// -----
gate g a { g a; } // expected-error {{gate 'g' calls itself}}
// -----
bit c;
gate g a { c = measure a; } // expected-error {{a gate cannot measure}}
// -----
gate g a { reset a; } // expected-error {{a gate cannot reset}}
// -----
def f(qubit a) { measure a; } // expected-error {{a gate cannot measure}}
gate g a { f(a); } // expected-note {{in the call of subroutine 'f'}}
g $0; // expected-note {{in the call of gate 'g'}}
// -----
def f(qubit a) { reset a; } // expected-error {{a gate cannot reset}}
gate g a { f(a); } // expected-note {{in the call of subroutine 'f'}}
g $0; // expected-note {{in the call of gate 'g'}}
// -----
gate g a { end; } // expected-error {{a gate cannot end the program}}
g $0; // expected-note {{in the call}}
// -----
qubit[2] q;
gate g a { CX a, q[1]; } // expected-error {{a gate can act only on its own qubits; pass 'q'}}
g q[0]; // expected-note {{in the call}}
// -----
gate g a { CX a, $1; } // expected-error {{a gate can act only on its own qubits; pass '$1'}}
g $0; // expected-note {{in the call}}
// -----
int n = 0;
gate g a { n += 1; } // expected-error {{a gate cannot change 'n'}}
pow(2) @ g $0; // expected-note {{in the call}}
// -----
OPENQASM 2.0;
opaque magic a; // expected-note {{it is declared here}}
qreg q[1];
magic q; // expected-error {{gate 'magic' is opaque}}
// -----
qubit q; // expected-note {{the other kind is here}}
CX q, $0; // expected-error {{either physical qubits such as $0 or declared ones}}
// -----
include "stdgates.inc";
input float t;
// expected-error @+1 {{a power that is fractional or depends on an input is supported for}}
pow(0.5) @ xx_plus_yy(t, 0) $0, $1;
// -----
gate wide a, b, c, d, e, f, g { CX a, b; CX c, d; CX e, f; CX f, g; }
pow(0.5) @ wide $0, $1, $2, $3, $4, $5, $6; // expected-error {{on up to 6 qubits}}
