"""The command line of ./dev bench."""

import argparse
import os
import sys
from pathlib import Path

from bench import report
from bench.cases import Case, select_cases
from bench.command import announcer, positive
from bench.contenders import OURS, PEERS
from bench.engine import BUILD, Options
from bench.machine import cpu_model
from bench.process import measure_process
from bench.race import race
from bench.results import CaseResult
from bench.train.contenders import QUBITS, TRAINERS
from bench.train.experiments import measure_training
from bench.vmap.experiments import measure_vmap
from bench.vmap.plot import draw

_EXAMPLES = """examples:
  ./dev bench                                  everything
  ./dev bench --cases '*-12x*' --peers qsim    three cases, beside one peer
  ./dev bench --cases brick-13x77 --peers      a case of any size, qvmap alone
  ./dev bench --only qrun                      start-up, compile time and memory
  ./dev bench --only vmap                      Catalyst's programs, with a plot
  ./dev bench --only train --qubits 4 8        values and gradients of a mini-batch

The exit status is 1 if a contender failed or its results differed from qvmap's."""


def _parse_arguments() -> tuple[argparse.Namespace, list[Case]]:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Times qvmap beside its peers, and measures the qrun process.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    peers = [peer.name for peer in [*PEERS, *TRAINERS] if peer.is_peer]
    add = parser.add_argument
    add(
        "--cases",
        nargs="+",
        metavar="CASE",
        help="globs over the standard cases, or WORKLOAD-QUBITSxROWS; implies --only calls",
    )
    add("--peers", nargs="*", choices=peers, default=peers, help="default: all")
    add("--only", choices=["calls", "qrun", "vmap", "train"], help="one of the four parts")
    add(
        "--qubits",
        nargs="+",
        type=positive,
        default=QUBITS,
        metavar="N",
        help="of the training part",
    )
    add("--isa", choices=["avx512", "avx2", "portable"], help="hold qvmap and qsim to this")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="default: all")
    add("--repeats", type=positive, default=Options.repeats, help="default: %(default)s")
    add(
        "--call-seconds",
        type=float,
        default=Options.call_seconds,
        metavar="S",
        help="time a slower peer on fewer rows; inf never does (default: %(default)s)",
    )
    add(
        "--out",
        type=Path,
        default=BUILD / "bench",
        metavar="FOLDER",
        help="where results.md and results.json go (default: build/bench)",
    )
    arguments = parser.parse_args()
    arguments.only = arguments.only or ("calls" if arguments.cases else None)
    if min(arguments.qubits) < 2:
        parser.error("--qubits must be 2 or more")
    if not arguments.call_seconds > 0:
        parser.error("--call-seconds must be positive")
    try:
        races = arguments.only in (None, "calls")
        return arguments, select_cases(arguments.cases or ["*"]) if races else []
    except ValueError as error:
        parser.error(str(error))


def _facts(options: Options, load: float, results: list[CaseResult]) -> dict[str, str]:
    setups = [timing.setup for result in results for timing in result.timings.values()]
    facts = {"CPU": cpu_model(), "Threads": str(options.threads)}
    # On a busy machine the peers' OpenMP barriers spin for whole time slices, which flatters qvmap.
    facts["Load average before the run"] = f"{load:.1f}"
    if results and (ours := results[0].timings.get(OURS[0].name)):
        held = ", and qsim is held to it" if options.instruction_set else ""
        facts["Instruction set"] = f"{ours.setup.settings['isa']}{held}"
    if setups:
        facts["Versions"] = "; ".join(dict.fromkeys(setup.version for setup in setups))
    return facts


def main() -> int:
    arguments, cases = _parse_arguments()
    options = Options(arguments.threads, arguments.isa, arguments.repeats, arguments.call_seconds)
    contenders = OURS + [peer for peer in PEERS if peer.name in arguments.peers]
    names = [contender.name for contender in contenders]
    arguments.out.mkdir(parents=True, exist_ok=True)
    announce, load = announcer(), os.getloadavg()[0]

    process = None
    if arguments.only in (None, "qrun"):
        announce("the qrun process")
        process = measure_process(options)
    results = []
    for number, case in enumerate(cases, 1):
        announce(f"{case.name} ({number} of {len(cases)})")
        results.append(race(case, contenders, options))
    vmap = None
    if arguments.only in (None, "vmap"):
        vmap = measure_vmap(options, announce)
        draw(vmap, arguments.out / "vmap.png")
    train = []
    if arguments.only in (None, "train"):
        train = measure_training(arguments.qubits, arguments.peers, options, announce)

    races = results + [result.warm for result in train]
    facts = _facts(options, load, races)
    text = report.as_markdown(facts, results, names, process, vmap, train)
    (arguments.out / "results.json").write_text(
        report.as_json(facts, results, names, process, vmap, train)
    )
    (arguments.out / "results.md").write_text(text)
    print(text, end="")
    announce(f"wrote results.md and results.json in {arguments.out}")
    return 1 if any(result.failures for result in races) else 0


if __name__ == "__main__":
    sys.exit(main())
