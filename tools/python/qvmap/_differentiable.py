"""A program's measurements with their derivatives, as every framework needs them."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from qvmap import Function, Program

_KEPT_DERIVATIVES = 8


def as_columns(xp: Any, values: Any) -> Any:
    """A complex array with the last axis doubled: a real part, then an imaginary one."""
    if xp is np:
        return np.ascontiguousarray(values).view(values.real.dtype)
    pairs = xp.stack([values.real, values.imag], axis=-1)
    return pairs.reshape((*values.shape[:-1], 2 * values.shape[-1]))


class Differentiable:
    """Each function is planned when it is first asked for."""

    def __init__(self, program: Program, measurements: Sequence[Any], **options: Any) -> None:
        self._prepare = functools.partial(program.prepare, measurements, **options)
        self._derivative = functools.lru_cache(_KEPT_DERIVATIVES)(self._prepare)
        self.values: Function = self._prepare()
        self.is_complex = [np.dtype(dtype).kind == "c" for dtype in self.values.dtypes]
        # The real numbers in a row of each result.
        self.widths = [
            math.prod(shape) * (1 + is_complex)
            for shape, is_complex in zip(self.values.shapes, self.is_complex, strict=True)
        ]

    def vjp(self, wrt: tuple[int, ...]) -> Function:
        return self._derivative(derivative="vjp", wrt=wrt, values=False)

    def jacobian(self, wrt: tuple[int, ...], values: bool = False) -> Function:
        return self._derivative(derivative="jacobian", wrt=wrt, values=values)

    def split_values(self, columns: Any) -> list[Any]:
        """From an array whose second axis is all the values' columns to one for each result."""
        parts, start = [], 0
        for width, is_complex in zip(self.widths, self.is_complex, strict=True):
            part = columns[:, start : start + width]
            parts.append(part[:, ::2] + 1j * part[:, 1::2] if is_complex else part)
            start += width
        return parts
