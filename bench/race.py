"""Times the contenders on one case, in turns, so that a change in the machine's speed hits all."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from bench.cases import Case
from bench.contenders import Contender
from bench.engine import Options
from bench.results import CaseResult, Setup, Spread, Timing

_SLOW_REPEATS = 3


class SkippedError(Exception):
    """A contender would take too long. That is reported, and is no failure."""


class Trial(Protocol):
    """One contender, ready to run one case."""

    setup: Setup

    def repeat(self) -> float:
        """The seconds that a call on the timed rows takes."""

    def check(self) -> float:
        """The distance from the reference. Raises if that is too large."""


# Where the contenders run. It yields what starts a trial; the first is the others' reference.
Venue = Callable[[Case, Options], AbstractContextManager[Callable[[Contender], Trial]]]


def race(case: Case, contenders: list[Contender], options: Options, venue: Venue) -> CaseResult:
    """The first contender is the reference. One that fails, or differs from it, gets no time."""
    result = CaseResult(case.name, case.rows)
    trials: dict[str, Trial] = {}
    seconds: dict[str, list[float]] = {contender.name: [] for contender in contenders}
    distances: dict[str, float] = {}

    @contextmanager
    def dropped_on_failure(name: str) -> Iterator[None]:
        try:
            yield
        except SkippedError as reason:
            result.skips[name] = str(reason)
        except Exception as error:  # a peer may raise anything
            result.failures[name] = f"{type(error).__name__}: {error}"
            trials.pop(name, None)

    with venue(case, options) as start:
        for contender in contenders:
            with dropped_on_failure(contender.name):
                trials[contender.name] = start(contender)
            if contenders[0].name in result.failures:
                return result

        for turn in range(options.repeats):
            for name, trial in list(trials.items()):
                most = _SLOW_REPEATS if trial.setup.slow else trial.setup.most_repeats
                if most and turn >= most:
                    continue
                with dropped_on_failure(name):
                    seconds[name].append(trial.repeat() * case.rows / trial.setup.timed_rows)
                    if turn == 0:
                        distances[name] = trial.check()

    for name, trial in trials.items():
        result.timings[name] = Timing(trial.setup, distances[name], Spread.of(seconds[name]))
    return result
