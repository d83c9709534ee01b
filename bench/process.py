"""Measures the qrun process: its start-up, its compile time and its peak memory."""

import json
import os
import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.cases import Case, parse_case
from bench.circuit import Angle, Circuit, Gate
from bench.engine import BUILD, Options
from bench.markdown import milliseconds, number, table
from bench.results import Spread
from bench.tuning import time_calls

_START_UP_QUBITS = 17
_GATE_COUNTS = [10_000, 100_000, 1_000_000]
# Each has far more results than one chunk holds: many short rows, many long ones, and large states.
_MEMORY_CASES = ["qaoa-4x4194304", "qaoa-12x16384", "qaoa-24x4"]


@dataclass(frozen=True)
class CompileTime:
    gates: int
    parse_and_compile: Spread
    plan: Spread


@dataclass(frozen=True)
class MemoryUse:
    """In bytes."""

    name: str
    result: int
    states: int  # one for each thread, or for each row of a chunk if those are fewer
    chunk: int
    peak: int

    @property
    def rest(self) -> int:
        """Negative if the threads share a state."""
        return self.peak - self.states - self.chunk


@dataclass(frozen=True)
class ProcessResult:
    start_up_qubits: int
    start_up: Spread
    compiles: list[CompileTime]
    memory: list[MemoryUse]


class Qrun:
    """Runs qrun on a case, from files and to a file in `folder`."""

    def __init__(self, case: Case, folder: Path, options: Options) -> None:
        source, table, self.out = folder / "in.qasm", folder / "in.npy", folder / "out.npy"
        source.write_text(case.circuit.qasm())
        self._command: list[str | Path] = [BUILD / "bin" / "qrun", source, "-o", self.out]
        self._command += ["--device", "cpu", "--threads", str(options.threads), "--profile=json"]
        if case.circuit.columns:
            np.save(table, case.table(case.rows))
            self._command += ["--params", table]
        held = {"QVMAP_ISA": options.instruction_set} if options.instruction_set else {}
        self._environment = os.environ | held

    def run(self) -> Any:
        """The run's profile."""
        done = subprocess.run(self._command, env=self._environment, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"qrun exited with {done.returncode}: {done.stderr}")
        return json.loads(done.stderr)


def random_circuit(gate_count: int, qubits: int = 10, columns: int = 16) -> Circuit:
    """Half rotations and half CX, on random qubits: little of it cancels or merges."""
    source = random.Random(0)

    def gate(number: int) -> Gate:
        if number % 2:
            return Gate("cx", tuple(source.sample(range(qubits), 2)))
        angle = Angle(source.randrange(columns), round(source.uniform(0.1, 2), 6))
        return Gate(source.choice(["rx", "ry", "rz"]), (source.randrange(qubits),), angle)

    return Circuit(qubits, tuple(map(gate, range(gate_count))))


def measure_start_up(qubits: int, folder: Path, options: Options) -> Spread:
    qrun = Qrun(Case("empty", Circuit(qubits, ()), 1), folder, options)
    qrun.run()
    return Spread.of([time_calls(qrun.run, 0)[0] for _ in range(4 * options.repeats)])


def measure_compile(gates: int, folder: Path, options: Options) -> CompileTime:
    qrun = Qrun(Case("random", random_circuit(gates), 1), folder, options)
    profiles = [qrun.run() for _ in range(min(options.repeats, 3))]
    if any(profile["cache_hits"] for profile in profiles):
        raise RuntimeError("qrun took the circuit from its cache, so no compile was timed")
    stages = [profile["seconds"] for profile in profiles]
    return CompileTime(
        gates,
        Spread.of([stage["parse"] + stage["compile"] for stage in stages]),
        Spread.of([stage["plan"] for stage in stages]),
    )


def measure_memory(case: Case, folder: Path, options: Options) -> MemoryUse:
    qrun = Qrun(case, folder, options)
    profile = qrun.run()
    outcomes = 2**case.circuit.qubits
    return MemoryUse(
        case.name,
        result=qrun.out.stat().st_size,
        states=min(options.threads, profile["chunk_rows"]) * 16 * outcomes,
        chunk=profile["chunk_rows"] * 8 * (outcomes + case.circuit.columns),
        peak=profile["peak_bytes"],
    )


def measure_process(options: Options) -> ProcessResult:
    # Not in /tmp, which may be memory.
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        return ProcessResult(
            _START_UP_QUBITS,
            measure_start_up(_START_UP_QUBITS, folder, options),
            [measure_compile(gates, folder, options) for gates in _GATE_COUNTS],
            [measure_memory(parse_case(case), folder, options) for case in _MEMORY_CASES],
        )


def process_tables(result: ProcessResult) -> str:
    start_up = (
        f"A whole process on an empty {result.start_up_qubits}-qubit circuit, writing .npy: "
        f"{milliseconds(result.start_up)} ms."
    )
    compiles = table(
        ["Gates", "Parse and compile, ms", "µs a gate", "Plan, ms"],
        (
            [
                f"{entry.gates:,}",
                milliseconds(entry.parse_and_compile),
                number(1e6 * entry.parse_and_compile.median / entry.gates),
                milliseconds(entry.plan),
            ]
            for entry in result.compiles
        ),
    )
    memory = table(
        ["Case", "Result, MB", "States in flight, MB", "Chunk, MB", "Peak RSS, MB", "The rest, MB"],
        (
            [
                entry.name,
                *(
                    number(size / 1e6)
                    for size in (entry.result, entry.states, entry.chunk, entry.peak, entry.rest)
                ),
            ]
            for entry in result.memory
        ),
    )
    return f"{start_up}\n\n{compiles}\n\n{memory}"
