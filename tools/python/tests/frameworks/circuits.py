"""A circuit for the frameworks' tests, with its state in any array library."""

QASM = """OPENQASM 3.0; include "stdgates.inc";
input float x; input array[float[64], 2] w;
qubit[2] q;
ry(x * w[0]) q[0]; rx(w[1]) q[1]; cx q[0], q[1];
"""


def state(xp, inputs):
    first, second = inputs[..., 0] * inputs[..., 1] / 2, inputs[..., 2] / 2
    c, s, stay, flip = xp.cos(first), xp.sin(first), xp.cos(second) + 0j, -1j * xp.sin(second)
    return xp.stack([c * stay, s * flip, c * flip, s * stay], axis=-1)


def probs(xp, inputs):
    amplitudes = state(xp, inputs)
    return amplitudes.real**2 + amplitudes.imag**2


def z0_and_z1(xp, inputs):
    z0 = xp.cos(inputs[..., 0] * inputs[..., 1])
    return xp.stack([z0, z0 * xp.cos(inputs[..., 2])], axis=-1)


def z1(xp, inputs):
    return z0_and_z1(xp, inputs)[..., 1:]
