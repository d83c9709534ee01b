"""A GPU run's findings as Markdown and as JSON."""

import json
from dataclasses import asdict

from bench.floors import times_table
from bench.gpu.contenders import LARGE, OTHER, SMALL
from bench.gpu.findings import Findings, Race
from bench.gpu.first_call import EXTRA_SECONDS, FirstCall
from bench.gpu.transfers import ORDINARY_SPEED_UP, PINNED_CHUNKS, PINNED_RATIO, Transfers
from bench.limits import GOAL_SHARE
from bench.machine import cpu_model
from bench.markdown import (
    facts_list,
    first_call_cell,
    grid,
    memory_cell,
    milliseconds,
    number,
    settings_table,
    table,
)


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def _facts(findings: Findings) -> dict[str, str]:
    timings = (timing for race in findings.races for timing in race.result.timings.values())
    return {
        "GPU": findings.card,
        "Measured peak in f64": f"{number(findings.peaks.fmas_per_second / 1e12)} T FMAs a second",
        "Measured memory bandwidth": f"{number(findings.peaks.bytes_per_second / 1e12)} TB/s",
        "CPU": cpu_model(),
        "Versions": "; ".join(dict.fromkeys(timing.setup.version for timing in timings)),
    }


def limits_table(races: list[Race]) -> str:
    header = ["Case", "Ratio", "Goal", "Least operations", "FMA, ms", "Memory, ms", "Binding"]
    rows = (
        [
            race.result.name,
            number(race.ratio) if race.ratio else "none",
            f"{race.goal:g}",
            number(race.limit.operations_per_amplitude),
            number(1e3 * race.limit.arithmetic_seconds),
            number(1e3 * race.limit.memory_seconds),
            race.limit.binding,
            f"{race.share:.0%}",
            _verdict(race.progress >= 1) if race.ratio or race.progress >= 1 else "no peer",
        ]
        for race in sorted(races, key=lambda race: race.progress)
        if race.limit
    )
    return (
        f"{table([*header, 'Share reached', 'Verdict'], rows)}\n\n"
        f"A workload's goal is {SMALL.goal.ratio:g} "
        f"times {SMALL.goal.peer}'s speed up to 12 qubits and {LARGE.goal.ratio:g} times "
        f"above, or {GOAL_SHARE:.0%} of the binding limit."
    )


def transfers_table(entries: list[Transfers]) -> str:
    header = ["Case", "MB", "Compute", "Pinned copy", "Pinned run", "Chunks", "Ratio", "Target"]
    rows = (
        [
            entry.name,
            number(entry.result_bytes / 1e6),
            *map(milliseconds, (entry.compute, entry.pinned_copy, entry.pinned_run)),
            str(entry.chunks),
            number(entry.pinned_ratio),
            _verdict(entry.pinned_ratio <= PINNED_RATIO)
            if entry.chunks >= PINNED_CHUNKS
            else "none",
            *map(milliseconds, (entry.ordinary_copy, entry.ordinary_run)),
            number(entry.ordinary_speed_up),
            _verdict(entry.ordinary_speed_up >= ORDINARY_SPEED_UP),
        ]
        for entry in entries
    )
    return (
        f"{table([*header, 'Pageable copy', 'Ordinary run', 'Speed-up', 'Target'], rows)}\n\n"
        f"Milliseconds. With {PINNED_CHUNKS} chunks or more, a run into pinned memory is to take "
        f"at most {PINNED_RATIO} times the larger of the compute and the copy. A run into an "
        f"ordinary array is to be {ORDINARY_SPEED_UP} times as fast as a plain pageable copy."
    )


def first_calls_table(entries: list[FirstCall]) -> str:
    rows = (
        [
            entry.name,
            *(number(1e3 * s) for s in (entry.context, entry.plan, entry.first, entry.second)),
            _verdict(entry.first - entry.second < EXTRA_SECONDS),
        ]
        for entry in entries
    )
    return (
        f"{table(['Case', 'Context', 'Plan', 'First call', 'Second call', 'Target'], rows)}\n\n"
        f"Milliseconds, in one new process each. The first call is to take under "
        f"{1e3 * EXTRA_SECONDS:g} more than the second."
    )


def as_markdown(findings: Findings) -> str:
    sections = [facts_list(_facts(findings))]
    for kind in (SMALL, LARGE, OTHER):
        if results := [race.result for race in findings.races if race.kind is kind]:
            sections += [f"## {kind.title}", times_table(results, findings.names, kind.floors)]
    if results := [race.result for race in findings.races]:
        sections += ["## Against the goals", limits_table(findings.races)]
        sections += ["## From the circuit to the first results, in milliseconds"]
        sections += [grid(results, findings.names, first_call_cell)]
        sections += ["## The card's memory, in MB", grid(results, findings.names, memory_cell)]
        if tuned := [n for n in findings.names if any(_is_tuned(r, n) for r in findings.races)]:
            sections += ["## Settings", settings_table(results, tuned)]
    if findings.transfers:
        sections += ["## Results to the host", transfers_table(findings.transfers)]
    if findings.first_calls:
        sections += ["## First calls", first_calls_table(findings.first_calls)]
    if findings.failures:
        sections += ["## Failures", "\n".join(f"- {failure}" for failure in findings.failures)]
    return "\n\n".join(sections) + "\n"


def _is_tuned(race: Race, name: str) -> bool:
    return name in race.result.timings and bool(race.result.timings[name].setup.settings)


def as_json(findings: Findings) -> str:
    return json.dumps({"facts": _facts(findings), **asdict(findings)}, indent=1) + "\n"
