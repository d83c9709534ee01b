"""What the peers that trace and compile a Python function share."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.cases import Table
from bench.circuit import Circuit
from bench.engine import Engine, Job, Options, Precision, Settings
from bench.engines.steps import Layers, Steps

# From a batch of angles to its probabilities, or to its values and their gradients.
Compiled = Callable[[Table], Any]


class TracedEngine(Engine):
    """Compiles for "batch" rows, once for each setting, and calls that for as many as there are."""

    def __init__(self, precision: Precision, options: Options) -> None:
        super().__init__(precision, options)
        self._circuit: Circuit | None = None
        self._compiled: dict[str, Compiled] = {}

    @abstractmethod
    def compile(
        self, layers: Layers, qubits: int, batch: Table, settings: Settings, gradients: bool
    ) -> Compiled:
        """For arrays like `batch`. What it returns waits for its results."""

    def traced_gates(self, circuit: Circuit) -> int:
        layers = Steps(circuit.without_resets()).layers()
        return len(layers.head) + len(layers.layer)

    def loop_forms(self, circuit: Circuit) -> list[str]:
        return (
            ["rolled", "unrolled"] if Steps(circuit.without_resets()).layers().count else ["none"]
        )

    def _job(self, circuit: Circuit, table: Table, settings: Settings, gradients: bool) -> Job:
        steps, size = Steps(circuit), int(settings["batch"])
        padded = np.pad(steps.padded_angles(table), ((0, -len(table) % size), (0, 0)))
        batches = np.split(padded, len(padded) // size)
        if circuit != self._circuit:
            self._circuit, self._compiled = circuit, {}
        if (key := f"{settings}{gradients}") not in self._compiled:
            layers = steps.layers(settings["layers"] == "rolled")
            self._compiled[key] = self.compile(
                layers, steps.qubits, batches[0], settings, gradients
            )
        compiled = self._compiled[key]
        last: list[Any] = []

        def run() -> None:
            last.clear()
            last.extend(map(compiled, batches))

        def results() -> Table:
            if not gradients:
                return np.concatenate(last)[: len(table)]
            return steps.by_columns(np.concatenate(list(map(np.column_stack, last)))[: len(table)])

        return Job(run, results)

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        return self._job(circuit, table, settings, gradients=False)

    def prepare_gradients(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        return self._job(circuit, table, settings, gradients=True)
