"""Times the tensor method beside QTensor and quimb with cotengra, and checks that they agree.

All run on one thread, and the times are the processor's, so other work disturbs them little. A time
is from the graph to the number: the circuit, the search for an order, and the contraction.
"""

import argparse
import json
import os
import resource
import signal
import subprocess
import sys
from typing import Any

from bench.engine import BUILD
from bench.machine import cpu_model
from bench.markdown import number, table
from bench.tensor.contenders import CONTENDERS
from bench.tensor.graphs import Case
from bench.tensor.sliced import measure_sliced

_SHAPES = [("energy", 52, 3), ("energy", 256, 1), ("amplitude", 52, 3), ("amplitude", 256, 1)]
_THREAD_VARIABLES = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"]
_PEER_BYTES = 14 << 30
_STOPPED = "stopped after"
_TOLERANCE = 1e-8  # relative


def time_child(name: str, setting: str, case: Case, seconds: int) -> dict[str, Any] | str:
    """What it measured, or why it did not."""

    def set_limits() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 5))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (_PEER_BYTES, _PEER_BYTES))

    environment = os.environ | dict.fromkeys([*_THREAD_VARIABLES, "RAYON_NUM_THREADS"], "1")
    environment["PYTHONPATH"] = os.pathsep.join([str(BUILD.parent), str(BUILD / "python")])
    command = [sys.executable, "-P", "-m", "bench.tensor.child", name, setting, case.result]
    command += map(str, [case.nodes, case.layers, case.seed])
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, preexec_fn=set_limits
    )
    if done.returncode == -signal.SIGXCPU:
        return f"{_STOPPED} {seconds} s"
    if done.returncode != 0:
        return (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
    return dict(json.loads(done.stdout.splitlines()[-1]))


def race(case: Case, names: list[str], seconds: int) -> tuple[list[list[str]], bool]:
    """A line for each contender and setting, and whether all that had the time agree with qvmap."""
    ours = time_child("qvmap", "default", case, seconds)
    if isinstance(ours, str):
        raise RuntimeError(f"qvmap failed on {case.name}: {ours}")
    lines, agree, expected = [], True, complex(*ours["value"])
    for name in ["qvmap", *names]:
        for setting in CONTENDERS[name].settings[case.result]:
            result = ours if name == "qvmap" else time_child(name, setting, case, seconds)
            if isinstance(result, str):
                lines.append([case.name, f"{name}, {setting}", result, "", "", "", ""])
                agree &= result.startswith(_STOPPED) or "MemoryError" in result
                continue
            error = abs(complex(*result["value"]) / expected - 1)
            agree &= error <= _TOLERANCE
            cells = [number(1e3 * result["seconds"]), number(result["seconds"] / ours["seconds"])]
            cells.append(number(1e3 * result["again"]) if result["again"] else "")
            cells += [str(result["width"] or ""), f"{error:.0e}" if name != "qvmap" else ""]
            lines.append([case.name, f"{name}, {setting}", *cells])
    return lines, agree


def main() -> int:
    names, peers = [Case(*shape).name for shape in _SHAPES], list(CONTENDERS)[1:]
    parser = argparse.ArgumentParser("./dev bench --only tensor", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=names, default=names)
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument("--seed", type=int, default=0, help="of the graphs")
    parser.add_argument("--seconds", type=int, default=300, help="that one run may take")
    parser.add_argument("--device", default="cpu", help="of the sliced amplitude")
    parser.add_argument("--memory-limit", default="8G", help="of the sliced amplitude")
    parser.add_argument("--whole", action="store_true", help="run all its slices, and not one")
    options = parser.parse_args()

    cases = [Case(*shape, options.seed) for shape in _SHAPES if Case(*shape).name in options.cases]
    lines, agree = [], True
    for case in cases:
        if case.name != names[-1]:
            own_lines, agrees = race(case, options.peers, options.seconds)
            lines += own_lines
            agree &= agrees
    print(cpu_model())
    if lines:
        header = ["Case", "Contender", "ms", "Ratio to qvmap", "ms, again", "Width", "Difference"]
        print(table(header, lines))
    if cases[-1].name == names[-1]:
        flags = ["--device", options.device, "--memory-limit", options.memory_limit]
        print(measure_sliced(cases[-1], flags, options.whole))
    if not agree:
        print("error: a peer failed, or disagrees with qvmap", file=sys.stderr)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
