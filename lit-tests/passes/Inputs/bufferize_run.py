"""Bufferizes random programs, runs them with upstream MLIR, and compares with NumPy.

Usage: bufferize_run.py FORM SEED COUNT

FORM is `tensors`; `memrefs`, for buffers that alias; or `copies` or `owned`, for what upstream
makes of tensors when it copies before each write, without and with its deallocations.
"""

import pathlib
import random
import re
import shutil
import sys

import numpy as np
from bufferize_programs import ROWS, MemrefFunction, TensorFunction
from run_scatters import pipe

TO_LLVM = [
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--finalize-memref-to-llvm=use-generic-functions",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
COPYING = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries copy-before-write "
    "allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map",
    "--canonicalize",
    "--cse",
]
HEAP = pathlib.Path(__file__).with_name("bufferize_heap.mlir").read_text()


class SingleResult(TensorFunction):
    """Upstream may return one buffer as two results, which no caller can free rightly."""

    max_results = 1


def driver(f, arguments, frees):
    """Calls `f` and prints its results, its arguments and the heap's balance."""
    types = {kind: f.type(kind).replace("tensor", "memref") for kind in f.shapes}
    lines, declarations = [], []
    for kind, array in zip(f.shapes, arguments, strict=False):
        name, static = f"@{f.name}_{kind}", f"memref<{'x'.join(map(str, array.shape))}xi64>"
        declarations.append(f'memref.global "private" {name} : {static} = dense<{array.tolist()}>')
        lines += [
            f"%{kind}_data = memref.get_global {name} : {static}",
            f"%{kind} = memref.cast %{kind}_data : {static} to {types[kind]}",
        ]
    results = [(f"%r{i}", kind) for i, kind in enumerate(f.kinds)]
    lines += [
        f"%i = arith.constant {arguments[3]} : index\n%j = arith.constant {arguments[4]} : index",
        f"{', '.join(name for name, _ in results)} = call @{f.name}(%matrix, %row, %column, %i, %j)"
        f" : {f.signature.replace('tensor', 'memref')}",
    ]
    for name, kind in results + [(f"%{kind}", kind) for kind in f.shapes]:
        lines += [
            f"{name}_any = memref.cast {name} : {types[kind]} to memref<*xi64>",
            f"call @printMemrefI64({name}_any) : (memref<*xi64>) -> ()",
        ]
    lines += [f"memref.dealloc {name} : {types[kind]}" for name, kind in results if frees]
    lines.append("call @print_balance() : () -> ()\nreturn\n}")
    return "\n".join([*declarations, f"func.func @run_{f.name}() {{", *lines])


def printed_arrays(module, drivers, names):
    calls = "\n".join(f"call @run_{name}() : () -> ()" for name in names)
    end = module.rindex("}")
    text = f"{module[:end]}\n{HEAP}\n{drivers}\nfunc.func @main() {{\n{calls}\nreturn\n}}\n}}"
    libraries = pathlib.Path(shutil.which("mlir-runner")).resolve().parent.parent / "lib"
    printed = pipe(
        pipe(text, "mlir-opt", *TO_LLVM),
        "mlir-runner",
        "--entry-point-result=void",
        f"--shared-libs={libraries}/libmlir_runner_utils.so,{libraries}/libmlir_c_runner_utils.so",
    )
    parts = re.split(r"Unranked Memref.*", printed)[1:]
    return iter([list(map(int, re.findall(r"-?\d+", part))) for part in parts])


def main(form, seed, count):
    rng = random.Random(seed)
    sort = {"memrefs": MemrefFunction, "owned": SingleResult}.get(form, TensorFunction)
    # Rows of 4 and of 132 lie on either side of the bound on stack buffers.
    functions = [
        sort(rng, rng.choice([ROWS, 132]), rng.random() < 0.25).build(rng.randint(1, 6), "")
        for _ in range(count)
    ]
    source = "\n".join(f.text for f in functions)
    if form in ("copies", "owned"):
        freeing = ["--buffer-deallocation-pipeline"] if form == "owned" else []
        source = pipe(source, "mlir-opt", *COPYING, *freeing)
    module = pipe(source, "qopt", "--qv-bufferize")
    assert module.count("memref.copy") < source.count("memref.copy") or form == "tensors"
    assert form != "tensors" or not re.search(r"tensor|bufferization", module)
    assert pipe(module, "qopt", "--qv-bufferize") == module, "a second run changes it"

    frees = form in ("tensors", "owned")
    arrays = np.random.default_rng(seed)
    inputs = [
        [
            *(arrays.integers(-99, 99, shape) for shape in f.shapes.values()),
            *rng.choices(range(ROWS), k=2),
        ]
        for f in functions
    ]
    drivers = "\n".join(driver(f, x, frees) for f, x in zip(functions, inputs, strict=True))
    printed = printed_arrays(module, drivers, [f.name for f in functions])
    for f, arguments in zip(functions, inputs, strict=True):
        for wanted in f(*arguments) + arguments[:3]:
            got = next(printed)
            assert got == wanted.ravel().tolist(), f"{f.text}\ngives {got}\nand not {wanted}"
        live, bad_frees = next(printed)
        assert not bad_frees, f"{f.text}\nfrees a buffer twice"
        assert not (frees and live), f"{f.text}\nleaks"


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
