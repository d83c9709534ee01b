"""Real numbers that a row determines, and the record of a circuit that they are written to."""

from __future__ import annotations

from array import array
from numbers import Real
from typing import Any, NoReturn, SupportsFloat, TypeAlias

import numpy as np

from . import _core
from ._checks import type_name
from ._stored import Stored
from .errors import InputError, InputTypeError

STEPS = {name: number for number, name in enumerate(_core.STEPS)}
_OPERATORS = {name: number for number, name in enumerate(_core.OPERATORS)}
CONSTANT_BIT = 1 << 31


class Record(Stored):
    """A circuit in the form that src/circuit.c describes."""

    __slots__ = ("_unread", "constants", "value_count", "words")

    def __init__(self) -> None:
        self.words = array("I")
        self.constants = array("d")
        self.value_count = 0
        self._unread: dict[int, int] = {}  # the places of the steps of values not yet used

    def make(self, step: str, *words: int, column: int | None = None) -> Value:
        self.words.extend((STEPS[step], *words))
        self.value_count += 1
        return Value(self, self.value_count - 1, column)

    def read_bit(self, bit: int) -> Value:
        """A read keeps a measurement from being final, so it counts only once it is used."""
        self._unread[self.value_count] = len(self.words)
        return self.make("unused_bit", bit)

    def word(self, number: Any, name: str) -> int:
        """What stands for a value or a constant in the record."""
        if type(number) is not float:
            if isinstance(number, Value):
                if number._record is not self:
                    raise InputError(f"{name}: this value belongs to another circuit")
                if number._number in self._unread:
                    self.words[self._unread.pop(number._number)] = STEPS["read_bit"]
                return number._number
            if not _is_constant(number):
                raise InputTypeError(
                    f"{name}: expected a real number or a Value, not {type_name(number)}"
                )
        self.constants.append(number)
        return CONSTANT_BIT | (len(self.constants) - 1)


def _is_constant(number: Any) -> bool:
    if isinstance(number, Real | np.bool_):
        return True
    is_scalar = getattr(number, "shape", None) == () and not isinstance(number, str)
    return is_scalar and "complex" not in str(number.dtype)


class Value(Stored):
    """An input, a bit, or arithmetic on them. NumPy's functions of the same names work on it.

    Comparisons give 0 or 1. So do ~, &, | and ^, which take all but 0 as true.
    """

    __slots__ = ("_number", "_record", "column")

    def __init__(self, record: Record, number: int, column: int | None) -> None:
        self._record, self._number = record, number
        self.column = column
        """An input's column in a table; None for any other value."""

    def _apply(self, operator: str, a: Number, b: Number) -> Value:
        record = self._record
        words = record.word(a, operator), record.word(b, operator)
        return record.make("operation", _OPERATORS[operator], *words)

    def _binary(self, operator: str, a: Number, b: Number) -> Value:
        """Leaves an array to do the work, an element at a time."""
        if any(isinstance(side, np.ndarray) and side.ndim for side in (a, b)):
            return NotImplemented  # type: ignore[no-any-return]
        return self._apply(operator, a, b)

    def _unary(self, operator: str) -> Value:
        return self._apply(operator, self, self)

    def __add__(self, other: Number) -> Value:
        return self._binary("add", self, other)

    def __radd__(self, other: Number) -> Value:
        return self._binary("add", other, self)

    def __sub__(self, other: Number) -> Value:
        return self._binary("sub", self, other)

    def __rsub__(self, other: Number) -> Value:
        return self._binary("sub", other, self)

    def __mul__(self, other: Number) -> Value:
        # An observable scales itself by an input.
        return NotImplemented if hasattr(other, "_terms") else self._binary("mul", self, other)

    def __rmul__(self, other: Number) -> Value:
        return self._binary("mul", other, self)

    def __truediv__(self, other: Number) -> Value:
        return self._binary("div", self, other)

    def __rtruediv__(self, other: Number) -> Value:
        return self._binary("div", other, self)

    def __pow__(self, other: Number) -> Value:
        return self._binary("pow", self, other)

    def __rpow__(self, other: Number) -> Value:
        return self._binary("pow", other, self)

    def __floordiv__(self, other: Number) -> Value:
        return self._apply("div", self, other).floor()

    def __rfloordiv__(self, other: Number) -> Value:
        return self._apply("div", other, self).floor()

    def __mod__(self, other: Number) -> Value:
        return self - self // other * other

    def __rmod__(self, other: Number) -> Value:
        return self._apply("sub", other, self.__rfloordiv__(other) * self)

    def __neg__(self) -> Value:
        return self._unary("neg")

    def __pos__(self) -> Value:
        return self

    def __abs__(self) -> Value:
        return self._unary("abs")

    def __lt__(self, other: Number) -> Value:
        return self._apply("less", self, other)

    def __gt__(self, other: Number) -> Value:
        return self._apply("less", other, self)

    def __le__(self, other: Number) -> Value:
        return ~(self > other)

    def __ge__(self, other: Number) -> Value:
        return ~(self < other)

    def equals(self, other: Number) -> Value:
        """The same as ==."""
        return self._apply("equal", self, other)

    def __eq__(self, other: Any) -> Value:  # type: ignore[override]
        return (
            self.equals(other)
            if isinstance(other, Value) or _is_constant(other)
            else NotImplemented
        )

    def __ne__(self, other: Any) -> Value:  # type: ignore[override]
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else ~equal

    __hash__ = object.__hash__

    def __invert__(self) -> Value:
        return self.equals(0.0)

    def __and__(self, other: Number) -> Value:
        return ~(~self + self._apply("equal", other, 0.0))

    def __or__(self, other: Number) -> Value:
        return ~(~self * self._apply("equal", other, 0.0))

    def __xor__(self, other: Number) -> Value:
        return ~(~self).equals(self._apply("equal", other, 0.0))

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __bool__(self) -> NoReturn:
        raise InputTypeError(
            "a Value is known only when a row runs; use `with circuit.when(value):`, and ~, & and |"
        )

    def __repr__(self) -> str:
        return "<Value>" if self.column is None else f"<Value of column {self.column}>"

    def sin(self) -> Value:
        return self._unary("sin")

    def cos(self) -> Value:
        return self._unary("cos")

    def tan(self) -> Value:
        return self._unary("tan")

    def arcsin(self) -> Value:
        return self._unary("asin")

    def arccos(self) -> Value:
        return self._unary("acos")

    def arctan(self) -> Value:
        return self._unary("atan")

    def exp(self) -> Value:
        return self._unary("exp")

    def log(self) -> Value:
        return self._unary("log")

    def sqrt(self) -> Value:
        return self._unary("sqrt")

    def sign(self) -> Value:
        return self._unary("sign")

    def floor(self) -> Value:
        return self._unary("floor")

    def ceil(self) -> Value:
        return self._unary("ceil")

    def trunc(self) -> Value:
        return self._unary("trunc")

    __floor__, __ceil__, __trunc__ = floor, ceil, trunc

    def arctan2(self, other: Number) -> Value:
        return self._apply("atan2", self, other)

    def minimum(self, other: Number) -> Value:
        return self._apply("min", self, other)

    def maximum(self, other: Number) -> Value:
        return self._apply("max", self, other)

    def fmod(self, other: Number) -> Value:
        return self._apply("fmod", self, other)

    def copysign(self, other: Number) -> Value:
        return self._apply("copysign", self, other)


Number: TypeAlias = Value | SupportsFloat


class ComplexInput(Stored):
    """A complex array that each row gives. Each element is two columns, the real part first."""

    __slots__ = ("column", "parts", "shape")

    def __init__(self, parts: np.ndarray[Any, np.dtype[np.object_]], column: int) -> None:
        self.parts = parts
        """Its values, with a last axis for the real and the imaginary part."""
        self.shape: tuple[int, ...] = parts.shape[:-1]
        self.column = column


def checked_matrix(matrix: Any, qubit_count: int, name: str) -> Any:
    """A ComplexInput or a dense array of complex128, of the shape that these qubits take."""
    if not 1 <= qubit_count <= _core.QV_MATRIX_MAX_TARGETS:
        raise InputError(
            f"{name}: a matrix takes 1 to {_core.QV_MATRIX_MAX_TARGETS} qubits, not {qubit_count}"
        )
    if not isinstance(matrix, ComplexInput):
        try:
            matrix = np.ascontiguousarray(matrix, np.complex128)
        except (TypeError, ValueError) as cause:
            raise InputTypeError(f"{name}: expected a matrix of numbers: {cause}") from cause
    shape = (1 << qubit_count,) * 2
    if matrix.shape != shape:
        raise InputError(f"{name}: expected a matrix of the shape {shape}, not {matrix.shape}")
    return matrix
