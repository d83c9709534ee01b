"""Writes a function as MLIR text, and calls it with qrun."""

import json
from pathlib import Path

import numpy as np
from helpers import qrun

ELEMENTS = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "complex128": "complex<f64>",
    "complex64": "complex<f32>",
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
}


def shaped(kind, shape, dtype, layout=""):
    extents = "".join(f"{extent}x" for extent in shape)
    return f"{kind}<{extents}{ELEMENTS[np.dtype(dtype).name]}{layout}>"


def random(generator, shape, dtype):
    values = generator.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * generator.uniform(-1, 1, shape)
    return np.asarray(values * (1 if np.dtype(dtype).kind in "fc" else 100)).astype(dtype)


class Function:
    def __init__(self):
        self.arguments, self.parameters, self.lines, self.results = [], [], [], []

    def argument(self, array, spelling):
        name = f"%a{len(self.arguments)}"
        self.arguments.append(array)
        self.parameters.append(f"{name}: {spelling}")
        return name

    def value(self, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def call(self, *flags):
        """Returns the results and the profile."""
        names, types = (", ".join(column) for column in zip(*self.results, strict=True))
        head = f"func.func @main({', '.join(self.parameters)}) -> ({types}) {{"
        Path("f.mlir").write_text("\n".join([head, *self.lines, f"return {names} : {types}", "}"]))
        command = ["f.mlir", "--profile=json", *flags]
        for i, array in enumerate(self.arguments):
            np.save(f"a{i}.npy", array)
            command += ["--arg", f"a{i}.npy"]
        for i in range(len(self.results)):
            command += ["-o", f"r{i}.npy"]
        profile = json.loads(qrun(*command).said)
        return [np.load(f"r{i}.npy") for i in range(len(self.results))], profile
