"""TensorCircuit-NG on JAX, under jit(vmap(value_and_grad))."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
import tensorcircuit as tc

from bench.cases import Table
from bench.circuit import Circuit, Gate
from bench.engine import Settings
from bench.train.engines import Step
from bench.workloads import HEA_LAYERS

tc.set_backend("jax")
tc.set_dtype("complex128")

VERSION = f"TensorCircuit-NG {tc.__version__} on JAX {jax.__version__}"


def _apply(gates: Sequence[Gate], qubits: int, angles: Any, state: Any = None) -> Any:
    circuit = tc.Circuit(qubits, inputs=state)
    for name, targets, angle in gates:
        getattr(circuit, name)(*targets, **({"theta": angles[angle.column]} if angle else {}))
    return circuit.state()


def value_and_grad(circuit: Circuit, settings: Settings) -> Step:
    tc.set_contractor(settings["contractor"], preprocessing=True)
    qubits, layer = circuit.qubits, circuit.gates[: len(circuit.gates) // HEA_LAYERS]
    # One product with the diagonal, in place of a contraction for each qubit's Z.
    diagonal = qubits - 2.0 * np.bitwise_count(np.arange(2**qubits))

    def value(row: Any) -> Any:
        if settings["layers"] == "scan":
            state, _ = jax.lax.scan(
                lambda state, angles: (_apply(layer, qubits, angles, state), None),
                tc.Circuit(qubits).state(),
                row.reshape(HEA_LAYERS, -1),
            )
        else:
            state = _apply(circuit.gates, qubits, row)
        return (state.real**2 + state.imag**2) @ diagonal

    compiled = jax.jit(jax.vmap(jax.value_and_grad(value)))

    def step(table: Table) -> tuple[Table, Table]:
        values, gradients = compiled(table)
        return np.asarray(values), np.asarray(gradients)

    return step
