"""Random nests of maps, loops and branches around circuits, differentiated by us and by JAX. For
JAX, a circuit is its closed form."""

import random
from types import SimpleNamespace

import catalyst
import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
from harness import run, seeds


def node(measure):
    def circuit(a, b):
        qml.RX(a, 0)
        qml.RY(b, 0)
        return measure()

    return qml.QNode(circuit, qml.device("lightning.qubit", 1), diff_method="parameter-shift")


def branch(condition, first, second):
    either = catalyst.cond(condition)(first)
    either.otherwise(second)
    return either()


OURS = SimpleNamespace(
    jacobian=catalyst.jacobian,
    vmap=catalyst.vmap,
    loop=lambda start, end, body, x: catalyst.for_loop(start, end, 1)(body)(x),
    branch=branch,
    expval=node(lambda: qml.expval(qml.Z(0))),
    probs=node(qml.probs),
)
JAXS = SimpleNamespace(
    jacobian=jax.jacobian,
    vmap=jax.vmap,
    loop=jax.lax.fori_loop,
    branch=jax.lax.cond,
    expval=lambda a, b: jnp.cos(a) * jnp.cos(b),
    probs=lambda a, b: (1 + jnp.array([1, -1]) * jnp.cos(a) * jnp.cos(b)) / 2,
)


def build(rng, lib, depth):
    """A function of two vectors of one length, which gives a third."""
    leaves = [
        lambda x, w: jnp.sin(x) * w,
        lambda x, w: x,
        lambda x, w: w[::-1] + jnp.max(x),
        lambda x, w: x.at[0].set(lib.expval(x[-1], w[0])),
        lambda x, w: x.at[-1].add(lib.probs(w[-1], x[0])[1]),
        lambda x, w: lib.vmap(lib.expval)(x, w),
        lambda x, w: lib.vmap(lib.probs, in_axes=(0, None), out_axes=1)(x, w[0])[0] * x,
    ]
    if not depth:
        return rng.choice(leaves)
    f, g = build(rng, lib, depth - 1), build(rng, lib, rng.randrange(depth))

    def update(x, w):
        return lib.loop(0, len(x), lambda i, y: y.at[i].set(f(y, w)[i] * y[i - 1]), x)

    return rng.choice(
        [
            lambda x, w: f(g(x, w), x),
            lambda x, w: f(x, w) * g(w, x),
            lambda x, w: lib.loop(1, 3, lambda i, y: f(y, w) / i, g(x, w)),
            lambda x, w: lib.loop(0, 2, lambda _, y: (y[1], f(*y)), (x, w))[1],
            update,
            lambda x, w: lib.branch(x[0] > w[-1], lambda: f(x, w), lambda: g(w, x)),
            lambda x, w: lib.vmap(lambda s: f(s * x, w))(w).mean(axis=0),
        ]
    )


@pytest.mark.parametrize("seed", seeds(2))
def test_random_programs(seed):
    def program(lib):
        rng = random.Random(seed + 1)
        function = build(rng, lib, rng.choice([2, 2, 3]))
        target = rng.choice([function, lambda x, w: jnp.sum(function(x, w) ** 2)])
        argnums = rng.choice([(0,), (1,), (0, 1)])
        return lambda x, w: lib.jacobian(target, argnums=argnums)(x, w)

    x, w = np.random.default_rng(seed).normal(size=(2, 1 + (seed + 2) % 3))
    for result, expected in zip(
        run(program(OURS), x, w), jax.jit(program(JAXS))(x, w), strict=True
    ):
        np.testing.assert_allclose(result, expected, 1e-9, 1e-12)
