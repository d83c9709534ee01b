"""The parts of the GPU benchmark, in order."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager

from bench.cases import Case, family
from bench.contenders import Contender
from bench.engine import Options
from bench.gpu.engine import Site
from bench.gpu.findings import Findings, Race
from bench.gpu.first_call import measure_first_call
from bench.gpu.library import Context, Executable, Library
from bench.gpu.transfers import measure_transfers
from bench.gpu.venue import CardVenue
from bench.limits import Limit, Peaks, limit_of
from bench.race import race
from bench.workloads import WORKLOADS

PARTS = ["calls", "transfers", "first-call"]


def find_limit(context: Context, case: Case, peaks: Peaks) -> Limit:
    with closing(Executable(context, case.circuit, "f64")) as executable:
        return limit_of(case, executable.operations_per_amplitude, peaks)


def measure(
    site: Site,
    cases: list[Case],
    contenders: list[Contender],
    options: Options,
    parts: Collection[str],
    announce: Callable[[str], None],
) -> Iterator[Findings]:
    """Yields the findings after each step, so that a run that is cut short leaves them behind."""
    card = site.card
    findings = Findings(card.name, card.measure_peaks(), [c.name for c in contenders])
    # What these parts measure depends on the size, and hardly on the circuit.
    workloads = [case for case in cases if family(case.name) in WORKLOADS]
    samples = {(case.circuit.qubits, case.rows): case for case in reversed(workloads or cases)}
    one_of_each_size = [samples[size] for size in sorted(samples)]

    @contextmanager
    def step(name: str) -> Iterator[None]:
        announce(name)
        card.release()
        try:
            yield
        except (RuntimeError, ValueError, MemoryError) as error:
            findings.failures.append(f"{name}: {error}")

    with closing(Context(Library(site.library_folder), card.device, site.jit)) as context:
        for case in one_of_each_size if "first-call" in parts else []:
            with step(f"first call of {case.name}"):
                entry = measure_first_call(site.library_folder, card.device, case)
                findings.first_calls.append(entry)
            yield findings
        for case in one_of_each_size if "transfers" in parts else []:
            with step(f"transfers of {case.name}"):
                findings.transfers.append(measure_transfers(card, context, case, options.repeats))
            yield findings
        if "calls" not in parts:
            return
        announce("starting the contenders")
        venue = CardVenue(site, contenders, options)
        for engine in venue.engines.values():
            engine.compile_ahead(cases)
        for case in cases:
            with step(case.name):
                result = race(case, contenders, options, venue)
                has_time = contenders[0].name in result.timings
                limit = find_limit(context, case, findings.peaks) if has_time else None
                findings.races.append(Race(case.circuit.qubits, result, limit))
            yield findings
