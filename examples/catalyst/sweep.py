"""A circuit's probabilities for each row of a table of angles. See docs/catalyst.md."""

from typing import Any

import pennylane as qml
from catalyst import for_loop, qjit, vmap

WIRES = 4


def ansatz(angles: Any) -> Any:
    def rotate(wire: int) -> None:
        qml.RY(angles[wire], wire)

    for_loop(0, WIRES, 1)(rotate)()
    for wire in range(WIRES - 1):
        qml.CNOT([wire, wire + 1])
    return qml.probs()


circuit = qml.QNode(ansatz, qml.device("lightning.qubit", wires=WIRES))


def rows(table: Any) -> Any:
    return vmap(circuit)(table)


sweep = qjit(rows, target="mlir")
