"""Finds the settings at which a peer is fastest on a case, and how many rows it has time for."""

import time
from collections.abc import Callable, Mapping, Sequence

from bench.engine import Settings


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
