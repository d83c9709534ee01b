"""The command line of the comparison on the CPU, which is what ./dev bench runs by default."""

import argparse
import os
import sys
import time
from contextlib import closing
from dataclasses import replace

from bench import plot, qasmbench, report
from bench.cases import Case, select_among, standard_names
from bench.child import allowed_cores
from bench.command import add_common_options, announcer, positive_real, write_whole
from bench.contenders import OURS, PEERS
from bench.engine import BUILD, Options
from bench.goals import Entry
from bench.limits import Peaks, limit_of
from bench.machine import cpu_model
from bench.notebook import Notebook
from bench.peaks import Probe
from bench.record import Record
from bench.results import CaseResult
from bench.venue import Shape, Venue

_QUICK = {"repeats": 3, "call_seconds": 0.12, "patience": 5.0, "tuning": 2.0, "minutes": 20.0}
# A case takes about so many times the patience, and the time for tuning.
_CASE_PATIENCES, _CASE_TUNINGS = 4, 2

_EXAMPLES = """examples:
  ./dev bench --quick                          every case and peer, in about 20 minutes
  ./dev bench --quick --resume                 the cases that an interrupted run left
  ./dev bench --cases '*-12x*' --peers qsim    some cases, beside one peer
  ./dev bench --cases qft-13x77 --peers        a case of any size, qvmap alone
  ./dev bench --only PART --help               another part's options

The exit status is 1 if a contender failed or its results differed from qvmap's."""


def _parse_arguments() -> tuple[argparse.Namespace, list[Case]]:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Times qvmap beside its peers, and sets each case against its goal.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    peers, add = [peer.name for peer in PEERS], parser.add_argument
    cases = "globs over the standard cases, FAMILY-QUBITSxROWS[-grad] or qasmbench-FILE"
    add("--cases", nargs="+", default=["*"], metavar="CASE", help=cases)
    add("--peers", nargs="*", choices=peers, default=peers, help="default: all")
    add("--list", action="store_true", help="name the cases, and run nothing")
    quick = " ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in _QUICK.items())
    add("--quick", action="store_true", help=f"changes the defaults to {quick}")
    add_common_options(parser)
    patience = "seconds for repeating the best peer on a case (default: %(default)s)"
    add("--patience", type=positive_real, default=Options.patience, metavar="S", help=patience)
    tuning = "seconds in which each peer may try its settings on a case (default: %(default)s)"
    add("--tuning", type=positive_real, default=Options.tuning, metavar="S", help=tuning)
    minutes = "lower both while the run is set to take longer"
    add("--minutes", type=positive_real, default=float("inf"), metavar="M", help=minutes)
    add("--jit", choices=["on", "off"], default="on", help="in qvmap's warm calls; default: on")
    kept = parser.add_mutually_exclusive_group().add_argument
    kept("--resume", action="store_true", help="keep the last results, and run the missing cases")
    kept("--update", action="store_true", help="keep the last results, but for the chosen cases")
    add("--retune", action="store_true", help="forget the peers' best settings")
    if parser.parse_args().quick:
        parser.set_defaults(**_QUICK)
    arguments = parser.parse_args()
    if arguments.cases == ["*"] and not qasmbench.large_files():
        print(f"bench: skipping QASMBench, as {qasmbench.FOLDER} has none of it", file=sys.stderr)
    try:
        return arguments, select_among(arguments.cases, standard_names())
    except ValueError as error:
        parser.error(str(error))


def _open_record(arguments: argparse.Namespace, facts: dict[str, str]) -> Record:
    path, load = arguments.out / "results.json", os.getloadavg()[0]
    if load > len(allowed_cores()) / 2:
        print(f"bench: warning: the load is {load:.1f}, which slows peers most", file=sys.stderr)
    if not ((arguments.resume or arguments.update) and path.exists()):
        cores = allowed_cores()[: arguments.threads]
        return Record(facts, Probe(BUILD / "runtime").measure(cores, arguments.isa), load)
    try:
        record = Record.from_json(path.read_text())
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not from this version of the benchmark: {error!r}") from None
    for name, value in facts.items():
        if (old := record.facts.get(name)) != value:
            raise ValueError(f"{path} has '{name}: {old}', and this run {value}; use another --out")
    return replace(record, load=max(load, record.load))


def _entry(case: Case, result: CaseResult, peaks: Peaks) -> Entry:
    limits = {
        ours.name: limit_of(case, timing.setup.operations, peaks, ours.precision)
        for ours in OURS
        if (timing := result.timings.get(ours.name))
    }
    return Entry(Shape.of(case), result, limits)


def _is_done(entry: Entry | None, peers: list[str]) -> bool:
    if not entry or entry.result.failures:
        return False
    able = (
        p.name for p in PEERS if p.name in peers and (p.has_gradients or not entry.shape.gradients)
    )
    return all(name in entry.result.timings or name in entry.result.skips for name in able)


def _compare(arguments: argparse.Namespace, cases: list[Case], record: Record) -> None:
    options = Options(arguments.threads, arguments.isa, arguments.repeats, arguments.call_seconds)
    contenders = OURS + [peer for peer in PEERS if peer.name in arguments.peers]
    machine = f"{cpu_model()}; {options.threads}; {options.instruction_set}"
    notebook = Notebook(arguments.out / "settings.json", machine)
    if arguments.retune:
        notebook.forget()
    announce, deadline = announcer(), time.monotonic() + 60 * arguments.minutes
    usual = _CASE_PATIENCES * arguments.patience + _CASE_TUNINGS * arguments.tuning
    with closing(Venue(notebook, ((e.shape, e.result) for e in record.entries.values()))) as venue:
        for number, case in enumerate(cases):
            announce(f"{case.name} ({number + 1} of {len(cases)})")
            affordable = (deadline - time.monotonic()) / (len(cases) - number)
            share = min(1, max(affordable / usual, 1 / 3))
            patience, tuning = share * arguments.patience, share * arguments.tuning
            own = replace(options, patience=patience, tuning=tuning, jit=arguments.jit)
            result = venue.race(case, contenders, own)
            for name, why in result.failures.items():
                announce(f"{name} failed: {why}")
            record.entries[case.name] = _entry(case, result, record.peaks)
            write_whole(arguments.out / "results.json", record.as_json())
            write_whole(arguments.out / "results.md", report.as_markdown(record))


def main() -> int:
    arguments, cases = _parse_arguments()
    if arguments.list:
        for shape in map(Shape.of, cases):
            print(f"{shape.name:28}{shape.qubits:3} qubits{shape.gates:8,} gates")
        return 0
    facts = {"CPU": cpu_model(), "Threads": str(arguments.threads)}
    facts |= {"Instruction set": arguments.isa or "each one's best", "Second tier": arguments.jit}
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
        record = _open_record(arguments, facts)
    except (OSError, ValueError) as error:
        sys.exit(f"bench: error: {error}")
    if arguments.resume:
        cases = [c for c in cases if not _is_done(record.entries.get(c.name), arguments.peers)]
    _compare(arguments, cases, record)
    print(report.as_markdown(record), end="")
    title = f"{facts['CPU']}, {arguments.threads} threads"
    drawn = plot.draw(list(record.entries.values()), title, arguments.out / "speed.png")
    files = "results.md, results.json and speed.png" if drawn else "results.md and results.json"
    print(f"bench: {files} are in {arguments.out}", file=sys.stderr)
    return int(any(entry.result.failures for entry in record.entries.values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        print("bench: interrupted; --resume goes on from the last whole case", file=sys.stderr)
        sys.exit(130)
