input uint[4] k; input angle[8] a; input bit[2] b; input array[float, 2, 2] m;
const array[int[8], 3] v = {1, -2, 0x3};
bit[8] c = "1010_0101"; complex z = 1 + 2im; duration d = 10ns;
int[16] i = v[-1] ** 2 % 5; i <<= 2; i[0:1] = b; c = rotl(~c, 3) ^ c;
angle[4] w = a / 2 + pi; array[int[8], 4] u = v ++ v[0:0];
qubit q;
U(m[1][0] * popcount(k & 5), float(-w) + real(z * z), d / 1us + (k > 2 || !b[0])) q;
