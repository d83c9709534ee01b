"""Times the contenders on one case, in turns, so that a change in the machine's speed hits all."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.cases import Case
from bench.contenders import Contender
from bench.engine import Options
from bench.results import CaseResult, Spread, Timing
from bench.trial import Trial, start_trial

_SLOW_REPEATS = 3


def race(case: Case, contenders: list[Contender], options: Options) -> CaseResult:
    """The first contender is the reference. One that fails, or differs from it, gets no time."""
    result = CaseResult(case.name, case.rows)
    trials: dict[str, Trial] = {}
    seconds: dict[str, list[float]] = {contender.name: [] for contender in contenders}
    distances: dict[str, float] = {}

    @contextmanager
    def dropped_on_failure(name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a peer may raise anything
            result.failures[name] = f"{type(error).__name__}: {error}"
            trials.pop(name, None)

    with ExitStack() as stack:
        reference = Path(stack.enter_context(tempfile.TemporaryDirectory()), "reference.npy")
        for contender in contenders:
            with dropped_on_failure(contender.name):
                trial = stack.enter_context(start_trial(contender, case, options))
                trials[contender.name] = trial
                if contender is contenders[0]:
                    trial.save(reference)
            if contenders[0].name in result.failures:
                return result

        for turn in range(options.repeats):
            for name, trial in list(trials.items()):
                if trial.setup.slow and turn >= _SLOW_REPEATS:
                    continue
                with dropped_on_failure(name):
                    seconds[name].append(trial.repeat() * case.rows / trial.setup.timed_rows)
                    if turn == 0:
                        distances[name] = trial.check(reference)

    for name, trial in trials.items():
        result.timings[name] = Timing(trial.setup, distances[name], Spread.of(seconds[name]))
    return result
