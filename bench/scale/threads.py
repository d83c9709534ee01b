"""The gain from more cores, beside what the machine's arithmetic and memory gain."""

from collections.abc import Iterator
from pathlib import Path

from bench.cases import Case
from bench.child import allowed_cores
from bench.limits import GOAL_SHARE, Peaks, limit_of
from bench.markdown import milliseconds, number, table
from bench.peaks import Probe
from bench.scale.runner import in_turns

# Many rows, then about as many as 16 cores or fewer, and then one.
CASES = ["hea-4x262144", "brick-8x16384", "qaoa-12x1024", "hea-16x64"]
CASES += ["qv-16x17", "hea-20x16", "hea-20x3"]
CASES += ["qv-16x1", "qaoa-18x1", "qaoa-20x1", "qv-22x1", "hea-24x1"]
_LEAST_EFFICIENCY = 0.75


def verdict(one: float, many: float, memory: float, cores: int) -> str:
    """From the seconds on one core, on all of them, and of the traffic alone on all."""
    goal = one / (_LEAST_EFFICIENCY * cores)
    if many <= goal:
        return "met"
    return "bound by memory" if memory >= GOAL_SHARE * goal else "**missed**"


def _case_row(case: Case, counts: list[int], peaks: Peaks, folder: Path, repeats: int) -> list[str]:
    found = in_turns([(case, count) for count in counts], folder, repeats)
    (_, one), (footprint, many) = found[0], found[-1]
    cores = allowed_cores()[: counts[-1]]
    in_place = Probe(folder).updated_bytes_per_second(cores, footprint.workspace_bytes)
    memory = limit_of(case, None, peaks).memory_seconds + footprint.state_traffic / in_place
    is_within = all(own.threads <= count for (own, _), count in zip(found, counts, strict=True))
    return [
        f"`{case.name}`",
        f"{milliseconds(one)} ms",
        *(number(one.median / seconds.median) for _, seconds in found[1:]),
        f"{memory / many.median:.0%}",
        verdict(one.median, many.median, memory, len(cores)),
        "no" if is_within else "**yes**",
    ]


def _rows(cases: list[Case], counts: list[int], folder: Path, repeats: int) -> Iterator[list[str]]:
    peaks = [Probe(folder).measure(allowed_cores()[:count]) for count in counts]
    for name, unit, (one, *more) in (
        ("FMA peak", "G", [own.fmas_per_second for own in peaks]),
        ("Bandwidth", "GB", [own.bytes_per_second for own in peaks]),
    ):
        gains = [number(own / one) for own in more]
        yield [name, f"{number(one / 1e9)} {unit}/s", *gains, "", "", ""]
    yield from (_case_row(case, counts, peaks[-1], folder, repeats) for case in cases)


def threads_table(cases: list[Case], cores: int, folder: Path, repeats: int) -> str:
    counts = sorted({cores, *(2**power for power in range(0, cores.bit_length(), 2))})
    header = ["Case", "1 core", *(f"Gain on {count}" for count in counts[1:]), "Share of memory"]
    header += [f"At least {_LEAST_EFFICIENCY * cores:g}", "More threads than cores"]
    return table(header, _rows(cases, counts, folder, repeats))
