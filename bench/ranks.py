"""Ranks, and a checkpoint, beside one plain process on the same cores.

It needs qrun and mpirun on the PATH. Times are qrun's own totals, so they leave out the launcher's
start, which is printed apart. It fails if any two files of a case differ.
"""

import argparse
import filecmp
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from bench.command import positive
from bench.machine import cpu_model
from bench.workloads import generate


class Case(NamedTuple):
    name: str
    qubits: int
    rows_a_core: int
    flags: tuple[str, ...]
    suffix: str = "npy"


CASES = (
    Case("expectation values", 16, 800, ("--expval=Z0 Z1 + X7", "--method=statevector")),
    Case("probabilities", 12, 1000, ()),
    Case("probabilities as CSV", 12, 100, (), "csv"),
)


def command_of(case: Case, rows: int, folder: Path) -> list[str]:
    circuit, path = generate("qaoa", case.qubits), folder / "circuit.qasm"
    path.write_text(circuit.qasm())
    fixed = [f"--set=t{column}={column / 7}" for column in range(1, circuit.columns)]
    return ["qrun", str(path), f"--sweep=t0=0:3:{rows}", *fixed, *case.flags, "--device=cpu"]


def timed(words: list[str], out: Path) -> tuple[float, float]:
    """qrun's own seconds, and those that passed around them."""
    out.unlink(missing_ok=True)
    start = time.monotonic()
    done = subprocess.run(
        [*words, "-o", str(out), "--profile=json"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )
    passed = time.monotonic() - start
    total: float = json.loads(done.stderr.splitlines()[-1])["seconds"]["total"]
    return total, passed - total


def measure(case: Case, rows: int, counts: list[int], repeats: int, folder: Path) -> None:
    plain = command_of(case, rows, folder)
    variants = {"one process": [*plain, "--no-checkpoint"], "with --resume": [*plain, "--resume"]}
    for count in counts:
        launcher = ["mpirun", "--bind-to", "none", "--oversubscribe", "-n", str(count)]
        variants[f"{count} ranks"] = [*launcher, *plain, "--no-checkpoint"]
    expected, found = folder / f"one.{case.suffix}", folder / f"other.{case.suffix}"
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in variants}
    for _ in range(repeats):
        for name, words in variants.items():
            is_reference = name == "one process"
            times[name].append(timed(words, expected if is_reference else found))
            if not is_reference and not filecmp.cmp(expected, found, shallow=False):
                raise SystemExit(f"{case.name}: {name} and one process differ")
    megabytes, reference = expected.stat().st_size / 1e6, min(times["one process"])[0]
    print(f"{case.name}: qaoa, {case.qubits} qubits, {rows} rows, {megabytes:.1f} MB")
    for name, pairs in times.items():
        seconds, start = min(pairs)[0], min(around for _, around in pairs)
        print(
            f"  {name:14}{seconds:8.3f} s{seconds / reference:6.2f}x"
            f"{megabytes / seconds:9.1f} MB/s   start and end {start:.3f} s",
            flush=True,
        )


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="./dev bench --only ranks", description=__doc__)
    parser.add_argument("--ranks", type=positive, nargs="+", default=sorted({2, max(cores, 2)}))
    parser.add_argument("--repeats", type=positive, default=3, help="the best counts")
    options = parser.parse_args()
    print(f"{cpu_model()}, {cores} cores")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            measure(case, case.rows_a_core * cores, options.ranks, options.repeats, Path(folder))


if __name__ == "__main__":
    main()
