import re
from pathlib import Path

import numpy as np
import pytest
import qvmap
from numpy.testing import assert_array_equal


def noise(rng, shape, dtype):
    values = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    return np.asarray(values if np.dtype(dtype).kind == "c" else values.real, dtype)


@pytest.mark.parametrize("dtype", ["float64", "float32", "complex128", "complex64", ">f8"])
@pytest.mark.parametrize("shape", [(), (0, 3), (7, 1, 500), (2,) * 12])
def test_an_array_keeps_its_shape_its_type_and_the_bound(rng, dtype, shape):
    array = noise(rng, shape, dtype)
    data = qvmap.compress(array, absolute=1e-2)
    restored = qvmap.decompress(data.tobytes())
    assert qvmap.compressed_info(data) == qvmap.CompressedInfo(
        shape=shape, dtype=array.dtype.name, bound=1e-2, format_version=1
    )
    assert (restored.shape, restored.dtype.name) == (shape, array.dtype.name)
    assert np.all(abs(restored - array) <= 1e-2)
    assert array.size < 2 or data.nbytes < array.nbytes / 3


def test_a_relative_bound_is_of_the_finite_range(rng):
    array = np.append(rng.uniform(3, 5, 3000), [1, 9, np.nan, -np.inf])
    data = qvmap.compress(array, relative=1 / 64)
    assert qvmap.compressed_info(data).bound == 1 / 8
    np.testing.assert_allclose(qvmap.decompress(data), array, atol=1 / 8, rtol=0)


def test_any_layout_is_read_in_row_major_order(rng):
    array = noise(rng, (40, 30), "complex64")
    for view in array.T, array[::-1, ::2], array.real, array.real.ravel()[::2], array.real.tolist():
        assert_array_equal(qvmap.decompress(qvmap.compress(view, absolute=0)), view)


def test_a_part_and_given_buffers(rng):
    array = noise(rng, (50, 100), "complex128")
    room, whole = np.empty(qvmap.compress_capacity(array), np.uint8), np.empty_like(array)
    data = qvmap.compress(array, absolute=0.1, out=room, threads=2)
    assert data.base is room
    assert qvmap.decompress(bytearray(data), out=whole) is whole
    assert_array_equal(qvmap.decompress(data, start=700, stop=3001), whole.ravel()[700:3001])
    with pytest.raises(qvmap.OutOfMemoryError, match=f"takes {data.size} bytes"):
        qvmap.compress(array, absolute=0.1, out=room[:100])


def test_dlpack_is_enough(rng):
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

        __dlpack__ = None

    array = noise(rng, 100, "float32")
    data = qvmap.compress(Foreign(array), absolute=0)
    assert_array_equal(qvmap.decompress(Foreign(data)), array)


ONES = np.ones(4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda _: qvmap.compress(ONES), "one bound"),
        (lambda _: qvmap.compress(ONES, absolute=1, relative=1), "one bound"),
        (lambda _: qvmap.compress(ONES, relative=-1), "relative: expected a finite"),
        (lambda _: qvmap.compress(ONES, absolute="1"), "absolute: expected a real"),
        (lambda _: qvmap.compress(np.arange(4), absolute=1), "not int64"),
        (lambda _: qvmap.compress(None, absolute=1), "array: "),
        (lambda _: qvmap.compress(ONES, absolute=1, out=ONES), "the dtype uint8"),
        (lambda _: qvmap.decompress(b""), "not a compressed array"),
        (lambda data: qvmap.decompress(data[:-1]), "cut short"),
        (lambda data: qvmap.decompress(np.append(data[:-1], ~data[-1])), "damaged in block 0"),
        (lambda data: qvmap.decompress(data, stop=5), "stop <= 4"),
        (lambda data: qvmap.decompress(data, out=np.ones(5)), r"the shape \(4,\)"),
        (lambda data: qvmap.decompress(data, out=np.ones(8)[::2]), "without gaps"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(qvmap.Error, match=words):
        call(qvmap.compress(ONES, absolute=0))


def test_the_manuals_example_runs():
    manual = Path(__file__).parents[3] / "docs" / "compression.md"
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual.read_text(), re.DOTALL)[1], names)
    assert abs(names["restored"] - names["tensor"]).max() <= 1e-3
    assert_array_equal(names["part"], names["restored"].ravel()[5000:6000])


def test_equal_amplitudes_round_alike_and_come_near_a_states_estimate():
    ring = "for int i in [0:17] { cz q[i], q[(i + 1) % 18]; }"
    there, back = (
        f"for int i in [{steps}] {{ cx q[i], q[(i + 7) % 18]; }}" for steps in ("0:17", "17:-1:0")
    )
    source = f'include "stdgates.inc"; qubit[18] q; h q; {ring} {there} rz(0.7) q[3]; {back} {ring}'
    mean = " + ".join(f"{1 / 18}*X{qubit}" for qubit in range(18))
    exact = qvmap.compile(source, "cpu", method="statevector").expval(None, mean)
    rough = qvmap.compile(source, "cpu", method="statevector", compress=1e-3, memory_limit="2M")
    error = abs(rough.expval(None, mean) - exact).item()
    assert rough.error_estimate / 50 < error <= rough.error_estimate
