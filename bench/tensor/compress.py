"""Times the 52-node amplitude with and without compression, and gives the error that results.

Both are warm, and take turns; each time is the least of its repeats.
"""

import argparse
import time

import numpy as np
import qvmap

from bench.machine import cpu_model
from bench.markdown import number, table
from bench.tensor.graphs import Case


def measure(case: Case, bounds: list[float], options: argparse.Namespace) -> list[list[str]]:
    row = np.array(case.angles).reshape(1, -1)
    programs = [
        qvmap.compile(
            case.qasm(),
            device=options.device,
            threads=options.threads,
            method="tensor",
            compress=bound,
        )
        for bound in [None, *bounds]
    ]
    functions = [program.prepare(qvmap.Amplitudes(0)) for program in programs]
    values = [complex(function(row)[0][0, 0]) for function in functions]
    seconds = [float("inf")] * len(programs)
    for _ in range(options.repeats):
        for i, function in enumerate(functions):
            start = time.perf_counter()
            function(row)
            seconds[i] = min(seconds[i], time.perf_counter() - start)
    lines = []
    for bound, program, value, own in zip([0, *bounds], programs, values, seconds, strict=True):
        peak = program.profile.peak_stored_bytes
        line = [str(case.seed), f"{bound:g}", number(1e3 * own), f"{own / seconds[0]:.2f}"]
        line += [number(peak / 2**20), f"{programs[0].profile.peak_stored_bytes / peak:.2f}"]
        errors = [abs(value - values[0]), program.error_estimate]
        lines.append(line + [f"{error / abs(values[0]):.1e}" if bound else "" for error in errors])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench --only contraction", description=__doc__)
    parser.add_argument("--bounds", nargs="+", type=float, default=[1e-4, 1e-3])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2], help="of the graphs")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    cases = [Case("amplitude", 52, 3, seed) for seed in options.seeds]
    header = ["Graph", "Bound", "ms", "Time", "Peak MiB", "Less by", "Relative error", "Estimate"]
    print(cpu_model())
    print(
        table(header, [line for case in cases for line in measure(case, options.bounds, options)])
    )


if __name__ == "__main__":
    main()
