import pickle
import warnings

import numpy as np
import pytest
import qvmap
from numpy.testing import assert_allclose

ANGLES = np.array([[0.3], [1.1], [2.9]])


def cat(qubits):
    """cos(a/2) |0...0> + sin(a/2) |1...1>"""
    chain = f"for int i in [1:{qubits - 1}] {{ cx q[i - 1], q[i]; }}"
    return f'include "stdgates.inc"; input float a; qubit[{qubits}] q; ry(a) q[0]; {chain}'


@pytest.mark.parametrize("method", ["auto", "tensor"])
def test_hundreds_of_qubits_give_each_kind_of_result(method):
    program = pickle.loads(pickle.dumps(qvmap.compile(cat(300), method=method)))
    zeros, ones = np.cos(ANGLES / 2), np.sin(ANGLES / 2)
    assert_allclose(
        program.amplitudes(ANGLES, [0, "1" * 300, 1]), np.c_[zeros, ones, 0 * ones], atol=1e-14
    )
    assert_allclose(program.probs(ANGLES, qubits=[7, 299])[:, ::3], np.c_[zeros, ones] ** 2)
    assert_allclose(program.expval(ANGLES, "Z299"), np.cos(ANGLES))
    assert_allclose(program.variance(ANGLES, "Z0 + Z299"), 4 * np.sin(ANGLES) ** 2)
    assert program.error_estimate == 0


def test_f32_warns_where_a_typical_result_underflows():
    with pytest.warns(qvmap.CompileWarning, match="amplitude of 252 bits is too small for f32"):
        qvmap.compile(cat(252), precision="f32").amplitudes(ANGLES, 0)
    with pytest.warns(qvmap.CompileWarning, match="probability of 126 bits"):
        qvmap.compile(cat(126), precision="f32").probs(ANGLES, outcomes=0)
    with warnings.catch_warnings(action="error"):
        qvmap.compile(cat(251), precision="f32").amplitudes(ANGLES, 0)
        qvmap.compile(cat(252)).amplitudes(ANGLES, 0)


@pytest.mark.parametrize("method", ["statevector", "tensor"])
@pytest.mark.parametrize("order", ["lsb", "msb"])
def test_amplitudes_are_columns_of_the_state(method, order):
    source = cat(3) + "rx(2 * a) q[0]; s q[1];"
    program = qvmap.compile(source, method=method, bit_order=order, precision="f32")
    amplitudes = program.amplitudes(ANGLES, [6, 1, 4])
    assert amplitudes.dtype == np.complex64
    assert_allclose(amplitudes, program.state(ANGLES)[:, [6, 1, 4]], atol=1e-6)
    assert program.prepare(qvmap.Amplitudes(0)).explain().startswith(f"method: {method}\n")


def test_what_the_method_cannot_do_is_named():
    program = qvmap.compile(cat(2), method="tensor")
    with pytest.raises(qvmap.UnsupportedError, match="no derivatives"):
        program.grad(ANGLES, "Z0")
    with pytest.raises(qvmap.UnsupportedError, match="no shots"):
        program.sample(ANGLES, 10)
    with pytest.raises(qvmap.InputError, match="has 3 bits"):
        program.amplitudes(ANGLES, "000")
    with pytest.raises(qvmap.InputError, match="must be the only one"):
        program.prepare([qvmap.Amplitudes(0), qvmap.State()])


@pytest.mark.parametrize(
    "option",
    [
        {"method": "mps"},
        {"compress": 1},
        {"compress": True},
        {"search_time": np.nan},
        {"search_time": 1, "method": "statevector"},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises((qvmap.InputError, qvmap.InputTypeError), match=f"^{next(iter(option))}: "):
        qvmap.compile(cat(2), **option)


def test_compression_lowers_the_peak_and_each_program_has_its_own_profile():
    ring = "for int i in [0:31] { rzz(a) q[i], q[(i + 1) % 32]; rzz(a) q[i], q[(i + 7) % 32]; }"
    layers = f"for int layer in [1:2] {{ {ring} rx(layer) q; }}"
    source = f'include "stdgates.inc"; input float a; qubit[32] q; h q; {layers}'
    exact, rough = (qvmap.compile(source, "cpu", method="tensor", compress=b) for b in (None, 1e-3))
    assert rough.profile == qvmap.Profile()
    expected = exact.amplitudes([[0.7]], [0])
    error = abs(rough.amplitudes([[0.7]], [0]) - expected)
    assert 0 < error < rough.error_estimate < abs(expected)

    first = rough.profile
    assert exact.profile.compress == qvmap.Work() and exact.profile.contract.ratio == 1
    assert first.compress.ratio == pytest.approx(64 / 10.5)
    assert first.decompress.gigabytes_per_second > 0 and first.estimate_seconds > 0
    assert first.peak_uncompressed_bytes == exact.profile.peak_stored_bytes
    assert first.peak_stored_bytes < first.peak_uncompressed_bytes / 2
    rough.amplitudes([[0.2]], [0])
    assert rough.profile.compress.calls == 2 * first.compress.calls
    assert rough.profile.peak_stored_bytes == first.peak_stored_bytes
