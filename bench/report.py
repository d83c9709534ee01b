"""The comparison on the CPU, as Markdown."""

from bench import digest
from bench.contenders import OURS, PEERS
from bench.goals import AER_FLOOR, Entry, Standing, is_workload, standings
from bench.limits import GOAL_SHARE
from bench.markdown import (
    facts_list,
    first_call_cell,
    grid,
    memory_cell,
    number,
    settings_table,
    table,
    time_cell,
)
from bench.record import Record
from bench.results import CaseResult


def goals_table(entries: list[Entry]) -> str:
    """The worst first."""

    def cells(s: Standing) -> list[str]:
        result = s.entry.result
        row = [f"`{result.name}`", s.ours.precision, time_cell(result, s.ours.name)]
        peer = [s.peer, time_cell(result, s.peer), number(s.ratio)] if s.peer and s.ratio else []
        limit = [number(s.limit.operations_per_amplitude), f"{s.share:.0%} of {s.limit.binding}"]
        return [*row, *(peer or [""] * 3), f"{s.goal:g}", *limit, s.verdict]

    header = ["Case", "Precision", "qvmap, ms", "Best peer", "Its ms", "Ratio", "Goal"]
    header += ["Least operations", "Share of the limit", "Verdict"]
    return table(header, map(cells, sorted(standings(entries), key=lambda s: s.progress)))


def _summary(entries: list[Entry]) -> str:
    judged = [standing for standing in standings(entries) if standing.ratio]
    aer = [e.result.ratio(OURS[0].name, "aer") for e in entries if is_workload(e.shape)]
    timed = [ratio for ratio in aer if ratio]
    floor = (
        f" The floor of {AER_FLOOR} times Aer holds in {sum(r >= AER_FLOOR for r in timed)} of the "
        f"{len(timed)} workloads on which Aer has a time."
    )
    return (
        f"{sum(standing.progress >= 1 for standing in judged)} of {len(judged)} ratios meet their "
        f"goal, or {GOAL_SHARE:.0%} of the limit that binds them.{floor if timed else ''}"
    )


def _tuning_summary(results: list[CaseResult]) -> str:
    peers = {peer.name for peer in PEERS}
    untried = [t.setup.untried for r in results for name, t in r.timings.items() if name in peers]
    return f"In {untried.count(0)} of the peers' {len(untried)} times, no setting was left untried."


def _facts(record: Record, results: list[CaseResult]) -> dict[str, str]:
    versions = (timing.setup.version for r in results for timing in r.timings.values())
    return record.facts | {
        "Measured peak in f64": f"{number(record.peaks.fmas_per_second / 1e9)} G FMAs a second",
        "Measured memory bandwidth": f"{number(record.peaks.bytes_per_second / 1e9)} GB/s",
        # On a busy machine the peers' OpenMP barriers spin for whole time slices.
        "Load average before the run": f"{record.load:.1f}",
        "Versions": "; ".join(dict.fromkeys(versions)),
    }


def as_markdown(record: Record) -> str:
    entries = list(record.entries.values())
    results = [entry.result for entry in entries]
    known = {name for r in results for name in [*r.timings, *r.failures, *r.skips]}
    names = [contender.name for contender in [*OURS, *PEERS] if contender.name in known]

    sections = [facts_list(_facts(record, results))]
    if workloads := digest.workloads_table(entries):
        sections += ["## The workloads", "The best peer's warm time over qvmap's.", workloads]
    sections += [
        "## Against the goals",
        _summary(entries),
        digest.ratios_table(entries),
        "## Warm calls",
        "Milliseconds for all rows: the median of the repeats, ± half their range if there were "
        "several. † Timed on the first rows only, and scaled up; the settings say how many.",
        digest.times_table(entries, names),
        "## First calls and memory",
        "Milliseconds from the circuit to all rows' results, in a process that has run another "
        "circuit; and resident MB above the idle process, results included. † Measured on the "
        "first rows; a time adds the others at the warm rate.",
        digest.costs_table(entries),
        "## The furthest from its goal first",
        goals_table(entries),
        "## Every first call",
        grid(results, names, first_call_cell),
        "## Every peak of memory",
        grid(results, names, memory_cell),
        "## Settings",
        _tuning_summary(results),
        settings_table(results, names),
    ]
    for title, reasons in ("Skipped", "skips"), ("Failures", "failures"):
        lines = [
            f"- `{r.name}`, {n}: {why}" for r in results for n, why in getattr(r, reasons).items()
        ]
        sections += [f"## {title}", "\n".join(lines)] if lines else []
    return "\n\n".join(sections) + "\n"
