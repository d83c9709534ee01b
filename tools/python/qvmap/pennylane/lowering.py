"""One step from an operation that does not run as it is towards those that do."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pennylane as qml
import scipy.sparse
from autograd.tracer import isbox

from qvmap.pennylane.gates import MAX_MATRIX_WIRES, check_unitary
from qvmap.pennylane.jobs import to_numpy
from qvmap.pennylane.observables import may_be_trained

NAME = "qvmap.qubit"

# What a decomposition raises when it takes one row only, or branches on a value that JAX hides.
REFUSALS = ValueError, TypeError, IndexError


def _commuting_rotations(base: Any, time: Any) -> list[Any] | None:
    sentence = base.pauli_rep
    if sentence is None or any(np.ndim(c) or np.imag(c) for c in sentence.values()):
        return None
    if not all(a.commutes_with(b) for a, b in itertools.combinations(sentence, 2)):
        return None
    return [
        qml.PauliRot(2 * float(np.real(c)) * time, "".join(word.values()), list(word))
        if word
        else qml.GlobalPhase(float(np.real(c)) * time)
        for word, c in sentence.items()
    ]


def _phases_in_eigenbasis(base: Any, time: Any) -> list[Any] | None:
    if not base.has_matrix or not 0 < len(base.wires) <= MAX_MATRIX_WIRES:
        return None
    matrix, wires = to_numpy(base.matrix()), base.wires
    if matrix.ndim != 2 or not np.allclose(matrix, matrix.conj().T):
        return None
    values, vectors = np.linalg.eigh(matrix)
    states = itertools.product((0, 1), repeat=len(wires))
    phases = (
        qml.ops.Controlled(qml.GlobalPhase(value * time), wires, bits)
        for value, bits in zip(values.tolist(), states, strict=True)
    )
    return [qml.QubitUnitary(vectors.conj().T, wires), *phases, qml.QubitUnitary(vectors, wires)]


def _evolution(op: Any) -> list[Any] | None:
    """exp(-i t H) for a constant H, as gates whose angles are multiples of t. PennyLane's own forms
    take no broadcast, and under Autograd their matrix is wrong."""
    if may_be_trained(op.base.data):
        return None
    time = op.param if type(op) is qml.ops.Evolution else 1j * op.coeff
    if "complex" in qml.math.get_dtype_name(time):
        if not qml.math.is_abstract(time) and to_numpy(time).imag.any():
            return None
        time = qml.math.real(time)
    return _commuting_rotations(op.base, time) or _phases_in_eigenbasis(op.base, time)


def _by_matrix(op: Any) -> list[Any]:
    matrix = op.matrix()
    if isinstance(matrix, np.ndarray):
        check_unitary(op, matrix)
    return [qml.QubitUnitary(matrix, op.wires)]


@qml.QueuingManager.stop_recording()  # type: ignore[untyped-decorator]
def lower(op: Any) -> Sequence[Any]:
    if type(op) is qml.QubitUnitary and scipy.sparse.issparse(op.data[0]):
        return [qml.QubitUnitary(op.data[0].toarray(), op.wires)]
    if type(op) in (qml.ops.Exp, qml.ops.Evolution) and (gates := _evolution(op)):
        return gates
    if isinstance(op, qml.ops.Pow) and isinstance(op.z, int) and op.z < 0:
        return [qml.pow(qml.adjoint(op.base), -op.z)]
    if isinstance(op, qml.ops.MidMeasure):
        raise qml.exceptions.DeviceError(
            f"{NAME} measures in the computational basis only; apply qml.ftqc.diagonalize_mcms "
            f"for {op}"
        )
    has_matrix = op.has_matrix and type(op) is not qml.QubitUnitary
    is_small = has_matrix and len(op.wires) <= MAX_MATRIX_WIRES
    # A trained one's decomposition does not survive jax.jit. Autograd can have neither form.
    if type(op) is qml.SpecialUnitary and is_small and not isbox(op.data[0]):
        return _by_matrix(op)
    try:
        if op.has_decomposition:
            return list(op.decomposition())
    except REFUSALS:
        if not is_small:
            raise
    if has_matrix:
        return _by_matrix(op)
    raise qml.exceptions.DeviceError(
        f"Operator {op} not supported with {NAME} and does not provide a decomposition."
    )
