"""All that a run on a GPU found out."""

from dataclasses import dataclass, field

from bench.gpu.card import Peaks
from bench.gpu.contenders import GOAL_SHARE, OURS, size_class
from bench.gpu.first_call import FirstCall
from bench.gpu.limits import Limit
from bench.gpu.transfers import Transfers
from bench.report import meets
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
    def meets_goal(self) -> bool:
        return meets(self.result, size_class(self.qubits).goal) or self.share >= GOAL_SHARE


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
