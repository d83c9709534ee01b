"""The vmap experiments as Markdown, each beside its target."""

from collections.abc import Callable

from bench.markdown import milliseconds, number, table
from bench.vmap.experiments import CATALYST, LOWERINGS, Pair, Point, VmapResult
from bench.vmap.programs import Program


def _case(program: Program) -> str:
    return f"{program.workload}, {program.wires} wires, {program.rows:,} row(s)"


def _series(points: list[Point], axis: str) -> str:
    names = [*LOWERINGS, CATALYST]

    def cell(point: Point, name: str) -> str:
        times = point.times.get(name)
        return f"{number(1e3 * times.run.median)} ({number(1e3 * times.compile)})" if times else ""

    rows = ([f"{getattr(p.program, axis):,}", *(cell(p, name) for name in names)] for p in points)
    return table([axis.title(), *names], rows)


def pairs_table(
    pairs: list[Pair], names: tuple[str, str], *, most: float = 0, least: float = 0
) -> str:
    """Ours takes at `most` so many times as long, or is at `least` so many times as fast."""
    figure: Callable[[Pair], float] = (lambda p: p.ratio) if most else (lambda p: 1 / p.ratio)

    def row(pair: Pair) -> list[str]:
        met = figure(pair) <= most if most else figure(pair) >= least
        times = map(milliseconds, (pair.ours, pair.other))
        return [_case(pair.program), *times, number(figure(pair)), "met" if met else "**missed**"]

    ratio = " ÷ ".join(names if most else names[::-1])
    target = f"At most {most:g}" if most else f"At least {least:g}"
    return table(["Case", *(f"{name}, ms" for name in names), ratio, target], map(row, pairs))


def vmap_sections(result: VmapResult) -> list[str]:
    widths = ([str(w.program.wires), str(w.lines), milliseconds(w.compile)] for w in result.widths)
    return [
        f"Beside {result.versions}.",
        "### Each lowering: milliseconds of a warm run (and of compiling)",
        _series(result.by_wires, "wires"),
        _series(result.by_rows, "rows"),
        "### One row",
        pairs_table(result.one_row, ("vmap", "plain call"), most=1.05),
        "### The empty circuit",
        pairs_table(result.zeros, ("qvmap", "memset to 0"), most=1.2),
        pairs_table(result.ones, ("qvmap", "memset to 1"), most=1.2),
        "### Size",
        table(["Wires", "Lines of lowered IR", "Compile, ms"], widths),
        "### Warm runs",
        pairs_table(result.warm, ("qvmap", CATALYST), least=10),
        "### From exported IR to the first result",
        pairs_table(result.first, ("qrun", CATALYST), least=10),
        pairs_table(result.first_in_file, ("qrun -o", CATALYST), least=10),
    ]
