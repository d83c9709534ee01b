"""Buffers for results that start on a cache line, which NumPy's own do not."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_LINE_BYTES = 64


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + _LINE_BYTES, np.uint8)
    return room[-room.ctypes.data % _LINE_BYTES :][:size].view(dtype).reshape(shape)
