"""Seeded random programs of loops, branches and adjoints equal default.qubit once staged.

A statement is a function of the table `x`, which it may update, and of the counter `i`.
"""

import random

import catalyst
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
from harness import export, opt, run, seeds

WIRES = 3
COLUMNS = 4
PROGRAMS = 4
GATES = [qml.X, qml.Y, qml.Z, qml.H, qml.S, qml.T, qml.SX, qml.CNOT, qml.SWAP, qml.Toffoli]
GATES += [qml.RX, qml.RY, qml.RZ, qml.PhaseShift, qml.Rot, qml.CRY, qml.IsingYY, qml.CSWAP]


def number(rng, depth=2):
    shift, scale = rng.randrange(COLUMNS), rng.uniform(-2, 2)
    if not depth:
        return rng.choice(
            [
                lambda x, i: x[shift],
                lambda x, i: x[(i + shift) % COLUMNS],
                lambda x, i: scale * (i + 1),
                lambda x, i: jnp.mean(x[::-1][: shift + 1]),
                lambda x, i: x[(x[shift] > 0).astype(int)],
            ]
        )
    a, b = number(rng, depth - 1), number(rng, rng.randrange(depth))
    return rng.choice(
        [
            a,
            lambda x, i: a(x, i) - b(x, i),
            lambda x, i: a(x, i) * b(x, i),
            lambda x, i: jnp.cos(a(x, i)),
            lambda x, i: jnp.tanh(a(x, i)),
            lambda x, i: jnp.where(x[shift] < scale, a(x, i), b(x, i)),
        ]
    )


def gate(rng):
    kind = rng.choice(GATES)
    wires = rng.sample(range(WIRES), kind.num_wires)
    angles = [number(rng, rng.randrange(3)) for _ in range(kind.num_params)]

    def apply(x, i):
        kind(*(angle(x, i) for angle in angles), wires=[(wire + i) % WIRES for wire in wires])
        return x

    return apply


def update(rng):
    shift, value = rng.randrange(COLUMNS), number(rng, 1)
    return rng.choice(
        [
            lambda x, i: x.at[(i + shift) % COLUMNS].set(value(x, i)),
            lambda x, i: x.at[shift:].add(value(x, i)),
            lambda x, i: jnp.sin(jnp.roll(x, shift)) * 2,
        ]
    )


def compound(rng, depth):
    body, other = block(rng, depth - 1), block(rng, depth - 1)
    trips, value, limit = rng.randrange(4), number(rng, 1), rng.uniform(-0.5, 0.5)

    def for_loop(x, i):
        return catalyst.for_loop(i, i + trips, 1)(lambda j, y: body(y, j))(x)

    def while_loop(x, i):
        step = catalyst.while_loop(lambda j, _: j < trips)(lambda j, y: (j + 2, body(y, j)))
        return step(0, x)[1]

    def branch(x, i, condition):
        arms = catalyst.cond(condition)(lambda: body(x, i))
        arms.otherwise(lambda: other(x, i))
        return arms()

    def adjoint(x, i):
        catalyst.adjoint(lambda: (qml.S(0), body(x, i), None)[2])()
        return x

    return rng.choice(
        [
            for_loop,
            while_loop,
            adjoint,
            lambda x, i: branch(x, i, value(x, i) > limit),
            lambda x, i: branch(x, i, value(x, i) <= limit),
            lambda x, i: branch(x, i, jnp.equal(i % 2, trips % 2)),
        ]
    )


def block(rng, depth):
    makers = [gate, gate, update] + [lambda rng: compound(rng, depth)] * (3 if depth else 0)
    statements = [rng.choice(makers)(rng) for _ in range(rng.randint(1, 2) + (depth == 3) * 2)]

    def apply(x, i):
        for statement in statements:
            x = statement(x, i)
        return x

    return apply


def qnode(body, device):
    def circuit(x):
        for wire in range(WIRES):
            qml.Rot(0.3 + wire, 1.1, -0.6 * wire, wires=wire)
        qml.RY(jnp.sum(body(x, 0)), 0)
        return qml.state()

    return qml.QNode(circuit, qml.device(device, wires=WIRES))


@pytest.mark.parametrize("seed", seeds())
def test_random_programs(seed):
    rng = random.Random(seed)
    bodies = [block(rng, 3) for _ in range(PROGRAMS)]
    rows = np.random.default_rng(seed).normal(size=(4, COLUMNS))
    text = export(
        lambda table: [catalyst.vmap(qnode(body, "lightning.qubit"))(table) for body in bodies],
        rows,
    )
    assert "qv.tape" not in opt(text)
    for body, states in zip(bodies, run(text, rows), strict=True):
        expected = [qnode(body, "default.qubit")(jnp.array(row)) for row in rows]
        np.testing.assert_allclose(states, expected, atol=1e-10)
