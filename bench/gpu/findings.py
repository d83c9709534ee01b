"""All that a run on a GPU found out."""

from dataclasses import dataclass, field

from bench.gpu.contenders import OURS, CaseClass, case_class
from bench.gpu.first_call import FirstCall
from bench.gpu.transfers import Transfers
from bench.limits import GOAL_SHARE, Limit, Peaks
from bench.results import CaseResult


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
    def kind(self) -> CaseClass:
        return case_class(self.result.name, self.qubits)

    @property
    def ratio(self) -> float | None:
        return self.result.ratio(self.kind.goal.ours, self.kind.goal.peer)

    @property
    def goal(self) -> float:
        return self.kind.goal.ratio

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
