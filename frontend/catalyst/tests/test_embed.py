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


class Profile(ctypes.Structure):
    """The start of a qv_profile, and room for the rest."""

    _fields_ = (
        ("before", ctypes.c_uint64 * 15),
        ("cold_runs", ctypes.c_uint64),
        ("warm_runs", ctypes.c_uint64),
        ("after", ctypes.c_uint64 * 256),
    )


def embed(text, folder, *flags):
    source, compiled, shared = folder / "program.mlir", folder / "program.o", folder / "program.so"
    source.write_text(text)
    qopt = [harness.BIN / "qopt", source, "--emit=object", *flags]
    subprocess.run([*qopt, "-o", compiled], check=True)
    runtime = harness.BIN.parent / "runtime" / "libqvmap.a"
    link = [os.environ.get("CC", "gcc"), "-shared", "-Wl,--no-undefined", compiled, runtime, "-lm"]
    subprocess.run([*link, "-o", shared], check=True)
    library = ctypes.CDLL(str(shared))
    library.program.restype = library.program_embedded.restype = ctypes.c_void_p
    library.qv_context_profile.restype = Profile
    library.qv_status_message.restype = ctypes.c_char_p
    return library


def call(library, args, like, *rows):
    """For shapes that are static but for `rows`, whose parameters are addresses alone."""
    results = [np.full(result.shape, 77, result.dtype) for result in like]
    arrays = [np.array(arg, order="C") for arg in args] + results
    status = library.program(*rows, *(ctypes.c_void_p(array.ctypes.data) for array in arrays))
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


def weighted(angles, weight):
    rotate(angles * weight)
    return qml.expval(qml.Z(0) @ qml.Z(2)), qml.state()


def around(angles):
    mixed = jnp.tanh(angles @ np.linspace(-1, 1, 3 * 8).reshape(3, 8)) @ np.eye(8, 3)
    return 2 * vmap(node(energy))(mixed) + vmap(node(energy))(angles), angles.max(axis=1)


def within(angles):
    return jnp.tanh(node(energy)(jnp.tanh(angles))), catalyst.grad(node(energy))(angles)


@pytest.mark.parametrize(
    ("program", "args_of", "batches"),
    [
        (vmap(node(weighted), in_axes=(0, None)), lambda x: [x, ANGLES[1]], 1),
        (vmap(node(weighted), in_axes=(1, 0), out_axes=(0, 1)), lambda x: [x.T, x[:, 0]], 1),
        (around, lambda x: [x], 2),
        (vmap(within), lambda x: [x], 2),
    ],
    ids=["shared", "axes", "around", "within"],
)
def test_a_vmap_takes_any_number_of_rows(program, args_of, batches, tmp_path):
    # As many rows as columns, so that no axis can be told by its extent.
    library = embed(harness.export(program, *args_of(ANGLES[:3])), tmp_path, "--any-rows")
    context = ctypes.c_void_p()
    assert not library.qv_context_create(None, ctypes.byref(context))
    library.qv_embedded_use_context(ctypes.c_void_p(library.program_embedded()), context)
    table = np.random.default_rng(0).uniform(size=(37, 3))
    expected = harness.run(program, *args_of(table))
    for rows in (37, 1, 0):
        wanted = [each.take(range(rows), each.shape.index(37)) for each in expected]
        found = call(library, args_of(table[:rows]), wanted, ctypes.c_size_t(rows))
        for result, right in zip(found, wanted, strict=True):
            np.testing.assert_allclose(result, right, rtol=1e-12, atol=1e-14)
        if rows == 37:
            profile = library.qv_context_profile(context)
            assert profile.cold_runs + profile.warm_runs == batches


@pytest.mark.parametrize(
    "finish",
    [jnp.mean, jnp.cumsum, lambda y: y[::-1], lambda y: y - y[0], lambda y: y * jnp.arange(4)],
    ids=["mean", "cumsum", "reversed", "first", "numbered"],
)
def test_rows_that_mix_keep_their_number(finish):
    text = harness.export(lambda angles: finish(vmap(node(energy))(angles)), ANGLES)
    message = harness.error_of(harness.opt, text, "--emit=header", "--name=f", "--any-rows")
    assert "each row must be treated alike and on its own" in message
