"""A whole process on `hea`, from a table's file to one of probabilities, beside each peer's."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench.agreement import check_agreement
from bench.cases import Case
from bench.markdown import milliseconds, number, table
from bench.results import Spread
from bench.start.process import QRUN, Command, run

OURS = ("qrun", "Python package")
SCRIPTS = {"Python package": "qvmap", "Catalyst": "catalyst", "JAX": "jax", "qibojit": "qibojit"}

# Ours take milliseconds, so they can afford the repeats that steady such short times.
_OUR_REPEATS = 3

Times = dict[str, tuple[Spread, Spread]]


def measure(
    case: Case,
    pythons: dict[str, Path],
    repeats: int,
    folder: Path,
    announce: Callable[[str], None],
) -> Times:
    """Each contender's cold and warm times. A warm process finds what a cold one left behind."""
    source, rows, out, cache = (folder / n for n in ("hea.qasm", "in.npy", "out.npy", "cache"))
    source.write_text(case.circuit.qasm())
    np.save(rows, case.table(case.rows))
    commands: dict[str, Command] = {
        "qrun": [QRUN, source, "--params", rows, "-o", out, "--device", "cpu"]
    }
    for name, python in pythons.items():
        script = Path(__file__).parent / "scripts" / f"with_{SCRIPTS[name]}.py"
        commands[name] = [python, script, source, rows, out, cache]

    run(commands["qrun"], cache)
    expected = np.load(out)

    def timed(name: str) -> float:
        out.unlink()
        seconds, _ = run(commands[name], cache)
        try:
            check_agreement(np.load(out), expected, "f64")
        except ValueError as error:
            raise RuntimeError(f"{name}: {error}") from error
        return seconds

    times: dict[str, tuple[list[float], list[float]]] = {name: ([], []) for name in commands}
    # Round 0 only brings each one's files into memory, and writes its bytecode.
    for turn in range(repeats + 1):
        for name in commands:
            announce(f"{case.name}: {name}, round {turn} of {repeats}")
            if turn == 0:
                timed(name)
                continue
            for _ in range(_OUR_REPEATS if name in OURS else 1):
                shutil.rmtree(cache, ignore_errors=True)
                for series in times[name]:
                    series.append(timed(name))
    return {name: (Spread.of(cold), Spread.of(warm)) for name, (cold, warm) in times.items()}


def report(case: Case, times: Times) -> str:
    def cells(name: str, state: int) -> list[str]:
        own = times[name][state]
        ratios = [number(own.median / times[ours][state].median) for ours in OURS]
        return [milliseconds(own), *([""] * len(OURS) if name in OURS else ratios)]

    over = ["Over `qrun`", "Over the package"]
    header = [f"`{case.name}`", "Cold, ms", *over, "Warm, ms", *over]
    return table(header, ([name, *cells(name, 0), *cells(name, 1)] for name in times))
