"""Finds the settings at which an engine is fastest on a case."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from bench.cases import Case
from bench.circuit import Circuit
from bench.engine import Engine, Settings

_SAMPLE_SECONDS = 0.1
# A circuit too slow to try whole under every setting is judged by this share of its gates.
_HEAD_SHARE = 4


def time_calls(run: Callable[[], object], at_least_seconds: float) -> list[float]:
    """The time of each call, from as many as fill the given time."""
    seconds: list[float] = []
    deadline = time.perf_counter() + at_least_seconds
    while True:
        start = time.perf_counter()
        run()
        end = time.perf_counter()
        seconds.append(end - start)
        if end >= deadline:
            return seconds


def descend(
    choices: Mapping[str, Sequence[int | str]], cost: Callable[[Settings], float]
) -> tuple[Settings, float]:
    """Tries each value of one setting at a time, with the others at their best so far."""
    best: Settings = {name: values[0] for name, values in choices.items()}
    least = cost(best)
    for name, values in choices.items():
        for value in values[1:]:
            candidate = {**best, name: value}
            if (seconds := cost(candidate)) < least:
                best, least = candidate, seconds
    return best, least


def rows_within(seconds: float, row_seconds: float, all_rows: int, threads: int) -> int:
    """All rows if they fit the time; or else as many as do, with an equal share for each thread."""
    if all_rows * row_seconds <= seconds:
        return all_rows
    return min(all_rows, threads * max(1, int(seconds / row_seconds / threads)))


def tune(engine: Engine, case: Case) -> tuple[Settings, float]:
    """The best settings, and about how many seconds a row takes with them."""
    threads = engine.options.threads
    choices = engine.choices(case.circuit)
    likeliest = engine.likeliest_settings(case.circuit)

    def row_seconds(circuit: Circuit, rows: int, settings: Settings) -> float:
        with closing(engine.prepare(circuit, case.table(rows), settings)) as job:
            return min(time_calls(job.run, 2.5 * _SAMPLE_SECONDS)) / rows

    rows = min(case.rows, threads)
    gates = case.circuit.gates
    head = replace(case.circuit, gates=gates[: -(-len(gates) // _HEAD_SHARE)])
    estimate = _HEAD_SHARE * row_seconds(head, rows, likeliest)
    if estimate * rows > 2 * engine.options.call_seconds:
        best, least = descend(choices, lambda settings: row_seconds(head, rows, settings))
        return best, _HEAD_SHARE * least

    # A call's fixed cost inflates the estimate from few rows, so grow the sample until it is spent.
    while (more := rows_within(_SAMPLE_SECONDS, estimate, case.rows, threads)) >= 2 * rows:
        rows = more
        estimate = row_seconds(case.circuit, rows, likeliest)
    return descend(choices, lambda settings: row_seconds(case.circuit, rows, settings))
