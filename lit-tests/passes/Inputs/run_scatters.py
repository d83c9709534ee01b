"""Runs random scatters through the pass and upstream MLIR, and compares with their definition.

Usage: run_scatters.py op|loop SEED COUNT
"""

import pathlib
import random
import re
import shutil
import subprocess
import sys

from scatter_cases import random_scatter
from scatter_text import PRINTERS, Function, module, write_loop, write_op

TO_LLVM = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-complex-to-standard",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def pipe(text, *command):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def printed_tensors(upstream):
    """Runs @main. mlir-opt also refuses any op that is not upstream MLIR."""
    libraries = pathlib.Path(shutil.which("mlir-runner")).resolve().parent.parent / "lib"
    printed = pipe(
        pipe(upstream, "mlir-opt", *TO_LLVM),
        "mlir-runner",
        "--entry-point-result=void",
        f"--shared-libs={libraries}/libmlir_runner_utils.so,{libraries}/libmlir_c_runner_utils.so",
    )
    return [
        [complex(float(real), float(imaginary or 0)) for real, imaginary in numbers]
        for data in re.split(r"Unranked Memref.*", printed)[1:]
        for numbers in [re.findall(r"(-?\d[\d.e+]*)(?:,(-?\d[\d.e+]*)\))?", data)]
    ]


def op_case(rng, f):
    scatter = random_scatter(rng, ["f64", "f64", *PRINTERS], ["i32", "i32", "i64", "i8", "ui8"])
    dynamic = [d for d in range(5) if rng.random() < 0.5] if rng.random() < 0.25 else []
    inputs = [f.hidden(tensor, dynamic[::2]) for tensor in scatter.inputs]
    updates = [f.hidden(tensor, dynamic) for tensor in scatter.updates]
    indices = rng.choice([f.constant, f.hidden])(scatter.indices)
    return scatter, write_op(f, scatter, inputs, indices, updates), scatter.results()


def loop_case(rng, f):
    scatter = random_scatter(rng, ["f64"], ["i32"])
    # A table needs columns, and only a loop with one result gains a guard.
    while not scatter.updates[0].shape or (len(scatter.inputs) > 1 and scatter.dropped_windows()):
        scatter = random_scatter(rng, ["f64"], ["i32"])
    rows = list(scatter.updates[0].values)
    if not scatter.dropped_windows() and rng.random() < 0.25:
        a, b = rng.randrange(len(rows)), rng.randrange(len(rows))
        rows[a], rows[b] = rows[b], rng.choice([rows[a], rows[b]])
    inputs = [f.hidden(tensor) for tensor in scatter.inputs]
    updates = [f.hidden(tensor) for tensor in scatter.updates]
    indices = rng.choice([f.constant, f.hidden])(scatter.indices)
    return scatter, write_loop(f, scatter, inputs, indices, updates, rows), scatter.results(rows)


def as_printed(value):
    """A ui64 is printed as signed."""
    return value - 2**64 if isinstance(value, int) and value >= 2**63 else value


def main(form, seed, count):
    rng = random.Random(seed)
    functions, expected = [], []
    for _ in range(count):
        f = Function()
        scatter, results, values = {"op": op_case, "loop": loop_case}[form](rng, f)
        for result, tensor, numbers in zip(results, scatter.inputs, values, strict=True):
            f.print(result, tensor.element)
            expected.append((f, [as_printed(number) for number in numbers]))
        functions.append(f)

    upstream = pipe(module(functions), "qopt", "--qv-scatter-to-slice")
    for op in ("tensor.insert_slice", "scf.for", "scf.if"):
        assert op in upstream, f"no case became a {op}"
    for (f, wanted), got in zip(expected, printed_tensors(upstream), strict=True):
        assert got == wanted, f"{f.text('case')}\ngives {got}\nand not {wanted}"


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
