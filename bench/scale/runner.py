"""Runs cases in turns, each in a process that is limited to some of the cores."""

import ctypes
import statistics
import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bench import timing
from bench.agreement import TOLERANCES
from bench.aligned import aligned_empty
from bench.cases import Case
from bench.child import Child, allowed_cores
from bench.gpu.card import address
from bench.gpu.library import ADAPTER, Context, Executable, Library
from bench.machine import PeakMemory, status_field
from bench.native import bind
from bench.results import Spread
from bench.tuning import time_calls

_REPEAT_SECONDS = 0.05


@dataclass(frozen=True)
class Footprint:
    plan_seconds: float
    peak_bytes: int  # above the idle process, with the table and the results
    threads: int  # that the library started, and the caller's
    workspace_bytes: int  # the states in flight
    state_traffic: float  # the bytes that all rows' passes load and store


class Runner:
    """In a new process, whose memory and threads are one case's. qvmap chooses the threads."""

    def start(self, folder: Path, case: Case) -> Footprint:
        library, others = Library(folder), status_field("Threads") - 1
        memory = PeakMemory()
        self._table = case.table(case.rows)
        self._out = aligned_empty((case.rows, 2**case.circuit.qubits))
        self._plan = partial(Executable, Context(library, "cpu"), case.circuit, "f64")
        self._executable = self._plan()
        self._run()
        adapter, handle = ctypes.CDLL(str(folder / ADAPTER)), self._executable.handle
        footprint = Footprint(
            self._executable.planning_seconds,
            memory.growth(),
            status_field("Threads") - others,
            bind(adapter.traffic_workspace_bytes, ctypes.c_uint64, ctypes.c_void_p)(handle),
            case.rows * bind(adapter.traffic_state_bytes, ctypes.c_double, ctypes.c_void_p)(handle),
        )
        if not abs(self._out.sum(axis=1) - 1).max() <= TOLERANCES["f64"]:
            raise ValueError(f"{case.name}: a row's probabilities do not add up to 1")
        return footprint

    def _run(self) -> None:
        self._executable.run(address(self._table), len(self._table), address(self._out))

    def plan_again(self) -> float:
        with closing(self._plan()) as executable:
            return executable.planning_seconds

    def repeat(self) -> float:
        return statistics.median(time_calls(self._run, _REPEAT_SECONDS))


def in_turns(
    runs: list[tuple[Case, int]], folder: Path, repeats: int
) -> list[tuple[Footprint, Spread]]:
    """Each run is a case, and the number of cores to which its process is limited."""
    with ExitStack() as stack:
        children = []
        for _, cores in runs:
            served, variables = "bench.scale.runner:Runner", {"OPENBLAS_NUM_THREADS": "1"}
            child = Child(Path(sys.executable), served, allowed_cores()[:cores], variables)
            children.append(stack.enter_context(closing(child)))
        footprints = [
            c.ask("start", folder, case) for c, (case, _) in zip(children, runs, strict=True)
        ]
        spreads = timing.in_turns((partial(child.ask, "repeat") for child in children), repeats)
        plans = timing.in_turns((partial(child.ask, "plan_again") for child in children), repeats)
    return [
        (replace(footprint, plan_seconds=plan.median), spread)
        for footprint, plan, spread in zip(footprints, plans, spreads, strict=True)
    ]
