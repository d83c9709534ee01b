"""The growth of time and memory with ten times the rows, and ten times the gates."""

from dataclasses import replace
from pathlib import Path

from bench.cases import Case
from bench.markdown import milliseconds, number, table
from bench.scale.runner import in_turns

CASES = ["hea-4x65536", "qaoa-12x256", "brick-16x16", "hea-20x2"]
_FACTOR, _MOST_GROWTH = 10, 11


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
