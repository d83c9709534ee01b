"""PennyLane's lightning.qubit, given finished tapes: no QNode or tracing is timed."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pennylane as qml

from bench.cases import Table
from bench.circuit import Circuit
from bench.engine import Engine, Job, Settings
from bench.engines.steps import Step, Steps

_GATES = {
    "h": qml.Hadamard,
    "x": qml.X,
    "z": qml.Z,
    "cx": qml.CNOT,
    "ccx": qml.Toffoli,
    "rx": qml.RX,
    "ry": qml.RY,
    "rz": qml.RZ,
    "cry": qml.CRY,
    "p": qml.PhaseShift,
    "cp": qml.ControlledPhaseShift,
    "matrix": qml.QubitUnitary,
}


def operations(steps: Sequence[Step], qubits: int, row: Iterable[Any]) -> list[Any]:
    angles = iter(row)
    return [_GATES[s.name](*s.arguments(angles), wires=s.mirrored(qubits)) for s in steps]


def sum_of_z(qubits: int) -> Any:
    return qml.expval(qml.Hamiltonian([1.0] * qubits, [qml.Z(wire) for wire in range(qubits)]))


def _tapes(steps: Steps, table: Table, measurement: Any) -> list[Any]:
    with_argument = [step for step in steps.all if step.varies or step.constant is not None]
    trainable = [index for index, step in enumerate(with_argument) if step.varies]
    return [
        qml.tape.QuantumScript(
            operations(steps.all, steps.qubits, row), [measurement], trainable_params=trainable
        )
        for row in steps.angles(table).tolist()
    ]


class Lightning(Engine):
    def version(self) -> str:
        return f"Lightning {version('pennylane-lightning')} on PennyLane {qml.__version__}"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        return {}

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        device = qml.device("lightning.qubit", wires=circuit.qubits)
        tapes = _tapes(Steps(circuit), table, qml.probs(wires=range(circuit.qubits)))
        last: list[Any] = []

        def run() -> None:
            last.clear()
            last.extend(device.execute(tapes))

        return Job(run, lambda: np.stack(last))

    def prepare_gradients(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        device, steps = qml.device("lightning.qubit", wires=circuit.qubits), Steps(circuit)
        tapes = _tapes(steps, table, sum_of_z(circuit.qubits))
        last: list[Any] = []

        def run() -> None:
            last[:] = device.execute_and_compute_derivatives(tapes)

        return Job(run, lambda: steps.by_columns(np.column_stack(last)))
