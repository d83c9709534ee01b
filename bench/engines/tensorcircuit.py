"""TensorCircuit-NG on JAX, under jit(vmap)."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import tensorcircuit as tc

from bench.cases import Table
from bench.circuit import Circuit
from bench.engine import Settings
from bench.engines.steps import Layers, Step
from bench.engines.traced import Compiled, TracedEngine

tc.set_backend("jax")
tc.set_dtype("complex128")

VERSION = f"TensorCircuit-NG {tc.__version__} on JAX {jax.__version__}"
CONTRACTORS = ["plain-experimental", "greedy"]

_NAMES = {"p": "phase", "cp": "cphase", "ccx": "toffoli", "matrix": "any"}


def _apply(steps: Sequence[Step], qubits: int, row: Any, state: Any = None) -> Any:
    circuit, angles = tc.Circuit(qubits, inputs=state), iter(row)
    for step in steps:
        keyword = "unitary" if step.name == "matrix" else "theta"
        arguments = dict(zip([keyword], step.arguments(angles), strict=False))
        getattr(circuit, _NAMES.get(step.name, step.name))(*step.mirrored(qubits), **arguments)
    return circuit.state()


def compile_batch(layers: Layers, qubits: int, batch: Any, contractor: str, gradients: bool) -> Any:
    tc.set_contractor(contractor, preprocessing=True)

    def probabilities(row: Any) -> Any:
        head = layers.head
        if not any(step.varies for step in [*head, *layers.layer]):
            # Turns by an angle of 0 that only the call knows, or XLA would simulate as it compiles.
            head = [*(Step("rz", (qubit,), varies=True) for qubit in range(qubits)), *head]
            row = jnp.repeat(row, qubits)
        state = _apply(head, qubits, row) if head else None
        if layers.count:
            state, _ = jax.lax.scan(
                lambda state, line: (_apply(layers.layer, qubits, line, state), None),
                (jnp.arange(2**qubits) == 0).astype(complex) if state is None else state,
                layers.lines(row),
            )
        assert state is not None
        return state.real**2 + state.imag**2

    def value(row: Any) -> Any:
        # One product with the diagonal, in place of a contraction for each qubit's Z.
        ones = jnp.bitwise_count(jnp.arange(2**qubits)).astype(float)
        return probabilities(row) @ (qubits - 2 * ones)

    function = jax.value_and_grad(value) if gradients else probabilities
    return jax.jit(jax.vmap(function)).lower(batch).compile()


class TensorCircuit(TracedEngine):
    def version(self) -> str:
        return VERSION

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        return {
            "contractor": CONTRACTORS,
            "batch": [max(1, amplitudes >> circuit.qubits) for amplitudes in (2**14, 2**17)],
            "layers": self.loop_forms(circuit),
        }

    def compile(
        self, layers: Layers, qubits: int, batch: Table, settings: Settings, gradients: bool
    ) -> Compiled:
        compiled = compile_batch(layers, qubits, batch, str(settings["contractor"]), gradients)
        return lambda angles: jax.block_until_ready(compiled(angles))
