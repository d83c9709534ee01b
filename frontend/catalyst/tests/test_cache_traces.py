"""Equal functions share a trace."""

import functools
import sys

import catalyst
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
import qvmap
from qvmap import qjit
from qvmap.catalyst import traces

pytestmark = pytest.mark.usefixtures("private_cache")

SCALE = 2.0

SOURCE = """
@qml.qnode(qml.device("{device}", wires=2))
def circuit_{n}(angle):
    @catalyst.for_loop(0, 2, 1)
    def turn(wire):
        qml.RX(jnp.multiply(angle, factor), wire)
    turn()
    return qml.expval(qml.Z(1))

def sweep_{n}(angles):
    return catalyst.vmap(circuit_{n})(angles)
"""


@pytest.fixture
def traced(monkeypatch):
    """Has an item for each trace."""
    calls = []
    capture = qvmap.catalyst.jit.QJIT.capture
    monkeypatch.setattr(
        qvmap.catalyst.jit.QJIT,
        "capture",
        lambda *args, **kwargs: calls.append(1) or capture(*args, **kwargs),
    )
    return calls


def sweep(n, device="qvmap.qubit", factor=2.0, **options):
    scope = {"qml": qml, "catalyst": catalyst, "jnp": jnp, "factor": factor}
    exec(compile("\n" * n + SOURCE.format(n=n, device=device), f"/take_{n}.py", "exec"), scope)
    return qjit(scope[f"sweep_{n}"], **options)


def scaled(x):
    return SCALE * x


@pytest.mark.parametrize("device", ["qvmap.qubit", "lightning.qubit"])
def test_nine_equal_functions_are_traced_once(traced, device):
    angles = np.array([0.1, 0.2])
    before = qvmap.counters()
    for n in range(9):
        assert np.allclose(sweep(n, device)(angles), np.cos(2 * angles))
    after = qvmap.counters()
    assert (after.compiles - before.compiles, after.cache_hits - before.cache_hits) == (1, 8)
    assert len(traced) == 1
    assert np.allclose(sweep(0, device, 3.0)(angles), np.cos(3 * angles))
    errors = set()
    for cache in True, False:
        with pytest.raises(qvmap.InputError, match=r"take_7\.py:") as failure:
            sweep(7, device, cache=cache)(np.array([0, np.nan]))
        errors.add(str(failure.value))
    assert len(errors) == 1


def test_a_changed_closure_default_or_global_is_traced_again(traced, monkeypatch):
    def twice(function, expected, *args, **options):
        traced.clear()
        for _ in range(2):
            assert np.array_equal(qjit(function, **options)(*args), expected)
        assert len(traced) == 1

    weights = np.ones(2)
    for weights[1] in 2, 3:
        twice(lambda x: x * weights, weights, 1.0)
    for factor in 2, 3:
        twice(lambda x, a=factor: x * a, factor, 1.0)
        twice(functools.partial(lambda a, x: x * a, factor), factor, 1.0)
        twice(lambda x, a: x * a, factor, 1.0, factor, static_argnums=1)
        monkeypatch.setattr(sys.modules[__name__], "SCALE", factor)
        twice(lambda x: scaled(x) + 0, factor, 1.0)
    twice(lambda x: scaled(x) + 0, [3, 3], np.ones(2))
    twice(lambda x: jnp.floor(x), 1, 1.5)
    twice(lambda x: jnp.ceil(x), 2, 1.5)


def test_the_device_is_in_the_key():
    for wires in 1, 2:
        node = qml.QNode(lambda: qml.probs(), qml.device("lightning.qubit", wires=wires))
        assert qjit(node)().shape == (2**wires,)


def test_what_has_no_digest_or_has_effects_is_traced_each_time(traced):
    class Settings:
        factor = 2

    def counting():
        calls = []
        return lambda x: calls.append(1) or x

    generator = np.random.default_rng(1)
    for make in (
        lambda: qjit(lambda x: x * Settings.factor),
        lambda: qjit(lambda x: x * np.random.rand()),
        lambda: qjit(lambda x: x * generator.normal()),
        lambda: qjit(counting()),
        lambda: qjit(scaled, cache=False),
    ):
        traced.clear()
        make()(1.0), make()(1.0)
        assert len(traced) == 2


def test_traces_are_bounded_and_cleared(traced, monkeypatch):
    monkeypatch.setattr(traces, "_MAX_TRACES", 2)
    for size in 1, 2, 1, 3, 1, 2:
        qjit(scaled)(np.ones(size))
    assert len(traced) == 4
    qvmap.cache_clear()
    qjit(scaled)(np.ones(2))
    assert len(traced) == 5
