"""All that a run on a GPU found out."""

from dataclasses import dataclass, field

from bench.cases import family
from bench.gpu.contenders import OURS, size_class
from bench.gpu.first_call import FirstCall
from bench.gpu.transfers import Transfers
from bench.limits import GOAL_SHARE, Limit, Peaks
from bench.results import CaseResult
from bench.workloads import WORKLOADS


@dataclass(frozen=True)
class Race:
    qubits: int
    result: CaseResult
    limit: Limit | None  # None if qvmap failed

    @property
    def share(self) -> float:
        """Of the binding limit."""
        return self.limit.share(self.result.timings[OURS.name].seconds.median) if self.limit else 0

    @property
    def ratio(self) -> float | None:
        goal = size_class(self.qubits).goal
        return self.result.ratio(goal.ours, goal.peer)

    @property
    def goal(self) -> float:
        """The goals are the workloads'. Any other circuit has only to be faster."""
        return size_class(self.qubits).goal.ratio if family(self.result.name) in WORKLOADS else 1

    @property
    def progress(self) -> float:
        """1 is the goal."""
        return max((self.ratio or 0) / self.goal, self.share / GOAL_SHARE)


@dataclass
class Findings:
    card: str
    peaks: Peaks
    names: list[str]  # of the contenders
    races: list[Race] = field(default_factory=list)
    transfers: list[Transfers] = field(default_factory=list)
    first_calls: list[FirstCall] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # outside the races

    @property
    def has_failed(self) -> bool:
        return bool(self.failures) or any(race.result.failures for race in self.races)
