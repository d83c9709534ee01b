import sys
from typing import Any

import numpy as np
import pennylane as qml
from catalyst import for_loop, qjit, vmap

_, table, out, _ = sys.argv[1:]
rows = np.load(table)
qubits = rows.shape[1] // 8


# qjit would take an annotation of `row` for its shape.
def ansatz(row) -> Any:  # type: ignore[no-untyped-def]
    def layer(number: int) -> None:
        def turn(qubit: int) -> None:
            qml.RY(row[2 * (number * qubits + qubit)], qubits - 1 - qubit)
            qml.RZ(row[2 * (number * qubits + qubit) + 1], qubits - 1 - qubit)

        def link(qubit: int) -> None:
            qml.CNOT([qubits - 1 - qubit, qubits - 1 - (qubit + 1) % qubits])

        for_loop(0, qubits, 1)(turn)()
        for_loop(0, qubits, 1)(link)()

    for_loop(0, 4, 1)(layer)()
    return qml.probs()


np.save(out, qjit(vmap(qml.QNode(ansatz, qml.device("lightning.qubit", wires=qubits))))(rows))
