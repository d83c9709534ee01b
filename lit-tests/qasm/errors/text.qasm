// Faults in characters, literals and the version line.
// RUN: qopt %s --split-input-file --verify-diagnostics -o /dev/null

/* open // expected-error {{this comment has no closing}}
// -----
// expected-error @+1 {{this string has no closing quote}}
include "a.inc;
// -----
x $q; // expected-error {{expected a qubit's number after '$'}}
// -----
x $99999999999; // expected-error {{a physical qubit's number may be at most 2147483647}}
// -----
U(−1, 0, 0) q; // expected-error {{unexpected character '−' (U+2212); write '-'}}
// -----
include “qelib1.inc”; // expected-error {{write '"'}}
// -----
qubit q?; // expected-error {{unexpected character '?'}}
// -----
gphase(1e999); // expected-error {{this number is too large for a float}}
// -----
gphase(3pi / 4); // expected-error {{an operator is missing after the number; did you mean '3*pi'?}}
// -----
gphase(1__0); // expected-error {{'1__0' is not a number}}
// -----
// expected-error @+1 {{needs more than 127 bits; write it as a string}}
int i = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF;
// -----
bit[2] c = "12"; // expected-error {{must consist of 0 and 1}}
// -----
OPENQASM 4.0; // expected-error {{OpenQASM 4.0 is not supported; versions 2 and 3 are}}
// -----
OPENQASM; // expected-error {{expected a version number, found ';'}}
// -----
qubit q;
OPENQASM 3.0; // expected-error {{the version line must be the file's first statement}}
// -----
OPENQASM 2.0;
input float t; // expected-error {{'input' needs OpenQASM 3}}
// -----
# a comment // expected-error {{a comment starts with '//'}}
// -----
// expected-error @+1 {{this pragma acts on the state}}
#pragma braket unitary([[0, 1], [1, 0]]) q[0]
// -----
bit c; // expected-error @unknown {{the program has no qubits}}
