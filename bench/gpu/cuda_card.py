"""The first GPU, through CuPy."""

from collections.abc import Callable

import cupy
import cupyx
from cupy.cuda import runtime

from bench.gpu.card import Array, Card, address
from bench.limits import Peaks
from bench.tuning import time_calls

_CHAINS, _STEPS = 8, 2**16
# Each thread has enough independent chains to hide an FMA's latency.
_FMA_SOURCE = f"""
extern "C" __global__ void fmas(double *out, double factor) {{
  double chain[{_CHAINS}], sum = 0;
  for (int i = 0; i < {_CHAINS}; i++) chain[i] = threadIdx.x + 0.37 * i;
#pragma unroll 16
  for (int step = 0; step < {_STEPS}; step++)
    for (int i = 0; i < {_CHAINS}; i++) chain[i] = fma(chain[i], factor, factor);
  for (int i = 0; i < {_CHAINS}; i++) sum += chain[i];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}}
"""


class CudaCard(Card):
    device = "cuda"
    xp = cupy

    def __init__(self) -> None:
        properties = runtime.getDeviceProperties(0)
        self.name = properties["name"].decode()
        self._multiprocessors = properties["multiProcessorCount"]

    def wait(self) -> None:
        runtime.deviceSynchronize()

    def release(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()

    def free_bytes(self) -> int:
        return int(runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes())

    def pinned(self, shape: tuple[int, ...]) -> Array:
        return cupyx.empty_pinned(shape)

    def download(self, array: Array, out: Array) -> None:
        runtime.memcpy(address(out), address(array), array.nbytes, runtime.memcpyDeviceToHost)

    def _least_seconds(self, launch: Callable[[], object]) -> float:
        def run() -> None:
            launch()
            self.wait()

        run()
        return min(time_calls(run, 0.2))

    def measure_peaks(self) -> Peaks:
        blocks, threads = 8 * self._multiprocessors, 256
        kernel = cupy.RawKernel(_FMA_SOURCE, "fmas")
        sums = cupy.empty(blocks * threads)
        fma_seconds = self._least_seconds(
            lambda: kernel((blocks,), (threads,), (sums, cupy.float64(-0.987654321)))
        )
        source = cupy.arange(min(2**28, self.free_bytes() // 32), dtype=cupy.float64)
        to, size = cupy.empty_like(source), source.nbytes
        copy_seconds = self._least_seconds(lambda: to.data.copy_from_device(source.data, size))
        return Peaks(sums.size * _CHAINS * _STEPS / fma_seconds, 2 * size / copy_seconds)
