"""How time and memory grow with ten times the rows or the gates, and time with the threads.

It needs only NumPy, libqvmap and the adapter, so it runs where qvmap cannot be built. The kernels
are the first tier's.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from bench import timing
from bench.agreement import TOLERANCES
from bench.cases import Case, select_cases
from bench.child import Child, allowed_cores
from bench.command import positive, publish
from bench.engine import BUILD
from bench.gpu.card import address
from bench.gpu.library import ADAPTER, Context, Executable, Library
from bench.machine import PeakMemory, status_field
from bench.markdown import milliseconds, number, table
from bench.peaks import Probe
from bench.results import Spread
from bench.tuning import time_calls

_GROWTH_CASES = ["hea-4x65536", "qaoa-12x256", "brick-16x16", "hea-20x2"]
_THREAD_CASES = ["hea-4x262144", "brick-8x16384", "qaoa-12x1024", "hea-16x64", "hea-20x16"]
_THREAD_CASES += ["hea-24x1"]
_FACTOR, _MOST_GROWTH = 10, 11
_LEAST_EFFICIENCY = 0.75
_REPEAT_SECONDS = 0.05


@dataclass(frozen=True)
class Footprint:
    plan_seconds: float
    peak_bytes: int  # above the idle process, with the table and the results
    threads: int  # that the library started, and the caller's


class Runner:
    """In a new process, whose memory and threads are one case's. qvmap chooses the threads."""

    def start(self, folder: Path, case: Case) -> Footprint:
        library, others = Library(folder), status_field("Threads") - 1
        memory = PeakMemory()
        self._table, self._out = (
            case.table(case.rows),
            np.empty((case.rows, 2**case.circuit.qubits)),
        )
        context, start = Context(library, "cpu"), time.perf_counter()
        self._executable = Executable(context, case.circuit, "f64")
        plan_seconds = time.perf_counter() - start
        self._run()
        footprint = Footprint(plan_seconds, memory.growth(), status_field("Threads") - others)
        if not abs(self._out.sum(axis=1) - 1).max() <= TOLERANCES["f64"]:
            raise ValueError(f"{case.name}: a row's probabilities do not add up to 1")
        return footprint

    def _run(self) -> None:
        self._executable.run(address(self._table), len(self._table), address(self._out))

    def repeat(self) -> float:
        return min(time_calls(self._run, _REPEAT_SECONDS))


def in_turns(
    runs: list[tuple[Case, int]], folder: Path, repeats: int
) -> list[tuple[Footprint, Spread]]:
    """Each run is a case, and the number of cores to which its process is limited."""
    with ExitStack() as stack:
        children = []
        for _, cores in runs:
            served, variables = "bench.scale:Runner", {"OPENBLAS_NUM_THREADS": "1"}
            child = Child(Path(sys.executable), served, allowed_cores()[:cores], variables)
            children.append(stack.enter_context(closing(child)))
        footprints = [
            c.ask("start", folder, case) for c, (case, _) in zip(children, runs, strict=True)
        ]
        spreads = timing.in_turns((partial(child.ask, "repeat") for child in children), repeats)
    return list(zip(footprints, spreads, strict=True))


def _growth(ratio: float) -> str:
    return number(ratio) + " **missed**" * (ratio > _MOST_GROWTH)


def _deeper(case: Case, factor: int) -> Case:
    return replace(case, circuit=replace(case.circuit, gates=case.circuit.gates * factor))


def growth_row(case: Case, cores: int, folder: Path, repeats: int) -> list[str]:
    cases = [case, replace(case, rows=_FACTOR * case.rows)]
    cases += [_deeper(case, _FACTOR), _deeper(case, _FACTOR**2)]
    few = max(min(case.rows, cores), case.rows // _FACTOR)
    cases[3:] = [replace(cases[2], rows=few), replace(cases[3], rows=few)]
    found = in_turns([(own, cores) for own in cases], folder, repeats)
    row = [f"`{case.name}`", milliseconds(found[0][1]), number(found[0][0].peak_bytes / 1e6)]
    for before, after in (0, 1), (0, 2), (3, 4):
        (small, quick), (large, slow) = found[before], found[after]
        row += [_growth(slow.median / quick.median), _growth(large.peak_bytes / small.peak_bytes)]
    return [*row, _growth(found[4][0].plan_seconds / found[3][0].plan_seconds)]


def growth_table(cases: list[Case], cores: int, folder: Path, repeats: int) -> str:
    header = ["Case", "ms", "MB", "10x rows: time", "memory", "10x gates: time", "memory"]
    header += ["From 10x to 100x: time", "memory", "planning"]
    return table(header, (growth_row(case, cores, folder, repeats) for case in cases))


def thread_rows(
    cases: list[Case], counts: list[int], folder: Path, repeats: int
) -> Iterator[list[str]]:
    probe, cores = Probe(folder), allowed_cores()
    fmas = [probe.fmas_per_second(cores[:count]) for count in counts]
    bandwidths = [probe.bytes_per_second(cores[:count]) for count in counts]
    for name, unit, (one, *more) in ("FMA peak", "G", fmas), ("Bandwidth", "GB", bandwidths):
        yield [
            name,
            f"{number(one / 1e9)} {unit}/s",
            *(number(own / one) for own in more),
            *[""] * 3,
        ]
    for case in cases:
        found = in_turns([(case, count) for count in counts], folder, repeats)
        gains = [found[0][1].median / seconds.median for _, seconds in found]
        is_within = all(f.threads <= count for (f, _), count in zip(found, counts, strict=True))
        yield [
            f"`{case.name}`",
            f"{milliseconds(found[0][1])} ms",
            *map(number, gains[1:]),
            "met" if gains[-1] >= _LEAST_EFFICIENCY * counts[-1] else "**missed**",
            # A virtual machine's cores may be halves of real ones.
            f"{gains[-1] * fmas[0] / fmas[-1]:.0%}",
            "no" if is_within else "**yes**",
        ]


def threads_table(cases: list[Case], cores: int, folder: Path, repeats: int) -> str:
    counts = sorted({cores, *(2**power for power in range(cores.bit_length()))})
    header = ["Case", "1 core", *(f"Gain on {count}" for count in counts[1:])]
    header += [
        f"At least {_LEAST_EFFICIENCY * cores:g}",
        "Of the FMA peak's gain",
        "More threads than cores",
    ]
    return table(header, thread_rows(cases, counts, folder, repeats))


def main() -> int:
    tables = {"threads": (threads_table, _THREAD_CASES), "growth": (growth_table, _GROWTH_CASES)}
    parser = argparse.ArgumentParser(prog="./dev bench --only scale", description=__doc__)
    add, cores = parser.add_argument, len(allowed_cores())
    add("--tables", nargs="+", choices=list(tables), default=list(tables), help="default: both")
    add("--cases", nargs="+", metavar="CASE", help="FAMILY-QUBITSxROWS")
    add("--threads", type=positive, default=cores, help="the most; default: all")
    add("--repeats", type=positive, default=5, help="default: %(default)s")
    library = f"where libqvmap and {ADAPTER} are (default: build/runtime)"
    add("--library", type=Path, default=BUILD / "runtime", metavar="FOLDER", help=library)
    add("--out", type=Path, default=BUILD / "bench", metavar="FOLDER", help="for scale.md")
    arguments = parser.parse_args()
    if arguments.threads > cores:
        parser.error(f"--threads is above the {cores} cores that this process may use")
    if not (arguments.library / ADAPTER).exists():
        parser.error(f"{arguments.library} has no {ADAPTER}; build the target qvmap_gpu_adapter")
    settings = arguments.threads, arguments.library.resolve(), arguments.repeats
    try:
        sections = (
            measure(select_cases(arguments.cases or standard), *settings)
            for measure, standard in map(tables.__getitem__, arguments.tables)
        )
        publish(arguments.out, "scale", arguments.threads, sections)
    except (RuntimeError, ValueError) as error:
        sys.exit(f"bench: error: {error}")
    return 0


if __name__ == "__main__":
    # By its own name, under which the children pickle their answers.
    from bench import scale

    sys.exit(scale.main())
