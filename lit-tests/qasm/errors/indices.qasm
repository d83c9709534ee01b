// Indices and subroutine arguments that do not fit.
// RUN: qopt %s --split-input-file --verify-diagnostics -o /dev/null

qubit[3] q;
reset q[3]; // expected-error {{index 3 is out of range: 'q' has indices 0 to 2}}
// -----
qubit[3] q;
reset q[-4]; // expected-error {{index -4 is out of range}}
// -----
qubit[3] q;
reset q[0:3]; // expected-error {{and a range includes its end}}
// -----
qubit[3] q;
reset q[2:0]; // expected-error {{this range selects nothing}}
// -----
qubit[3] q;
reset q[0:0:2]; // expected-error {{a range's step must not be 0}}
// -----
qubit[3] q;
reset q[{}]; // expected-error {{an index set must not be empty}}
// -----
qubit[3] q;
reset q[0.5]; // expected-error {{an index must be an integer, not 0.5}}
// -----
qubit[3] q;
reset q[1ns]; // expected-error {{an index must be an integer, not a duration}}
// -----
qubit[3] q;
reset q[2 ** 64]; // expected-error {{an index must fit in 64 bits}}
// -----
qubit[3] q;
reset q[0, 1]; // expected-error {{'q' takes one index; several elements are chosen with braces}}
// -----
qubit q;
reset q[0]; // expected-error {{'q' is a qubit, and takes no index}}
// -----
input float t;
gphase(t[0]); // expected-error {{'t' is a float, and takes no index}}
// -----
array[int, 2] v;
v[0, 0] = 1; // expected-error {{'v' has 1 dimension, but 2 indices are given}}
// -----
qubit[3] q; bit[2] c;
measure q -> c; // expected-error {{3 measured qubits cannot go into a register of 2 bits}}
// -----
def f(qubit[2] r) { }
f($0); // expected-error {{expected a register of 2 qubits, found a qubit}}
// -----
def f(qubit a, qubit b) { }
f($0, $0); // expected-error {{qubit $0 is given twice}}
// -----
def f(readonly array[int, 3] v) { } // expected-note {{the parameter is declared here}}
array[int, 2] w;
f(w); // expected-error {{an array of 2 does not have the shape and element type of 'v'}}
// -----
def f(mutable array[int, 1] v) { }
const array[int, 1] w = {1};
f(w); // expected-error {{'w' is read-only, and cannot be passed as 'mutable'}}
// -----
def f() -> int { } // expected-error {{'f' ends without returning a value}}
int i = f(); // expected-note {{in the call of subroutine 'f'}}
// -----
def f() { }
int i = f(); // expected-error {{expected a number, found no value}}
// -----
extern decode(int) -> int;
int i = decode(1); // expected-error {{'decode' is extern}}
