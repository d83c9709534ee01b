"""Mends and runs what Catalyst's own bufferization makes of classical programs."""

import re

import jax.numpy as jnp
import numpy as np
import pytest
from catalyst import for_loop, qjit, vmap
from harness import run

X = np.arange(5 * 200.0).reshape(5, 200) / 100


def updates(x):
    rows = vmap(lambda row: 2 * jnp.sin(row))(x)
    return rows, for_loop(1, 5, 1)(lambda i, t: t.at[i].add(t[i - 1]))(x)


def swaps(x):
    return for_loop(0, 4, 1)(lambda i, a, b: (b.at[i].set(2 * a[i + 1]), a))(x, jnp.zeros_like(x))


@pytest.mark.parametrize("function", [updates, swaps])
def test_bufferized_programs_give_catalysts_results(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = qjit(function, keep_intermediate=True)(X)
    [stage] = tmp_path.glob("*/*Bufferization*.mlir")
    generic = re.sub(r"quantum\.\w+", r'"\g<0>"() : () -> ()', stage.read_text())
    for got, wanted in zip(run(generic, X), expected, strict=True):
        np.testing.assert_allclose(got, wanted)
