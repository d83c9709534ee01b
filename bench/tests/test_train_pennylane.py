import numpy as np
import pytest
from numpy.testing import assert_allclose
from trainers_for_tests import parameter_shift

from bench.cases import parse_case

pytest.importorskip("pennylane")
from bench.train.engines.pennylane import on_lightning, on_qvmap


@pytest.mark.parametrize(
    ("engine", "settings"),
    [
        (on_qvmap, {}),
        (on_lightning, {"calls": "rows"}),
        (on_lightning, {"calls": "broadcast"}),
    ],
)
def test_the_qnode_gives_each_rows_own_gradient(engine, settings):
    case = parse_case("hea-3x2")
    found, expected = (
        np.column_stack(make(case.circuit, settings)(case.table(2)))
        for make in (engine, parameter_shift)
    )
    assert_allclose(found, expected, atol=1e-12)
