// Names that are unknown, repeated or out of place, also in code that never runs.
// RUN: qopt %s --split-input-file --verify-diagnostics -o /dev/null

OPENQASM 2.0;
qreg q[1];
h q; // expected-error {{unknown gate 'h'; add 'include "qelib1.inc";'}}
// -----
qubit q;
h q; // expected-error {{unknown gate 'h'; add 'include "stdgates.inc";'}}
// -----
include "stdgates.inc";
qubit q;
H q; // expected-error {{unknown gate 'H'; did you mean 'h'?}}
// -----
include "stdgates.inc";
gate unused a, b { sawp a, b; } // expected-error {{unknown gate 'sawp'; did you mean 'swap'?}}
// -----
qubit q; bit c;
mesure q -> c; // expected-error {{unknown gate 'mesure'; did you mean 'measure'?}}
// -----
qbit[2] q; // expected-error {{did you mean 'qubit'?}}
// -----
gate first a { second a; } // expected-error {{unknown gate 'second'}}
// -----
def prepare() { }
prepar(); // expected-error {{unknown gate or subroutine 'prepar'; did you mean 'prepare'?}}
// -----
def f(qubit a) { }
f $0; // expected-error {{'f' is a subroutine, not a gate}}
// -----
gphase(sqr(2)); // expected-error {{unknown function 'sqr'; did you mean 'sqrt'?}}
// -----
gphase(sin(1, 2)); // expected-error {{'sin' takes 1 argument, not 2}}
// -----
def f(int a, int b) { }
f(1); // expected-error {{'f' takes 2 arguments, not 1}}
// -----
input float theta;
if (false) gphase(thetta); // expected-error {{'thetta' is not declared; did you mean 'theta'?}}
// -----
gphase(PI); // expected-error {{did you mean 'pi'?}}
// -----
gphase(sin); // expected-error {{a call needs parentheses}}
// -----
for int i in [0:1] { }
gphase(i); // expected-error {{'i' is not declared}}
// -----
qubit q; // expected-note {{the first declaration is here}}
bit q; // expected-error {{'q' is already declared}}
// -----
gate g(a) // expected-note {{the first declaration is here}}
  a { } // expected-error {{'a' is already declared}}
// -----
gate g a { } // expected-note {{the first definition is here}}
def g() { } // expected-error {{'g' is already defined}}
// -----
if (true) { qubit q; } // expected-error {{a declaration of qubits belongs at the top level}}
// -----
def f() { input float t; } // expected-error {{an input or output belongs at the top level}}
// -----
{ gate g a { } } // expected-error {{a definition belongs at the top level}}
// -----
{ include "stdgates.inc"; } // expected-error {{an include belongs at the top level}}
// -----
break; // expected-error {{'break' is outside any loop}}
// -----
def f() { continue; } // expected-error {{'continue' is outside any loop}}
// -----
return; // expected-error {{'return' is outside any subroutine}}
// -----
def f() { return 1; } // expected-error {{'f' declares no result}}
// -----
include "stdgates.inc";
zz(1) $0, $1; // expected-error {{unknown gate 'zz'; define it, or take it from 'include "braket_gates.inc";'}}
