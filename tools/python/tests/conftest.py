import numpy as np
import pytest
import qvmap
from plain_simulator import PAIR


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def pair():
    return qvmap.compile(PAIR)


@pytest.fixture
def table(rng):
    return rng.uniform(-3, 3, (5, 2))
