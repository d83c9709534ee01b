"""Times a value with its whole gradient against the value alone, on one CPU thread.

The observable is the sum of Z on all qubits. docs/gradients.md has the command.
"""

import argparse
from functools import partial
from statistics import median

import numpy as np
import qvmap

from bench import markdown
from bench.circuit import Circuit
from bench.engine import Precision
from bench.jit import Mode
from bench.machine import cpu_model
from bench.timing import processor_seconds
from bench.workloads import WORKLOADS, generate

# Enough rows that a state which fits a cache is found there.
_AMPLITUDES = 2**21
_MAX_ROWS = 4096
_MIN_PAIRS = 7


def _ratio(circuit: Circuit, precision: Precision, jit: Mode, seconds: float) -> str:
    """The two run in turns, so that the machine's other work touches both alike."""
    # Left to choose, the two calls may take different methods and tiers.
    program = qvmap.compile(
        circuit.qasm(), "cpu", threads=1, precision=precision, method="statevector", jit=jit
    )
    rows = max(1, min(_MAX_ROWS, _AMPLITUDES >> circuit.qubits))
    table = np.random.default_rng(1).uniform(0, 2 * np.pi, (rows, circuit.columns))
    observable = " + ".join(f"Z{qubit}" for qubit in range(circuit.qubits))
    runs = [partial(call, table, observable) for call in (program.expval, program.value_and_grad)]
    for run in runs:
        run()
    pairs: list[list[float]] = []
    while len(pairs) < _MIN_PAIRS or sum(map(sum, pairs)) < seconds:
        pairs.append([processor_seconds(run) for run in runs])
    ratio = median(both / value for value, both in pairs)
    fastest = min(both for _, both in pairs)
    return f"{ratio:.1f} ({markdown.number(1e6 * fastest / rows)} µs)"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --only gradients", description=__doc__)
    parser.add_argument("--qubits", type=int, nargs="+", default=[4, 8, 12, 16, 20])
    parser.add_argument("--precision", choices=["f64", "f32"], default="f64")
    parser.add_argument("--jit", choices=["on", "off"], default="on")
    parser.add_argument("--seconds", type=float, default=0.5, help="the least for each figure")
    options = parser.parse_args()
    ratio = partial(_ratio, precision=options.precision, jit=options.jit, seconds=options.seconds)
    rows = [[str(n), *(ratio(generate(name, n)) for name in WORKLOADS)] for n in options.qubits]
    print(cpu_model(), markdown.table(["Qubits", *WORKLOADS], rows), sep="\n\n")


if __name__ == "__main__":
    main()
