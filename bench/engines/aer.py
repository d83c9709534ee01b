"""Qiskit Aer: one job for the whole table, with parameters bound at run time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import qiskit
import qiskit_aer

from bench.cases import Table
from bench.circuit import Angle, Circuit
from bench.engine import Engine, Job, Probabilities, Settings


def _translate(circuit: Circuit) -> tuple[Any, list[tuple[Angle, Any]]]:
    """Each angle is a parameter of its own: Aer would evaluate `2 * t` in Python, for each row."""
    angles = list(dict.fromkeys(g.angle for g in circuit.gates if g.angle and g.varies))
    parameters = dict(zip(angles, qiskit.circuit.ParameterVector("t", len(angles)), strict=True))
    program = qiskit.QuantumCircuit(circuit.qubits)
    for name, qubits, angle in circuit.gates:
        arguments = [parameters.get(angle, angle.factor)] if angle else []
        if name == "cry":
            # The same gate. Aer 0.17 gives wrong results when it binds the angle of a cry.
            program.cu(*arguments, 0, 0, 0, *qubits)
        else:
            getattr(program, name)(*arguments, *qubits)
    program.save_probabilities()
    return program, list(parameters.items())


class Aer(Engine):
    def version(self) -> str:
        return f"Aer {qiskit_aer.__version__} on Qiskit {qiskit.__version__}"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        # Aer's own default is to fuse above 14 qubits, up to width 5. Here 0 turns fusion off.
        widths = [3, 4, 5, 2, 0] if circuit.qubits > 14 else [0, 2, 3, 4, 5]
        return {"fusion": widths}

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        # Aer runs one experiment's rows one after another, so a row a thread takes several.
        shares = min(self.options.threads, len(table)) if settings["parallel"] == "rows" else 1
        simulator = qiskit_aer.AerSimulator(
            method="statevector",
            precision={"f64": "double", "f32": "single"}[self.precision],
            runtime_parameter_bind_enable=circuit.columns > 0,
            max_parallel_threads=self.options.threads,
            max_parallel_experiments=shares,
            statevector_parallel_threshold=1 if settings["parallel"] == "state" else 64,
            fusion_enable=settings["fusion"] != 0,
            fusion_max_qubit=settings["fusion"] or 1,
            fusion_threshold=1,
        )
        program, parameters = _translate(circuit)
        # Aer crashes if the experiments' row counts differ. The padding only fills idle threads.
        padded = np.pad(table, ((0, -len(table) % shares), (0, 0)))
        binds = [
            {name: (factor * share[:, column]).tolist() for (column, factor), name in parameters}
            for share in np.split(padded, shares)
        ]
        result: Any = None

        def run() -> None:
            nonlocal result
            result = simulator.run(
                [program] * shares, parameter_binds=binds if parameters else None, shots=1
            ).result()
            if not result.success:
                raise RuntimeError(result.status)

        def results() -> Probabilities:
            return np.stack([row.data.probabilities for row in result.results[: len(table)]])

        return Job(run, results)
