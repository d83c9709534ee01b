"""Finds the settings at which a peer is fastest on a case, and how many rows it has time for."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from bench.cases import Case
from bench.circuit import Circuit
from bench.engine import Engine, Settings
from bench.results import Setup

_SAMPLE_SECONDS = 0.3
_SLOW_SECONDS = 5.0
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


def grow_rows(
    seconds: float, call_seconds: Callable[[int], float], all_rows: int, threads: int
) -> int:
    """The rows that fill the time. Found in steps, as a call on few rows is mostly fixed cost."""
    rows = min(all_rows, threads)
    while rows < all_rows:
        more = rows_within(seconds, call_seconds(rows) / rows, all_rows, threads)
        if more == all_rows or more < 1.5 * rows:
            return max(rows, more)
        rows = more
    return rows


def tune(engine: Engine, case: Case) -> Setup:
    """The best settings, and the rows to time with them."""
    threads, budget = engine.options.threads, engine.options.call_seconds
    choices = engine.choices(case.circuit)
    likeliest = engine.likeliest_settings(case.circuit)

    def seconds(circuit: Circuit, settings: Settings, rows: int) -> float:
        with closing(engine.prepare(circuit, case.table(rows), settings)) as job:
            return min(time_calls(job.run, _SAMPLE_SECONDS))

    fewest = min(case.rows, threads)
    gates = case.circuit.gates
    head = replace(case.circuit, gates=gates[: -(-len(gates) // _HEAD_SHARE)])
    if _HEAD_SHARE * seconds(head, likeliest, fewest) > 2 * budget:
        best, least = descend(choices, lambda settings: seconds(head, settings, fewest))
        return Setup(engine.version(), best, fewest, slow=_HEAD_SHARE * least > _SLOW_SECONDS)

    whole = partial(seconds, case.circuit)
    sample = grow_rows(_SAMPLE_SECONDS / 2, partial(whole, likeliest), case.rows, threads)
    best, _ = descend(choices, lambda settings: whole(settings, sample))
    rows = grow_rows(budget, partial(whole, best), case.rows, threads)
    return Setup(engine.version(), best, rows, slow=False)
