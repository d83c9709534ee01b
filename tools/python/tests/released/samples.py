"""What each release's pickles hold. As a script, it writes this release's into a folder."""

import contextlib
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
import qvmap

# Two paths lead to one file, whose gate is thus defined once.
TURN = """include "stdgates.inc"; include "turn.inc"; include "./turn.inc";
input float a; qubit q; turn(a) q;"""


def circuit():
    """It has each kind of step. Bit 1 is set with the probability sin²(a)."""
    made = qvmap.Circuit(3, bits=2)
    a, matrix = made.input("a"), made.complex_input("m", (2, 2))
    made.prepare(2, [0, 1])
    made.ry(2 * a, 0, controls=2, negative_controls=1)
    made.unitary(matrix, 1)
    made.bit(1)
    with made.when(made.measure(0, 0)):
        made.x(1)
    made.reset(0)
    made.set_bit(1, made.measure(1) == 1)
    return made, a, matrix


def core():
    program = qvmap.compile("turn.qasm", "cpu", bit_order="msb", threads=1)
    made, a, matrix = circuit()
    observables = qvmap.PauliSum([(2, "Z0")]), qvmap.Hermitian([[0, 1], [1, 0]], 0)
    measurements = [qvmap.Expval("Z0", "h.txt", *observables), qvmap.Variance("Z0"), qvmap.State()]
    return {
        "program": program,
        "function": program.prepare(measurements, derivative="jacobian", wrt="a"),
        "circuit": (made, a, matrix),
        "built": qvmap.compile(made),
        "measurements": [qvmap.Probs(0, "1"), qvmap.Samples([0]), qvmap.Amplitudes(1)],
        "fields": [qvmap.Counters(runs=3), qvmap.Profile(compress=qvmap.Work(calls=2))],
        "compressed": qvmap.compress(np.linspace(0, 1, 9), absolute=1e-3).tobytes(),
    }


def frameworks():
    import pennylane as qml
    import qvmap.jax
    import qvmap.torch

    return {
        "torch": qvmap.torch.function("turn.qasm", "h.txt"),
        "jax": qvmap.jax.function("turn.qasm", [qvmap.Expval("Z0"), qvmap.Probs()]),
        "device": qml.device("qvmap.qubit", wires=2, precision="f32", seed=1),
    }


def dump(make):
    """The files that it was made from are gone afterwards."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("turn.qasm").write_text(TURN)
        Path("turn.inc").write_text("gate turn(t) q { ry(t) q; }")
        Path("h.txt").write_text("3 X0")
        return pickle.dumps(make(), 4)


if __name__ == "__main__":
    for make in (core, frameworks):
        Path(sys.argv[1], f"{make.__name__}.pickle").write_bytes(dump(make))
