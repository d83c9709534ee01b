"""One contender on one case: a new process for each setting, of which the fastest is kept."""

import math
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass

from bench.agreement import check_agreement
from bench.cases import Case, Table
from bench.child import Child, allowed_cores
from bench.engine import Options, Settings
from bench.results import Setup
from bench.train.contenders import Trainer
from bench.tuning import descend, rows_within

_REPEAT_SECONDS = 0.2
_SLOW_SECONDS = 5.0
# A peer that takes any number of rows is tuned on this many.
_SAMPLE_ROWS = 16


@dataclass(frozen=True)
class FirstResult:
    """Seconds until all of a case's rows are known."""

    after_imports: float
    whole_process: float
    is_scaled: bool

    def with_other_rows(self, seconds: float) -> "FirstResult":
        return FirstResult(self.after_imports + seconds, self.whole_process + seconds, seconds > 0)


class Process(Child):
    """A Trainee that has had its first result on `rows` rows."""

    def __init__(
        self, trainer: Trainer, case: Case, settings: Settings, rows: int, options: Options
    ) -> None:
        threads = options.threads
        variables = {"OMP_NUM_THREADS": str(1 if settings.get("openmp") == "one" else threads)}
        if options.instruction_set:
            variables["QVMAP_ISA"] = options.instruction_set
        spawned, cores = time.monotonic(), allowed_cores()[:threads]
        super().__init__(trainer.python, "bench.train.trainee:Trainee", cores, variables)
        try:
            answer = self.ask("start", trainer.engine, case.name, settings, rows)
        except BaseException:
            self.close()
            raise
        self.version, imported, done = answer
        self.first = FirstResult(done - imported, done - spawned, False)


def first_rows(trainer: Trainer, case: Case) -> int:
    if trainer.call_amplitudes:
        return min(case.rows, max(1, trainer.call_amplitudes >> case.circuit.qubits))
    return min(case.rows, _SAMPLE_ROWS) if trainer.is_peer else case.rows


class TrainingTrial:
    """Without a reference, its own results become one. Every setting tried must agree with it."""

    _process: Process

    def __init__(
        self,
        trainer: Trainer,
        case: Case,
        options: Options,
        reference: Table | None,
        stack: ExitStack,
    ) -> None:
        self._trainer, self.reference = trainer, reference
        # For each setting, those of its processes.
        self.firsts: list[list[FirstResult]] = []
        rows, least = first_rows(trainer, case), math.inf

        def start(settings: Settings) -> Process:
            process = Process(trainer, case, settings, rows, options)
            stack.enter_context(closing(process))
            self._check(process, rows)
            return process

        def cost(settings: Settings) -> float:
            nonlocal least
            firsts = []
            for _ in range(trainer.starts - 1):
                with closing(start(settings)) as spare:
                    firsts.append(spare.first)
            process = start(settings)
            seconds: float = process.ask("repeat", rows, rows, _REPEAT_SECONDS)
            others = seconds * (case.rows - rows) / rows
            self.firsts.append([f.with_other_rows(others) for f in [*firsts, process.first]])
            if seconds >= least:
                process.close()
                return seconds
            if least < math.inf:
                self._process.close()
            self._process, least = process, seconds
            return seconds

        settings, _ = descend(trainer.choices, cost)
        timed = rows_within(options.call_seconds, least / rows, case.rows, rows)
        self._call_rows = rows if trainer.call_amplitudes else timed
        slow = least * timed / rows > _SLOW_SECONDS
        self.setup = Setup(self._process.version, settings, timed, slow)

    def _check(self, process: Process, rows: int) -> float:
        found = process.ask("results")
        if self.reference is None:
            self.reference = found
        expected = self.reference[:rows, : None if self._trainer.has_gradients else 1]
        return check_agreement(found, expected, self._trainer.precision)

    def repeat(self) -> float:
        rows = self.setup.timed_rows
        seconds: float = self._process.ask("repeat", rows, self._call_rows, _REPEAT_SECONDS)
        return seconds

    def check(self) -> float:
        return self._check(self._process, self.setup.timed_rows)
