"""The examples in the frameworks' pages of the manual."""

import re
from pathlib import Path

import numpy as np


def run(page):
    names = {}
    text = (Path(__file__).parents[4] / "docs" / page).read_text()
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    return names


def test_pennylanes_page():
    names = run("pennylane.md")
    assert names["values"].shape == (256,)
    assert np.abs(names["gradient"]).max() > 1e-3


def test_the_other_frameworks_page():
    names = run("frameworks.md")
    assert names["w"].grad.abs().min() > 1e-3
    np.testing.assert_allclose(names["slopes"], -np.sin(1) * np.cos(1), rtol=1e-6)
    assert names["gradients"].shape == (1000, 1, 32)
