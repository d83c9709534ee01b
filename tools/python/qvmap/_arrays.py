"""Users' arrays as the tables and the results of a run, in place wherever that is possible."""

from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._checks import type_name
from ._core import View
from ._kinds import NUMPY, Kind, kind_of
from .errors import InputError, InputTypeError

Array: TypeAlias = Any
"""An array of NumPy, CuPy, PyTorch or JAX, or of another library that speaks DLPack."""

copies = 0

_FLOAT64 = np.dtype(np.float64)
_REFUSALS = (TypeError, ValueError, BufferError, RuntimeError)


class Operand:
    """An input of float64 or complex128, under the name that errors call it by."""

    __slots__ = ("array", "is_complex", "kind", "name", "table", "view")

    array: Array
    kind: Kind
    view: View
    table: View | tuple[View, int, int]

    def __init__(self, value: object, name: str, complex_is: str = "refused") -> None:
        """`complex_is` "refused", "allowed" or "needed"."""
        self.name = name
        if type(value) is np.ndarray and value.dtype is _FLOAT64 and complex_is != "needed":
            self.array, self.kind, self.is_complex = value, NUMPY, False
            self.table = self.view = _view(NUMPY, value, name)
            return
        self.kind = kind = kind_of(type(value))  # type: ignore[arg-type]
        try:
            self.array = kind.adopt(value)
            if type(self.array) is np.ndarray:
                self.kind = kind = NUMPY
            holds = kind.holds(self.array)
        except _REFUSALS as cause:
            raise refusal(name, value, cause) from cause
        if holds is None or (holds == "complex" and complex_is == "refused"):
            numbers = "real numbers" if complex_is == "refused" else "numbers"
            found = getattr(self.array, "dtype", holds)
            found = f"the dtype {found}" if getattr(self.array, "ndim", 1) else type_name(value)
            raise InputTypeError(f"{name}: expected {numbers}, not {found}")
        self.is_complex = holds == "complex" or complex_is == "needed"
        # Some of NumPy's types have no buffer, so it is asked first.
        if kind is NUMPY and self.array.dtype != self._dtype:
            self._copy()
        else:
            self.table = self.view = _view(kind, self.array, name)
            if self.view.dtype != self._dtype:
                self._copy()

    @property
    def _dtype(self) -> str:
        return "complex128" if self.is_complex else "float64"

    def _copy(self) -> None:
        global copies
        copies += 1
        try:
            self.array = self.kind.dense(self.array, self._dtype)
        except TypeError as cause:
            raise refusal(self.name, self.array, cause) from cause
        self.table = self.view = _view(self.kind, self.array, self.name)

    def flatten(self, has_rows: bool) -> "Operand":
        """Makes it a table. Its rows run along the first axis, or all rows share the whole."""
        if not self.view.flatten(has_rows, False):
            self._copy()
            self.view.flatten(has_rows, False)
        return self

    def part(self, first: int, count: int) -> "Operand":
        """Some columns of a table."""
        part = object.__new__(Operand)
        for field in Operand.__slots__:
            setattr(part, field, getattr(self, field))
        part.table = (self.view, first, count)
        return part

    @property
    def columns(self) -> int:
        return self.table[2] if isinstance(self.table, tuple) else self.view.columns

    def numbers(self) -> NDArray[np.float64]:
        """A table's rows and columns, in the host's memory."""
        array = self.kind.to_numpy(self.array)
        if self.is_complex:
            array = np.ascontiguousarray(array).view(np.float64)
        first = self.table[1] if isinstance(self.table, tuple) else 0
        return array.reshape(self.view.rows, self.view.columns)[:, first : first + self.columns]


def refusal(name: str, value: object, cause: Exception) -> InputTypeError:
    return InputTypeError(f"{name}: cannot use this {type_name(value)} as an array: {cause}")


def _view(kind: Kind, array: Array, name: str) -> View:
    try:
        return kind.view(array)
    except _REFUSALS as cause:
        raise refusal(name, array, cause) from cause


class ResultType(NamedTuple):
    shape: tuple[int, ...]  # of one row
    dtype: str
    may_narrow: bool = True  # whether 32 bits can stand for it


def _stand_in(view: View) -> NDArray[Any]:
    """An array at the same addresses, which nothing may read: they can be a GPU's."""
    dtype = np.dtype(view.dtype)
    interface = {
        "version": 3,
        "shape": view.shape,
        "strides": tuple(stride * dtype.itemsize for stride in view.strides),
        "typestr": dtype.str,
        "data": (view.address, True),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def _overlaps_itself(view: View) -> bool:
    reach = 1
    for stride, extent in sorted(zip(map(abs, view.strides), view.shape, strict=True)):
        if extent > 1 and stride < reach:
            return 0 not in view.shape
        reach += stride * (extent - 1)
    return False


class Destination:
    """An array that was given as out=."""

    __slots__ = ("array", "kind", "name", "stand_in", "view")

    def __init__(self, array: Array, name: str) -> None:
        self.array, self.name, self.stand_in = array, name, None
        self.kind = kind_of(type(array))  # type: ignore[arg-type]
        if self.kind is NUMPY and not isinstance(array, np.ndarray):
            raise InputTypeError(f"{name}: expected an array, not {type_name(array)}")
        if not self.kind.is_mutable:
            raise InputError(f"{name}: expected a writable array, and JAX's are read-only")
        self.view = _view(self.kind, array, name)

    def check(self, rows: int, expected: ResultType, others: "list[Operand | Destination]") -> None:
        view, name = self.view, self.name
        if view.dtype != expected.dtype:
            found = view.dtype or getattr(self.array, "dtype", "another")
            raise InputTypeError(f"{name}: expected the dtype {expected.dtype}, not {found}")
        shape = (rows, *expected.shape)
        if view.shape != shape:
            raise InputError(f"{name}: expected the shape {shape}, not {view.shape}")
        if view.read_only:
            raise InputError(f"{name}: expected a writable array, and this one is read-only")
        if _overlaps_itself(view):
            raise InputError(f"{name}: expected an array whose elements do not overlap each other")
        for other in others:
            if self._overlaps(other):
                raise InputError(
                    f"{name}: expected memory of its own, but it overlaps {other.name}"
                )

    def _overlaps(self, other: "Operand | Destination") -> bool:
        if self.kind is NUMPY and other.kind is NUMPY:
            return bool(np.shares_memory(self.array, other.array))
        if 0 in self.view.shape or 0 in other.view.shape:
            return False
        return bool(np.shares_memory(_stand_in(self.view), _stand_in(other.view)))

    def open(self) -> View:
        """Where the run writes: the array, or a dense one if its strides do not suit."""
        if self.view.flatten(True, True):
            return self.view
        if not hasattr(self.array, "__setitem__"):
            raise InputError(f"{self.name}: expected rows whose elements are adjacent")
        self.stand_in = self.kind.empty(self.view.shape, str(self.view.dtype), self.array)
        view = self.kind.view(self.stand_in)
        view.flatten(True, True)
        return view

    def close(self) -> Array:
        global copies
        if self.stand_in is not None:
            copies += 1
            self.kind.assign(self.array, self.stand_in)
        self.kind.mark_written(self.array)
        return self.array
