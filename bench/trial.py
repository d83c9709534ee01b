"""One contender on one case: the rows that it has time for, and the settings that suit it."""

import math
import time
from dataclasses import replace
from pathlib import Path

from bench.cases import Case
from bench.contenders import Contender
from bench.crew import Crew, Crews
from bench.engine import Options, Settings
from bench.notebook import LARGE_QUBITS, Note, Notebook
from bench.race import SkippedError
from bench.results import Setup
from bench.tuning import Choices, best_first, descend_twice, grow_rows
from bench.worker import FirstCall

_REPEAT_SECONDS = 0.2
# In a call this long on a large state, what only a first run does is lost in the noise.
_LONG_SECONDS = 1.0
# A trial that takes less of the time for tuning may be repeated.
_CHEAP_SHARE = 1 / 25
# No peer gains from threads within a smaller state.
_THREADED_QUBITS = 13
# About what JAX and Catalyst compile in a second.
_TRACED_GATES = 60


def _balanced(batch: int, rows: int) -> int:
    """The least batch that takes no more calls, so that the last call has little padding."""
    return math.ceil(rows / math.ceil(rows / batch))


class ProcessTrial:
    """`rival` is the seconds that the best peer so far takes for the case, if there is one."""

    _crew: Crew

    def __init__(
        self,
        crews: Crews,
        contender: Contender,
        case: Case,
        options: Options,
        reference: Path,
        notebook: Notebook,
        rival: float | None,
    ) -> None:
        self._crews, self._contender, self._case, self._options = crews, contender, case, options
        self._reference = reference
        self._ready: tuple[Settings, int] | None = None
        self._firsts: dict[str, tuple[FirstCall, int]] = {}
        patiences = 4 if rival and not case.is_workload else 20
        self._limit = options.patience * patiences if contender.is_peer else None
        if rival and self._limit:
            fewest = min(case.rows, options.threads)
            self._limit = max(self._limit, 1.5 * rival * fewest / case.rows)

        choices = self._choices()
        settings: Settings = {name: values[0] for name, values in choices.items()}
        rows, allowance, untried = case.rows, math.inf, 0
        if contender.is_peer:
            note = notebook.read(self._crew.version, case)
            choices = best_first(choices, note.best)
            settings = {name: values[0] for name, values in choices.items()}
            try:
                rows = self._rows_in_time(settings)
                self._row_seconds(settings, rows)
            except TimeoutError:
                raise SkippedError(f"stopped after {self._limit:.3g} s") from None
            untried = self._tune(choices, rows, note)
            notebook.write(self._crew.version, case, note)
            settings, self._limit = note.best, None
        self.seconds = self._row_seconds(settings, rows) * case.rows
        if contender.is_peer:  # the further it is behind the best, the fewer repeats it gets
            allowance = options.patience * min(1, (rival or self.seconds) / self.seconds)
        self.setup = replace(self._describe(allowance), untried=untried)
        if not reference.exists():
            self._crew.ask("save", reference)

    def _choices(self) -> Choices:
        case, options = self._case, self._options
        is_large = case.circuit.qubits >= _THREADED_QUBITS and options.threads > 1
        parallel = ["rows", "state"][: 1 + is_large][:: -1 if case.rows < options.threads else 1]
        self._crew = self._crews.get(self._contender, options, parallel[0])
        offered, traced = self._crew.ask("offer", case)[0]
        if traced > _TRACED_GATES * options.patience:
            raise SkippedError(f"it would have to compile {traced:,} gates")
        choices = dict(offered)
        if self._contender.is_peer:
            choices["parallel"] = parallel
        if "batch" in choices:
            share = math.ceil(case.rows / options.threads)
            choices["batch"] = list(
                dict.fromkeys(_balanced(int(b), share) for b in offered["batch"])
            )
        return choices

    def _row_seconds(self, settings: Settings, rows: int) -> float:
        """Leaves the job ready. Its rows are rounded up to whole batches."""
        step = int(settings.get("batch", 1)) * self._options.threads
        rows = min(self._case.rows, step * math.ceil(rows / step))
        if self._ready != (settings, rows):
            self._ready = None
            if not self._crew.is_closed:
                self._crew.ask("release")
            self._crew = self._crews.get(self._contender, self._options, settings.get("parallel"))
            start = time.monotonic()
            call = self._crew.prepare(self._case, settings, rows, self._limit)
            # An engine may keep what it has compiled, so only this one is a first call.
            self._firsts.setdefault(str(settings), (call, rows))
            self._call_seconds = call.running
            if call.running < _LONG_SECONDS or self._case.circuit.qubits < LARGE_QUBITS:
                self._call_seconds = max(self._crew.ask("repeat", self._repeat_seconds / 4))
            self._ready, self._attempt_seconds = (settings, rows), time.monotonic() - start
        return self._call_seconds / rows

    @property
    def _repeat_seconds(self) -> float:
        return min(_REPEAT_SECONDS, self._options.call_seconds / 2)

    def _rows_in_time(self, settings: Settings) -> int:
        return grow_rows(
            self._options.call_seconds,
            lambda rows: self._row_seconds(settings, rows) * rows,
            self._case.rows,
            self._options.threads,
        )

    def _tune(self, choices: Choices, rows: int, note: Note) -> int:
        """Brings the note up to date. Returns how many settings there was no time to try."""

        def clock() -> float:
            return time.monotonic() - self._crews.starting_seconds

        # Compiling counts, although the job that is ready may have found it done.
        attempt = self._attempt_seconds + max(c.preparing for c, _ in self._firsts.values())
        # After a loser, the best has to be made ready again.
        last_start = clock() + self._options.tuning - attempt - self._call_seconds
        tried: list[Settings] = []
        untried, is_first_descent = 0, True

        def cost(settings: Settings) -> float:
            nonlocal untried
            if tried and settings in note.beaten:
                return math.inf
            if tried and clock() > last_start:
                untried += is_first_descent
                return math.inf
            tried.append(settings)
            try:
                return self._row_seconds(settings, rows)
            except (TimeoutError, RuntimeError):  # the first setting has run already
                return math.inf

        def is_cheap() -> bool:
            nonlocal is_first_descent
            is_first_descent = False
            return attempt < _CHEAP_SHARE * self._options.tuning

        note.best = descend_twice(choices, cost, is_cheap)
        for settings in tried:
            if settings != note.best and settings not in note.beaten:
                note.beaten.append(settings)
        return untried

    def _describe(self, allowance: float) -> Setup:
        assert self._ready
        settings, rows = self._ready
        call, first_rows = self._firsts[str(settings)]
        others = self.seconds * (1 - first_rows / self._case.rows)
        costs = self._crew.ask("costs")
        self._is_spent = self._call_seconds > max(allowance, _LONG_SECONDS)
        is_short = self._call_seconds < self._options.call_seconds * 1.5 or allowance == math.inf
        return Setup(
            self._crew.version,
            settings,
            rows,
            slow=False,
            most_repeats=None if is_short else max(1, int(allowance / self._call_seconds)),
            first_seconds=call.preparing + call.running + others,
            peak_bytes=sum(size for size, _ in costs),
            operations=costs[0][1],
        )

    def repeat(self) -> float:
        if self._is_spent:  # the one call that there was time for
            return self._call_seconds
        seconds: float = max(self._crew.ask("repeat", self._repeat_seconds))
        return seconds

    def check(self) -> float:
        distance: float = max(self._crew.ask("check", self._reference))
        return distance
