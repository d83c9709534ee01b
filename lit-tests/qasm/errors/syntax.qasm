// Statements that do not parse.
// RUN: qopt %s --split-input-file --verify-diagnostics -o /dev/null

qubit q // expected-error {{expected ';' at the end of the statement}}
qubit r;
// -----
qubit[2] q;
CX q[0] q[1]; // expected-error {{expected ',' or ';', found 'q'}}
// -----
gphase(2 pi); // expected-error {{expected an operator, ',' or ')', found 'pi'}}
// -----
gphase((1 + 2); // expected-error {{found ';'}}
// -----
gphase(1 + ); // expected-error {{expected an expression, found ')'}}
// -----
gphase(1 + // expected-error {{expected an expression, but the file ends}}
// -----
gate g a { // expected-error {{this '{' has no closing '}'}}
  U(0, 0, 0) a;
// -----
cal { // expected-error {{this '{' has no closing '}'}}
// expected-warning @-1 {{calibrations are ignored}}
// -----
} // expected-error {{expected a statement, found '}'}}
// -----
else { } // expected-error {{expected a statement, found 'else'}}
// -----
float angle; // expected-error {{expected a name, but 'angle' is a reserved word}}
// -----
input t; // expected-error {{expected a type, found 't'}}
// -----
input float t[4]; // expected-error {{a size belongs to the type, as in 'array[float, 4] t'}}
// -----
input float a, b; // expected-error {{a declaration takes one name}}
// -----
array[qubit, 2] q; // expected-error {{expected a classical scalar type}}
// -----
qubit[2] q;
reset q[]; // expected-error {{expected an index}}
// -----
for int i in [0, 1] { } // expected-error {{a list of values takes braces}}
// -----
for (int i = 0; i < 2; i += 1) { } // expected-error {{as in 'for int i in [0:3]'}}
// -----
switch (1) { gphase(1); } // expected-error {{expected 'case', 'default' or '}'}}
// -----
ctrl U(0, 0, 0) $0, $1; // expected-error {{expected '@' after the modifier}}
// -----
include qelib1; // expected-error {{expected a file's name in quotes}}
// -----
OPENQASM 2.0;
qreg q[1]; creg c[1];
measure q, c; // expected-error {{expected '->' or ';', found ','}}
// -----
int i = 0;
i++; // expected-error {{'++' joins registers; to count, write '+= 1'}}
