"""A contender's side of the comparison: one engine, and the job that it has ready."""

import statistics
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench.agreement import check_agreement
from bench.cases import Case, parse_case
from bench.contenders import Contender
from bench.engine import Job, Options, Settings
from bench.machine import PeakMemory
from bench.tuning import time_calls


@dataclass(frozen=True)
class FirstCall:
    """In seconds."""

    preparing: float
    running: float


class Worker:
    _job: Job | None = None

    def start(self, contender: Contender, options: Options) -> str:
        """Runs a tiny circuit, so that no case pays for what a process does once."""
        self._contender, self._engine = contender, contender.create_engine(options)
        case = parse_case("brick-3x1")
        settings = {**self._engine.likeliest_settings(case.circuit), "parallel": "rows", "batch": 1}
        self.prepare(case, settings, range(1))
        self.release()
        return self._engine.version()

    def offer(self, case: Case) -> tuple[Mapping[str, Sequence[int | str]], int]:
        """The settings to try, and the gates that it would have to trace."""
        return self._engine.choices(case.circuit), self._engine.traced_gates(case.circuit)

    def prepare(self, case: Case, settings: Settings, rows: range) -> FirstCall:
        self.release()
        if self._contender.is_peer:
            case = replace(case, circuit=case.circuit.without_resets())
        self._case, self._rows = case, slice(rows.start, rows.stop)
        table = case.table(rows.stop)[self._rows]
        prepare = self._engine.prepare_gradients if case.gradients else self._engine.prepare
        self._memory = PeakMemory()
        start = time.perf_counter()
        self._job = prepare(case.circuit, table, settings)
        call = FirstCall(time.perf_counter() - start, time_calls(self._job.run, 0)[0])
        self._job.settle()
        return call

    def repeat(self, at_least_seconds: float) -> float:
        assert self._job
        return statistics.median(time_calls(self._job.run, at_least_seconds))

    def costs(self) -> tuple[int, float | None]:
        """The most bytes that the job has taken, and the operations that it counts."""
        assert self._job
        return self._memory.growth(), self._job.operations

    def save(self, reference: Path) -> None:
        assert self._job
        np.save(reference, self._job.results())

    def check(self, reference: Path) -> float:
        assert self._job
        expected = np.load(reference, mmap_mode="r")[self._rows]
        gates = len(self._case.circuit.gates)
        return check_agreement(self._job.results(), expected, self._contender.precision, gates)

    def release(self) -> None:
        if self._job:
            self._job.close()
        self._job = None
