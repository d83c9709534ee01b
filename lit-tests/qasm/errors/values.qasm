// Classical code that has no value.
// RUN: qopt %s --split-input-file --verify-diagnostics -o /dev/null

gphase(1 / 0); // expected-error {{division by zero}}
// -----
input float t;
gphase(t / 0.0); // expected-error {{division by zero}}
// -----
complex z = 1im / 0; // expected-error {{division by zero}}
// -----
gphase(log(0)); // expected-error {{log(0) is not a finite number}}
// -----
// expected-error @+1 {{'^' does not apply to a float and an integer; in OpenQASM 3 it is exclusive or}}
gphase(pi ^ 2);
// -----
gphase(1ns + 1); // expected-error {{'+' does not apply to a duration and an integer}}
// -----
qubit q; bit c;
let both = q ++ c; // expected-error {{'++' does not apply to a qubit and a bit}}
// -----
gphase(1im); // expected-error {{expected a real number, found a complex number}}
// -----
input float t;
complex z = t; // expected-error {{a complex number that depends on an input}}
// -----
duration d = 1; // expected-error {{expected a duration such as 100ns, found an integer}}
// -----
gphase(1dt / 1ns); // expected-error {{only a device knows this ratio}}
// -----
if (1dt < 1ns) { } // expected-error {{this compares a value that is not a number}}
// -----
// expected-error @+1 {{this integer needs more than 127 bits; make an operand a float}}
gphase(2 ** 200);
// -----
uint[200] u = -1; // expected-error {{this integer needs more than 127 bits}}
// -----
bit[200] c; c[199] = 1;
int i = c; // expected-error {{this register needs more than 127 bits}}
// -----
int i = int(1e100); // expected-error {{1e+100 does not fit an integer}}
// -----
angle a = 1e300 * 1e300; // expected-error {{an angle must be finite}}
// -----
bit[100] c;
angle a = c; // expected-error {{an angle has at most 64 bits}}
// -----
bit[2] c = 4; // expected-error {{this integer does not fit a register of 2 bits}}
// -----
bit[2] c = "101"; // expected-error {{expected a register of 2 bits, found a register of 3 bits}}
// -----
int i = popcount(1.5); // expected-error {{a float has no bits}}
// -----
int i = 1 << -1; // expected-error {{a shift must not be negative}}
// -----
int i = qubit(1); // expected-error {{nothing converts to a qubit or an array}}
// -----
int i = sizeof(1); // expected-error {{sizeof takes an array or a register, not an integer}}
// -----
array[int, 2, 3] m;
int i = sizeof(m, 2); // expected-error {{an array of 2 by 3 has no dimension 2}}
// -----
int i = {1, 2}; // expected-error {{found a list in braces}}
// -----
float t; // expected-note {{it is declared here}}
// expected-error @+1 {{'t' is read before it has a value; assign one, or declare it as an 'input'}}
gphase(t);
// -----
const int n = 1; // expected-note {{it is declared here}}
n = 2; // expected-error {{'n' is read-only}}
// -----
const bit[2] c = "01";
let d = c[0:1]; // expected-note {{it is declared here}}
d[0] = 0; // expected-error {{'d' is read-only}}
// -----
pi = 3; // expected-error {{only a variable can be assigned}}
// -----
qubit q;
q = 1; // expected-error {{'q' is quantum}}
// -----
const int n; // expected-error {{a constant needs a value}}
// -----
input float t = 1; // expected-error {{an input takes its value from the table}}
// -----
input complex z; // expected-error {{an input must be a float, angle, int, uint, bool or bit}}
// -----
input qubit q; // expected-error {{qubits take no value}}
// -----
let n = 1; // expected-error {{'let' names qubits, bits or a part of an array, not an integer}}
// -----
array[int, 0] v; // expected-error {{a size must be at least 1, not 0}}
// -----
qubit[0] q;
reset q; // expected-error {{'q' is an empty register}}
// -----
gate g(v) a { gphase(v); }
g(2j) $0; // expected-error {{expected a real number, found a complex number}}
// -----
array[int, #dim = 1] v; // expected-error {{'#dim' is only for a subroutine's parameters}}
// -----
array[int, 3] v = {1, 2}; // expected-error {{this list has 2 values, but the array has 3 here}}
// -----
array[int, 3] v; array[int, 2] w;
v = w; // expected-error {{expected an array of 3, found an array of 2}}
// -----
for qubit q in {1} { } // expected-error {{expected a scalar type or bits here}}
// -----
for int i in 3 { } // expected-error {{a loop runs over a range, a set, bits or an array}}
// -----
for int i in [0:] { } // expected-error {{a loop's range needs both its ends}}
// -----
switch (1) { case 1 { } case 2, 1 { } } // expected-error {{the case 1 is listed twice}}
// -----
switch (1) { default { } default { } } // expected-error {{only one 'default'}}
// -----
qubit q; bit c;
let both = {q, c}; // expected-error {{lists single qubits or single bits, but this is a bit}}
// -----
let none = {}; // expected-error {{an alias must not be empty}}
