"""Tables and numbers, as the reports print them."""

from collections.abc import Iterable

from bench.results import Spread


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def number(value: float) -> str:
    """Three significant digits, and never an exponent for a large value."""
    return f"{float(f'{value:.3g}'):,.10g}"


def milliseconds(seconds: Spread) -> str:
    spread = f" ±{seconds.half_range:.0%}" if len(seconds.repeats) > 1 else ""
    return number(1e3 * seconds.median) + spread
