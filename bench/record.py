"""A comparison's findings as JSON, from which an interrupted run goes on."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from bench.goals import Entry
from bench.limits import Limit, Peaks
from bench.results import CaseResult, Setup, Spread, Timing
from bench.venue import Shape


@dataclass
class Record:
    facts: dict[str, str]  # only runs with equal ones share a record
    peaks: Peaks
    load: float  # the highest average before any of its runs
    entries: dict[str, Entry] = field(default_factory=dict)

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Record":
        data = json.loads(text)
        entries = {name: _entry(**entry) for name, entry in data["entries"].items()}
        return cls(data["facts"], Peaks(**data["peaks"]), data["load"], entries)


def _timing(setup: Any, distance: float, seconds: Any) -> Timing:
    return Timing(Setup(**setup), distance, Spread.of(seconds["repeats"]))


def _entry(shape: Any, result: Any, limits: Any) -> Entry:
    timings = {name: _timing(**timing) for name, timing in result["timings"].items()}
    return Entry(
        Shape(**shape),
        CaseResult(**result | {"timings": timings}),
        {name: Limit(**limit) for name, limit in limits.items()},
    )
