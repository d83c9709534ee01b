"""Equal functions share a trace."""

import dataclasses
import functools
import sys
from typing import NamedTuple

import catalyst
import jax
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

REMEMBERED = """
step = lambda i, x: x * factor
jitted = jax.jit(step)
node = qml.QNode(lambda x: qml.expval(factor * qml.Z(0)), qml.device("lightning.qubit", wires=1))
f = lambda x: {use}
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


@dataclasses.dataclass(frozen=True)
class Box:
    content: object

    def __iter__(self):
        yield self.content


@pytest.mark.parametrize("wrap", [None, lambda x: (x,), lambda x: frozenset([x]), Box])
def test_equal_static_arguments_are_told_apart(traced, wrap):
    function = qjit(lambda _, a: jnp.asarray(next(iter(a)) if wrap else a), static_argnums=1)
    for value in 2 * [1, 1.0, 0.0, -0.0]:
        assert repr(function(0, wrap(value) if wrap else value).item()) == repr(value)
    assert len(traced) == 4


def test_a_device_without_the_cache_shares_nothing(traced):
    device = qml.device("qvmap.qubit", wires=1, cache=False)
    before = qvmap.counters()
    for _ in range(2):
        assert qjit(qml.QNode(lambda: qml.expval(qml.Z(0)), device))() == 1
    assert (len(traced), qvmap.counters().compiles - before.compiles) == (2, 2)


def test_a_pytrees_static_part_and_methods_are_read(monkeypatch):
    class Pair(NamedTuple):
        x: float

        def scaled(self):
            return SCALE * self.x

    for factor in 2, 3:
        monkeypatch.setattr(sys.modules[__name__], "SCALE", factor)
        assert qjit(lambda pair: pair.scaled())(Pair(1.0)) == factor
    for key in 1, 1.0, True:
        result = qjit(lambda table: jnp.asarray(next(iter(table))))({key: 0.0})
        assert result.dtype == np.asarray(key).dtype


def test_equal_numbers_are_told_apart(traced):
    for value in 1, 1.0, True, 0.0, -0.0:
        result = qjit(lambda _, a=value: jnp.asarray(a))(0)
        assert repr(result.item()) == repr(value)
    assert len(traced) == 5


@pytest.mark.parametrize(
    ("use", "capture"),
    [
        ("jax.lax.fori_loop(0, 1, step, x)", False),
        ("jax.lax.cond(x > 0, step, step, 0, x)", False),
        ("jax.jit(step)(0, x)", False),
        ("jitted(0, x)", False),
        ("catalyst.for_loop(0, 1, 1)(step)(x)", False),
        ("qml.for_loop(0, 1, 1)(step)(x)", True),
        ("node(x)", False),
        ("node(x)", True),
    ],
)
def test_what_jax_remembers_does_not_reach_a_new_function(use, capture):
    def define():
        scope = {"jax": jax, "qml": qml, "catalyst": catalyst, "factor": 2.0}
        exec(REMEMBERED.format(use=use), scope)
        return scope

    old, new = define(), define()
    assert qjit(old["f"], capture=capture)(1.0) == 2
    old["factor"] = new["factor"] = 3.0
    qjit(old["f"], capture=capture)(1.0)
    assert qjit(new["f"], capture=capture)(1.0) == 3


def test_autograph_traces_the_qnode_that_it_copied():
    def circuit(x):
        qml.RX(x, 0)
        return qml.probs()

    node = qml.QNode(circuit, qml.device("lightning.qubit", wires=1))
    early = qjit(node, autograph=True)
    node.device = qml.device("lightning.qubit", wires=2)
    early(0.0)
    assert qjit(node, autograph=True)(0.0).shape == (4,)


def test_what_the_key_leaves_out_cannot_be_read():
    assert list(qjit(lambda x: [a := x, locals()][1])(1.0)) == ["a", "x"]  # noqa: F841
    assert list(qjit(lambda x: [b := x, locals()][1])(1.0)) == ["b", "x"]  # noqa: F841
    device = qml.device("default.qubit")
    assert len({float(qjit(lambda x: x * device._rng.normal())(1.0)) for _ in range(2)}) == 2


def test_equal_functions_draw_as_they_do_apart():
    def draws(**options):
        def circuit(x):
            qml.RX(x, 0)
            return qml.sample()

        node = qml.QNode(circuit, qml.device("qvmap.qubit", wires=1), shots=64)
        functions = [qjit(node, seed=seed, **options) for seed in (1, 1, 2)]
        return [each(1.5) for each in functions * 2]

    assert np.array_equal(draws(), draws(cache=False))
