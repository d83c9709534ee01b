"""Qulacs: a parametric circuit, or one that is built and optimised for each row.

Its optimiser leaves parametric gates alone, so only the second way can merge them.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bench.aligned import aligned_empty
from bench.cases import Table
from bench.circuit import Circuit
from bench.engine import Engine, Job, Settings
from bench.engines.qulacs_build import import_qulacs
from bench.engines.steps import Step, Steps, square

qulacs = import_qulacs()
gate = qulacs.gate

_GATES = {
    "h": gate.H,
    "x": gate.X,
    "z": gate.Z,
    "cx": gate.CNOT,
    "ccx": gate.TOFFOLI,
    "p": gate.U1,
    "rx": gate.RotX,
    "ry": gate.RotY,
    "rz": gate.RotZ,
}
_Y, _Z = 2, 3
# The block optimiser's time grows faster than the gates.
_MOST_GATES_IN_BLOCKS = 2000
# Above this, trying an optimiser on a row takes too long.
_MOST_QUBITS_TO_TRY = 16


def _fixed_gate(step: Step, arguments: list[Any]) -> Any:
    if step.name == "matrix":
        return gate.DenseMatrix(step.qubits[::-1], step.constant)
    if step.name in _GATES:
        return _GATES[step.name](*step.qubits, *arguments)
    controlled = gate.to_matrix_gate(_GATES[step.name[1:]](step.qubits[1], *arguments))
    controlled.add_control_qubit(step.qubits[0], 1)
    return controlled


def _parametric(steps: Steps) -> tuple[Any, Table]:
    """With the matrix from a row's angles to its parameters, which turn the other way."""
    circuit = qulacs.ParametricQuantumCircuit(steps.qubits)
    shares: list[tuple[int, float]] = []
    angles = 0
    for step in steps.all:
        if not step.varies:
            circuit.add_gate(_fixed_gate(step, step.arguments(iter(()))))
            continue
        if step.name == "cry":
            circuit.add_parametric_RY_gate(step.qubits[1], 0)
            circuit.add_parametric_multi_Pauli_rotation_gate(step.qubits, [_Z, _Y], 0)
            shares += [(angles, -0.5), (angles, 0.5)]
        else:
            getattr(circuit, f"add_parametric_{step.name.upper()}_gate")(*step.qubits, 0)
            shares.append((angles, -1))
        angles += 1
    matrix = np.zeros((angles, len(shares)))
    for parameter, (angle, share) in enumerate(shares):
        matrix[angle, parameter] = share
    return circuit, matrix


def _optimised(circuit: Any, optimiser: str) -> Any:
    if optimiser == "light":
        qulacs.circuit.QuantumCircuitOptimizer().optimize_light(circuit)
    elif optimiser != "none":
        qulacs.circuit.QuantumCircuitOptimizer().optimize(circuit, int(optimiser))
    return circuit


def _binder(circuit: Any) -> Callable[[list[float]], Any]:
    set_parameter = circuit.set_parameter

    def bind(row: list[float]) -> Any:
        for index, value in enumerate(row):
            set_parameter(index, value)
        return circuit

    return bind


def _survives_light(circuit: Circuit) -> bool:
    """On some parametric circuits the light optimiser changes the results."""
    if not circuit.columns:
        return True
    if circuit.qubits > _MOST_QUBITS_TO_TRY:
        return False
    steps, vectors = Steps(circuit), []
    angles = steps.angles(np.random.default_rng(0).uniform(size=(1, circuit.columns)))
    for optimiser in ["none", "light"]:
        parametric, shares = _parametric(steps)
        state = qulacs.QuantumState(circuit.qubits)
        bind = _binder(_optimised(parametric, optimiser))
        bind((angles @ shares)[0].tolist()).update_quantum_state(state)
        vectors.append(state.get_vector())
    return bool(np.allclose(vectors[0], vectors[1]))


class Qulacs(Engine):
    def version(self) -> str:
        return f"Qulacs {qulacs.__version__}, built for this CPU"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        """WHEN-OPTIMISER, where a number is the size of the optimiser's blocks."""
        blocks = ["2", "3", "4"] if len(circuit.gates) <= _MOST_GATES_IN_BLOCKS else []
        light = ["light"] if _survives_light(circuit) else []
        once = [f"once-{optimiser}" for optimiser in ["none", *light, *blocks]]
        each = [f"row-{optimiser}" for optimiser in ["light", *blocks]]
        if not circuit.columns or circuit.qubits < 12:
            return {"optimiser": once}
        if circuit.qubits >= 14 and any(own.name == "cry" for own in circuit.gates):
            return {"optimiser": [*each, *once]}  # its parametric form is two slow rotations
        return {"optimiser": [once[0], *each, *once[1:]]}

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        steps, state = Steps(circuit), qulacs.QuantumState(circuit.qubits)
        when, _, optimiser = str(settings["optimiser"]).partition("-")

        def rebuild(row: list[float]) -> Any:
            program, angles = qulacs.QuantumCircuit(circuit.qubits), iter(row)
            for step in steps.all:
                program.add_gate(_fixed_gate(step, step.arguments(angles)))
            return _optimised(program, optimiser)

        bind: Callable[[list[float]], Any] = rebuild
        values = steps.angles(table)
        if when == "once":
            parametric, shares = _parametric(steps)
            bind, values = _binder(_optimised(parametric, optimiser)), values @ shares
        rows, out = values.tolist(), aligned_empty((len(table), 2**circuit.qubits))

        def run() -> None:
            for row, probabilities in zip(rows, out, strict=True):
                state.set_zero_state()
                bind(row).update_quantum_state(state)
                square(state.get_vector(), probabilities)

        return Job(run, lambda: out)

    def prepare_gradients(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        """`backprop` needs the parametric circuit, and gives no value."""
        steps, state = Steps(circuit), qulacs.QuantumState(circuit.qubits)
        parametric, shares = _parametric(steps)
        _optimised(parametric, str(settings["optimiser"]).partition("-")[2])
        bind, rows = _binder(parametric), (steps.angles(table) @ shares).tolist()
        observable = qulacs.Observable(circuit.qubits)
        for qubit in range(circuit.qubits):
            observable.add_operator(1.0, f"Z {qubit}")
        values, gradients = np.empty((len(rows), 1)), np.empty((len(rows), shares.shape[1]))

        def run() -> None:
            for number, row in enumerate(rows):
                state.set_zero_state()
                bind(row).update_quantum_state(state)
                values[number] = observable.get_expectation_value(state)
                gradients[number] = parametric.backprop(observable)

        return Job(run, lambda: steps.by_columns(np.hstack([values, gradients @ shares.T])))
