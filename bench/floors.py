"""A table of times, with the ratios that have a floor."""

from bench.contenders import Floor
from bench.markdown import number, table, time_cell
from bench.results import CaseResult


def _ratio_cell(result: CaseResult, floor: Floor) -> str:
    ratio = result.ratio(floor.ours, floor.peer)
    return "none" if ratio is None else number(ratio)


def floors_among(names: list[str], floors: list[Floor]) -> list[Floor]:
    return [floor for floor in floors if floor.ours in names and floor.peer in names]


def meets(result: CaseResult, floor: Floor) -> bool:
    """A case without both times has not met its floor."""
    return (result.ratio(floor.ours, floor.peer) or 0) >= floor.ratio


def times_table(results: list[CaseResult], names: list[str], floors: list[Floor]) -> str:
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
