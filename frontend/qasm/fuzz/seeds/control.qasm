OPENQASM 3;
include "stdgates.inc";
def read(qubit[2] r, readonly array[float, #dim = 1] v) -> bit[2] {
  for float f in v { if (f > 1) continue; else ry(f) r; }
  return measure r;
}
def depth(int n) -> int { while (n > 0) { return depth(n - 1) + 1; } return 0; }
array[float, 2] v = {0.5, 2};
qubit[4] q; output bit[4] c;
let ends = q[{0, 3}]; let all = ends ++ q[1:2];
for int i in [3:-1:0] switch (i) { case 0, depth(2) { h all[i]; } default { break; } }
c[:1] = read(ends, v); measure q[1] -> c[2]; c[3] = c[0];
