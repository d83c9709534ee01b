"""The contenders of a race in one process: a context for each would take longer than its calls."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pkgutil import resolve_name

from bench.agreement import check_agreement
from bench.cases import Case, Table
from bench.contenders import Contender
from bench.engine import Job, Options, Settings
from bench.gpu.card import Array
from bench.gpu.engine import CardEngine, Site
from bench.results import Setup
from bench.tuning import descend, time_calls

_REPEAT_SECONDS = 0.05
_SLOW_SECONDS = 0.2


def _best_settings(engine: CardEngine, case: Case, table: Table) -> Settings:
    def seconds(settings: Settings) -> float:
        try:
            with closing(engine.prepare(case.circuit, table, settings)) as job:
                job.run()
                return min(time_calls(job.run, _REPEAT_SECONDS))
        except MemoryError:
            return math.inf

    choices = engine.choices(case.circuit)
    return descend(choices, seconds)[0] if choices else {}


class CardTrial:
    def __init__(
        self, engine: CardEngine, job: Job, setup: Setup, reference: Array, gates: int
    ) -> None:
        self._engine, self._job, self._reference = engine, job, reference
        self.setup, self._gates = setup, gates

    def repeat(self) -> float:
        self._engine.card.wait()
        return statistics.median(time_calls(self._job.run, _REPEAT_SECONDS))

    def check(self) -> float:
        found, precision = self._job.results(), self._engine.precision
        return check_agreement(found, self._reference, precision, self._gates)


class CardVenue:
    """Keeps each contender's engine from one case to the next."""

    def __init__(self, site: Site, contenders: list[Contender], options: Options) -> None:
        self._card = site.card
        self.engines: dict[str, CardEngine] = {}
        self._failures: dict[str, Exception] = {}
        for contender in contenders:
            try:
                create = resolve_name(contender.engine)
                self.engines[contender.name] = create(contender.precision, options, site)
            except Exception as error:  # a peer may raise anything; each race reports it
                self._failures[contender.name] = error

    @contextmanager
    def __call__(self, case: Case, options: Options) -> Iterator[Callable[[Contender], CardTrial]]:
        table = case.table(case.rows)
        reference: list[Array] = []

        def start(contender: Contender) -> CardTrial:
            if contender.name in self._failures:
                raise self._failures[contender.name]
            engine = self.engines[contender.name]
            settings = _best_settings(engine, case, table)
            self._card.release()
            free, begun = self._card.free_bytes(), time.perf_counter()
            job = stack.enter_context(closing(engine.prepare(case.circuit, table, settings)))
            self._card.wait()
            preparing = job.compile_seconds + time.perf_counter() - begun
            self._card.release()
            [first] = time_calls(job.run, 0)
            held = job.peak_bytes or max(0, free - self._card.free_bytes())
            if not reference:
                reference.append(job.results().copy())
            job.settle()
            setup = Setup(
                engine.version(),
                settings,
                case.rows,
                slow=first > _SLOW_SECONDS,
                first_seconds=preparing + first,
                peak_bytes=held,
            )
            return CardTrial(engine, job, setup, reference[0], len(case.circuit.gates))

        with ExitStack() as stack:
            yield start
