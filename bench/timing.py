"""Times one call, and several contenders in turns."""

import time
from collections.abc import Callable, Iterable

from bench.results import Spread


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def processor_seconds(work: Callable[[], object]) -> float:
    """Of all the process's threads, so other work on the machine disturbs it little."""
    return seconds(work, time.process_time)


def in_turns(contenders: Iterable[Callable[[], float]], repeats: int) -> list[Spread]:
    """Each contender returns its own seconds, and takes its turn in every repeat."""
    order = list(contenders)
    turns = [[contender() for contender in order] for _ in range(repeats)]
    return [Spread.of(list(own)) for own in zip(*turns, strict=True)]
