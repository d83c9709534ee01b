"""A run's results as Markdown and as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from bench.contenders import FLOORS, Floor
from bench.markdown import milliseconds, number, settings_table, table, time_cell
from bench.process import ProcessResult
from bench.results import CaseResult
from bench.train.experiments import TrainResult
from bench.train.report import train_sections
from bench.vmap.experiments import VmapResult
from bench.vmap.report import vmap_sections


def _ratio_cell(result: CaseResult, floor: Floor) -> str:
    ratio = result.ratio(floor.ours, floor.peer)
    return "none" if ratio is None else number(ratio)


def floors_among(names: list[str], floors: list[Floor] = FLOORS) -> list[Floor]:
    return [floor for floor in floors if floor.ours in names and floor.peer in names]


def meets(result: CaseResult, floor: Floor) -> bool:
    """A case without both times has not met its floor."""
    return (result.ratio(floor.ours, floor.peer) or 0) >= floor.ratio


def times_table(results: list[CaseResult], names: list[str], floors: list[Floor] = FLOORS) -> str:
    floors = floors_among(names, floors)
    header = ["Case", *names, *(f"{floor.peer} ÷ {floor.ours}" for floor in floors)]
    rows = [
        [
            result.name,
            *(time_cell(result, name) for name in names),
            *(_ratio_cell(result, floor) for floor in floors),
        ]
        for result in results
    ]
    if floors:
        header.append("Floor")
        for row, result in zip(rows, results, strict=True):
            row.append("met" if all(meets(result, floor) for floor in floors) else "**missed**")
    is_scaled = any(t.setup.timed_rows < r.rows for r in results for t in r.timings.values())
    notes = [
        "Milliseconds for all rows: the median of the repeats, ± half their range.",
        *["† Timed on the first rows only, and scaled up; the settings say how many."] * is_scaled,
        *(
            f"The floor for {floor.peer} ÷ {floor.ours} is {floor.ratio:g}: met in "
            f"{sum(meets(result, floor) for result in results)} of {len(results)} cases."
            for floor in floors
        ),
        *(f"{r.name}, {name}: {why}" for r in results for name, why in r.failures.items()),
    ]
    return table(header, rows) + "\n\n" + "\n".join(f"- {note}" for note in notes)


def process_tables(result: ProcessResult) -> str:
    start_up = (
        f"A whole process on an empty {result.start_up_qubits}-qubit circuit, writing .npy: "
        f"{milliseconds(result.start_up)} ms."
    )
    compiles = table(
        ["Gates", "Parse and compile, ms", "µs a gate", "Plan, ms"],
        (
            [
                f"{entry.gates:,}",
                milliseconds(entry.parse_and_compile),
                number(1e6 * entry.parse_and_compile.median / entry.gates),
                milliseconds(entry.plan),
            ]
            for entry in result.compiles
        ),
    )
    memory = table(
        ["Case", "Result, MB", "States in flight, MB", "Chunk, MB", "Peak RSS, MB", "The rest, MB"],
        (
            [
                entry.name,
                *(
                    number(size / 1e6)
                    for size in (entry.result, entry.states, entry.chunk, entry.peak, entry.rest)
                ),
            ]
            for entry in result.memory
        ),
    )
    return f"{start_up}\n\n{compiles}\n\n{memory}"


def facts_list(facts: Mapping[str, str]) -> str:
    return "\n".join(f"- {name}: {value}" for name, value in facts.items())


def as_markdown(
    facts: Mapping[str, str],
    results: list[CaseResult],
    names: list[str],
    process: ProcessResult | None,
    vmap: VmapResult | None = None,
    train: Sequence[TrainResult] = (),
) -> str:
    sections = [facts_list(facts)]
    if results:
        sections += ["## Warm calls", times_table(results, names)]
        sections += ["## Settings", settings_table(results, names)]
    if process:
        sections += ["## qrun", process_tables(process)]
    if vmap:
        sections += ["## vmap", *vmap_sections(vmap)]
    if train:
        sections += ["## Training", *train_sections(train)]
    return "\n\n".join(sections) + "\n"


def as_json(
    facts: Mapping[str, str],
    results: list[CaseResult],
    names: list[str],
    process: ProcessResult | None,
    vmap: VmapResult | None = None,
    train: Sequence[TrainResult] = (),
) -> str:
    def verdict(result: CaseResult, floor: Floor) -> dict[str, object]:
        measured = result.ratio(floor.ours, floor.peer)
        return asdict(floor) | {"measured": measured, "met": meets(result, floor)}

    cases = [
        asdict(result) | {"floors": [verdict(result, floor) for floor in floors_among(names)]}
        for result in results
    ]
    record = {
        "facts": facts,
        "cases": cases,
        "qrun": process and asdict(process),
        "vmap": vmap and asdict(vmap),
        "train": [asdict(result) for result in train],
    }
    return json.dumps(record, indent=1) + "\n"
