"""NumPy's arrays and bare DLPack, in and out."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import qvmap
from numpy.testing import assert_allclose
from plain_simulator import pair_probs, random_states


class Exported:
    """Speaks DLPack and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OldExported(Exported):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class Standard(Exported):
    """Also follows the array API, as far as the package needs."""

    device = "cpu"
    shape = property(lambda self: self.array.shape)
    dtype = property(lambda self: self.array.dtype)

    def __setitem__(self, index, other):
        self.array[index] = other.array

    def __array_namespace__(self):
        return SimpleNamespace(
            float64=np.float64,
            empty=lambda shape, dtype, device: Standard(np.empty(shape, dtype, device=device)),
            astype=lambda array, dtype: Standard(array.array.astype(dtype)),
        )


def test_a_library_that_follows_the_array_api_gets_its_own_kind(pair, table):
    results = pair.probs(Standard(table.astype(np.float32)))
    assert type(results) is Standard
    assert_allclose(results.array, pair_probs(table), atol=1e-6)


def unaligned(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


@pytest.mark.parametrize(
    ("change", "copies"),
    [
        (lambda t: t, 0),
        (np.asfortranarray, 0),
        (lambda t: t[::-2, ::-1], 0),
        (lambda t: np.broadcast_to(t[0], (4, 2)), 0),
        (lambda t: np.broadcast_to(t[:, :1], (5, 2)), 0),
        (memoryview, 0),
        (Exported, 0),
        (lambda t: OldExported(t[::-1]), 0),
        (lambda t: t.astype(np.float32)[::2], 1),
        (lambda t: t.astype(">f8"), 1),
        (lambda t: t.astype(np.longdouble), 1),
        (lambda t: t.astype(np.int8), 1),
        (lambda t: t > 0, 1),
        (unaligned, 1),
    ],
)
def test_a_table_is_copied_only_to_convert_it(pair, table, change, copies):
    given = change(table)
    before = qvmap.counters().copies
    assert_allclose(pair.probs(given), pair_probs(getattr(given, "array", given)), atol=1e-15)
    assert qvmap.counters().copies - before == copies


@pytest.mark.parametrize(
    ("change", "copies"),
    [(lambda s: s[::-2], 0), (lambda s: s[:, ::-1], 1), (np.asfortranarray, 1), (np.complex64, 1)],
)
def test_a_state_needs_adjacent_amplitudes(pair, rng, change, copies):
    states = change(random_states(rng, 4, 4))
    before = qvmap.counters().copies
    function = pair.prepare(qvmap.State(), initial_state=True)
    assert_allclose(function([0.0, 0.0], states)[0], states)
    assert qvmap.counters().copies - before == copies


def test_axes_that_one_stride_cannot_follow_are_rearranged(rng):
    circuit = qvmap.Circuit(4)
    for qubit, angle in enumerate(circuit.input("w", (2, 2)).flat):
        circuit.ry(angle, qubit)
    weights = rng.normal(size=(3, 2, 2)).transpose(0, 2, 1)
    results = qvmap.compile(circuit).expval({"w": weights}, ["Z0", "Z1", "Z2", "Z3"])
    assert_allclose(results, np.cos(weights).reshape(3, 4))


@pytest.mark.parametrize(
    ("cut", "copies"),
    [
        (lambda block: block[:5, 2:6], 0),
        (lambda block: block[::-2, :4], 0),
        (lambda block: block[:5, ::2], 1),
        (lambda block: block[:4, :5].T, 1),
    ],
)
@pytest.mark.parametrize("wrap", [np.asarray, Exported])
def test_out_is_filled_and_nothing_beside_it(pair, table, cut, copies, wrap):
    block = np.full((10, 8), 9.0)
    out = wrap(cut(block))
    if wrap is Exported and copies:
        with pytest.raises(
            qvmap.InputError, match="out: expected rows whose elements are adjacent"
        ):
            pair.probs(table, out=out)
        return
    before = qvmap.counters().copies
    assert pair.probs(table, out=out) is out
    assert qvmap.counters().copies - before == copies
    assert_allclose(cut(block), pair_probs(table))
    assert (block == 9).sum() == 60


@pytest.mark.parametrize("wrap", [np.asarray, Exported])
def test_out_may_interleave_with_the_table_but_not_overlap_it(pair, table, wrap):
    block = np.hstack([table, np.zeros((5, 4))])
    pair.probs(block[:, :2], out=wrap(block[:, 2:]))
    assert_allclose(block[:, 2:], pair_probs(table))
    with pytest.raises(qvmap.InputError, match=r"out: expected memory of its own, .* table"):
        pair.probs(block[:, :2], out=wrap(block[:, 1:5]))
    assert_allclose(block[:, :2], table)


def test_several_outs_are_optional_and_distinct(pair, table):
    function, out = pair.prepare([qvmap.Probs(), qvmap.Probs([1, 0])]), np.empty((5, 4))
    first, second = function(table, out=(None, out))
    assert second is out
    assert_allclose(first, second[:, [0, 2, 1, 3]])
    with pytest.raises(qvmap.InputError, match=r"out\[1\]: .* overlaps out\[0\]"):
        function(table, out=(out, out))


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.empty((5, 3)), r"expected the shape \(5, 4\), not \(5, 3\)"),
        (np.empty((5, 4), np.float32), "expected the dtype float64, not float32"),
        (np.empty((5, 4), ">f8"), "expected the dtype float64, not >f8"),
        (np.empty((5, 4), object), "expected the dtype float64, not object"),
        (read_only(np.empty((5, 4))), "expected a writable array"),
        (Exported(read_only(np.empty((5, 4)))), "expected a writable array"),
        (np.lib.stride_tricks.as_strided(np.empty(20), (5, 4), (16, 8)), ".* overlap each other"),
        ([[0.0] * 4] * 5, "expected an array, not list"),
    ],
)
def test_a_wrong_out_is_explained(pair, table, out, message):
    with pytest.raises(qvmap.InputError, match=f"^out: {message}"):
        pair.probs(table, out=out)


def test_large_results_start_on_a_cache_line(pair):
    results = pair.probs(np.broadcast_to([0.0, np.pi], (1 << 19, 2)))
    assert results.ctypes.data % 64 == 0 and results.flags.writeable
    assert_allclose(results[[0, -1]], [[0, 0, 1, 0]] * 2, atol=1e-15)


def test_no_array_is_held_after_a_call(pair, table):
    out = np.empty((5, 4))
    before = sys.getrefcount(table), sys.getrefcount(out)
    pair.probs(table, out=out)
    pair.probs(Exported(table), out=Exported(out))
    assert (sys.getrefcount(table), sys.getrefcount(out)) == before
