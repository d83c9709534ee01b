"""A program in an object file gives what qrun gives."""

import ctypes
import os
import subprocess

import catalyst
import harness
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
from catalyst import for_loop, vmap

ANGLES = np.linspace(0.2, 2.9, 12).reshape(4, 3)


def embed(text, folder):
    source, compiled, shared = folder / "program.mlir", folder / "program.o", folder / "program.so"
    source.write_text(text)
    subprocess.run([harness.BIN / "qopt", source, "--emit=object", "-o", compiled], check=True)
    runtime = harness.BIN.parent / "runtime" / "libqvmap.a"
    link = [os.environ.get("CC", "gcc"), "-shared", "-Wl,--no-undefined", compiled, runtime, "-lm"]
    subprocess.run([*link, "-o", shared], check=True)
    library = ctypes.CDLL(str(shared))
    library.program.restype = ctypes.c_void_p
    library.qv_status_message.restype = ctypes.c_char_p
    return library


def call(library, args, like):
    """For static shapes, whose parameters are addresses alone."""
    results = [np.full(result.shape, 77, result.dtype) for result in like]
    arrays = [np.array(arg, order="C") for arg in args] + results
    status = library.program(*(ctypes.c_void_p(array.ctypes.data) for array in arrays))
    assert not status, library.qv_status_message(ctypes.c_void_p(status))
    return results


def node(circuit, shots=None):
    return qml.set_shots(qml.QNode(circuit, qml.device("lightning.qubit", 3)), shots)


def rotate(angles):
    for wire in range(3):
        qml.RY(angles[wire], wire)
    qml.CRX(angles[0] * angles[1], [0, 2])


def measurements(angles):
    rotate(angles)
    matrix = qml.Hermitian(np.array([[1, 2j], [-2j, 3]]), 1)
    energy = qml.expval(angles[2] * qml.Z(0) @ qml.Y(2) + 0.5 * qml.X(1))
    return energy, qml.var(matrix), qml.probs(wires=[2, 0]), qml.state()


def energy(angles):
    rotate(angles)
    return qml.expval(qml.Z(0) @ qml.Z(2))


def loss(angles):
    weights = np.linspace(-1, 1, 3 * 64).reshape(3, 64)
    return jnp.tanh(angles @ weights).sum() * vmap(node(energy))(jnp.exp(-angles)).sum()


def samples(angles):
    rotate(angles)
    return qml.sample(wires=[2, 1]), qml.expval(qml.X(0))


def recorded(angles, count):
    def turn(i):
        qml.RX(angles[i % 3], i % 2)

    for_loop(0, count, 1)(turn)()
    return qml.probs()


@pytest.mark.parametrize(
    ("program", "args"),
    [
        (vmap(node(measurements)), [ANGLES]),
        (lambda angles: catalyst.grad(loss)(angles), [ANGLES]),
        (vmap(node(samples, 50)), [ANGLES]),
        (node(recorded), [ANGLES[0], 5]),
    ],
    ids=["measurements", "gradient", "shots", "tape"],
)
def test_an_embedded_program_gives_what_qrun_gives(program, args, tmp_path):
    text = harness.export(program, *args, seed=7)
    expected = harness.run(text, *args)
    library = embed(text, tmp_path)
    for _ in range(2):
        for result, wanted in zip(call(library, args, expected), expected, strict=True):
            np.testing.assert_allclose(result, wanted, rtol=1e-12, atol=1e-14)
