"""Qiskit's operators as observables."""

from typing import Any

import numpy as np
from qiskit.quantum_info import Operator, Pauli, SparseObservable, SparsePauliOp

from qvmap import Hermitian, InputError, InputTypeError, Observable, PauliSum


def to_observable(operator: Any) -> Observable:
    """Takes a SparsePauliOp, a Pauli, a SparseObservable or an Operator."""
    if isinstance(operator, Operator):
        return Hermitian(operator.data, range(operator.num_qubits or 0))
    if isinstance(operator, SparseObservable):
        operator = SparsePauliOp.from_sparse_observable(operator)
    elif isinstance(operator, Pauli):
        operator = SparsePauliOp(operator)
    elif not isinstance(operator, SparsePauliOp):
        raise InputTypeError(
            "observables: expected a SparsePauliOp, a Pauli, a SparseObservable or an Operator, "
            f"not {type(operator).__name__}"
        )
    if operator.parameters:
        names = ", ".join(sorted(parameter.name for parameter in operator.parameters))
        raise InputError(f"observables: the coefficients hold {names}; assign them first")

    # Imaginary parts may cancel between terms with the same word.
    if np.asarray(operator.coeffs, complex).imag.any():
        operator = operator.simplify(atol=0, rtol=0)
    coefficients = np.asarray(operator.coeffs, complex) * (-1j) ** operator.paulis.phase
    worst = int(np.abs(coefficients.imag).argmax()) if len(coefficients) else None
    if worst is not None and abs(coefficients[worst].imag) > 1e-10 * np.abs(coefficients).max():
        raise InputError(
            f"observables: the term {operator.paulis[worst]} has the coefficient "
            f"{coefficients[worst]}; expected a real one, as in a Hermitian operator"
        )
    return PauliSum.from_masks(coefficients.real, operator.paulis.x, operator.paulis.z)
