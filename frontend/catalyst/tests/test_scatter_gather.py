"""Scatters and gathers on random dimension numbers, with indices that are often out of bounds."""

from dataclasses import dataclass

import harness
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax_cases import check

COMBINERS = [lax.scatter_add, lax.scatter_sub, lax.scatter_mul, lax.scatter_min, lax.scatter_max]
CASES = 24


@dataclass
class Windows:
    """The fields of both kinds of dimension numbers, in their order, and the shapes."""

    numbers: tuple
    shape: tuple
    sizes: tuple
    update_shape: tuple
    indices: np.ndarray


def some(rng, items, count=None):
    items = [int(item) for item in rng.permutation(list(items))]
    return items[: rng.integers(len(items) + 1) if count is None else count]


def random_windows(rng):
    shape = [int(n) for n in rng.integers(1, 5, rng.integers(1, 4))]
    axes = range(len(shape))
    batching = sorted(some(rng, axes, rng.integers(len(shape)) * rng.integers(2)))
    others = [axis for axis in axes if axis not in batching]
    collapsed = sorted(some(rng, others))
    indexed = some(rng, others, rng.integers(1, len(others) + 1))
    kept = [axis for axis in others if axis not in collapsed]
    sizes = [int(rng.integers(1, shape[axis] + 1)) if axis in kept else 1 for axis in axes]

    counts = [int(n) for n in rng.integers(1, 4, len(batching) + rng.integers(3))]
    index_batching = some(rng, range(len(counts)), len(batching))
    for axis, index_axis in zip(batching, index_batching, strict=True):
        counts[index_axis] = shape[axis]
    rank = len(counts) + len(kept)
    offsets = sorted(some(rng, range(rank), len(kept)))
    window, outer = iter(sizes[axis] for axis in kept), iter(counts)
    update_shape = tuple(next(window if axis in offsets else outer) for axis in range(rank))
    ends = [shape[axis] - sizes[axis] + 2 for axis in indexed]
    indices = rng.integers(-1, ends, (*counts, len(indexed))).astype(rng.choice(["i4", "i8", "u1"]))
    numbers = tuple(map(tuple, (offsets, collapsed, indexed, batching, index_batching)))
    return Windows(numbers, tuple(shape), tuple(sizes), update_shape, indices)


def check_random(seed, case):
    """Every third case has indices that the compiler can see."""
    rng = np.random.default_rng(seed)
    windows = [random_windows(rng) for _ in range(CASES)]

    def cases(numbers, *indices):
        return {
            f"{i}: {w}": case(i, w, numbers, indices[i] if i % 3 else w.indices.astype("i8"))
            for i, w in enumerate(windows)
        }

    # Catalyst cannot trace a gather with batching axes.
    numbers = rng.integers(-3, 4, 4**3 * 3**2)
    check(cases, numbers, *[w.indices for w in windows], by_catalyst=False)


def cut(numbers, shape):
    return numbers[: np.prod(shape, dtype=int)].reshape(shape)


@pytest.mark.parametrize("seed", harness.seeds())
def test_random_gathers(seed):
    def case(i, w, numbers, indices):
        mode = ["promise_in_bounds", "fill"][i % 2]
        x = cut(numbers + jnp.arange(len(numbers)) * 8.0, w.shape)
        return lax.gather(x, indices, lax.GatherDimensionNumbers(*w.numbers), w.sizes, mode=mode)

    check_random(seed, case)


@pytest.mark.parametrize("seed", harness.seeds())
def test_random_scatters(seed):
    def case(i, w, numbers, indices):
        numbers = [numbers * 1.0, numbers, numbers.astype("u2"), numbers * 1j + 1][i % 4]
        x, update = cut(numbers, w.shape), cut(numbers[::-1], w.update_shape)
        dimensions = lax.ScatterDimensionNumbers(*w.numbers)
        # JAX leaves open which of two assignments to one element wins, so these all agree.
        return [
            COMBINERS[i % len(COMBINERS)](x, indices, update, dimensions, mode="drop"),
            lax.scatter(x, indices, jnp.full_like(update, 9), dimensions, mode="drop"),
        ]

    check_random(seed, case)


def test_an_unsigned_index_is_not_negative():
    """StableHLO moves a gather's 255 to the last row. So does XLA, but for one constant index."""
    x, indices = np.arange(8.0).reshape(4, 2), np.array([[255], [1]], "u1")

    def cases(x, given):
        for i in (given, indices, indices[0]):
            numbers = (i.ndim - 1,), (0,), (0,)
            rows = lax.gather(
                x, i, lax.GatherDimensionNumbers(*numbers), (1, 2), mode="promise_in_bounds"
            )
            yield rows
            yield lax.scatter_add(x, i, rows, lax.ScatterDimensionNumbers(*numbers), mode="drop")

    results = harness.run(lambda x, given: list(cases(x, given)), x, indices)
    both = [x[[3, 1]], x * [[1], [2], [1], [1]]]
    for got, wanted in zip(results, [*both, *both, x[3], x], strict=True):
        np.testing.assert_array_equal(got, wanted)


def test_updates_of_jax_numpy():
    def cases(x, i):
        return {
            "row": [x.at[j].set(x[0] * 2) for j in i],
            "stride": x.at[i[0], 1::2].add(x[1, ::2]),
            "repeated": x.at[i[jnp.array([0, 0, 1, 2])]].multiply(x),
            "clip": x.at[i].max(0.5, mode="clip"),
            "apply": [x.at[:, 2].apply(jnp.sin), x.at[i].apply(lambda y: jnp.where(y > 0, y, 2))],
            "power": x.at[1].power(2),
            "count": jnp.bincount(abs(i), length=4),
        }

    check(cases, np.random.default_rng(0).normal(size=(4, 6)), np.array([1, -2, 9]))
