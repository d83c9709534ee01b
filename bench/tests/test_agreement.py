import numpy as np
import pytest

from bench.agreement import check_agreement


@pytest.fixture
def expected():
    weights = np.random.default_rng(1).exponential(size=(3, 2**18))
    return weights / weights.sum(axis=1, keepdims=True)


def test_rounding_to_f32_passes_in_f32_only(expected):
    rounded = expected.astype(np.float32)
    assert 0 < check_agreement(rounded, expected, "f32") < 1e-7
    with pytest.raises(ValueError, match="away"):
        check_agreement(rounded, expected, "f64")


@pytest.mark.parametrize("wrong", [0, 2**-18, np.nan])
def test_one_wrong_row_of_tiny_probabilities_is_named(expected, wrong):
    found = expected.copy()
    found[1] = wrong
    with pytest.raises(ValueError, match="row 1 "):
        check_agreement(found, expected, "f32")


def test_a_missing_row_is_not_broadcast(expected):
    with pytest.raises(ValueError, match="shape"):
        check_agreement(expected[:1], expected, "f64")
