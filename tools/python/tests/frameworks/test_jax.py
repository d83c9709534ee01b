"""qvmap.jax against the same circuit written in JAX. It runs on a GPU if there is one."""

import functools

import circuits
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import qvmap
import qvmap.jax

jax.config.update("jax_enable_x64", True)
PROGRAM = qvmap.compile(circuits.QASM)
TABLE = np.random.default_rng(0).normal(size=(3, 3, 3))


def total(f):
    return lambda x: (f(x) * jnp.arange(1.0, 1 + f(x).shape[-1]) * (1 + 2j)).real.sum()


TRANSFORMS = {
    "plain": lambda f: f,
    "vmap of vmap": lambda f: jax.vmap(jax.vmap(f), 1),
    "grad of vmap": lambda f: jax.grad(total(jax.vmap(f))),
    "vmap of grad": lambda f: jax.vmap(jax.grad(total(jax.jit(f)))),
    "jacfwd": lambda f: jax.jacfwd(f),
    "vmap of jacrev": lambda f: jax.vmap(jax.jacrev(lambda x: f(x).real + f(x).imag)),
    "grad of scan": lambda f: jax.grad(total(lambda x: jax.lax.map(jax.checkpoint(f), x))),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(
    ("measurement", "reference"),
    [("Z1", circuits.z1), (None, circuits.probs), (qvmap.State(), circuits.state)],
    ids=["one value", "probs", "state"],
)
def test_a_transform_agrees(transform, measurement, reference):
    ours = TRANSFORMS[transform](qvmap.jax.function(PROGRAM, measurement))
    wanted = jax.jit(TRANSFORMS[transform](functools.partial(reference, jnp)))(TABLE)
    np.testing.assert_allclose(jax.jit(ours)(TABLE), wanted, atol=1e-12)
    if transform in ("plain", "grad of vmap"):
        result = ours(jnp.asarray(TABLE))
        assert result.devices() == wanted.devices()
        np.testing.assert_allclose(result, wanted, atol=1e-12)


def test_vmap_is_one_batch_each_way_and_shared_weights_are_summed():
    f = qvmap.jax.function(PROGRAM, ["Z0", "Z1"])
    xs, w = jnp.linspace(0, 1, 50), jnp.array([0.3, 0.7])

    def wanted(w):
        return circuits.z0_and_z1(jnp, jnp.column_stack([xs, jnp.tile(w, (50, 1))])).sum()

    step = jax.jit(jax.value_and_grad(lambda w: jax.vmap(lambda x: f(w=w, x=x))(xs).sum()))
    before = qvmap.counters()
    value, gradient = jax.block_until_ready(step(w))
    assert qvmap.counters().runs - before.runs == 2
    np.testing.assert_allclose(value, wanted(w))
    np.testing.assert_allclose(gradient, jax.grad(wanted)(w))


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit])
def test_it_works_without_doubles(wrap):
    f = qvmap.jax.function(PROGRAM, [qvmap.Expval("Z0", "Z1"), qvmap.State()])
    with qvmap.jax._with_doubles(False):
        table = jnp.asarray(TABLE)
        values, state = wrap(f)(table)
        gradient = wrap(jax.grad(lambda x: f(x)[0].sum()))(table)
        wanted = jax.grad(lambda x: circuits.z0_and_z1(jnp, x).sum())(table)
    assert (values.dtype, state.dtype, gradient.dtype) == (jnp.float32, jnp.complex64, jnp.float32)
    np.testing.assert_allclose(state, circuits.state(np, TABLE), atol=1e-6)
    np.testing.assert_allclose(gradient, wanted, atol=1e-5)


def test_the_initial_state_has_a_gradient():
    f = qvmap.jax.function('OPENQASM 3.0; include "stdgates.inc"; qubit q; h q;', "Z0 + Y0")
    states = jnp.array([[0.6, 0.8j], [0.8, -0.6]])
    matrix = jnp.array([[0, 1 + 1j], [1 - 1j, 0]])
    np.testing.assert_allclose(
        jax.grad(lambda s: f(initial_state=s).sum())(states),
        jax.grad(lambda s: jnp.einsum("ri,ij,rj->", s.conj(), matrix, s).real)(states),
        atol=1e-12,
    )


@pytest.mark.parametrize("measurement", ["Z1", None])
def test_a_second_derivative_is_refused(measurement):
    with pytest.raises(qvmap.UnsupportedError, match="first derivatives only"):
        jax.hessian(total(qvmap.jax.function(PROGRAM, measurement)))(TABLE[0, 0])


@pytest.mark.parametrize(
    ("arrays", "named", "message"),
    [
        ([np.ones(2)], {}, "hold 2 values in all"),
        ([np.ones((4, 1)), np.ones((5, 2))], {}, r"argument 1 has \(4,\), argument 2 has \(5,\)"),
        ([np.ones(3) * 1j], {}, "argument 1: expected real numbers"),
        ([], {"x": 1.0}, r"the input 'w\[0\]' has no value"),
        ([], {"x": 1.0, "w": np.ones(3)}, r"w: expected shape \(..., 2\), not \(3,\)"),
        ([{"x": 1.0, "w": "ab"}], {}, "w: cannot use this str as an array"),
        ([], {"y": 1.0}, "'y'"),
        ([np.ones(3)], {"initial_state": np.ones(3)}, r"initial_state: expected shape \(..., 4\)"),
    ],
)
def test_a_bad_argument_is_named(arrays, named, message):
    with pytest.raises(qvmap.Error, match=message):
        qvmap.jax.function(PROGRAM)(*arrays, **named)
