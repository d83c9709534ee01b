// Programs that would never end, or never fit.
// RUN: qopt %s --split-input-file --verify-diagnostics -o /dev/null

qubit[1000000000000] q; // expected-error {{a size of 1000000000000 passes the limit of 1048576}}
// -----
qubit[1000000] a;
qubit[1000000] b; // expected-error {{the program passes the limit of 1048576 qubits}}
// -----
input float t;
// expected-error @+1 {{the program passes the limit of 1048576 inputs}}
input array[float, 1024, 1024] u;
// -----
// expected-error @+1 {{this array passes the limit of 1048576 elements}}
array[int, 1000000, 1000000] m;
// -----
array[int, 1, 1, 1, 1, 1, 1, 1, 1] m; // expected-error {{an array may have at most 7 dimensions}}
// -----
qubit[1000000] q;
let r = q ++ q; // expected-error {{the joined register passes the limit}}
// -----
array[int, 1, 1000000] m;
let n = m[{0, 0}]; // expected-error {{this selects more than the limit}}
// -----
bit[1000000] a; bit[1000000] b;
bit[1000000] c; // expected-error {{variables pass the limit of 2097152 bits and elements}}
// -----
for int i in [1:1000000000000] { } // expected-error {{this loop runs 1000000000000 times}}
// -----
input float t;
gate g a, b { CX a, b; U(t, 0, 0) a; }
pow(10 ** 9) @ g $0, $1; // expected-error {{past the limit of 10000000 gates}}
