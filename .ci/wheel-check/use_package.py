"""Uses the installed package with nothing but NumPy. mypy reads this file against it too."""

import sys
from importlib import metadata
from typing import assert_type

import numpy as np
import qvmap

assert qvmap.__file__.startswith(sys.prefix), qvmap.__file__
assert qvmap.__version__ == metadata.version("qvmap")
files = {file.name for file in metadata.files("qvmap") or []}
assert {"LICENSE", "LLVM.txt", "utf8proc.txt", "py.typed", "_core.pyi"} <= files, files

program = qvmap.compile("ry.qasm", jit="on")
assert_type(program, qvmap.Program)
assert_type(qvmap.__version__, str)

angles = np.linspace(0, 3, 5)
values, gradients = program.value_and_grad({"t": angles}, "Z0")
np.testing.assert_allclose(values[:, 0], np.cos(angles), atol=1e-12)
np.testing.assert_allclose(gradients[:, 0, 0], -np.sin(angles), atol=1e-12)

try:
    qvmap.check_options("cuda")
except qvmap.DeviceError as error:
    assert "this build has no CUDA" not in str(error), error
