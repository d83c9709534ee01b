"""The first call of a new process beside the second. Nothing else has touched the GPU there."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bench.cases import Case
from bench.gpu.card import address
from bench.gpu.library import Context, Executable, Library

EXTRA_SECONDS = 0.02  # the most that the first call may take beyond the second


@dataclass(frozen=True)
class FirstCall:
    """In seconds."""

    name: str
    context: float
    plan: float
    first: float
    second: float


def _measure(library_folder: Path, device: str, case: Case) -> FirstCall:
    library, rows = Library(library_folder), case.table(case.rows)
    marks = [time.perf_counter()]

    def lap() -> float:
        marks.append(time.perf_counter())
        return marks[-1] - marks[-2]

    with closing(Context(library, device, "auto")) as context:
        context_seconds = lap()
        table = context.allocate(rows.nbytes)
        out = context.allocate(8 * case.rows << case.circuit.qubits)
        context.copy(table, address(rows), rows.nbytes)
        lap()
        with closing(Executable(context, case.circuit, "f64")) as executable:
            plan = lap()
            executable.run(table, case.rows, out)
            first = lap()
            executable.run(table, case.rows, out)
            return FirstCall(case.name, context_seconds, plan, first, lap())


def measure_first_call(library_folder: Path, device: str, case: Case) -> FirstCall:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(_measure, library_folder, device, case).result()
