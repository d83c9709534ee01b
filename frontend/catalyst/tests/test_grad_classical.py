"""The derivatives of classical code, against JAX's."""

import catalyst
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import run, run_profiled, seeds
from jax import lax
from jax.scipy import special

PICKS = np.array([2, 0, 2, 3])

UNARY = [
    *(jnp.exp, jnp.expm1, jnp.log, jnp.log1p, jnp.sqrt, lax.rsqrt, jnp.cbrt, jnp.sin, jnp.cos),
    *(jnp.tan, jnp.tanh, jnp.sinh, jnp.cosh, jnp.arcsin, jnp.arccos, jnp.arctan, jnp.arcsinh),
    *(jnp.arctanh, special.erf, special.erfc, special.erfinv, special.gammaln, jax.nn.sigmoid),
    *(jnp.negative, jnp.square, jnp.floor, jnp.sign),
]

GROUPS = {
    "functions": [
        lambda a, b: jnp.stack([f(a[i % 3, i % 4]) for i, f in enumerate(UNARY)]),
        lambda a, b: jnp.arccosh(1 + a) * jnp.abs(a - 0.5) / b + a**b - jnp.arctan2(a, b),
        lambda a, b: jnp.maximum(a, b) + jnp.clip(a, 0.3, 0.6) + jnp.fmod(3 * a, b),
        lambda a, b: jnp.where(a > b, a * a, jnp.copysign(b, a - 0.3)) * b[0],
        lambda a, b: (a - a) ** 2.0 + jnp.minimum(b, b),
        lambda a, b: (a.astype(jnp.float32) * 2).astype(jnp.float64) * b,
    ],
    "complex": [
        lambda a, b: jnp.abs(jnp.exp(1j * a) * b + jnp.sqrt(a + 1j * b)),
        lambda a, b: jnp.real(jnp.conj(a + 1j) / (b - 2j * a)) + jnp.angle(a - 1j * b),
        lambda a, b: jnp.imag(jnp.sin(a + 1j * b) ** (b + 0.5j) + jnp.log(a + 1j)),
        lambda a, b: jnp.real((a + 1j * b) @ jnp.cos(1j * b + a[0])),
    ],
    "layout": [
        lambda a, b: a.T.reshape(2, 6)[:, ::2] * a[1, 2],
        lambda a, b: jnp.concatenate([a[::-1], b[None] ** 2]),
        lambda a, b: jnp.pad(a, 1, constant_values=b[0]) ** 2,
        lambda a, b: a[:, PICKS] * b[PICKS],
        lambda a, b: a.at[1].set(b**2).at[0, 1].multiply(b[2], unique_indices=True) ** 2,
        lambda a, b: b.at[PICKS].add(a[0]) ** 2,
        lambda a, b: lax.dynamic_slice(a, (jnp.argmax(b) % 2, 1), (2, 2)) ** 2,
        lambda a, b: jnp.array([a[0, 0] * b[1], 1.0, b[1]]),
    ],
    "reductions": [
        lambda a, b: jnp.mean(a * b, axis=0) * jnp.sum(b) + jnp.var(a),
        lambda a, b: jnp.max(a, axis=1) * jnp.min(b) + jnp.prod(a, axis=1),
        lambda a, b: jax.nn.log_softmax(a * b) * jnp.linalg.norm(b),
        lambda a, b: jnp.cumsum(a, axis=1) * jnp.cumprod(b),
        lambda a, b: jnp.sort(b) * jnp.convolve(a[0], b[:3], mode="same"),
    ],
    "products": [
        lambda a, b: a @ b + jnp.dot(b, b) + jnp.einsum("ij,kj,j->i", a, a, b),
        lambda a, b: jnp.tile(a, (3, 3)) @ jnp.outer(a, b).repeat(2, axis=1),
        lambda a, b: jnp.outer(a, a).T @ jnp.outer(b, a).T,
        lambda a, b: jnp.tile(b, 3) @ jnp.outer(a, a) @ jnp.outer(a, a * b) @ a.ravel(),
        lambda a, b: jnp.outer(a, a).reshape(2, 6, 12) @ jnp.outer(a, a * b).reshape(2, 12, 6),
    ],
    "control": [
        lambda a, b: lax.fori_loop(0, 3, lambda i, x: jnp.sin(x * a[i]) + b, b),
        lambda a, b: lax.fori_loop(1, 4, lambda i, x: x.at[i].set(jnp.cos(x[i - 1]) * x[i]), b),
        lambda a, b: lax.scan(lambda h, x: (jnp.tanh(h * x), h @ b), b, a)[1],
        lambda a, b: lax.fori_loop(0, 3, lambda i, s: (s[1] * s[2], s[2], s[0] + 1), (*b[:2], 1.0))[
            0
        ],
        lambda a, b: lax.cond(a[0, 0] > b[0], lambda: a[1] * b, lambda: jnp.exp(b)),
        lambda a, b: lax.cond(a[0, 0] <= b[0], lambda: a[1] * b, lambda: a[2]),
        lambda a, b: lax.switch(jnp.argmax(b[:3]), [jnp.sin, jnp.cos, jnp.exp], a),
    ],
}


def weighted(function):
    def total(a, b):
        result = jnp.ravel(function(a, b))
        return jnp.sum(result * np.cos(np.arange(result.size)))

    return total


def points(seed):
    random = np.random.default_rng(seed)
    return random.uniform(0.1, 0.9, (3, 4)), random.uniform(0.1, 0.9, 4)


def assert_close(results, expected, tolerance=1e-9):
    expected = jax.tree.leaves(expected)
    assert len(results) == len(expected)
    for i, (result, wanted) in enumerate(zip(results, expected, strict=True)):
        assert result.shape == np.shape(wanted)
        np.testing.assert_allclose(result, wanted, tolerance, tolerance, err_msg=f"result {i}")


@pytest.mark.parametrize("seed", seeds())
@pytest.mark.parametrize("group", GROUPS)
def test_gradients_are_those_of_jax(group, seed):
    def gradients(grad):
        return lambda a, b: [grad(weighted(f), argnums=(0, 1))(a, b) for f in GROUPS[group]]

    a, b = points(seed)
    assert_close(run(gradients(catalyst.grad), a, b), jax.jit(gradients(jax.grad))(a, b))


def test_loops_whose_trips_only_the_run_knows():
    def power(x, n):
        inner = catalyst.for_loop(n, 0, -2)(lambda i, y: y * x * i)
        return catalyst.while_loop(lambda y: y < 1000)(inner)(x)

    # The inner loop multiplies by 5 * 3 * 1 * x^3, and runs twice.
    (slope,) = run(lambda x, n: catalyst.grad(power)(x, n), 1.5, 5)
    assert slope == pytest.approx(15**2 * 7 * 1.5**6)


def test_a_switch():
    def f(x, case):
        switch = catalyst.switch(case)(lambda: jnp.sin(x))
        switch.branch(1)(lambda: x * x)
        switch.branch(4)(lambda: 1.0)
        return switch()

    slopes = catalyst.vmap(catalyst.grad(f), in_axes=(None, 0))
    assert_close(
        run(lambda x, cases: slopes(x, cases), 3.0, np.array([0, 1, 4])),
        np.array([np.cos(3), 6, 0]),
    )


def test_smooth_functions_at_their_kinks_and_overflows():
    def f(x):
        return jnp.sum(
            jax.nn.sigmoid(x) + 2 * jax.nn.softplus(x) + jnp.where(x > 0, jnp.sqrt(x), 0)
        )

    slopes = run(lambda x: catalyst.grad(f)(x), np.array([-900.0, 0, 900]))
    assert_close(slopes, np.array([0, 1.25, 2 + 1 / 60]))


def test_second_derivative():
    def f(b):
        return jnp.sum(lax.fori_loop(0, 2, lambda i, x: jnp.sin(x) * b[i], b))

    b = points(0)[1]
    # Catalyst's tracer accepts a nested derivative only with finite differences outside.
    program = lambda b: catalyst.jacobian(catalyst.grad(f), method="fd")(b)  # noqa: E731
    assert_close(run(program, b), jax.jit(jax.hessian(f))(b), 1e-5)


@pytest.mark.parametrize(("method", "tolerance"), [("auto", 1e-12), ("fd", 1e-5)])
def test_jacobians_and_their_products(method, tolerance):
    def f(a, b):
        return jnp.sin(a * b), b @ b, a[0, :1]

    def ours(a, b):
        options = {"method": method, "argnums": (0, 1)}
        return (
            catalyst.jacobian(f, **options)(a, b),
            catalyst.vjp(f, (a, b), f(a, b), **options),
            catalyst.jvp(f, (a, b), (a * a, -b), **options),
        )

    def theirs(a, b):
        values, pull_back = jax.vjp(f, a, b)
        products = (values, pull_back(values)), jax.jvp(f, (a, b), (a * a, -b))
        return jax.jacobian(f, argnums=(0, 1))(a, b), *products

    assert_close(run(ours, *points(1)), jax.jit(theirs)(*points(1)), tolerance)


def test_finite_differences_take_their_step():
    (slope,) = run(lambda x: catalyst.grad(lambda x: x * x, method="fd", h=0.5)(x), 3.0)
    assert slope == 6.5


def test_a_loop_that_updates_an_array_saves_only_what_it_reads():
    def chain(x):
        step = catalyst.for_loop(1, len(x), 1)(lambda i, y: y.at[i].set(jnp.sin(y[i - 1]) + x[i]))
        return jnp.sum(step(x))

    x = np.linspace(0, 1, 2000)
    profile = run_profiled(lambda x: catalyst.grad(chain)(x), x).profile
    assert profile["bytes_allocated"] + profile["bytes_copied"] < 10 * x.nbytes
