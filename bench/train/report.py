"""The training benchmark's tables."""

from collections.abc import Sequence
from operator import attrgetter

from bench.contenders import Floor
from bench.markdown import number, settings_table, table, time_cell
from bench.train import contenders
from bench.train.experiments import TrainResult


def _judged(ratio: float | None, least: float = 0, most: float = float("inf")) -> str:
    if ratio is None:
        return "none"
    return number(ratio) + ("" if least <= ratio <= most else " **missed**")


def warm_table(results: Sequence[TrainResult]) -> str:
    floors = [contenders.THROUGH_PENNYLANE, contenders.WARM]
    forward, most = contenders.FORWARD.name, contenders.MOST_OVER_FORWARD
    header = ["Qubits"]
    for floor in floors:
        header += [floor.ours, floor.peer, f"Ratio, at least {floor.ratio:g}"]

    def cells(result: TrainResult) -> list[str]:
        warm, row = result.warm, [str(result.qubits)]
        for floor in floors:
            row += [time_cell(warm, floor.ours), time_cell(warm, floor.peer)]
            row.append(_judged(warm.ratio(floor.ours, floor.peer), least=floor.ratio))
        over_forward = warm.ratio(forward, contenders.QVMAP.name)
        return [*row, time_cell(warm, forward), _judged(over_forward, most=most)]

    header += [forward, f"qvmap ÷ {forward}, at most {most}"]
    return table(header, map(cells, results))


def first_result_table(results: Sequence[TrainResult], floor: Floor) -> str:
    def cells(result: TrainResult) -> list[str]:
        row, pair = [str(result.qubits)], [result.first.get(n) for n in (floor.ours, floor.peer)]
        for clock in attrgetter("after_imports"), attrgetter("whole_process"):
            row += [number(1e3 * clock(f)) + " †" * f.is_scaled if f else "none" for f in pair]
            ours, peer = pair
            row.append(_judged(clock(peer) / clock(ours) if ours and peer else None, floor.ratio))
        return row

    ratio = f"Ratio, at least {floor.ratio:g}"
    header = ["Qubits", f"After imports: {floor.ours}", floor.peer, ratio]
    header += [f"Whole process: {floor.ours}", floor.peer, ratio]
    return table(header, map(cells, results))


def train_sections(results: Sequence[TrainResult]) -> list[str]:
    races = [result.warm for result in results]
    peers = [trainer.name for trainer in contenders.TRAINERS if trainer.is_peer]
    return [
        f"Milliseconds for the values and gradients of {contenders.ROWS} rows of hea, warm: the "
        "median, ± half the range. † Timed on the first rows only, and scaled up.",
        warm_table(results),
        "Milliseconds until the first result, in a new process. † The first call had some of the "
        "rows, and the others are added at the warm rate.",
        first_result_table(results, contenders.FIRST_RESULT),
        settings_table(races, peers),
        *(f"{r.name}, {name}: {why}" for r in races for name, why in r.failures.items()),
    ]
