"""Times the peers' samplers on the first cases of main.c."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pennylane as qml
import qiskit
import qiskit_aer

from bench.cases import Table
from bench.timing import processor_seconds
from bench.workloads import generate

# Qubits, the rows of the table, the rows that are timed, and shots.
CASES = [(4, 4096, 64, 1000), (12, 256, 32, 1000), (12, 1, 1, 10**7)]


def aer(qubits: int, table: Table, shots: int) -> Callable[[], object]:
    """Counts, which Aer returns sooner than each shot's outcome."""
    parameters = qiskit.circuit.ParameterVector("t", table.shape[1])
    program = qiskit.QuantumCircuit(qubits)
    for name, targets, angle in generate("hea", qubits).gates:
        getattr(program, name)(*([parameters[angle.column]] if angle else []), *targets)
    program.measure_all()
    simulator = qiskit_aer.AerSimulator(
        method="statevector", runtime_parameter_bind_enable=True, max_parallel_threads=1
    )
    binds = [dict(zip(parameters, table.T.tolist(), strict=True))]
    return lambda: simulator.run(program, parameter_binds=binds, shots=shots).result()


def lightning(qubits: int, table: Table, shots: int) -> Callable[[], object]:
    """Tapes that are already built, straight to the device."""

    def tape(row: Any) -> Any:
        operations = [
            getattr(qml, name.upper())(row[angle.column], targets) if angle else qml.CNOT(targets)
            for name, targets, angle in generate("hea", qubits).gates
        ]
        return qml.tape.QuantumScript(operations, [qml.sample(wires=range(qubits))], shots=shots)

    return partial(qml.device("lightning.qubit", wires=qubits).execute, [*map(tape, table)])


def print_times() -> None:
    print("| Qubits | Rows | Shots | Aer, ms | lightning, ms |\n|---|---|---|---|---|")
    for qubits, rows, timed_rows, shots in CASES:
        table = np.random.default_rng(0).uniform(0, 6, (timed_rows, 8 * qubits))
        runs = [peer(qubits, table, shots) for peer in (aer, lightning)]
        times = [
            min(processor_seconds(run) for _ in range(2)) * 1e3 * rows / timed_rows for run in runs
        ]
        print(f"| {qubits} | {rows} | {shots} | {times[0]:.0f} | {times[1]:.0f} |", flush=True)
