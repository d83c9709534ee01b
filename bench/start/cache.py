"""What the cache costs and saves a whole qrun process."""

import shutil
import statistics
from pathlib import Path

import numpy as np

from bench.circuit import Angle, Circuit, Gate
from bench.engine import BUILD
from bench.markdown import number, table
from bench.start.process import QRUN, Command, run

_LOOP = """func.func @power(%x: f64, %n: i64) -> f64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %y = scf.for %i = %zero to %n step %one iter_args(%a = %x) -> f64 : i64 {
    %b = arith.mulf %a, %x : f64
    scf.yield %b : f64
  }
  return %y : f64
}
"""


def _layers(count: int) -> Circuit:
    turns = [
        Gate(name, (q,), Angle(2 * q + i)) for q in range(6) for i, name in enumerate(["ry", "rz"])
    ]
    return Circuit(6, (*turns, *(Gate("cx", (q, q + 1)) for q in range(5))) * count)


def _measure(source: Path, arguments: Command, repeats: int) -> list[str]:
    """In turns: no cache, a miss, a hit on the shape, and a hit on the text."""
    cache, out, text = source.parent / "cache", source.parent / "out.npy", source.read_text()
    command = [QRUN, source, *arguments, "--device", "cpu", "-o", out]
    steps = [(text, ["--no-cache"]), (text, []), (f"{text}//\n", []), (text, [])]
    times: list[list[float]] = [[] for _ in steps]
    results = set()
    for _ in range(repeats):
        shutil.rmtree(cache, ignore_errors=True)
        for series, (content, flags) in zip(times, steps, strict=True):
            source.write_text(content)
            series.append(run([*command, *flags], cache)[0])
            results.add(out.read_bytes())
    if len(results) > 1:
        raise RuntimeError(f"the cache changed the result of {source.name}")
    return [number(1e3 * statistics.median(series)) for series in times]


def report(repeats: int, python: Path | None, folder: Path) -> str:
    """`python` has Catalyst."""
    rows, values = [], folder / "in.npy"
    np.save(values, np.random.default_rng(0).uniform(size=(1, 12)))
    for count in 1, 100, 3000:
        circuit = _layers(count)
        (folder / "layers.qasm").write_text(circuit.qasm())
        cells = _measure(folder / "layers.qasm", ["--params", values], repeats)
        rows.append([f"{len(circuit.gates):,} gates", *cells])
    module, examples = folder / "module.mlir", BUILD.parent / "examples" / "catalyst"
    if python:
        np.save(values, np.random.default_rng(0).uniform(size=(100, 4)))
        export: Command = [examples / "export.py", f"{examples}/sweep.py:sweep", "--arg", values]
        run([python, *export, "-o", module], folder)
        cells = _measure(module, ["--arg", values], repeats)
        rows.append(["`examples/catalyst/sweep.py`, exported, 100 rows", *cells])
    module.write_text(_LOOP)
    cells = _measure(module, ["--arg", "1.5", "--arg", "3"], repeats)
    rows.append(["A module with one loop, and so machine code", *cells])
    return table(["Program", "`--no-cache`", "Miss", "Hit, same shape", "Hit, same text"], rows)
