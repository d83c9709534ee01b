"""Catalyst on lightning.qubit: qjit(vmap) of a QNode, with the adjoint method for gradients."""

from collections.abc import Mapping, Sequence
from typing import Any

import catalyst
import pennylane as qml

from bench.cases import Table
from bench.circuit import Circuit
from bench.engine import Settings
from bench.engines.lightning import operations, sum_of_z
from bench.engines.steps import Layers
from bench.engines.traced import Compiled, TracedEngine


class Catalyst(TracedEngine):
    def version(self) -> str:
        return f"Catalyst {catalyst.__version__}"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        # Its vmap is a loop, so a batch need only be long enough to hide the call.
        batch = max(1, min(256, 2**16 >> circuit.qubits, 2**15 // len(circuit.gates)))
        return {"layers": self.loop_forms(circuit), "batch": [batch]}

    def compile(
        self, layers: Layers, qubits: int, batch: Table, settings: Settings, gradients: bool
    ) -> Compiled:
        # qjit would take an annotation of `row` for its shape.
        def circuit(row) -> Any:  # type: ignore[no-untyped-def]
            operations(layers.head, qubits, row)
            if layers.count:
                lines = layers.lines(row)

                def layer(number: Any) -> None:
                    operations(layers.layer, qubits, lines[number])

                catalyst.for_loop(0, layers.count, 1)(layer)()
            return sum_of_z(qubits) if gradients else qml.probs()

        device = qml.device("lightning.qubit", wires=qubits)
        function = qml.QNode(circuit, device, diff_method="adjoint" if gradients else None)
        batched = catalyst.vmap(catalyst.value_and_grad(function) if gradients else function)
        compiled: Any = catalyst.qjit(lambda angles: batched(angles))
        compiled.jit_compile((batch,))
        return lambda angles: compiled(angles)
