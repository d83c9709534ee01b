"""Hermitian operators to measure: sums of products of Pauli operators and matrices."""

from __future__ import annotations

import importlib
import os
import re
from collections.abc import Iterable, Mapping
from numbers import Complex
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._checks import distinct_qubits, is_from_qiskit, several, type_name
from ._stored import Stored
from .errors import InputError, InputTypeError
from .values import ComplexInput, Value, checked_matrix

# Its qubits, and its complex128 entries or else the first of a row's columns that hold them.
Matrix: TypeAlias = tuple[tuple[int, ...], bytes, int]
# A factor, the column that it multiplies or -1, Pauli letters, their qubits, and matrices.
Term: TypeAlias = tuple[float, int, str, tuple[int, ...], tuple[Matrix, ...]]

_ROUNDING = 1e-12
_FACTOR = re.compile(r"([IXYZ])(\d+)")
_WORD = re.compile(r"\s*(?:[IXYZ]\d+\s*)*|\s*I\s*")
_FILE_NAME = re.compile(r"(\.{0,2}/[^/].*|[^#\n]*\.(?![eE]\d+\Z)[A-Za-z]\w+)")


def _coefficient(number: Any, name: str) -> tuple[float, int]:
    if type(number) is float:
        return number, -1
    if isinstance(number, Value):
        if number.column is None:
            raise InputError(f"{name}: a coefficient may be an input, but no arithmetic on one")
        return 1.0, number.column
    if isinstance(number, str) or not (
        isinstance(number, Complex) or getattr(number, "shape", None) == ()
    ):
        raise InputTypeError(f"{name}: expected a real coefficient, not {type_name(number)}")
    number = complex(number)
    if not abs(number.imag) <= _ROUNDING * max(1.0, abs(number.real)):
        raise InputError(f"{name}: expected a real coefficient, not {number}")
    return number.real, -1


def _qubits_of(term: Term) -> tuple[int, ...]:
    return term[3] + tuple(qubit for matrix in term[4] for qubit in matrix[0])


def _product(a: Term, b: Term) -> Term:
    if a[1] >= 0 and b[1] >= 0:
        raise InputError("a term may have only one input as its coefficient")
    if shared := set(_qubits_of(a)).intersection(_qubits_of(b)):
        raise InputError(f"the factors of a product need distinct qubits, and share {min(shared)}")
    return a[0] * b[0], max(a[1], b[1]), a[2] + b[2], a[3] + b[3], a[4] + b[4]


class Observable(Stored):
    """An immutable sum of terms, as PauliSum and Hermitian make them.

    It adds, subtracts and scales; @ is the product of two that share no qubit.
    """

    __slots__ = ("_hash", "_terms")
    __array_ufunc__ = None  # so that NumPy's scalars leave the arithmetic to this class

    _terms: tuple[Term, ...]
    _hash: int

    def __init__(self, *_: object) -> None:
        raise InputTypeError(
            "Observable is only the type of PauliSum, Hermitian and their sums; make one of "
            "those, or give text such as '0.5*Z0 Z1' as it is"
        )

    @classmethod
    def _of(cls, terms: Iterable[Term]) -> Self:
        made = cls.__new__(cls)
        made._hold(terms)
        return made

    def _hold(self, terms: Iterable[Term]) -> None:
        self._terms = tuple(terms)
        self._hash = hash(self._terms)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Observable) and self._terms == other._terms

    def _store(self) -> dict[str, Any]:
        # The hash of a str differs between processes.
        return {"terms": self._terms}

    def _restore(self, fields: dict[str, Any]) -> None:
        self._hold(fields["terms"])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self._terms)} term(s)>"

    def __add__(self, other: Observable | float | Value) -> Observable:
        return Observable._of(self._terms + _as_sum(other)._terms)

    def __radd__(self, other: float) -> Observable:
        return self if type(other) is int and other == 0 else self + other

    def __neg__(self) -> Observable:
        return self * -1.0

    def __sub__(self, other: Observable | float | Value) -> Observable:
        return self + -_as_sum(other)

    def __rsub__(self, other: float) -> Observable:
        return -self + other

    def __mul__(self, factor: float | Value) -> Observable:
        return self @ Observable._of([(*_coefficient(factor, "factor"), "", (), ())])

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Observable:
        return self * (1 / divisor)

    def __matmul__(self, other: Observable) -> Observable:
        if not isinstance(other, Observable):
            return NotImplemented
        return Observable._of(_product(a, b) for a in self._terms for b in other._terms)

    def qubits(self) -> set[int]:
        """Those that it acts on."""
        return set().union(*(_qubits_of(term) if term[4] else term[3] for term in self._terms))

    def _renumbered(self, numbers: Mapping[int, int]) -> Observable:
        """The same operator, with numbers[q] in place of each qubit q."""

        def moved(qubits: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(numbers[qubit] for qubit in qubits)

        return Observable._of(
            (factor, column, letters, moved(qubits), tuple((moved(q), *m) for q, *m in matrices))  # type: ignore[misc]
            for factor, column, letters, qubits, matrices in self._terms
        )


def _as_sum(value: Observable | float | Value) -> Observable:
    if isinstance(value, Observable):
        return value
    return Observable._of([(*_coefficient(value, "term"), "", (), ())])


def _pauli_term(term: Any, name: str) -> Term:
    if not isinstance(term, tuple | list) or len(term) not in (2, 3):
        raise InputTypeError(
            f"{name}: expected (coefficient, word) or (coefficient, letters, qubits), not {term!r}"
        )
    word = term[1]
    qubits: Any
    if len(term) == 3:
        letters, qubits = word, term[2]
    elif isinstance(word, Mapping):
        letters = "".join([v if v in ("I", "X", "Y", "Z") else "?" for v in word.values()])
        qubits = word.keys()
    elif isinstance(word, str) and _WORD.fullmatch(word):
        factors = _FACTOR.findall(word)
        letters, qubits = "".join([f[0] for f in factors]), [int(f[1]) for f in factors]
    else:
        raise InputError(f"{name}: expected a word such as 'X0 Z2', not {word!r}")
    qubits = distinct_qubits(qubits, name)
    if not isinstance(letters, str) or len(letters) != len(qubits) or letters.strip("IXYZ"):
        raise InputError(
            f"{name}: expected I, X, Y or Z for each of the qubits {qubits}, not {word!r}"
        )
    if "I" in letters:
        qubits = tuple(q for q, letter in zip(qubits, letters, strict=True) if letter != "I")
        letters = letters.replace("I", "")
    return (*_coefficient(term[0], name), letters, qubits, ())


class PauliSum(Observable):
    """A sum of Pauli words. These terms are all the same:

        (0.5, "X0 Z2"), (0.5, {0: "X", 2: "Z"}), (0.5, "XZ", (0, 2))

    A coefficient is a real number, or an input of the Circuit that is measured.
    """

    __slots__ = ()

    def __init__(self, terms: Iterable[Any] = ()) -> None:
        if several(terms) is not terms:
            raise InputTypeError(f"terms: expected a list of terms, not {type_name(terms)}")
        self._hold(_pauli_term(term, f"terms[{i}]") for i, term in enumerate(terms))

    @classmethod
    def from_masks(cls, coefficients: ArrayLike, x: ArrayLike, z: ArrayLike) -> PauliSum:
        """Term t has X on qubit q where x[t, q], Z where z[t, q], and Y where both."""
        factors, xs, zs = np.asarray(coefficients), np.asarray(x, bool), np.asarray(z, bool)
        if xs.ndim != 2 or zs.shape != xs.shape or factors.shape != xs.shape[:1]:
            raise InputError(
                "coefficients, x and z: expected the shapes (terms,), (terms, qubits) and "
                f"(terms, qubits), not {factors.shape}, {xs.shape} and {zs.shape}"
            )
        codes = xs + 2 * zs
        places = np.nonzero(codes)
        letters = np.frombuffer(b"IXZY", np.uint8)[codes[places]].tobytes().decode()
        qubits = tuple(places[1].tolist())
        ends = np.count_nonzero(codes, axis=1).cumsum().tolist()
        return cls._of(
            (*_coefficient(factor, "coefficients"), letters[start:end], qubits[start:end], ())
            for factor, start, end in zip(factors.tolist(), [0, *ends], ends, strict=False)
        )


class Hermitian(Observable):
    """A matrix on some qubits, the first of which is the least significant bit of an index."""

    __slots__ = ()

    def __init__(self, matrix: ArrayLike | ComplexInput, qubits: int | Iterable[int]) -> None:
        numbers = distinct_qubits(qubits, "qubits")
        entries = checked_matrix(matrix, len(numbers), "matrix")
        if isinstance(entries, ComplexInput):
            factor = (numbers, b"", entries.column)
        else:
            factor = (numbers, entries.tobytes(), 0)
        self._hold([(1.0, -1, "", (), (factor,))])


class File(NamedTuple):
    """What a file held when it was named, so that a changed file is another observable.

    Pickles name it.
    """

    name: bytes
    text: bytes

    @staticmethod
    def read(path: str | os.PathLike[str], argument: str) -> File:
        try:
            with open(path, "rb") as file:
                return File(os.fsencode(path), file.read())
        except OSError as error:
            error.strerror = f"{argument}: {error.strerror}"
            raise


ObservableLike: TypeAlias = Any
"""Text, a path, an Observable, a matrix on the first qubits, or Qiskit's SparsePauliOp."""

Settled: TypeAlias = str | File | Observable


def _settle(value: ObservableLike, name: str) -> Settled:
    if isinstance(value, str):
        return (
            File.read(value, name)
            if ("." in value or "/" in value) and _FILE_NAME.fullmatch(value)
            else value
        )
    if isinstance(value, Observable | File):
        return value
    if isinstance(value, os.PathLike):
        return File.read(value, name)
    if isinstance(value, Mapping):
        return _settle_mapping(value, name)
    if is_from_qiskit(value):
        converted: Observable = importlib.import_module("qvmap.qiskit").to_observable(value)
        return converted
    if _is_matrix(value):
        count = max(len(value) - 1, 1).bit_length()
        return Hermitian(checked_matrix(value, count, name), range(count))
    raise InputTypeError(
        f"{name}: expected text, a path, an Observable, a matrix or a SparsePauliOp, "
        f"not {type_name(value)}"
    )


def _settle_mapping(terms: Mapping[Any, Any], name: str) -> str:
    """Words and their coefficients, as Qiskit's estimators take them."""
    lines = []
    for word, number in terms.items():
        if not isinstance(word, str) or not re.fullmatch(r"( *[IXYZ]\d*)+ *", word):
            raise InputError(f"{name}: expected keys such as 'X0 Z2' or 'ZIX', not {word!r}")
        factor, column = _coefficient(number, f"{name}[{word!r}]")
        if column >= 0:
            raise InputError(f"{name}[{word!r}]: an input as a coefficient needs a PauliSum")
        lines.append(f"{factor:+}*{word}")
    return " ".join(lines)


def _is_matrix(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 2


def settle(observables: ObservableLike | Iterable[ObservableLike]) -> tuple[Settled, ...]:
    """One observable or several, as values that can be compared and hashed."""
    if (
        isinstance(observables, str | Mapping)
        or several(observables) is not observables
        or _is_matrix(observables)
        or is_from_qiskit(observables)
    ):
        return (_settle(observables, "observables"),)
    settled = tuple(_settle(value, f"observables[{i}]") for i, value in enumerate(observables))
    if not settled:
        raise InputError("observables: expected at least one")
    return settled
