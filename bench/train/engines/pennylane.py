"""One QNode, differentiated by Autograd, on qvmap.qubit or on lightning.qubit."""

from importlib.metadata import version
from typing import Any

import autograd
import numpy as np
import pennylane as qml

from bench.cases import Table
from bench.circuit import Circuit
from bench.engine import Settings
from bench.train.engines import Step

VERSION = f"PennyLane {qml.__version__} with Lightning {version('pennylane-lightning')}"

_GATES = {"ry": qml.RY, "rz": qml.RZ, "cx": qml.CNOT}


def _step(circuit: Circuit, device: Any, settings: Settings) -> Step:
    observable = qml.sum(*map(qml.Z, range(circuit.qubits)))

    def function(columns: Any) -> Any:
        for name, qubits, angle in circuit.gates:
            _GATES[name](*([columns[angle.column]] if angle else []), wires=qubits)
        return qml.expval(observable)

    # With one observable, device_vjp only makes Lightning simulate each row a second time.
    qnode = qml.QNode(function, device, diff_method="adjoint", device_vjp=False, cache=False)

    def as_broadcast(table: Table) -> tuple[Table, Table]:
        # A row's value depends on no other row, so the gradient of their sum holds each one's own.
        pull_back, values = autograd.make_vjp(qnode)(table.T)
        return values, pull_back(np.ones_like(values)).T

    def row_by_row(table: Table) -> tuple[Table, Table]:
        values, gradients = zip(*map(as_broadcast, table), strict=True)
        return np.array(values), np.array(gradients)

    return row_by_row if settings.get("calls") == "rows" else as_broadcast


def on_qvmap(circuit: Circuit, settings: Settings) -> Step:
    return _step(circuit, qml.device("qvmap.qubit", circuit.qubits, device="cpu"), settings)


def on_lightning(circuit: Circuit, settings: Settings) -> Step:
    return _step(circuit, qml.device("lightning.qubit", circuit.qubits), settings)
