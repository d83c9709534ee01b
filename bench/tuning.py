"""Finds the settings at which a peer is fastest on a case, and how many rows it has time for."""

import math
import time
from collections.abc import Callable, Mapping, Sequence

from bench.engine import Settings

Choices = Mapping[str, Sequence[int | str]]

_CLEAR_LOSS = 1.3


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


def descend(choices: Choices, cost: Callable[[Settings], float]) -> tuple[Settings, float]:
    """Tries each value of one setting at a time, with the others at their best so far."""
    best: Settings = {name: values[0] for name, values in choices.items()}
    least = cost(best)
    for name, values in choices.items():
        for value in values[1:]:
            candidate = {**best, name: value}
            if (seconds := cost(candidate)) < least:
                best, least = candidate, seconds
    return best, least


def best_first(choices: Choices, best: Settings) -> Choices:
    return {
        name: sorted(values, key=lambda value: value != best.get(name))
        for name, values in choices.items()
    }


def descend_twice(
    choices: Choices, cost: Callable[[Settings], float], is_cheap: Callable[[], bool]
) -> Settings:
    """Settings depend on each other, and a short time is noisy. So if trials are cheap, a second
    descent starts from the first one's end, and measures all but the clear losers again.
    """
    costs: dict[frozenset[tuple[str, int | str]], float] = {}

    def least_cost(settings: Settings) -> float:
        key = frozenset(settings.items())
        if key not in costs or costs[key] < _CLEAR_LOSS * min(costs.values()):
            costs[key] = min(cost(settings), costs.get(key, math.inf))
        return costs[key]

    best, _ = descend(choices, least_cost)
    if len(costs) > 1 and is_cheap():
        best, _ = descend(best_first(choices, best), least_cost)
    return best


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
