"""PennyLane's observables as hashable values, which become qvmap's only when they are new."""

import functools
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pennylane as qml
import scipy.sparse

from qvmap import Hermitian, Observable, PauliSum
from qvmap.pennylane.gates import MAX_MATRIX_WIRES, Wire


@dataclass(frozen=True)
class _Words:
    words: tuple[Any, ...]
    coefficients: bytes

    def build(self, qubit_of: dict[Wire, int]) -> Observable:
        terms = zip(np.frombuffer(self.coefficients).tolist(), self.words, strict=True)
        return PauliSum([(c, {qubit_of[w]: p for w, p in word.items()}) for c, word in terms])


@dataclass(frozen=True)
class _Matrix:
    wires: tuple[Wire, ...]
    entries: bytes

    def build(self, qubit_of: dict[Wire, int]) -> Observable:
        matrix = np.frombuffer(self.entries, complex).reshape(2 ** len(self.wires), -1)
        # Single precision leaves a matrix less Hermitian than the runtime's check allows.
        if np.allclose(matrix, matrix.conj().T, rtol=1e-5, atol=1e-6):
            matrix = (matrix + matrix.conj().T) / 2
        return Hermitian(matrix, [qubit_of[w] for w in reversed(self.wires)])


@dataclass(frozen=True)
class _SparseMatrix:
    wires: tuple[Wire, ...]
    rows: bytes
    columns: bytes
    entries: bytes

    def build(self, qubit_of: dict[Wire, int]) -> Observable:
        """The entries with row ^ column == x are X^x times a diagonal, whose Walsh transform holds
        the coefficients of the words X^x Z^z."""
        rows, columns = np.frombuffer(self.rows, np.int64), np.frombuffer(self.columns, np.int64)
        entries = np.frombuffer(self.entries, complex)
        qubits = [qubit_of[w] for w in reversed(self.wires)]
        rounding = 1e-15 * np.abs(entries).max(initial=0)
        flips = rows ^ columns
        terms = []
        for x in np.unique(flips).tolist():
            chosen = flips == x
            diagonal = np.zeros(2 ** len(qubits), complex)
            np.add.at(diagonal, columns[chosen], entries[chosen])
            weights = _walsh_transform(diagonal) / len(diagonal)
            for z in np.flatnonzero(np.abs(weights) > rounding).tolist():
                letters = ("IXZY"[(x >> i & 1) + 2 * (z >> i & 1)] for i in range(len(qubits)))
                word = {q: p for q, p in zip(qubits, letters, strict=True) if p != "I"}
                terms.append((float((weights[z] * (-1j) ** (x & z).bit_count()).real), word))
        return PauliSum(terms)


@dataclass(frozen=True)
class _Sum:
    parts: tuple["Description", ...]

    def build(self, qubit_of: dict[Wire, int]) -> Observable:
        return functools.reduce(operator.add, (part.build(qubit_of) for part in self.parts))


@dataclass(frozen=True)
class _Product:
    scale: float
    parts: tuple["Description", ...]

    def build(self, qubit_of: dict[Wire, int]) -> Observable:
        factors = (part.build(qubit_of) for part in self.parts)
        return functools.reduce(operator.matmul, factors) * self.scale


Description = _Words | _Matrix | _SparseMatrix | _Sum | _Product


def _walsh_transform(values: np.ndarray) -> np.ndarray:
    for bit in range(len(values).bit_length() - 1):
        low, high = values.reshape(-1, 2, 2**bit).swapaxes(0, 1)
        values = np.stack([low + high, low - high], axis=1).ravel()
    return values


def _to_bytes(values: Any, dtype: type) -> bytes:
    return np.asarray(qml.math.unwrap([values])[0], dtype).tobytes()


def _as_reals(coefficients: list[Any]) -> np.ndarray | None:
    """None if one is a broadcast, or is complex by more than rounding."""
    try:
        values = np.array(coefficients, complex)
    except ValueError:
        return None
    is_real = np.abs(values.imag).max(initial=0) <= 1e-7 * np.abs(values.real).max(initial=0)
    return values.real if values.ndim == 1 and is_real else None


def _describe_operator(obs: Any) -> Description | None:
    sentence = obs.pauli_rep
    if sentence is not None:
        coefficients = list(sentence.values())
        if not all(isinstance(c, float | complex | int) for c in coefficients):
            coefficients = qml.math.unwrap(coefficients)
        reals = _as_reals(coefficients)
        return None if reals is None else _Words(tuple(sentence), reals.tobytes())

    wires = obs.wires.labels
    if isinstance(obs, qml.SparseHamiltonian):
        matrix = scipy.sparse.coo_array(obs.sparse_matrix())
        rows, columns = _to_bytes(matrix.row, np.int64), _to_bytes(matrix.col, np.int64)
        return _SparseMatrix(wires, rows, columns, _to_bytes(matrix.data, complex))
    if isinstance(obs, qml.Projector) and len(obs.data[0]) == len(wires):
        diagonals = (np.diag([1 - int(bit), int(bit)]) for bit in obs.data[0])
        pairs = zip(wires, diagonals, strict=True)
        return _Product(1.0, tuple(_Matrix((w,), _to_bytes(d, complex)) for w, d in pairs))
    if isinstance(obs, qml.ops.SProd):
        base, scale = _describe_operator(obs.base), _as_reals(qml.math.unwrap([obs.scalar]))
        return None if base is None or scale is None else _Product(float(scale[0]), (base,))
    is_sum = isinstance(obs, qml.ops.Sum)
    if is_sum or (isinstance(obs, qml.ops.Prod) and not obs.has_overlapping_wires):
        parts = tuple(filter(None, map(_describe_operator, obs.operands)))
        if len(parts) < len(obs.operands):
            return None
        return _Sum(parts) if is_sum else _Product(1.0, parts)
    if len(wires) <= MAX_MATRIX_WIRES and obs.has_matrix:
        return _Matrix(wires, _to_bytes(obs.matrix(), complex))
    return None


def describe_observable(measurement: Any) -> Description | None:
    """What an expectation value or a variance measures, or None if the runtime cannot."""
    if measurement.obs is not None:
        return _describe_operator(measurement.obs)
    if len(measurement.wires) > MAX_MATRIX_WIRES:
        return None
    eigenvalues = qml.math.unwrap([measurement.eigvals()])[0]
    return _Matrix(measurement.wires.labels, _to_bytes(np.diag(eigenvalues), complex))


def is_trained(measurement: Any) -> bool:
    return measurement.obs is not None and may_be_trained(measurement.obs.data)


def may_be_trained(data: Iterable[Any]) -> bool:
    """Whether a framework may want derivatives by one of the values, or hides it."""
    return any(
        not isinstance(value, float)
        and (qml.math.get_interface(value) == "jax" or qml.math.requires_grad(value))
        for value in data
    )
