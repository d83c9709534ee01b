"""The command line of ./dev gpu-bench."""

import argparse
import os
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from bench.cases import GPU_OTHERS, GPU_SHAPES, Case, select_cases
from bench.command import announcer, positive
from bench.engine import BUILD, Options, Precision
from bench.gpu import gradients, report, tiers
from bench.gpu.contenders import OURS, OURS_F32, PEERS
from bench.gpu.engine import Site
from bench.gpu.library import ADAPTER, Question
from bench.gpu.measure import PARTS, measure

_EXAMPLES = """examples:
  ./dev gpu-bench                                       everything
  ./dev gpu-bench --only calls --peers custatevec       the warm calls, beside one peer
  ./dev gpu-bench --only calls --cases hea-13x77 --peers    any size, qvmap alone
  ./dev gpu-bench --gradients --peers                   gradients against values alone
  ./dev gpu-bench --tiers --f32                         compiled kernels against the first tier

The exit status is 1 if a contender failed or its results differed from qvmap's."""


def _parse_arguments() -> tuple[argparse.Namespace, list[Case]]:
    parser = argparse.ArgumentParser(
        prog="./dev gpu-bench",
        description="Times qvmap beside its peers on the first GPU.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    peers = [peer.name for peer in PEERS]
    add = parser.add_argument
    add("--cases", nargs="+", default=["*"], metavar="CASE", help="globs, or FAMILY-QUBITSxROWS")
    usual = [name for name in peers if name != "tensorcircuit" or find_spec(name)]
    add("--peers", nargs="*", choices=peers, default=usual, help="default: %(default)s")
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="some of the parts")
    add("--gradients", action="store_true", help="time gradients, in place of the parts")
    add("--jit", choices=["on", "off"], default="on", help="for qvmap's warm calls; default: on")
    add("--tiers", action="store_true", help="time both tiers, in place of the parts")
    add("--calls", nargs="+", type=positive, help="with --tiers, time so many calls in each mode")
    add("--f32", action="store_true", help="time qvmap in f32 too")
    add("--repeats", type=positive, default=Options.repeats, help="default: %(default)s")
    add(
        "--library",
        type=Path,
        default=BUILD / "gpu" / "runtime",
        metavar="FOLDER",
        help=f"where libqvmap and {ADAPTER} are (default: build/gpu/runtime)",
    )
    add(
        "--out",
        type=Path,
        default=BUILD / "gpu" / "results",
        metavar="FOLDER",
        help="where results.md and results.json go (default: build/gpu/results)",
    )
    arguments = parser.parse_args()
    if not (arguments.library / ADAPTER).exists():
        parser.error(f"{arguments.library} has no {ADAPTER}; build the target of that name")
    try:
        shapes = gradients.SHAPES if arguments.gradients else GPU_SHAPES
        if arguments.gradients or arguments.tiers:
            return arguments, select_cases(arguments.cases, shapes)
        cases = select_cases(arguments.cases, shapes, GPU_OTHERS)
        return arguments, [replace(c, circuit=c.circuit.without_resets()) for c in cases]
    except ValueError as error:
        parser.error(str(error))


def _time_gradients(
    site: Site, cases: list[Case], options: Options, *, f32: bool, jax: bool
) -> int:
    peer = None
    if jax:
        from bench.gpu.engines.jax_vmap import JaxVmap

        peer = JaxVmap("f64", options, site).gradients(cases)
    precisions: list[Precision] = ["f64", "f32"] if f32 else ["f64"]
    findings = list(gradients.measure(site, cases, precisions, peer))
    print(gradients.as_markdown(findings), end="")
    return int(any(finding.has_failed for finding in findings))


def _time_tiers(site: Site, cases: list[Case], arguments: argparse.Namespace) -> int:
    question: Question = "gradient" if arguments.gradients else "probs"
    if arguments.calls:
        races = [tiers.race(site, c, calls, question) for c in cases for calls in arguments.calls]
        print(tiers.races_as_markdown(races), end="")
        return 0
    precisions: list[Precision] = ["f64", "f32"] if arguments.f32 else ["f64"]
    findings = list(tiers.measure(site, cases, precisions, question))
    print(tiers.as_markdown(findings), end="")
    return int(not all(finding.has_same_bits for finding in findings))


def main() -> int:
    arguments, cases = _parse_arguments()
    options = Options(len(os.sched_getaffinity(0)), repeats=arguments.repeats)
    contenders = [OURS, *[OURS_F32] * arguments.f32]
    contenders += [peer for peer in PEERS if peer.name in arguments.peers]
    arguments.out.mkdir(parents=True, exist_ok=True)
    announce = announcer()
    if arguments.tiers:
        # The driver's own cache would hide the time of compiling.
        os.environ["CUDA_CACHE_DISABLE"] = "1"
    try:
        # Only here, so that the help and the processes of the first calls do without CuPy.
        from bench.gpu.cuda_card import CudaCard

        site = Site(CudaCard(), arguments.library, arguments.jit)
        if arguments.tiers:
            return _time_tiers(site, cases, arguments)
        if arguments.gradients:
            has_jax = "jax" in arguments.peers
            return _time_gradients(site, cases, options, f32=arguments.f32, jax=has_jax)
        for findings in measure(site, cases, contenders, options, arguments.only, announce):
            (arguments.out / "results.json").write_text(report.as_json(findings))
            (arguments.out / "results.md").write_text(report.as_markdown(findings))
    except (ImportError, RuntimeError) as error:
        sys.exit(f"bench: error: cannot use the GPU: {error}")
    print(report.as_markdown(findings), end="")
    announce(f"wrote results.md and results.json in {arguments.out}")
    return 1 if findings.has_failed else 0


if __name__ == "__main__":
    sys.exit(main())
