"""What is measured. Contenders take turns in every repeat, and results are checked first."""

import multiprocessing
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from bench.agreement import check_agreement
from bench.cases import CPU_SHAPES
from bench.engine import BUILD, Options
from bench.results import Spread
from bench.timing import in_turns
from bench.vmap import ours, peer
from bench.vmap.programs import Program, per_element_loop, triple_copy

CATALYST = "Catalyst"
BATCHED = "batched"
# Each lowering's text, if not Catalyst's own export, and its passes, if not the whole pipeline.
LOWERINGS: dict[str, tuple[Callable[[Program], str] | None, str | None]] = {
    "per-element loop": (per_element_loop, "qv-bufferize"),
    "slice, triple copy": (triple_copy, ""),
    "slice, in place": (None, "qv-scatter-to-slice,qv-unpeel,qv-simplify,qv-bufferize"),
    BATCHED: (None, None),
}

BY_WIRES = [Program("empty", wires, 1) for wires in range(1, 25)]
BY_ROWS = [Program("empty", 15, 2**bits) for bits in range(11)]
ONE_ROW = [Program(name, wires, 1) for name in ("empty", "hea") for wires in (2, 4, 10, 16, 20)]
# From 64 MiB of results up.
LARGE = [
    Program("empty", wires, rows) for wires, rows in [(26, 1), (20, 9), (15, 1024), (8, 40001)]
]
LARGE += [Program("empty", wires, 2 ** (23 - wires)) for wires in (23, 15, 4, 3, 1)]
WIDTHS = [Program("empty", wires, 3) for wires in (10, 28)]
HEA = [Program("hea", wires, rows) for wires, rows in CPU_SHAPES if wires <= 16]

_TURN_SECONDS = 0.05
# A series ends with the first point at which compiling and one run take longer than this.
_GIVE_UP_SECONDS = 3.0


@dataclass(frozen=True)
class Times:
    compile: float
    run: Spread


@dataclass(frozen=True)
class Point:
    program: Program
    times: dict[str, Times]


@dataclass(frozen=True)
class Pair:
    program: Program
    ours: Spread
    other: Spread

    @property
    def ratio(self) -> float:
        """Ours over the other: the median of the turns' own ratios."""
        return float(np.median(np.divide(self.ours.repeats, self.other.repeats)))


@dataclass(frozen=True)
class Width:
    program: Program
    lines: int
    compile: Spread


@dataclass(frozen=True)
class VmapResult:
    versions: str
    by_wires: list[Point]
    by_rows: list[Point]
    one_row: list[Pair]  # beside the call without vmap
    zeros: list[Pair]  # beside memset, which some processors do twice as fast with zeros
    ones: list[Pair]
    widths: list[Width]
    warm: list[Pair]  # beside Catalyst
    first: list[Pair]
    first_in_file: list[Pair]


class Laboratory:
    def __init__(self, catalyst: ProcessPoolExecutor, folder: Path, options: Options) -> None:
        self._catalyst, self._folder, self._options = catalyst, folder, options

    def _source(self, program: Program, write: Callable[[Program], str] | None = None) -> Path:
        path = self._folder / f"{program.workload}-{program.wires}-{program.rows}.mlir"
        if write:
            path = self._folder / "written.mlir"
            path.write_text(write(program))
        elif not path.exists():
            path.write_text(self._catalyst.submit(peer.export, program).result())
        return path

    def _function(self, program: Program, lowering: str = BATCHED) -> "closing[ours.Function]":
        write, passes = LOWERINGS[lowering]
        source = self._source(program, write)
        return closing(ours.Function(source, passes, program, self._options.threads))

    def _start_catalyst(self, program: Program, reference: ours.Function) -> tuple[float, float]:
        seconds = self._catalyst.submit(peer.compile_and_run, program).result()
        np.save(self._folder / "reference.npy", reference.result)
        self._catalyst.submit(peer.check, self._folder / "reference.npy").result()
        return seconds

    def _run_catalyst(self) -> float:
        return self._catalyst.submit(peer.run, _TURN_SECONDS).result()

    def _point(self, program: Program, names: list[str]) -> Point:
        with ExitStack() as stack:
            reference = stack.enter_context(self._function(program))
            compiles, runs = {}, list[Callable[[], float]]()
            for name in names:
                if name == CATALYST:
                    compiles[name] = self._start_catalyst(program, reference)[0]
                    runs.append(self._run_catalyst)
                    continue
                function = stack.enter_context(self._function(program, name))
                check_agreement(function.result, reference.result, "f64")
                compiles[name] = function.compile_seconds
                runs.append(partial(function.run, _TURN_SECONDS))
            spreads = in_turns(runs, min(self._options.repeats, 3))
        times = {name: Times(compiles[name], run) for name, run in zip(names, spreads, strict=True)}
        return Point(program, times)

    def series(self, programs: list[Program]) -> list[Point]:
        names, points = [*LOWERINGS, CATALYST], []
        for program in programs:
            points.append(self._point(program, names))
            times = points[-1].times
            names = [x for x in names if times[x].compile + times[x].run.median < _GIVE_UP_SECONDS]
        return points

    def one_row(self, program: Program) -> Pair:
        """Each repeat compiles both anew, and they share a result: where a function and its buffers
        lie in memory changes a short call's time by more than is measured here."""
        turns = []
        with ExitStack() as stack:
            for _ in range(2 * self._options.repeats):
                mapped = stack.enter_context(self._function(program))
                plain = stack.enter_context(self._function(replace(program, rows=None)))
                check_agreement(mapped.result, plain.result[None], "f64")
                plain.result = mapped.result
                runs = [partial(function.run, _TURN_SECONDS / 5) for function in (mapped, plain)]
                turns.append([spread.median for spread in in_turns(list(runs), 5)])
        return Pair(program, *(Spread.of(list(seconds)) for seconds in zip(*turns, strict=True)))

    def beside_memset(self, program: Program, byte: int) -> Pair:
        with self._function(program) as function:
            if (function.result[:, 0] != 1).any() or function.result[:, 1:].any():
                raise ValueError("the empty circuit's probabilities are wrong")
            runs = [
                partial(function.run, _TURN_SECONDS),
                partial(function.memset, byte, _TURN_SECONDS),
            ]
            return Pair(program, *in_turns(list(runs), 2 * self._options.repeats))

    def widths(self, programs: list[Program]) -> list[Width]:
        def compile_seconds(source: Path) -> float:
            with closing(ours.Module(source, None, self._options.threads)) as module:
                return module.compile_seconds

        sources = [self._source(program) for program in programs]
        compiles = [partial(compile_seconds, source) for source in sources]
        spreads = in_turns(list(compiles), 4 * self._options.repeats)
        return list(map(Width, programs, map(ours.lowered_lines, sources), spreads))

    def beside_catalyst(self, program: Program) -> tuple[Pair, Pair, Pair]:
        """The warm run, and the time to the first result in memory and in a file."""
        repeats = min(self._options.repeats, 3)
        with self._function(program) as function:
            qrun = partial(ours.qrun_seconds, self._source(program), program, self._options.threads)
            in_memory, in_file, theirs = in_turns(
                [
                    partial(qrun, False),
                    partial(qrun, True),
                    lambda: sum(self._start_catalyst(program, function)),
                ],
                repeats,
            )
            warm = in_turns([partial(function.run, 0.2), self._run_catalyst], repeats)
        return (
            Pair(program, *warm),
            Pair(program, in_memory, theirs),
            Pair(program, in_file, theirs),
        )


def measure_vmap(options: Options, announce: Callable[[str], None]) -> VmapResult:
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as catalyst,
        tempfile.TemporaryDirectory(dir=BUILD) as folder,
    ):
        laboratory = Laboratory(catalyst, Path(folder), options)
        announce("vmap: 10 and 28 wires")
        widths = laboratory.widths(WIDTHS)
        announce("vmap: one row beside the plain call")
        one_row = list(map(laboratory.one_row, ONE_ROW))
        announce("vmap: the empty circuit beside memset")
        zeros, ones = ([laboratory.beside_memset(p, byte) for p in LARGE] for byte in (0, 1))
        announce("vmap: each lowering, by wires")
        by_wires = laboratory.series(BY_WIRES)
        announce("vmap: each lowering, by rows")
        by_rows = laboratory.series(BY_ROWS)
        announce("vmap: hea beside Catalyst")
        warm, first, in_file = map(list, zip(*map(laboratory.beside_catalyst, HEA), strict=True))
        return VmapResult(
            peer.versions(), by_wires, by_rows, one_row, zeros, ones, widths, warm, first, in_file
        )
