"""A module of MLIR, compiled to be called on arrays."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _arrays, _core
from .._devices import Contexts


def _view(value: object) -> _core.View:
    array = np.asarray(value)
    if not (array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative):
        _arrays.copies += 1
        array = np.array(array, array.dtype.newbyteorder("="), order="C")
    return _core.View(array)


class Module:
    """A compiled function serves one call at a time, so a call that finds it busy compiles its
    own, which later calls then share."""

    def __init__(self, name: str, text: str, contexts: Contexts, cache: bool = True) -> None:
        self._source = name.encode(), text.encode(), cache
        self._contexts = contexts
        self._lanes: dict[int, _core.Function] = {}
        self._function(0)

    @property
    def text_size(self) -> int:
        return len(self._source[1])

    def _function(self, lane: int) -> _core.Function:
        function = self._lanes.get(lane)
        if function is None:
            context = self._contexts.get(self._contexts.gpu, lane)
            function = self._lanes[lane] = _core.compile_function(context, *self._source)
        return function

    def __call__(self, arguments: Iterable[object]) -> list[NDArray[Any]]:
        """Row-major arguments are read where they lie, and results are what the run wrote."""
        views = tuple(map(_view, arguments))
        lanes = itertools.count()
        results = None
        while results is None:
            results = self._function(next(lanes)).call(views)
        return [np.ndarray(shape, dtype, memoryview(block)) for shape, dtype, block in results]
