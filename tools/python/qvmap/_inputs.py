"""A program's inputs: which columns a name means, and which values each may take."""

import functools
import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Operand
from ._checks import listed, several, type_name, whole_number
from .errors import InputError, InputTypeError

_MOST_AXES = 7  # OpenQASM's
_QISKIT_SPELLING = str.maketrans({"[": "_", "]": "_", ",": "__", " ": None})


class Named(NamedTuple):
    """An input, or an array of them."""

    columns: tuple[int, ...]
    shape: tuple[int, ...]
    is_complex: bool = False


def _key(name: str) -> str:
    """What the spellings of one name share. Qiskit exports θ[0] as _θ_0_."""
    normal = unicodedata.normalize("NFKC", name)
    return "_" + normal.translate(_QISKIT_SPELLING) if "[" in normal else normal


def describe_row(row: int) -> str:
    return f"row {row + 1} (index {row})"


def _rules(kind: str, width: int, values: NDArray[np.float64]) -> list[tuple[Any, str]]:
    whole = values == np.trunc(values)
    exact = (abs(values) < 2.0**53, "below 2^53 in size, to be exact")
    count = 2.0 ** min(width or 64, 64)
    if kind == "bool":
        return [((values == 0) | (values == 1), "0, 1, true or false, since it is a bool")]
    if kind == "uint":
        return [
            (whole & (values >= 0), "a whole number from 0 up, since it is a uint"),
            exact,
            (values < count, f"below 2^{width}, since it is a uint[{width}]"),
        ]
    fits = (values >= -count / 2) & (values < count / 2)
    return [
        (whole, "a whole number, since it is an int"),
        exact,
        (fits, f"from -2^{width - 1} to below 2^{width - 1}, since it is an int[{width}]"),
    ]


class Inputs:
    def __init__(
        self,
        declared: Sequence[tuple[str, str, int]],
        complex_inputs: Mapping[str, tuple[int, tuple[int, ...]]],
    ) -> None:
        self.names = tuple(name for name, _, _ in declared)
        self.integers = {
            column: (kind, width)
            for column, (_, kind, width) in enumerate(declared)
            if kind not in ("float", "angle")
        }
        self._found = {
            name: Named(tuple(range(first, first + 2 * math.prod(shape))), shape, True)
            for name, (first, shape) in complex_inputs.items()
        }
        self.complex_columns = frozenset(c for named in self._found.values() for c in named.columns)

    @functools.cached_property
    def _by_key(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            columns.setdefault(_key(name), []).append(column)
        return columns

    def _search(self, name: str, axes: int) -> Named | None:
        alike = self._by_key.get(_key(name), [])
        if len(alike) > 1:
            alike = [column for column in alike if self.names[column] == name]
        if alike:
            return Named((alike[0],), ())
        parts: list[Named] = []
        while axes and (part := self._search(f"{name}[{len(parts)}]", axes - 1)):
            parts.append(part)
        if not parts:
            return None
        columns = tuple(column for part in parts for column in part.columns)
        is_even = all(part.shape == parts[0].shape for part in parts)
        return Named(columns, (len(parts), *parts[0].shape) if is_even else (len(columns),))

    def find(self, key: object, argument: str) -> Named:
        """`key` is a name, or has one as Qiskit's Parameter and ParameterVector do."""
        name = key if isinstance(key, str) else getattr(key, "name", None)
        if not isinstance(name, str):
            raise InputTypeError(f"{argument}: expected the name of an input, not {type_name(key)}")
        named = self._found.get(name) or self._search(name, _MOST_AXES)
        if named is None:
            raise InputError(f"{argument}: there is no input '{name}'; {self._advice(name)}")
        if len(self._found) < 4 * len(self.names):  # a name has any number of spellings
            self._found[name] = named
        return named

    def _advice(self, name: str) -> str:
        import difflib

        bases = list(dict.fromkeys(known.partition("[")[0] for known in self.names))
        for close in difflib.get_close_matches(name, bases, 1):
            if close != name.partition("[")[0]:
                return f"did you mean '{close}'?"
        return f"the circuit has {listed(self.names) or 'none'}"

    def columns(self, keys: Any, argument: str, count: int) -> tuple[int, ...]:
        """Names and numbers below `count` as the numbers of distinct columns."""
        columns: list[int] = []
        for key in several(keys):
            if not hasattr(key, "__index__"):
                columns += self.find(key, argument).columns
            elif whole_number(key, argument) < count:
                columns.append(int(key))
            else:
                raise InputError(f"{argument}: there is no column {key}; a row has {count}")
        if len(set(columns)) < len(columns):
            twice = next(column for column in columns if columns.count(column) > 1)
            name = f"'{self.names[twice]}'" if twice < len(self.names) else f"column {twice}"
            raise InputError(f"{argument}: {name} is listed twice")
        return tuple(columns)

    def check_integers(self, operands: Sequence[Operand]) -> None:
        """The runtime sees only real numbers, so the declared types are checked here."""
        first = 0
        for operand in operands:
            typed = [c for c in range(operand.columns) if first + c in self.integers]
            numbers = operand.numbers() if typed else np.empty((0, 0))
            for column in typed:
                for holds, rule in _rules(*self.integers[first + column], numbers[:, column]):
                    if holds.all():
                        continue
                    row = int(holds.argmin())
                    error = InputError(
                        f"{operand.name}: '{self.names[first + column]}' is "
                        f"{numbers[row, column]:.17g} in {describe_row(row)}, but must be {rule}"
                    )
                    error.row = row
                    raise error
            first += operand.columns
            if first >= len(self.names):
                return

    def explain(self, operands: Sequence[Operand], row: int) -> str:
        """The row and its inputs, to follow the message of a fault in it."""
        values: list[float] = []
        for operand in operands:
            if len(values) < len(self.names):
                values += operand.numbers()[row if operand.view.rows > 1 else 0].tolist()
        # The likeliest causes come first, since a long list is cut.
        pairs = sorted(zip(self.names, values, strict=False), key=lambda p: bool(np.isfinite(p[1])))
        where = listed([f"{name} = {str(value).removesuffix('.0')}" for name, value in pairs])
        return f" in {describe_row(row)}" + (f", where {where}" if where else "")
