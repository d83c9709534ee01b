"""What a run found out about each contender on each case."""

import statistics
from dataclasses import dataclass, field

from bench.engine import Settings


@dataclass(frozen=True)
class Spread:
    """Repeats of one measurement, in seconds."""

    median: float
    least: float
    most: float
    repeats: tuple[float, ...]

    @classmethod
    def of(cls, repeats: list[float]) -> "Spread":
        return cls(statistics.median(repeats), min(repeats), max(repeats), tuple(repeats))

    @property
    def half_range(self) -> float:
        """Half of the range of the repeats, as a share of the median."""
        return (self.most - self.least) / 2 / self.median


@dataclass(frozen=True)
class Setup:
    """How a contender was run."""

    version: str
    settings: Settings
    timed_rows: int
    slow: bool  # gets fewer repeats and no warm-up call
    most_repeats: int | None = None
    untried: int = 0  # settings that there was no time for
    first_seconds: float | None = None  # from the circuit to the results of all the case's rows
    peak_bytes: int | None = None  # for the timed rows, above the idle process
    operations: float | None = None  # on an amplitude, by its own count


@dataclass(frozen=True)
class Timing:
    setup: Setup
    distance: float  # from the reference, in the worst row
    seconds: Spread  # for all of the case's rows, scaled up if fewer were timed


@dataclass
class CaseResult:
    name: str
    rows: int
    timings: dict[str, Timing] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # these contenders have no timing
    skips: dict[str, str] = field(default_factory=dict)  # nor have these, for lack of time

    def ratio(self, ours: str, peer: str) -> float | None:
        """How many times as long the peer takes."""
        if ours not in self.timings or peer not in self.timings:
            return None
        return self.timings[peer].seconds.median / self.timings[ours].seconds.median
