"""What the functions for PyTorch and for JAX share. `xp` is either's module of array functions.

Below a user's call, arguments are *tables*: real arrays of shape (rows, columns) that stand side by
side, where a single row serves all.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

import qvmap
from qvmap._arrays import refusal
from qvmap._differentiable import Differentiable, as_columns
from qvmap._stored import Stored

_MEASUREMENTS = qvmap.Probs, qvmap.Expval, qvmap.Variance, qvmap.State

FIRST_ORDER_ONLY = (
    "qvmap gives first derivatives only, and this is a derivative of one; a QNode gives them with "
    "max_diff=2"
)


def wanted_columns(widths: Sequence[int], wanted: Sequence[bool]) -> tuple[int, ...]:
    return tuple(np.flatnonzero(np.repeat(wanted, widths)).tolist())


def split_gradient(
    gradient: Any, shapes: Sequence[Sequence[int]], wanted: Sequence[bool]
) -> list[Any]:
    """From the wanted columns of each row to a gradient, or None, for each table."""
    parts, start = [], 0
    for (rows, columns), is_wanted in zip(shapes, wanted, strict=True):
        part = None
        if is_wanted:
            # PyTorch's batched cotangents take no slice of everything.
            is_whole = columns == gradient.shape[1]
            part = gradient if is_whole else gradient[:, start : start + columns]
            part = part if rows == len(part) else part.sum(0)[None]
            start += columns
        parts.append(part)
    return parts


def join_tangents(xp: Any, tangents: Sequence[Any], rows: int) -> Any:
    return xp.concatenate([xp.broadcast_to(t, (rows, t.shape[1])) for t in tangents], axis=1)


def _axis_first(table: Any, axis: int) -> Any:
    # PyTorch has no moveaxis inside a vmap.
    for later in range(axis, 0, -1):
        table = table.swapaxes(later - 1, later)
    return table


def fold_axis(
    xp: Any, tables: Sequence[Any], axes: Sequence[int | None], size: int, rows: int
) -> list[Any]:
    """Makes a vmap's axis part of the rows. A table that is one row for all stays so."""
    folded = []
    for table, axis in zip(tables, axes, strict=True):
        if axis is not None or len(table) != 1:
            whole = table[None] if axis is None else _axis_first(table, axis)
            columns = whole.shape[2]
            table = xp.broadcast_to(whole, (size, rows, columns)).reshape((size * rows, columns))
        folded.append(table)
    return folded


class Bridge(Stored):
    """Turns a user's call into tables, and their results into the call's."""

    def __init__(self, program: Any, measurements: Any) -> None:
        self._program = program if isinstance(program, qvmap.Program) else qvmap.compile(program)
        many = isinstance(measurements, list | tuple)
        each = list(measurements) if many else [measurements]
        if any(isinstance(m, qvmap.Samples) for m in each):
            raise qvmap.InputError("measurements: samples have no derivative")
        self._gives_tuple = many and any(isinstance(m, _MEASUREMENTS) for m in each)
        if measurements is None:
            each = [qvmap.Probs()]
        elif self._gives_tuple or not many:
            each = [m if isinstance(m, _MEASUREMENTS) else qvmap.Expval(m) for m in each]
        else:
            each = [qvmap.Expval(*each)]
        self._measurements = each
        self._function = functools.cache(
            lambda has_state: Differentiable(self._program, each, initial_state=has_state)
        )
        self._function(self._program.takes_state)

    def _store(self) -> dict[str, Any]:
        """These measurements hold what their files held, where a user's own may only name them."""
        measurements = self._measurements if self._gives_tuple else self._measurements[0]
        return {"program": self._program, "measurements": measurements}

    def _restore(self, fields: dict[str, Any]) -> None:
        Bridge.__init__(self, **fields)

    def _named(self, named: Mapping[str, Any]) -> dict[str, Any]:
        """In the order of their columns, each with an axis for them."""
        inputs = self._program.inputs
        columns = {name: list(self._program.columns([name])) for name in named}
        names = sorted(named, key=columns.__getitem__)
        given = [column for name in names for column in columns[name]]
        for column, name in enumerate(inputs):
            if given.count(column) != 1:
                fault = "is given twice" if column in given else "has no value"
                raise qvmap.InputError(f"the input '{name}' {fault}")
        if given != sorted(given):
            raise qvmap.InputError("an array's inputs are not adjacent; pass them as one table")
        arrays = {name: named[name][..., None] if name in inputs else named[name] for name in names}
        for name, array in arrays.items():
            if tuple(array.shape[-1:]) != (len(columns[name]),):
                raise qvmap.InputError(
                    f"{name}: expected shape (..., {len(columns[name])}), not {tuple(array.shape)}"
                )
        return arrays

    def _positional(self, given: Sequence[Any]) -> dict[str, Any]:
        arrays = {f"argument {i + 1}": a if a.ndim else a[None] for i, a in enumerate(given)}
        widths = [array.shape[-1] for array in arrays.values()]
        if sum(widths) != len(self._program.inputs):
            raise qvmap.InputError(
                f"the arguments' last axes hold {sum(widths)} values in all, as {widths}; expected "
                f"{len(self._program.inputs)}, one for each input"
            )
        return arrays

    def call(
        self,
        xp: Any,
        apply: Callable[[Differentiable, Sequence[Any], int], Sequence[Any]],
        positional: Sequence[Any],
        named: Mapping[str, Any],
        initial_state: Any,
    ) -> Any:
        """The arrays are `xp`'s already: real ones, and a complex state."""
        if positional and named:
            raise qvmap.InputTypeError("pass the inputs by position or by name, not both ways")
        arrays = self._named(named) if named else self._positional(positional)
        function = self._function(initial_state is not None or self._program.takes_state)
        amplitudes = (function.values.columns - len(self._program.inputs)) // 2
        if amplitudes:
            shape = None if initial_state is None else tuple(initial_state.shape)
            if shape is None or shape[-1:] != (amplitudes,):
                raise qvmap.InputError(
                    f"initial_state: expected shape (..., {amplitudes}), not {shape}"
                )
            arrays["initial_state"] = as_columns(xp, initial_state)

        try:
            batch = np.broadcast_shapes(*(tuple(a.shape[:-1]) for a in arrays.values()))
        except ValueError:
            shapes = ", ".join(f"{name} has {tuple(a.shape[:-1])}" for name, a in arrays.items())
            raise qvmap.InputError(f"the batch axes do not broadcast: {shapes}") from None
        rows = math.prod(batch)
        tables = []
        for array in arrays.values():
            columns = array.shape[-1]
            if math.prod(array.shape[:-1]) == 1:
                tables.append(array.reshape((1, columns)))
            else:
                tables.append(xp.broadcast_to(array, (*batch, columns)).reshape((rows, columns)))
        results = [r.reshape((*batch, r.shape[1])) for r in apply(function, tables, rows)]
        return tuple(results) if self._gives_tuple else results[0]


def by_name(
    arrays: Sequence[Any], named: Mapping[str, Any]
) -> tuple[Sequence[Any], dict[str, Any]]:
    """A mapping alone stands for keywords, as it does for a program."""
    if len(arrays) == 1 and isinstance(arrays[0], Mapping) and not named:
        return (), {str(getattr(key, "name", key)): value for key, value in arrays[0].items()}
    return arrays, dict(named)


def convert(name: str, to_array: Callable[[Any], Any], value: Any) -> Any:
    try:
        return to_array(value)
    except (TypeError, ValueError, RuntimeError) as cause:
        raise refusal(name, value, cause) from cause


def refuse_complex(name: str, is_complex: bool) -> None:
    if is_complex:
        raise qvmap.InputTypeError(f"{name}: expected real numbers, not complex ones")
