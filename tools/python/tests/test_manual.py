import re
from pathlib import Path

import numpy as np
import qvmap
from numpy.testing import assert_allclose


def run(page):
    manual = Path(__file__).parents[3] / "docs" / page
    names = {}
    for code in re.findall(r"```python\n(.*?)```", manual.read_text(), re.DOTALL):
        exec(code, names)
    return names


def test_the_manuals_examples_run():
    names = run("python.md")
    assert names["gradients"].shape == (256, 1, 2)
    assert names["samples"].shape == (256, 1000)
    assert_allclose(names["gradient"], [[-np.sin(0.4), 0]] * 256, atol=1e-12)
    assert_allclose(names["flips"][:, 0], np.cos(np.arcsin([0.1, 0.9])))


def test_the_tensor_methods_example_runs(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    monkeypatch.chdir(tmp_path)
    names = run("tensor.md")
    assert qvmap.compile("qaoa52.qasm").inputs
    assert_allclose(names["means"][:, 0], np.cos([0.5, 1]))
    assert_allclose(names["amplitudes"][:, 0], np.sin([0.25, 0.5]))
