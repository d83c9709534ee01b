"""Compiled functions, as the cache gives them back."""

import catalyst
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
import qvmap
from catalyst import vmap
from qvmap.catalyst.module import Module

pytestmark = pytest.mark.usefixtures("private_cache")

ANGLES = np.linspace(0.1, 3, 5)
MATRIX = np.array([[1, 2j], [-2j, 3]])


@qml.qnode(qml.device("lightning.qubit", wires=2))
def measured(angle):
    qml.RX(angle, 0)
    qml.CNOT([0, 1])
    observable = 0.5 * qml.Z(0) @ qml.Hermitian(MATRIX, 1) + qml.Y(0)
    return qml.expval(observable), qml.var(qml.Z(1)), qml.probs(wires=[1])


@qml.qnode(qml.device("lightning.qubit", wires=2))
def taped(angle, wire):
    qml.RX(angle, wire)
    return qml.expval(qml.Z(0))


@qml.set_shots(50)
@qml.qnode(qml.device("lightning.qubit", wires=2))
def sampled(angle):
    qml.RX(angle, 0)
    return qml.sample(wires=[0])


def everything(xs, wire):
    slope = catalyst.grad(lambda ys: jnp.sum(vmap(measured)(ys)[0]))(xs)
    product = jnp.outer(xs, np.arange(64.0)).T @ jnp.outer(xs, np.ones(64))
    return *vmap(measured)(xs), slope, product, taped(xs[1], wire), sampled(xs[2])


def cost_of(action):
    before = qvmap.counters()
    result = action()
    after = qvmap.counters()
    return result, (after.compiles - before.compiles, after.cache_hits - before.cache_hits)


def test_every_part_of_an_image_comes_back():
    function = qvmap.qjit(everything, seed=3, cache=False)
    expected = function(ANGLES, 0)
    assert qvmap.cache_info().disk_entries == 0
    contexts = qvmap._devices.contexts("cpu", None, None)
    renamed = function.mlir.replace("everything", "all").replace("measured", "other")
    for text, cost in (function.mlir, (1, 0)), (function.mlir, (0, 1)), (renamed, (0, 1)):
        module, actual = cost_of(lambda text=text: Module("<f>", text, contexts))
        assert actual == cost
        for result, right in zip(module([ANGLES, 0]), expected, strict=True):
            assert np.array_equal(result, right)


def test_a_property_of_an_unregistered_op_is_in_the_key():
    square = np.arange(4.0).reshape(2, 2)
    for axis in 0, 1:
        result, cost = cost_of(lambda a=axis: qvmap.qjit(lambda x: jnp.sum(x, a))(square))
        assert (result.tolist(), cost) == (square.sum(axis).tolist(), (1, 0))
