"""The ops on whole tensors, as jax.numpy uses them."""

import harness
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax_cases import assert_close, check

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=(4, 5, 6))


def test_shapes_and_slices():
    one_column = lax.GatherDimensionNumbers((1, 2), (2,), (1, 2, 0))

    def cases(x, i):
        return {
            "reshape": [x.reshape(20, 6), x.reshape(3, 40), x.reshape(2, 2, 1, 30), x[:0].ravel()],
            "transpose": [x.transpose(2, 0, 1), x[:1].T, x[:, ::2].T.ravel()],
            "broadcast": [
                jnp.broadcast_to(x[:, :1], (2, 4, 3, 6)),
                lax.broadcast_in_dim(x[0], (5, 2, 6), (0, 2)),
                jnp.sin(x[:, :1]) * x + x[0, 0],
            ],
            "reverse": x[::-1, :, ::-1],
            "slice": [x[1:3, ::2, 5], x[3, 4, 5], x[2:2]],
            "dynamic": [lax.dynamic_slice(x, (j, 1, -j), (2, 3, 1)) for j in i],
            "update": [lax.dynamic_update_slice(x, -x[:2, :1], (j, j, j)) for j in i],
            "join": [jnp.concatenate([x, x[:, :1], x[:, :0]], 1), jnp.array([x[0, 0, 0], 2])],
            "pad": lax.pad(x, x[0, 0, 0], [(1, 2, 0), (-3, 1, 1), (2, -4, 2)]),
            "pad away": lax.pad(x[0], 1.0, [(-7, 4, 0), (0, 0, 0)]),
            "iota": [jnp.eye(3, 4), jnp.arange(5, dtype="u1"), jnp.tril(x[0]), jnp.arange(3) * 1j],
            "constant": [jnp.array([1, 2**32 - 1], "u4") + i[0].astype("u4"), jnp.full(3, 2j)],
            "take": [x[i], x[i[0], :, i[1]], jnp.take(x, i, 1), jnp.take(x, i[2], 2)],
            "window": lax.gather(x, i[None], one_column, (1, 5, 1), mode="clip"),
            "barrier": lax.optimization_barrier((x, i)),
        }

    check(cases, X, np.array([1, -2, 9]))


def test_reductions_and_sorts():
    def cases(x, ties):
        return {
            "sum": [x.sum(), x.sum((0, 2)), x[:0].sum(0), x[:1, :1, :1].sum(1), (x * 1j).prod(1)],
            "others": [x.max(1), (x > 0).all(0), x.var(), jax.nn.softmax(x), jnp.linalg.norm(x)],
            "arg": [x.argmax(1), ties.argmin(), ties.astype("u1").max()],
            "scan": [x.cumsum(1), lax.cumprod(x, 2, reverse=True), lax.cummax(ties)],
            "window": lax.reduce_window(
                x,
                0.0,
                lax.add,
                (2, 1, 3),
                (1, 2, 2),
                [(1, 0), (0, 0), (2, 1)],
                (1, 2, 1),
                (2, 1, 1),
            ),
            "pool": lax.reduce_window(x, -np.inf, lax.max, (1, 2, 2), (1, 2, 2), "SAME"),
            "sort": [jnp.sort(x, 1), jnp.argsort(ties), jnp.sort(ties[:1]), jnp.median(x)],
            "top": [lax.top_k(ties, 4), lax.top_k(x, 2)],
            "search": jnp.searchsorted(jnp.sort(ties), x[0, 0]),
        }

    check(cases, X, np.array([2, -0.0, 1, 2, np.inf, 0, -1, 1, 2, -np.inf, 7]))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128, np.int32])
def test_products(dtype):
    def cases(x, m):
        v = m[0]
        return {
            "matrix": [m @ m.T, m.T @ m, m[:, :9].T @ m.T[:9].T, m @ v, v @ m.T, m[:, 0] @ m],
            "vector": [m.ravel() @ m.ravel(), m.T @ m[:, 0], v[:3] @ v[:3], jnp.outer(v, v)],
            "batch": [jnp.einsum(s, x, x) for s in ["bij,bkj", "bij,bik->bjk", "ibj,kbj->bik"]],
            "tensor": [jnp.einsum(s, x, x) for s in ["abc,dbc", "abc,adc", "abc,dbe"]],
            "empty": m[:, :0] @ m[:, :0].T,
        }

    def numbers(*shape):
        parts = RANDOM.integers(-9, 9, (2, *shape))
        return (parts[0] + 1j * parts[1] if dtype == np.complex128 else parts[0]).astype(dtype)

    check(cases, numbers(4, 5, 6), numbers(9, 11))


def test_convolutions():
    def cases(x, k):
        general = lax.conv_general_dilated
        return {
            "line": jnp.convolve(x[0, 0], k[0, 0]),
            "dilated": general(x, k[:, :1].repeat(5, 1), (2,), [(3, -1)], (2,), (2,)),
            "features": general(x, k, (1,), "SAME", None, None, ("CHN", "OIH", "HNC"), 2),
            "batches": general(x[:, :2], k, (1,), "VALID", batch_group_count=2),
        }

    check(cases, X, RANDOM.normal(size=(6, 2, 3)))


def test_loops_and_branches():
    def cases(x, i):
        branches = [jnp.sin, jnp.cos, lambda y: y[::-1]]
        return {
            "while": lax.while_loop(
                lambda s: s[1].sum() < 99, lambda s: (s[0] + 1, abs(s[1]) * 2), (0, x)
            ),
            "swap": lax.fori_loop(0, i[2], lambda _, s: (s[1], s[0] + s[1]), (x, x * 2)),
            "scan": lax.scan(lambda total, row: (total + row, total @ row), x[0], x),
            "switch": [lax.switch(j, branches, x) for j in i],
            "cond": [lax.cond(j > 0, jnp.sum, jnp.max, x) for j in i],
        }

    check(cases, X[0], np.array([1, -2, 9]))


def test_random_numbers_are_those_of_jax():
    def cases(seed):
        keys = jax.random.split(jax.random.PRNGKey(seed))
        return {
            "keys": keys,
            "uniform": jax.random.uniform(keys[0], (5,), "f4"),
            "normal": jax.random.normal(keys[1], (2, 3)),
            "permutation": jax.random.permutation(keys[0], 7),
        }

    check(cases, np.int64(42))


def test_dynamic_extents():
    def function(x, n):
        return (jnp.sin(x) * 2).sum(), jnp.ones((n, 2)).sum(0), jnp.arange(n).sum()

    x, n = X[0, 0], np.int64(5)
    text = harness.export(function, x, n, abstracted_axes=({0: "length"}, {}))
    assert "dynamic_broadcast_in_dim" in text
    got = harness.run(text, np.int64(len(x)), x, n)
    for value, wanted in zip(got, function(x, n), strict=True):
        assert_close("dynamic", value, np.asarray(wanted))


def test_custom_call_is_refused_by_its_target():
    assert "lapack_dgetrf" in harness.error_of(harness.run, jnp.linalg.inv, X[0, :4, :4])
