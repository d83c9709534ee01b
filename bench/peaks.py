"""Measures the CPU's FMA peak and its memory's bandwidth."""

import ctypes
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_double, c_size_t, c_uint32, c_void_p
from pathlib import Path
from threading import Barrier

import numpy as np
from numpy.typing import NDArray

from bench.gpu.library import ADAPTER
from bench.limits import Peaks
from bench.native import bind

_LANES = {"avx512": [8], "avx2": [4], "portable": [1], None: [8, 4, 1]}
_STEPS = 2**23
_TRIES = 4
# Several times the last cache, in all and for each core.
_LEAST_BYTES, _CORE_BYTES = 2**29, 2**26


def _spans(cores: Sequence[int], work: Callable[[int], object]) -> NDArray[np.float64]:
    """By core and try: the start and the end."""
    barrier = Barrier(len(cores))

    def thread(number: int) -> list[tuple[float, float]]:
        os.sched_setaffinity(0, [cores[number]])
        spans = []
        for _ in range(_TRIES):
            barrier.wait()
            start = time.perf_counter()
            work(number)
            spans.append((start, time.perf_counter()))
        return spans

    with ThreadPoolExecutor(len(cores)) as pool:
        return np.array(list(pool.map(thread, range(len(cores)))))


def _least_seconds(cores: Sequence[int], work: Callable[[int], object]) -> float:
    """From the first thread's start to the last one's end, in the best try."""
    spans = _spans(cores, work)
    return float((spans[..., 1].max(axis=0) - spans[..., 0].min(axis=0)).min())


class Probe:
    """`folder` has the adapter, which holds the loops."""

    def __init__(self, folder: Path) -> None:
        library = ctypes.CDLL(str(folder.resolve() / ADAPTER))
        self._fmas = bind(library.peaks_fmas, c_double, c_uint32, c_size_t)
        self._update = bind(library.peaks_update, None, c_void_p, c_size_t, c_size_t)
        self._fill = bind(library.peaks_fill, None, c_void_p, c_size_t)

    def fmas_per_second(self, cores: Sequence[int], instruction_set: str | None = None) -> float:
        lanes = next((n for n in _LANES[instruction_set] if self._fmas(n, 1)), None)
        if not lanes:
            raise ValueError(f"this CPU has no {instruction_set}")
        seconds = np.diff(_spans(cores, lambda _: self._fmas(lanes, _STEPS)))
        # Each core counts at its own pace, since one that shares its hardware is slower.
        return float((_STEPS * self._fmas(lanes, 1) / seconds).sum(axis=0).max())

    def bytes_per_second(self, cores: Sequence[int]) -> float:
        """Read and written, by the faster of an update in place and streaming stores."""
        count = max(_LEAST_BYTES // len(cores), _CORE_BYTES) // 64 * 8
        parts = [np.empty(count) for _ in cores]
        fill = _least_seconds(cores, lambda n: self._fill(parts[n].ctypes.data, count))
        update = _least_seconds(cores, lambda n: self._update(parts[n].ctypes.data, count, 1))
        return 8 * count * len(cores) * max(1 / fill, 2 / update)

    def updated_bytes_per_second(self, cores: Sequence[int], size: int) -> float:
        """Read and written in place, in `size` bytes for all cores, which caches may hold."""
        count = max(size // len(cores) // 64, 1) * 8
        parts, sweeps = [np.ones(count) for _ in cores], 4 * _CORE_BYTES // (8 * count) + 1
        seconds = _least_seconds(cores, lambda n: self._update(parts[n].ctypes.data, count, sweeps))
        return 16 * count * sweeps * len(cores) / seconds

    def measure(self, cores: Sequence[int], instruction_set: str | None = None) -> Peaks:
        return Peaks(self.fmas_per_second(cores, instruction_set), self.bytes_per_second(cores))
