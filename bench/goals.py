"""What is asked of qvmap on the CPU, and where each case stands."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from bench.cases import is_workload_batch
from bench.contenders import OURS, PEERS, Contender
from bench.limits import GOAL_SHARE, Limit
from bench.results import CaseResult
from bench.venue import Shape

AER_FLOOR = 10


@dataclass(frozen=True)
class Entry:
    """All that is known of one case."""

    shape: Shape
    result: CaseResult
    limits: dict[str, Limit]  # for each of ours that has a time


def is_workload(shape: Shape) -> bool:
    return is_workload_batch(shape.name, shape.rows, shape.gradients)


def goal_of(shape: Shape, ours: Contender) -> float:
    if not is_workload(shape):
        return 1
    if ours.precision == "f32":
        return 4
    return 20 if shape.qubits <= 8 else 8


@dataclass(frozen=True)
class Standing:
    """One of ours on one case, beside the best peer of its precision, if any has a time."""

    entry: Entry
    ours: Contender
    peer: str | None

    @property
    def ratio(self) -> float | None:
        return self.entry.result.ratio(self.ours.name, self.peer) if self.peer else None

    @property
    def goal(self) -> float:
        return goal_of(self.entry.shape, self.ours)

    @property
    def limit(self) -> Limit:
        return self.entry.limits[self.ours.name]

    @property
    def share(self) -> float:
        return self.limit.share(self.entry.result.timings[self.ours.name].seconds.median)

    @property
    def progress(self) -> float:
        """1 is the goal. Nearness to the hardware's limit does not excuse losing to a peer."""
        if self.ratio is None:
            return math.inf
        return max(self.ratio / self.goal, self.share / GOAL_SHARE if self.ratio >= 1 else 0)

    @property
    def verdict(self) -> str:
        if self.ratio is None:
            return "no peer"
        if self.ratio < 1:
            return "**slower**"
        if self.ratio >= self.goal:
            return "met"
        return "met by the limit" if self.progress >= 1 else "**missed**"


def standings(entries: Iterable[Entry]) -> list[Standing]:
    def standing(entry: Entry, ours: Contender) -> Standing:
        timings = entry.result.timings
        peers = [p.name for p in PEERS if p.precision == ours.precision and p.name in timings]
        best = min(peers, key=lambda name: timings[name].seconds.median, default=None)
        return Standing(entry, ours, best)

    return [standing(e, ours) for e in entries for ours in OURS if ours.name in e.result.timings]
