import runpy
from pathlib import Path
from types import SimpleNamespace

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


@pytest.fixture
def example(monkeypatch):
    """Loads a script of examples/, whose main() then sees the given command line."""

    def load(name, *arguments):
        path = str(Path(__file__).parents[3] / "examples" / f"{name}.py")
        monkeypatch.setattr("sys.argv", [path, *map(str, arguments)])
        return SimpleNamespace(**runpy.run_path(path), folder=Path(path).parent)

    return load
