"""Lossy compression of arrays, with a bound on every element's error, where they lie."""

import math
from collections.abc import Callable
from itertools import count
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._arrays import Array, Destination, refusal
from ._checks import type_name, whole_number
from ._core import View
from ._devices import contexts
from ._fields import Fields
from ._kinds import NUMPY, Kind, kind_of
from .errors import InputError, InputTypeError

_DTYPES = ("float64", "float32", "complex128", "complex64")
_Result = TypeVar("_Result")


class CompressedInfo(Fields):
    """What a compressed array's header says."""

    shape: tuple[int, ...]
    dtype: str
    bound: float
    """Absolute, even if a relative one was asked for."""
    format_version: int


def _is_dense(view: View) -> bool:
    stride = 1
    for axis in reversed(range(len(view.shape))):
        if view.shape[axis] > 1 and view.strides[axis] != stride:
            return 0 in view.shape
        stride *= view.shape[axis]
    return view.flatten(False, False)


class _Input:
    """An array of one of these types, copied only if its elements are not in row-major order."""

    def __init__(self, value: object, name: str, dtypes: tuple[str, ...]) -> None:
        self.name = name
        self.kind: Kind = kind_of(type(value))  # type: ignore[arg-type]
        try:
            self.array = self.kind.adopt(value)
            if type(self.array) is np.ndarray:
                self.kind = NUMPY
                if not self.array.dtype.isnative:
                    self.array = NUMPY.dense(self.array, self.array.dtype.name)
            self.view = self.kind.view(self.array)
            if self.view.dtype in dtypes and not _is_dense(self.view):
                self.array = self.kind.dense(self.array, self.view.dtype)
                self.view = self.kind.view(self.array)
        except (TypeError, ValueError, BufferError, RuntimeError) as cause:
            raise refusal(name, value, cause) from cause
        if self.view.dtype not in dtypes:
            found = self.view.dtype or getattr(self.array, "dtype", type_name(value))
            raise InputTypeError(f"{name}: expected the dtype {' or '.join(dtypes)}, not {found}")

    def call(
        self, threads: int | None, function: Callable[..., _Result | None], *arguments: Any
    ) -> _Result:
        """In the first context of its device that is not busy."""
        gpu = self.view.gpu
        shared = contexts("cpu" if gpu < 0 else "auto", threads, None)
        results = (function(shared.get(gpu, lane), self.view, *arguments) for lane in count())
        return next(result for result in results if result is not None)

    def check_output(self, out: Array, dtype: str, shape: tuple[int, ...] | None) -> Destination:
        """With no shape, any one axis will do."""
        destination = Destination(out, "out")
        view = destination.view
        if view.dtype != dtype:
            found = view.dtype or getattr(out, "dtype", "another")
            raise InputTypeError(f"out: expected the dtype {dtype}, not {found}")
        if len(view.shape) != 1 if shape is None else view.shape != shape:
            expected = "one axis" if shape is None else f"the shape {shape}"
            raise InputError(f"out: expected {expected}, not {view.shape}")
        if view.read_only or not _is_dense(view):
            raise InputError("out: expected a writable array in row-major order, without gaps")
        if view.gpu != self.view.gpu:
            raise InputError(f"out: expected an array on the same device as {self.name}")
        return destination


def _compressed(data: object) -> _Input:
    if isinstance(data, bytes):
        data = np.frombuffer(data, np.uint8)
    return _Input(data, "data", ("uint8",))


def _bound(absolute: object, relative: object) -> float:
    if (absolute is None) == (relative is None):
        raise InputError("expected one bound: absolute= or relative=")
    name, bound = ("absolute", absolute) if relative is None else ("relative", relative)
    if not isinstance(bound, Real):
        raise InputTypeError(f"{name}: expected a real number, not {type_name(bound)}")
    if not 0 <= float(bound) < math.inf:
        raise InputError(f"{name}: expected a finite bound of 0 or more, not {bound}")
    return float(bound)


def compress_capacity(array: Array) -> int:
    """The bytes of an `out` with which `compress` cannot run out of room."""
    return _core.compress_capacity(_Input(array, "array", _DTYPES).view)


def compress(
    array: Array,
    *,
    absolute: float | None = None,
    relative: float | None = None,
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """Returns bytes, as an array of uint8 of the same library and on the same device.

    No element changes by more than `absolute`, or than `relative` times the range of the finite
    values. With `out`, nothing is allocated, and the result is its first part.

    >>> data = qvmap.compress(np.zeros(10**6), absolute=1e-6)
    >>> qvmap.decompress(data).shape
    (1000000,)
    """
    bound = _bound(absolute, relative)
    source = _Input(array, "array", _DTYPES)
    if out is not None:
        destination = source.check_output(out, "uint8", None)
        size = source.call(threads, _core.compress, bound, absolute is None, destination.view)
        return destination.close()[:size]
    kind = source.kind
    room = kind.empty((_core.compress_capacity(source.view),), "uint8", source.array)
    size = source.call(threads, _core.compress, bound, absolute is None, kind.view(room))
    return kind.dense(room[:size], "uint8")


def compressed_info(data: Array | bytes) -> CompressedInfo:
    """Reads and checks the header alone."""
    shape, dtype, bound, version = _compressed(data).call(None, _core.describe_compressed)
    return CompressedInfo(shape=shape, dtype=dtype, bound=bound, format_version=version)


def decompress(
    data: Array | bytes,
    *,
    start: int | None = None,
    stop: int | None = None,
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """Returns the array, of the library and on the device of `data`.

    With `start` or `stop` it returns `array.ravel()[start:stop]`, and reads only the blocks that
    hold those elements. Damaged data is an InputError.
    """
    source = _compressed(data)
    shape, dtype, _, _ = source.call(threads, _core.describe_compressed)
    first = 0 if start is None else whole_number(start, "start")
    if start is not None or stop is not None:
        size = math.prod(shape)
        end = size if stop is None else whole_number(stop, "stop")
        if not first <= end <= size:
            raise InputError(f"expected start <= stop <= {size}, not {first} and {end}")
        shape = (end - first,)
    if out is not None:
        destination = source.check_output(out, dtype, shape)
        source.call(threads, _core.decompress, first, destination.view)
        return destination.close()
    array = source.kind.empty(shape, dtype, source.array)
    source.call(threads, _core.decompress, first, source.kind.view(array))
    return array
