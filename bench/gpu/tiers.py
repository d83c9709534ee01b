"""Times the first tier against kernels that are compiled for the plan, and `auto` against both.

Tables and results are on the card.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from statistics import median

from bench import markdown
from bench.cases import Case
from bench.engine import DTYPES, Precision
from bench.gpu.card import Array, address
from bench.gpu.engine import Site
from bench.gpu.library import JIT_MODES, Context, Executable, Jit, Library, Question
from bench.tuning import time_calls

_SECONDS = 0.03


@dataclass(frozen=True)
class Finding:
    name: str
    precision: Precision
    first_seconds: float
    second_seconds: float
    compile_seconds: float
    has_same_bits: bool


@dataclass(frozen=True)
class Race:
    """The time of so many calls on a new executable, whose rows are announced."""

    name: str
    calls: int
    seconds: dict[Jit, float]


@contextmanager
def _call(
    site: Site, context: Context, case: Case, precision: Precision, question: Question, table: Array
) -> Iterator[tuple[Executable, Callable[[], None], Array]]:
    xp, rows = site.card.xp, case.rows
    columns = {"probs": 2**case.circuit.qubits, "value": 1, "gradient": case.circuit.columns}
    out = xp.full((rows, columns[question]), xp.nan, DTYPES[precision])
    values = xp.empty(rows, DTYPES[precision])
    site.card.wait()
    with closing(Executable(context, case.circuit, precision, question)) as executable:

        def run() -> None:
            if question == "gradient":
                executable.differentiate(address(table), rows, address(values), address(out))
            else:
                executable.run(address(table), rows, address(out))

        yield executable, run, out


def measure(
    site: Site, cases: list[Case], precisions: list[Precision], question: Question
) -> Iterator[Finding]:
    library = Library(site.library_folder)
    with (
        closing(Context(library, site.card.device, "off")) as first,
        closing(Context(library, site.card.device, "on")) as second,
    ):
        for precision in precisions:
            for case in cases:
                table = site.card.xp.asarray(case.table(case.rows))
                before = library.jit_seconds(second.handle)
                seconds, outs = [], []
                for context in first, second:
                    with _call(site, context, case, precision, question, table) as (_, run, out):
                        run()
                        seconds.append(median(time_calls(run, _SECONDS)))
                        outs.append(out)
                compiling = library.jit_seconds(second.handle) - before
                same = bool((outs[0] == outs[1]).all())
                yield Finding(case.name, precision, seconds[0], seconds[1], compiling, same)
                site.card.release()


def race(site: Site, case: Case, calls: int, question: Question) -> Race:
    library, seconds = Library(site.library_folder), {}
    table = site.card.xp.asarray(case.table(case.rows))
    for mode in JIT_MODES:
        with (
            closing(Context(library, site.card.device, mode)) as context,
            _call(site, context, case, "f64", question, table) as (executable, run, _),
        ):
            start = time.perf_counter()
            executable.expect_rows(calls * case.rows)
            for _ in range(calls):
                run()
            seconds[mode] = time.perf_counter() - start
    return Race(case.name, calls, seconds)


def as_markdown(findings: list[Finding]) -> str:
    def cells(f: Finding) -> list[str]:
        numbers = [1e3 * f.first_seconds, 1e3 * f.second_seconds]
        numbers += [f.first_seconds / f.second_seconds, f.compile_seconds]
        bits = "the same" if f.has_same_bits else "different (wrong)"
        return [f.name, f.precision, *map(markdown.number, numbers), bits]

    header = ["Case", "Precision", "First tier, ms", "Second, ms", "Ratio", "Compile, s", "Bits"]
    return markdown.table(header, map(cells, findings)) + "\n"


def races_as_markdown(races: list[Race]) -> str:
    def cells(r: Race) -> list[str]:
        ratio = r.seconds["auto"] / min(r.seconds["on"], r.seconds["off"])
        numbers = [*(r.seconds[mode] for mode in JIT_MODES), ratio]
        return [r.name, f"{r.calls:,}", *map(markdown.number, numbers)]

    header = ["Case", "Calls", *(f"`{mode}`, s" for mode in JIT_MODES), "`auto` over the better"]
    return markdown.table(header, map(cells, races)) + "\n"
