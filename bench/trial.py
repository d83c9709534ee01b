"""One contender on one case, in a process of its own.

Peers bring their own OpenMP and LLVM, set floating-point modes, and may crash: none of that must
reach another contender.
"""

import multiprocessing
import statistics
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from bench.agreement import check_agreement
from bench.cases import Case
from bench.contenders import Contender
from bench.engine import Job, Options, Precision
from bench.results import Setup
from bench.tuning import time_calls, tune

_REPEAT_SECONDS = 0.2

_job: Job  # set in the child, whose only job it is


def _start(contender: Contender, case: Case, options: Options) -> Setup:
    global _job
    engine = contender.create_engine(options)
    if contender.is_peer:
        setup = tune(engine, case)
    else:
        settings = engine.likeliest_settings(case.circuit)
        setup = Setup(engine.version(), settings, case.rows, slow=False)
    _job = engine.prepare(case.circuit, case.table(setup.timed_rows), setup.settings)
    if not setup.slow:
        _job.run()
    return setup


def _repeat() -> float:
    return statistics.median(time_calls(_job.run, _REPEAT_SECONDS))


def _save(reference: Path) -> None:
    np.save(reference, _job.results())


def _check(reference: Path, rows: int, precision: Precision) -> float:
    return check_agreement(_job.results(), np.load(reference, mmap_mode="r")[:rows], precision)


class ProcessTrial:
    """The parent's handle. Each method waits for the child, and raises what the child raised."""

    def __init__(
        self,
        child: ProcessPoolExecutor,
        contender: Contender,
        case: Case,
        options: Options,
        reference: Path,
    ) -> None:
        self._child = child
        self._precision = contender.precision
        self._reference = reference
        self.setup = child.submit(_start, contender, case, options).result()
        if not reference.exists():
            child.submit(_save, reference).result()

    def repeat(self) -> float:
        return self._child.submit(_repeat).result()

    def check(self) -> float:
        rows = self.setup.timed_rows
        return self._child.submit(_check, self._reference, rows, self._precision).result()


def fresh_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@contextmanager
def in_processes(case: Case, options: Options) -> Iterator[Callable[[Contender], ProcessTrial]]:
    with ExitStack() as stack:
        reference = Path(stack.enter_context(tempfile.TemporaryDirectory()), "reference.npy")
        yield lambda contender: ProcessTrial(
            stack.enter_context(fresh_process()), contender, case, options, reference
        )
