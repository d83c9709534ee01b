"""Sweeps of dynamic circuits beside Aer.

Both run on one thread, and the times are the processor's, so other work disturbs them little.
"""

import argparse
import time
import timeit
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import qiskit
import qiskit_aer
import qvmap
from numpy.typing import NDArray

SHOTS = 1000


class Step(NamedTuple):
    """A gate, a reset, or a measurement into `bit`. A gate with a bit acts only if that is 1."""

    name: str
    qubits: tuple[int, ...]
    bit: int | None = None


class Sweep(NamedTuple):
    """Each rotation is by the row's one angle. The last step measures the highest bit."""

    name: str
    steps: list[Step]
    rows: int
    is_exact_too: bool

    @property
    def qubits(self) -> int:
        return 1 + max(max(step.qubits) for step in self.steps)

    @property
    def bits(self) -> int:
        return 1 + max(step.bit or 0 for step in self.steps)


def teleportation() -> Iterator[Step]:
    yield from [Step("ry", (0,)), Step("h", (1,)), Step("cx", (1, 2)), Step("cx", (0, 1))]
    yield from [Step("h", (0,)), Step("measure", (0,), 0), Step("measure", (1,), 1)]
    yield from [Step("x", (2,), 1), Step("z", (2,), 0), Step("measure", (2,), 2)]


def parity_checks(rounds: int) -> Iterator[Step]:
    for bit in range(0, 2 * rounds, 2):
        yield from (Step("rx", (qubit,)) for qubit in range(3))
        for pair in range(2):
            yield from (Step("cx", (pair + i, 3 + pair)) for i in range(2))
        for pair in range(2):
            yield from [Step("measure", (3 + pair,), bit + pair), Step("reset", (3 + pair,))]
        yield from (Step("x", (2 * pair,), bit + pair) for pair in range(2))
    yield Step("measure", (1,), 2 * rounds)


def monitored_layers(qubits: int, layers: int) -> Iterator[Step]:
    for layer in range(layers):
        yield from (Step("ry", (qubit,)) for qubit in range(qubits))
        yield from (Step("cx", (qubit, qubit + 1)) for qubit in range(qubits - 1))
        yield from [Step("measure", (layer,), layer), Step("h", (layer + 1,), layer)]
    yield Step("measure", (qubits - 1,), layers)


def as_qasm(sweep: Sweep) -> str:
    lines = [
        f'include "stdgates.inc"; input float t; qubit[{sweep.qubits}] q; bit[{sweep.bits}] c;'
    ]
    for name, qubits, bit in sweep.steps:
        line = f"{name}{'(t)' * (name in ('rx', 'ry'))} {', '.join(f'q[{q}]' for q in qubits)};"
        if bit is not None:
            line = f"c[{bit}] = {line}" if name == "measure" else f"if (c[{bit}]) {line}"
        lines.append(line)
    return "\n".join(lines)


def as_qiskit(sweep: Sweep, angle: Any) -> Any:
    circuit = qiskit.QuantumCircuit(sweep.qubits, sweep.bits)
    for name, qubits, bit in sweep.steps:
        if name == "measure":
            circuit.measure(*qubits, bit)
        elif bit is None:
            getattr(circuit, name)(*[angle] * (name in ("rx", "ry")), *qubits)
        else:
            with circuit.if_test((circuit.clbits[bit], 1)):
                getattr(circuit, name)(*qubits)
    return circuit


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=5))


def run_aer(sweep: Sweep, angles: NDArray[np.float64], branches: bool) -> tuple[float, int]:
    """The time, and the number of shots whose highest bit is 1."""
    simulator = qiskit_aer.AerSimulator(
        method="statevector", max_parallel_threads=1, shot_branching_enable=branches
    )
    angle = qiskit.circuit.Parameter("t")
    circuit = as_qiskit(sweep, angle)
    start = time.process_time()
    result = simulator.run(
        [circuit], parameter_binds=[{angle: angles.tolist()}], shots=SHOTS
    ).result()
    elapsed, counts = time.process_time() - start, result.get_counts()
    return elapsed, sum(count for row in counts for bits, count in row.items() if bits[0] == "1")


def race(sweep: Sweep) -> str:
    table = np.linspace(0.1, 1.0, sweep.rows)[:, None]
    program = qvmap.compile(as_qasm(sweep), device="cpu", threads=1)
    ones = int((program.sample(table, SHOTS, seed=1) >> (sweep.bits - 1)).sum())
    ours = seconds(lambda: program.sample(table, SHOTS, seed=1))
    exact = f"{1e3 * seconds(lambda: program.probs(table)):.3f}" if sweep.is_exact_too else ""
    theirs, their_ones = min(run_aer(sweep, table[:, 0], branches) for branches in (False, True))
    # Five standard deviations of the difference, at the most.
    if abs(ones - their_ones) > 5 * np.sqrt(sweep.rows * SHOTS / 2):
        raise RuntimeError(f"{sweep.name}: qvmap has {ones} ones, and Aer has {their_ones}")
    cells = f"{exact} | {1e3 * ours:.2f} | {1e3 * theirs:.0f} | {theirs / ours:.0f}"
    return f"| {sweep.name} | {sweep.qubits} | {sweep.rows} | {cells} |"


def main() -> None:
    argparse.ArgumentParser(prog="./dev bench --only dynamic", description=__doc__).parse_args()
    print(f"Milliseconds for {SHOTS} shots a row, beside Aer {qiskit_aer.__version__}\n")
    print("| Circuit | Qubits | Rows | Exact | Shots | Aer | Ratio |\n" + "|---" * 7 + "|")
    for sweep in [
        Sweep("Teleportation", list(teleportation()), 64, True),
        Sweep("25 rounds of two parity checks", list(parity_checks(25)), 2, False),
        Sweep("6 layers, each with a measurement", list(monitored_layers(12, 6)), 2, True),
    ]:
        print(race(sweep), flush=True)


if __name__ == "__main__":
    main()
