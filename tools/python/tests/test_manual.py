import re
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose


def test_the_manuals_examples_run():
    manual = Path(__file__).parents[3] / "docs" / "python.md"
    names = {}
    for code in re.findall(r"```python\n(.*?)```", manual.read_text(), re.DOTALL):
        exec(code, names)
    assert names["gradients"].shape == (256, 1, 2)
    assert names["samples"].shape == (256, 1000)
    assert_allclose(names["gradient"], [[-np.sin(0.4), 0]] * 256, atol=1e-12)
    assert_allclose(names["flips"][:, 0], np.cos(np.arcsin([0.1, 0.9])))
