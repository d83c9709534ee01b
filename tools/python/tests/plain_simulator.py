"""A slow simulator that shares nothing with the package, and the circuits that tests use."""

import numpy as np

X = np.array([[0, 1], [1, 0]], complex)
Y = np.array([[0, -1j], [1j, 0]])
Z = np.diag([1.0 + 0j, -1.0])
PAULIS = {"X": X, "Y": Y, "Z": Z}

# Two inputs on two qubits: <Z0> is cos(a), and <Z1> is cos(b).
PAIR = 'include "stdgates.inc"; input float a; input float b; qubit[2] q; ry(a) q[0]; rx(b) q[1];'


def pair_probs(table):
    a, b = np.sin(np.asarray(table, float).T / 2) ** 2
    return np.stack([(1 - a) * (1 - b), a * (1 - b), (1 - a) * b, a * b], -1)


def rotation(generator):
    return lambda a: np.cos(a / 2) * np.eye(len(generator)) - 1j * np.sin(a / 2) * generator


def phase(a):
    return np.diag([1, np.exp(1j * a)])


SX = np.array([[1 + 1j, 1 - 1j], [1 - 1j, 1 + 1j]]) / 2
# The first target is the least significant, so it is the last factor of a Kronecker product.
MATRICES = {
    "gphase": lambda a: np.exp(1j * a) * np.eye(1),
    "x": lambda: X,
    "y": lambda: Y,
    "z": lambda: Z,
    "h": lambda: (X + Z) / np.sqrt(2),
    "s": lambda: phase(np.pi / 2),
    "sdg": lambda: phase(-np.pi / 2),
    "t": lambda: phase(np.pi / 4),
    "tdg": lambda: phase(-np.pi / 4),
    "sx": lambda: SX,
    "sxdg": lambda: SX.conj().T,
    "p": phase,
    "rx": rotation(X),
    "ry": rotation(Y),
    "rz": rotation(Z),
    "u": lambda theta, phi, lam: phase(phi) @ rotation(Y)(theta) @ phase(lam),
    "swap": lambda: np.eye(4)[[0, 2, 1, 3]],
    "rxx": rotation(np.kron(X, X)),
    "ryy": rotation(np.kron(Y, Y)),
    "rzz": rotation(np.kron(Z, Z)),
    "rzx": rotation(np.kron(X, Z)),
}


def apply(state, matrix, targets, controls=(), negative_controls=()):
    result = np.zeros(len(state), complex)
    for index, amplitude in enumerate(state):
        if all(index >> q & 1 for q in controls) and not any(
            index >> q & 1 for q in negative_controls
        ):
            column = sum((index >> q & 1) << i for i, q in enumerate(targets))
            rest = index & ~sum(1 << q for q in targets)
            for row in range(len(matrix)):
                to = rest | sum((row >> i & 1) << q for i, q in enumerate(targets))
                result[to] += matrix[row, column] * amplitude
        else:
            result[index] += amplitude
    return result


def apply_paulis(state, terms):
    total = np.zeros(len(state), complex)
    for coefficient, letters, qubits in terms:
        image = state
        for letter, qubit in zip(letters, qubits, strict=True):
            image = apply(image, PAULIS[letter], [qubit])
        total += coefficient * image
    return total


def random_states(rng, *shape):
    states = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    return states / np.linalg.norm(states, axis=-1, keepdims=True)


def random_unitary(rng, size):
    return np.linalg.qr(random_states(rng, size, size))[0]


def differences(function, table, step=1e-6):
    """The derivatives of function(table) by each column, along a new last axis."""
    shifts = step * np.eye(table.shape[1])
    return np.stack([(function(table + s) - function(table - s)) / (2 * step) for s in shifts], -1)
