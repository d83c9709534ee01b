"""Times gradients on the CPU: against the value alone, and against the peers' gradients.

The observable is the sum of Z on all qubits. Times are processor time, summed over a call's
threads. docs/gradients.md has the commands.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import qvmap
from numpy.typing import NDArray

from bench import markdown
from bench.circuit import Circuit
from bench.machine import cpu_model
from bench.workloads import WORKLOADS, generate

Table = NDArray[np.float64]
# Gives each row's gradient, and computes its value on the way.
Gradient = Callable[[Table], Any]

ROWS = 256
# Backpropagation keeps a state for each gate, so a whole batch of 16 qubits would take some 50 GB.
_MAX_BACKPROP_AMPLITUDES = 2**20
# PennyLane splits a batch into tapes for Lightning, and a row costs more the more there are.
_SPLIT_ROWS = 16
_PAIRS = 7
_WARM_CALLS = 3


def _table(circuit: Circuit, rows: int) -> Table:
    return np.random.default_rng(1).uniform(0, 2 * np.pi, (rows, circuit.columns))


def _observable(circuit: Circuit) -> str:
    return " + ".join(f"Z{qubit}" for qubit in range(circuit.qubits))


def _processor_seconds(run: Callable[[], object]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def _ratio(circuit: Circuit, precision: Any, seconds: float) -> str:
    """On one thread and in turns, so that the machine's other work touches both alike."""
    program = qvmap.compile(circuit.qasm(), device="cpu", threads=1, precision=precision)
    table = _table(circuit, max(1, min(4096, 2**18 >> circuit.qubits)))
    runs = [partial(f, table, _observable(circuit)) for f in (program.expval, program.grad)]
    pairs: list[list[float]] = []
    while len(pairs) <= _PAIRS or sum(map(sum, pairs[1:])) < seconds:
        pairs.append([_processor_seconds(run) for run in runs])
    ratio = median(gradient / value for value, gradient in pairs[1:])
    fastest = min(gradient for _, gradient in pairs)
    return f"{ratio:.1f} ({markdown.number(1e6 * fastest / len(table))} µs)"


def _own(circuit: Circuit) -> Gradient:
    program = qvmap.compile(circuit.qasm(), device="cpu")
    observable = _observable(circuit)
    return lambda table: program.value_and_grad(table, observable)[1][:, 0]


def _tensorcircuit(circuit: Circuit) -> Gradient:
    import tensorcircuit as tc

    backend = tc.set_backend("jax")
    tc.set_dtype("complex128")
    indices = np.arange(2**circuit.qubits)
    spins = sum(1.0 - 2 * (indices >> qubit & 1) for qubit in range(circuit.qubits))

    def value(row: Any) -> Any:
        built = tc.Circuit(circuit.qubits)
        for gate in circuit.gates:
            angle = {"theta": gate.angle.factor * row[gate.angle.column]} if gate.angle else {}
            getattr(built, gate.name)(*gate.qubits, **angle)
        # One contraction, where a call of expectation_ps for each qubit would make many.
        return backend.sum(built.probability() * spins)

    function = backend.jit(backend.vmap(backend.value_and_grad(value)))
    return lambda table: np.asarray(function(table)[1])


def _pennylane(name: str, circuit: Circuit) -> Gradient:
    import pennylane as qml

    rotations = {"ry": qml.RY, "rz": qml.RZ}
    observable = qml.sum(*map(qml.Z, range(circuit.qubits)))

    def values(table: Any) -> Any:
        for gate in circuit.gates:
            if gate.angle:
                rotations[gate.name](table[:, gate.angle.column], gate.qubits)
            else:
                qml.CNOT(gate.qubits)
        return qml.expval(observable)

    node = qml.QNode(values, qml.device(name, wires=circuit.qubits), diff_method="adjoint")
    gradient = qml.grad(lambda table: qml.math.sum(node(table)))
    return lambda table: gradient(qml.numpy.array(table, requires_grad=True))


def _race(circuit: Circuit, seconds: float) -> Iterator[list[str]]:
    table = _table(circuit, ROWS)
    expected = None
    entrants: list[tuple[str, Callable[[Circuit], Gradient], int]] = [
        ("qvmap", _own, ROWS),
        ("TensorCircuit-NG", _tensorcircuit, min(ROWS, _MAX_BACKPROP_AMPLITUDES >> circuit.qubits)),
        ("qvmap.qubit", partial(_pennylane, "qvmap.qubit"), ROWS),
        ("lightning.qubit", partial(_pennylane, "lightning.qubit"), _SPLIT_ROWS),
    ]
    for name, make, rows in entrants:
        start = time.process_time()
        gradient = make(circuit)
        found = gradient(table[:rows])
        first = time.process_time() - start
        expected = found if expected is None else expected
        np.testing.assert_allclose(found, expected[:rows], rtol=0, atol=1e-9, err_msg=name)
        warm: list[float] = []
        while len(warm) < _WARM_CALLS or sum(warm) < seconds:
            warm.append(_processor_seconds(partial(gradient, table[:rows])))
        milliseconds = [markdown.number(1e3 * s) for s in (first, median(warm) * ROWS / rows)]
        yield [f"{name}, {circuit.qubits} qubits", str(rows), *milliseconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("against", choices=["value", "peers"])
    parser.add_argument("--qubits", type=int, nargs="+", default=[4, 8, 12, 16])
    parser.add_argument("--precision", choices=["f64", "f32"], default="f64", help="with 'value'")
    parser.add_argument("--seconds", type=float, default=0.3, help="the least for each figure")
    options = parser.parse_args()
    print(cpu_model(), end="\n\n")
    if options.against == "value":
        header = ["Qubits", *WORKLOADS]
        rows = [
            [
                str(n),
                *(_ratio(generate(w, n), options.precision, options.seconds) for w in WORKLOADS),
            ]
            for n in options.qubits
        ]
    else:
        # No entrant's first result should pay for an import.
        import pennylane  # noqa: F401
        import tensorcircuit  # noqa: F401

        header = ["hea", "Rows", "First result, ms", f"Warm, ms for {ROWS} rows"]
        rows = [row for n in options.qubits for row in _race(generate("hea", n), options.seconds)]
    print(markdown.table(header, rows))


if __name__ == "__main__":
    main()
