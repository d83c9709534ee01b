"""Races the contenders on a mini-batch of each size."""

import statistics
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass

from bench.cases import Case, parse_case
from bench.contenders import Contender
from bench.engine import Options
from bench.race import race
from bench.results import CaseResult
from bench.train.contenders import ROWS, TRAINERS, Trainer
from bench.train.trial import FirstResult, TrainingTrial


@dataclass(frozen=True)
class TrainResult:
    qubits: int
    warm: CaseResult
    first: dict[str, FirstResult]  # of the contenders that have a warm time


def soonest(settings: Sequence[Sequence[FirstResult]]) -> FirstResult:
    """The median process of the setting that answers first, which need not be the fastest warm."""
    medians = (
        FirstResult(
            statistics.median(first.after_imports for first in firsts),
            statistics.median(first.whole_process for first in firsts),
            firsts[0].is_scaled,
        )
        for firsts in settings
    )
    return min(medians, key=lambda first: first.after_imports)


def measure_case(case: Case, trainers: Sequence[Trainer], options: Options) -> TrainResult:
    trials: dict[str, TrainingTrial] = {}
    with ExitStack() as stack:

        def start(trainer: Contender) -> TrainingTrial:
            assert isinstance(trainer, Trainer)
            reference = trials[trainers[0].name].reference if trials else None
            trials[trainer.name] = TrainingTrial(trainer, case, options, reference, stack)
            return trials[trainer.name]

        warm = race(case, list(trainers), options, lambda *_: nullcontext(start))
    first = {name: soonest(trials[name].firsts) for name in warm.timings}
    return TrainResult(case.circuit.qubits, warm, first)


def measure_training(
    qubits: Sequence[int], peers: Sequence[str], options: Options, announce: Callable[[str], None]
) -> list[TrainResult]:
    trainers = [trainer for trainer in TRAINERS if not trainer.is_peer or trainer.name in peers]
    results = []
    for count in qubits:
        announce(f"training on {count} qubits")
        results.append(measure_case(parse_case(f"hea-{count}x{ROWS}"), trainers, options))
    return results
