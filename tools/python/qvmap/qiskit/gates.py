"""Qiskit's unitary operations as gates, under any controls and inverted or not."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import qiskit
from qiskit.circuit import AnnotatedOperation, ControlledGate, ControlModifier, InverseModifier
from qiskit.circuit.library import (
    CUGate,
    HamiltonianGate,
    PauliEvolutionGate,
    UnitaryGate,
    get_standard_gate_name_mapping,
)
from qiskit.quantum_info import Operator, SparsePauliOp
from qiskit.synthesis import ProductFormula

from qvmap import GATES, Circuit, UnsupportedError
from qvmap.errors import warn
from qvmap.qiskit.angles import Number, to_number

_MAX_MATRIX_QUBITS = 8
# By class, because a user's own gate may take a standard one's name.
_STANDARD = {gate.base_class: name for name, gate in get_standard_gate_name_mapping().items()}
_RENAMED = {"u1": "p", "u3": "u", "global_phase": "gphase"}
_WITHOUT_EFFECT = qiskit.circuit.Barrier, qiskit.circuit.Delay, qiskit.circuit.library.IGate


class Modifiers(NamedTuple):
    controls: tuple[int, ...] = ()
    negative_controls: tuple[int, ...] = ()
    inverse: bool = False

    def controlled(self, qubits: Sequence[int], state: int) -> "Modifiers":
        ones = tuple(q for place, q in enumerate(qubits) if state >> place & 1)
        zeros = tuple(q for q in qubits if q not in ones)
        return Modifiers(self.controls + ones, self.negative_controls + zeros, self.inverse)


def _table_name(op: Any) -> str:
    name = _STANDARD.get(getattr(op, "base_class", None), "")
    return _RENAMED.get(name, name)


def definition_of(op: Any) -> Any:
    """A circuit that does what the operation does, on any state, global phase included."""
    try:
        definition = getattr(op, "definition", None)
    except (TypeError, qiskit.QiskitError) as cause:
        raise UnsupportedError(f"Qiskit cannot define '{op.name}': {cause}") from cause
    if definition is not None:
        return definition
    whole = qiskit.QuantumCircuit(op.num_qubits, op.num_clbits)
    if hasattr(op, "__array__") and op.num_qubits <= _MAX_MATRIX_QUBITS:
        whole.unitary(Operator(op), whole.qubits)
        return whole
    whole.append(op, whole.qubits, whole.clbits)
    try:
        return qiskit.transpile(
            whole, basis_gates=["u", "cx"], optimization_level=0, qubits_initially_zero=False
        )
    except qiskit.QiskitError:
        raise UnsupportedError(f"'{op.name}' has neither a definition nor a matrix") from None


def _warn_if_approximate(op: Any) -> None:
    """Qiskit's simulators differ here: Statevector takes the exponential, and Aer the formula."""
    parts = op.operator if isinstance(op.operator, list) else [op.operator]
    sums = [
        part if isinstance(part, SparsePauliOp) else SparsePauliOp.from_sparse_observable(part)
        for part in parts
    ]
    words = SparsePauliOp.sum(sums).paulis
    if isinstance(op.synthesis, ProductFormula) and len(words.commutes_with_all(words)) < len(
        words
    ):
        warn(
            "a PauliEvolutionGate whose terms do not commute runs as its product formula; "
            "HamiltonianGate is the exact evolution"
        )


class GateWriter:
    def __init__(self, circuit: Circuit, values: Mapping[Any, Number]) -> None:
        self._circuit = circuit
        self._values = values

    def _gate(self, name: str, qubits: Sequence[int], angles: Any, modifiers: Modifiers) -> None:
        numbers = [to_number(angle, self._values) for angle in angles]
        self._circuit.gate(name, qubits, numbers, **modifiers._asdict())

    def add_phase(self, phase: Any, modifiers: Modifiers) -> None:
        if not isinstance(phase, float) or phase:
            self._gate("gphase", (), (phase,), modifiers)

    def add(self, op: Any, qubits: Sequence[int], modifiers: Modifiers) -> None:
        kind = getattr(op, "base_class", None)
        name = _table_name(op)
        if isinstance(op, _WITHOUT_EFFECT) or getattr(op, "_directive", False):
            return
        if name in GATES:
            self._gate(name, qubits, op.params, modifiers)
        elif name == "u2":
            self._gate("u", qubits, (math.pi / 2, *op.params), modifiers)
        elif kind is CUGate:
            inner = modifiers.controlled(qubits[:1], op.ctrl_state)
            self._gate("u", qubits[1:], op.params[:3], inner)
            self.add_phase(op.params[3], inner)
        elif isinstance(op, ControlledGate) and self._controls_its_base(op):
            count = op.num_ctrl_qubits
            inner = modifiers.controlled(qubits[:count], op.ctrl_state)
            self.add(op.base_gate, qubits[count:], inner)
        elif isinstance(op, AnnotatedOperation):
            self._add_annotated(op.base_op, op.modifiers, qubits, modifiers)
        elif kind is UnitaryGate and op.num_qubits <= _MAX_MATRIX_QUBITS:
            self._circuit.unitary(op.to_matrix(), qubits, **modifiers._asdict())
        elif kind is HamiltonianGate and op.num_qubits <= _MAX_MATRIX_QUBITS:
            self._add_evolution(op.params[0], op.params[1], qubits, modifiers)
        elif op.num_clbits or isinstance(op, qiskit.circuit.Reset):
            raise UnsupportedError(f"'{op.name}' is not unitary, so it takes no control or inverse")
        else:
            if kind is PauliEvolutionGate:
                _warn_if_approximate(op)
            self._add_definition(definition_of(op), qubits, modifiers)

    def _add_evolution(
        self, matrix: Any, time: Any, qubits: Sequence[int], modifiers: Modifiers
    ) -> None:
        """A phase for each eigenvector, so that the time may be a parameter."""
        values, vectors = np.linalg.eigh(matrix)
        time = to_number(time, self._values)
        self._circuit.unitary(vectors, qubits, inverse=True)
        for state, value in enumerate(values.tolist()):
            self._circuit.gphase(time * -value, **modifiers.controlled(qubits, state)._asdict())
        self._circuit.unitary(vectors, qubits)

    @staticmethod
    def _controls_its_base(op: Any) -> bool:
        """Not so with ancillas or several targets, or where CU's phase is missing from the base.
        And assign_parameters rebinds the gate's own definition, but not that of its base."""
        base = op.base_gate
        is_stored = _table_name(base) not in GATES and base._definition is not None
        return bool(
            op.num_qubits == op.num_ctrl_qubits + base.num_qubits
            and base.params == op.params
            and not (is_stored and base._definition.num_parameters)
            and (_STANDARD.get(base.base_class) != "u" or op.base_class in _STANDARD)
        )

    def _add_definition(self, body: Any, qubits: Sequence[int], modifiers: Modifiers) -> None:
        qubit_of = dict(zip(body.qubits, qubits, strict=True))
        self.add_phase(body.global_phase, modifiers)
        for instruction in reversed(body.data) if modifiers.inverse else body.data:
            self.add(instruction.operation, [qubit_of[q] for q in instruction.qubits], modifiers)

    def _add_annotated(
        self, base: Any, annotations: Sequence[Any], qubits: Sequence[int], modifiers: Modifiers
    ) -> None:
        if not annotations:
            self.add(base, qubits, modifiers)
            return
        *inner, last = annotations
        inverted = modifiers._replace(inverse=not modifiers.inverse)
        if isinstance(last, ControlModifier):
            count = last.num_ctrl_qubits
            controlled = modifiers.controlled(qubits[:count], last.ctrl_state)
            self._add_annotated(base, inner, qubits[count:], controlled)
        elif isinstance(last, InverseModifier):
            self._add_annotated(base, inner, qubits, inverted)
        elif float(last.power).is_integer():
            for _ in range(abs(int(last.power))):
                self._add_annotated(base, inner, qubits, inverted if last.power < 0 else modifiers)
        else:
            try:
                matrix = Operator(AnnotatedOperation(base, list(annotations)))
            except (TypeError, qiskit.QiskitError):
                raise UnsupportedError(
                    f"the power {last.power} of '{base.name}' needs a matrix, which it has not"
                ) from None
            self.add(UnitaryGate(matrix), qubits, modifiers)
