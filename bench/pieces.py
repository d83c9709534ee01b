"""States in pieces beside resident ones.

Each case is one row of the mean of ZZ on a ring plus X on each qubit, so no qubit is pruned. The
seconds are those of qrun's `compute` stage, and the memory is the process's peak.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.circuit import Angle, Circuit, Gate
from bench.engine import BUILD
from bench.markdown import number, table
from bench.workloads import WORKLOADS

MEBI = 1 << 20


def ghz(qubits: int) -> Iterator[Gate]:
    """Two amplitudes, and then a rotation of every fourth qubit: a sparse state."""
    yield Gate("ry", (0,), Angle(0))
    yield from (Gate("cx", (qubit - 1, qubit)) for qubit in range(1, qubits))
    yield from (Gate("rx", (qubit,), Angle(1)) for qubit in range(0, qubits, 4))


def qft(qubits: int) -> Iterator[Gate]:
    """The Fourier transform of a product state. The last column is pi."""
    yield from (Gate("ry", (qubit,), Angle(qubit)) for qubit in range(qubits))
    for high in reversed(range(qubits)):
        yield Gate("h", (high,))
        for low in range(high):
            yield Gate("cp", (low, high), Angle(qubits, 0.5 ** (high - low)))
    yield from (Gate("swap", (qubit, qubits - 1 - qubit)) for qubit in range(qubits // 2))


CIRCUITS: dict[str, Callable[[int], Iterator[Gate]]] = {**WORKLOADS, "qft": qft, "ghz": ghz}


@dataclass(frozen=True)
class Outcome:
    value: float
    profile: Any

    @property
    def seconds(self) -> float:
        return float(self.profile["seconds"]["compute"])

    @property
    def mebibytes(self) -> str:
        return number(self.profile["peak_bytes"] / MEBI)


class Runner:
    def __init__(self, name: str, options: argparse.Namespace, folder: Path) -> None:
        qubits = options.qubits
        circuit = Circuit(qubits, tuple(CIRCUITS[name](qubits)))
        row = np.random.default_rng(1).uniform(0, np.pi, (1, circuit.columns))
        if name == "qft":
            row[0, -1] = np.pi
        (folder / "in.qasm").write_text(circuit.qasm())
        np.save(folder / "in.npy", row)
        weight = 1 / (2 * qubits)
        terms = (f"{weight}*Z{q} Z{(q + 1) % qubits} + {weight}*X{q}" for q in range(qubits))
        self._out, self._repeats = folder / "out.npy", options.repeats
        self._command: list[str | Path] = [BUILD / "bin" / "qrun", folder / "in.qasm"]
        self._command += ["--params", folder / "in.npy", "--expval", " + ".join(terms)]
        self._command += ["--method", "statevector", "--device", options.device]
        self._command += ["--threads", str(options.threads), "--profile=json", "-o", self._out]

    def _once(self, launcher: list[str], flags: list[str]) -> Outcome:
        done = subprocess.run([*launcher, *self._command, *flags], capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        profile = next(line for line in done.stderr.splitlines() if line.startswith("{"))
        return Outcome(float(np.load(self._out)[0, 0]), json.loads(profile))

    def run(self, *flags: str, ranks: int = 1) -> Outcome:
        launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
        outcomes = (self._once(launcher, list(flags)) for _ in range(self._repeats))
        return min(outcomes, key=lambda outcome: outcome.seconds)


def measure(name: str, options: argparse.Namespace, folder: Path) -> list[str]:
    runner, state = Runner(name, options, folder), 16 << options.qubits
    whole = runner.run()
    if options.ranks > 1:
        limit = state // options.ranks * 3 // 2
        cut = runner.run("--memory-limit", str(limit), ranks=options.ranks)
    else:
        cut = runner.run("--memory-limit", str(state // 4), "--compress", str(options.bound))
    error, estimate = abs(cut.value - whole.value), cut.profile.get("error_estimate", 0)
    if error > estimate + 1e-12:
        raise RuntimeError(f"{name}: the error is {error}, and its estimate {estimate}")
    seconds = f"{number(whole.seconds)} / {number(cut.seconds)}"
    cells = [f"`{name}`", seconds, f"{whole.mebibytes} / {cut.mebibytes}", f"{error:.1e}"]
    if options.ranks > 1:
        return cells
    return [*cells, f"{estimate:.1e}", number(cut.profile["compress"]["ratio"])]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --only pieces", description=__doc__)
    parser.add_argument("--qubits", type=int, default=24)
    parser.add_argument("--bound", type=float, default=1e-3, help="under a quarter of the state")
    parser.add_argument("--ranks", type=int, default=1, help="split the state, and do not compress")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--cases", nargs="+", choices=CIRCUITS, default=list(CIRCUITS))
    options = parser.parse_args()
    header = ["Circuit", "Seconds, whole / in pieces", "MiB", "Error"]
    header += [] if options.ranks > 1 else ["Estimate", "Ratio"]
    with tempfile.TemporaryDirectory() as folder:
        print(table(header, [measure(name, options, Path(folder)) for name in options.cases]))


if __name__ == "__main__":
    main()
