"""A circuit's probabilities for each row of a table of angles. See docs/catalyst.md."""

from typing import Any

import pennylane as qml
from catalyst import for_loop, qjit, vmap

WIRES = 4


# qjit would take an annotation of `angles` for its shape.
def ansatz(angles) -> Any:  # type: ignore[no-untyped-def]
    def rotate(wire: int) -> None:
        qml.RY(angles[wire], wire)

    for_loop(0, WIRES, 1)(rotate)()
    for wire in range(WIRES - 1):
        qml.CNOT([wire, wire + 1])
    return qml.probs()


circuit = qml.QNode(ansatz, qml.device("lightning.qubit", wires=WIRES))
sweep = qjit(vmap(circuit), target="mlir")
