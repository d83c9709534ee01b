"""What the Python package adds to a run."""

import argparse
import subprocess
import sys
import time
import timeit
from collections.abc import Callable

import numpy as np
import qvmap

TINY = """include "stdgates.inc"; input float a; input float b; qubit[2] q;
ry(a) q[0]; cx q[0], q[1]; rx(b) q[1];"""

FIRST_RESULT = f"""import time, numpy
start = time.process_time()
import qvmap
qvmap.compile({TINY!r}).probs([0.1, 0.2])
print(time.process_time() - start)"""


def report(name: str, work: Callable[[], object], calls: int = 1) -> None:
    seconds = min(timeit.repeat(work, timer=time.process_time, number=calls, repeat=7)) / calls
    print(f"{name:40}{seconds * 1e6:12.1f} µs")


def long_circuit() -> qvmap.Circuit:
    circuit = qvmap.Circuit(10)
    angles = circuit.input("theta", 1000)
    for i in range(50_000):
        circuit.ry(angles[i % 1000], i % 10)
        circuit.cx(i % 10, (i + 3) % 10)
    return circuit


def main() -> None:
    argparse.ArgumentParser(prog="./dev bench --only overhead", description=__doc__).parse_args()
    starts = [
        float(subprocess.check_output([sys.executable, "-c", FIRST_RESULT])) for _ in range(7)
    ]
    print(f"{'import, compile and a first result':40}{min(starts) * 1e6:12.1f} µs")
    program, table = qvmap.compile(TINY), np.array([[0.1, 0.2]])
    function, named = program.prepare(qvmap.Expval("Z0")), {"a": table[:, 0], "b": 0.2}
    report("probs", lambda: program.probs(table), 5000)
    report("expval", lambda: program.expval(table, "Z0"), 5000)
    report("value_and_grad", lambda: program.value_and_grad(table, "Z0"), 5000)
    report("probs by name", lambda: program.probs(named), 5000)
    report("a prepared function", lambda: function(table), 5000)
    circuit = long_circuit()
    report("building 100,000 gates", long_circuit)
    report("compiling them", lambda: qvmap.compile(circuit))
    codes = np.random.default_rng(0).integers(4, size=(5000, 12))
    terms = [(1.0, "".join("IXYZ"[code] for code in row), range(12)) for row in codes]
    report("a PauliSum of 5,000 terms", lambda: qvmap.PauliSum(terms))


if __name__ == "__main__":
    main()
