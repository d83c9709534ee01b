"""Runs Python circuits both through Catalyst and qrun, and on PennyLane's default.qubit."""

import harness
import jax
import numpy as np
import pennylane as qml


def as_program(circuits, wires, device="lightning.qubit"):
    """One function that calls each circuit, so that all share an export and a run."""
    nodes = [qml.QNode(circuit, qml.device(device, wires=wires)) for circuit in circuits]

    def program(*args):
        return [node(*args) for node in nodes]

    return program


def expected_of(circuits, wires, *args):
    """For each circuit, the flat list of its results on default.qubit."""
    plain = [arg.item() if np.ndim(arg) == 0 else arg for arg in map(np.asarray, args)]
    return [jax.tree.leaves(x) for x in as_program(circuits, wires, "default.qubit")(*plain)]


def assert_results(results, expected, names):
    assert len(results) == sum(map(len, expected))
    remaining = iter(results)
    for name, values in zip(names, expected, strict=True):
        for i, value in enumerate(values):
            result = next(remaining)
            assert result.shape == np.shape(value), f"{name}, result {i}"
            np.testing.assert_allclose(result, value, 0, 1e-10, err_msg=f"{name}, result {i}")


def check(circuits, wires, *argument_sets, **qjit_options):
    """Exports the circuits once, and compares them for each tuple of arguments. Returns the IR."""
    text = harness.export(as_program(circuits, wires), *argument_sets[0], **qjit_options)
    for args in argument_sets:
        names = [circuit.__name__ for circuit in circuits]
        assert_results(harness.run(text, *args), expected_of(circuits, wires, *args), names)
    return text


def random_state(rng, wires):
    state = rng.normal(size=2**wires) + 1j * rng.normal(size=2**wires)
    return state / np.linalg.norm(state)


def random_hermitian(rng, wires):
    matrix = random_state(rng, 2 * wires).reshape(2**wires, -1)
    return matrix + matrix.conj().T


def random_unitary(rng, wires):
    return np.linalg.qr(random_state(rng, 2 * wires).reshape(2**wires, -1))[0]
