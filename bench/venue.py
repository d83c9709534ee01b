"""Races on the CPU, one case after another. Earlier cases tell which peers are worth the wait."""

import math
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from bench.cases import Case, family
from bench.contenders import Contender
from bench.crew import Crews
from bench.engine import BUILD, Options, Precision
from bench.notebook import LARGE_QUBITS, Notebook
from bench.race import SkippedError, race
from bench.results import CaseResult
from bench.trial import ProcessTrial

# A peer whose forecast is within this factor of the best one's may yet win.
_CLOSE = 1.25


@dataclass(frozen=True)
class Shape:
    """What a report or a forecast needs to know of a case."""

    name: str
    qubits: int
    gates: int
    rows: int
    gradients: bool

    @classmethod
    def of(cls, case: Case) -> "Shape":
        circuit = case.circuit
        return cls(case.name, circuit.qubits, len(circuit.gates), case.rows, case.gradients)

    @property
    def work(self) -> int:
        return self.rows * self.gates << self.qubits


History = Iterable[tuple[Shape, CaseResult]]


def forecast(name: str, shape: Shape, history: History) -> float | None:
    """A contender's seconds for a large case, at its best rate so far on the likest large ones."""
    rates = [
        (family(past.name) != family(shape.name), timing.seconds.median / past.work)
        for past, result in history
        if (timing := result.timings.get(name))
        and min(past.qubits, shape.qubits) >= LARGE_QUBITS
        and past.gradients == shape.gradients
    ]
    return min(rates)[1] * shape.work if rates else None


class Venue:
    def __init__(self, notebook: Notebook, history: History = ()) -> None:
        self._crews, self._notebook, self._history = Crews(), notebook, list(history)

    def race(self, case: Case, contenders: list[Contender], options: Options) -> CaseResult:
        """The first contender is the reference. The peers that are likeliest to win start first."""
        shape = Shape.of(case)
        able = [c for c in contenders if c.has_gradients or not case.gradients]
        forecasts = {c.name: forecast(c.name, shape, self._history) for c in able}
        able.sort(key=lambda c: (c.is_peer, (forecasts[c.name] or math.inf) if c.is_peer else 0))
        # For each precision: the best peer's seconds so far, and what was forecast for the first.
        rivals: dict[Precision, float] = {}
        hopes: dict[Precision, float] = {}

        def start(contender: Contender) -> ProcessTrial:
            precision, expected = contender.precision, forecasts[contender.name] or 0
            call = expected * min(case.rows, options.threads) / case.rows
            is_behind = expected > _CLOSE * hopes.get(precision, math.inf)
            if contender.is_peer and is_behind and not case.is_workload and call > options.patience:
                raise SkippedError(
                    f"about {expected:.3g} s by its earlier cases, behind another peer"
                )
            rival = rivals.get(precision)
            trial = ProcessTrial(
                self._crews, contender, case, options, reference, self._notebook, rival
            )
            if contender.is_peer:
                rivals[precision] = min(trial.seconds, rival or math.inf)
                hopes.setdefault(precision, expected or trial.seconds)
            return trial

        # Not in /tmp, which may be memory.
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            reference = Path(folder, "reference.npy")
            result = race(case, able, options, lambda *_: nullcontext(start))
        self._crews.release()
        self._history.append((shape, result))
        return result

    def close(self) -> None:
        self._crews.close()
