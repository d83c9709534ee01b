"""Tables and numbers, as the reports print them."""

from collections.abc import Callable, Iterable, Mapping

from bench.results import CaseResult, Spread


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def facts_list(facts: Mapping[str, str]) -> str:
    return "\n".join(f"- {name}: {value}" for name, value in facts.items())


def number(value: float) -> str:
    """Three significant digits, and never an exponent for a large value."""
    return f"{float(f'{value:.3g}'):,.10g}"


def milliseconds(seconds: Spread) -> str:
    spread = f" ±{seconds.half_range:.0%}" if len(seconds.repeats) > 1 else ""
    return number(1e3 * seconds.median) + spread


def time_cell(result: CaseResult, name: str) -> str:
    if name not in result.timings:
        if name in result.skips:
            return "skipped"
        return "failed" if name in result.failures else "not run"
    timing = result.timings[name]
    return milliseconds(timing.seconds) + (" †" if timing.setup.timed_rows < result.rows else "")


def _cost_cell(result: CaseResult, name: str, field: str, unit: float) -> str:
    setup = result.timings[name].setup if name in result.timings else None
    if not setup or (value := getattr(setup, field)) is None:
        return ""
    return number(value / unit) + " †" * (setup.timed_rows < result.rows)


def first_call_cell(result: CaseResult, name: str) -> str:
    return _cost_cell(result, name, "first_seconds", 1e-3)


def memory_cell(result: CaseResult, name: str) -> str:
    return _cost_cell(result, name, "peak_bytes", 1e6)


def _settings_cell(result: CaseResult, name: str) -> str:
    if name not in result.timings:
        return ""
    setup = result.timings[name].setup
    words = [f"{setting}={value}" for setting, value in setup.settings.items()]
    if setup.timed_rows < result.rows:
        words.append(f"† {setup.timed_rows:,} rows")
    if setup.untried:
        words.append(f"{setup.untried} untried")
    return ", ".join(words)


def grid(
    results: list[CaseResult], names: list[str], cell: Callable[[CaseResult, str], str]
) -> str:
    rows = ([f"`{result.name}`", *(cell(result, name) for name in names)] for result in results)
    return table(["Case", *names], rows)


def settings_table(results: list[CaseResult], names: list[str]) -> str:
    return grid(results, names, _settings_cell)
