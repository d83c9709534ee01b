"""The forms of a table, as operands that stand side by side in the order of the inputs."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ._arrays import Operand
from ._checks import listed
from ._inputs import Inputs, Named, describe_row
from .errors import InputError

Table: TypeAlias = Any
"""An array of the shape (rows, inputs), one row, or a mapping of names to arrays and scalars."""

_NORM_TOLERANCE = 1e-6
_SINGLE_NORM_TOLERANCE = 1e-4


def _named_items(table: Any) -> Iterable[tuple[Any, Any]] | None:
    if isinstance(table, Mapping):
        return table.items()
    if isinstance(table, np.ndarray):
        return table.dtype.names and [(name, table[name]) for name in table.dtype.names]
    keys = list(table.keys()) if hasattr(table, "keys") else []  # a data frame
    return [(key, table[key]) for key in keys] if keys and isinstance(keys[0], str) else None


def read_table(table: Table, inputs: Inputs) -> list[Operand]:
    if table is None:
        return _read_named((), inputs)
    items = _named_items(table) if type(table) is not np.ndarray or table.dtype.names else None
    if items is not None:
        return _read_named(items, inputs)
    operand = Operand(table, "table")
    shape, count = operand.view.shape, len(inputs.names)
    if len(shape) == 2 and shape[1] == count:
        return [operand.flatten(True)]
    if shape == (count,) or (count == 1 and len(shape) < 2):
        return [operand.flatten(count == 1)]
    raise InputError(
        f"table: expected the shape (rows, {count}) or ({count},), not {shape}; "
        f"the circuit's inputs are {listed(inputs.names) or 'none'}"
    )


def read_array(value: Any, name: str, shape: tuple[int, ...], complex_is: str) -> Operand:
    """An array of this shape that all rows share, or one with an axis for the rows before it."""
    return _fit(Operand(value, name, complex_is), shape)


def read_state(state: Any, amplitudes: int) -> Operand:
    """An initial state for all rows or one for each, which must have the norm 1."""
    if state is None:
        raise InputError("initial_state: the circuit prepares a state, so each call needs one")
    operand = read_array(state, "initial_state", (amplitudes,), "needed")
    norms = operand.kind.norms(operand.array) if operand.view.shape[-1] == amplitudes else None
    if norms is None:
        return operand
    norms = np.ravel(norms)
    is_single = str(getattr(state, "dtype", "")).endswith(("float32", "complex64"))
    is_right = abs(norms - 1) <= (_SINGLE_NORM_TOLERANCE if is_single else _NORM_TOLERANCE)
    if is_right.all():
        return operand
    row = int(is_right.argmin())
    error = InputError(
        f"initial_state: expected the norm 1, not {norms[row]:.9g}, in {describe_row(row)}"
    )
    error.row = row
    raise error


def _fit(operand: Operand, shape: tuple[int, ...]) -> Operand:
    found, flat = operand.view.shape, (math.prod(shape),)
    if found in (shape, flat):
        return operand.flatten(False)
    if found and found[1:] in (shape, flat, () if flat == (1,) else shape):
        return operand.flatten(True)
    batched = str(("rows", *shape)).replace("'", "")
    raise InputError(
        f"{operand.name}: expected the shape {batched} or {shape or 'a scalar'}, not {found}"
    )


def _runs(operand: Operand, named: Named) -> list[tuple[int, Operand]]:
    """Its parts that are adjacent in a row, each after its first column."""
    columns = named.columns
    if len(columns) > 1 and not named.is_complex and operand.view.shape == ():
        return [(column, operand.flatten(False)) for column in columns]
    _fit(operand, named.shape)
    starts = [i for i, column in enumerate(columns) if i == 0 or column != columns[i - 1] + 1]
    if len(starts) == 1:
        return [(columns[0], operand)]
    ends = [*starts[1:], len(columns)]
    return [(columns[s], operand.part(s, e - s)) for s, e in zip(starts, ends, strict=False)]


def _read_named(items: Iterable[tuple[Any, Any]], inputs: Inputs) -> list[Operand]:
    runs: list[tuple[int, Operand]] = []
    for key, value in items:
        named = inputs.find(key, "table")
        name = f"table[{getattr(key, 'name', key)!r}]"
        runs += _runs(Operand(value, name, "needed" if named.is_complex else "refused"), named)
    runs.sort(key=lambda run: run[0])
    missing: list[str] = []
    end = 0
    for first, operand in runs:
        if first < end:
            raise InputError(f"table: '{inputs.names[first]}' is given twice")
        missing += inputs.names[end:first]
        end = first + operand.columns
    missing += inputs.names[end:]
    if missing:
        raise InputError(f"table: expected a value for {listed(missing)}")
    return [operand for _, operand in runs]
