"""Times an expectation value with its whole gradient against the value alone.

The observable is the sum of Z on all qubits. Tables and results are on the card.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from statistics import median

import numpy as np

from bench import markdown
from bench.cases import Case
from bench.engine import DTYPES, Precision
from bench.gpu.card import Array, address
from bench.gpu.engine import Site
from bench.gpu.library import Context, Executable, Library
from bench.tuning import time_calls

SHAPES = [(4, 2**20), (8, 2**18), (12, 2**14), (16, 2**10), (20, 64), (24, 8)]

_SECONDS = 0.05
_STEP = 1e-6
_TOLERANCES = {"f64": 1e-6, "f32": 1e-3}

# Takes a case, and returns a call that waits for the card and gives all rows' gradients.
Peer = Callable[[Case], Callable[[], Array]]


@dataclass(frozen=True)
class Finding:
    name: str
    precision: Precision
    value_seconds: float
    gradient_seconds: float
    peer_seconds: float | None
    error: float  # the worst against central differences and the peer, for a slope of 1

    @property
    def has_failed(self) -> bool:
        return not self.error <= _TOLERANCES[self.precision]


def _time(run: Callable[[], object]) -> float:
    run()
    return median(time_calls(run, _SECONDS))


def _slopes(site: Site, context: Context, case: Case, table: Array, direction: Array) -> Array:
    """Of each row's value along the direction, by central differences in f64."""
    ends = site.card.xp.empty((2, case.rows))
    with closing(Executable(context, case.circuit, "f64", "value")) as executable:
        for end, sign in zip(ends, (1, -1), strict=True):
            moved = table + sign * _STEP * direction
            site.card.wait()
            executable.run(address(moved), case.rows, address(end))
    return (ends[0] - ends[1]) / (2 * _STEP)


def _measure(
    site: Site, context: Context, case: Case, precision: Precision, peer: Peer | None
) -> Finding:
    xp, rows, columns = site.card.xp, case.rows, case.circuit.columns
    table = xp.asarray(case.table(rows))
    direction = xp.asarray(np.random.default_rng(1).normal(0, columns**-0.5, columns))
    values = xp.full(rows, xp.nan, DTYPES[precision])
    gradients = xp.full((rows, columns), xp.nan, DTYPES[precision])
    site.card.wait()
    buffers = address(table), rows, address(values)
    with closing(Executable(context, case.circuit, precision, "value")) as forward:
        value_seconds = _time(lambda: forward.run(*buffers))
    with closing(Executable(context, case.circuit, precision, "gradient")) as both:
        gradient_seconds = _time(lambda: both.differentiate(*buffers, address(gradients)))
    slopes = _slopes(site, context, case, table, direction)
    errors = [abs((gradients * direction).sum(axis=1) - slopes).max()]
    peer_seconds = None
    if peer and precision == "f64":
        run = peer(case)
        peer_seconds = _time(run)
        errors.append(abs(xp.from_dlpack(run()) - gradients).max())
    error = float(np.max([float(e) for e in errors])) / max(float(abs(slopes).max()), 1)
    return Finding(case.name, precision, value_seconds, gradient_seconds, peer_seconds, error)


def measure(
    site: Site, cases: list[Case], precisions: list[Precision], peer: Peer | None
) -> Iterator[Finding]:
    with closing(Context(Library(site.library_folder), site.card.device, site.jit)) as context:
        for precision in precisions:
            for case in cases:
                yield _measure(site, context, case, precision, peer)
                site.card.release()


def as_markdown(findings: list[Finding]) -> str:
    def cells(f: Finding) -> list[str]:
        own = [1e3 * f.value_seconds, 1e3 * f.gradient_seconds]
        own.append(f.gradient_seconds / f.value_seconds)
        peer = [1e3 * f.peer_seconds, f.peer_seconds / f.gradient_seconds] if f.peer_seconds else []
        error = f"{f.error:.0e}" + " (wrong)" * f.has_failed
        return [f.name, f.precision, error, *map(markdown.number, own + peer), "", ""][:8]

    header = ["Case", "Precision", "Error", "Value, ms", "With gradient, ms", "Ratio"]
    return markdown.table([*header, "JAX, ms", "Ratio"], map(cells, findings)) + "\n"
