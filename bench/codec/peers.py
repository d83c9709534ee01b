"""The codec beside zfp and SZ3, on one thread.

Without files, it takes an intermediate of QAOA's amplitude on 52 nodes at p = 3.

The peers know no complex numbers, so all three get the same reals and the same absolute bound. Each
peer is tried on several arrangements of them, and shown with the one that compresses best.
"""

import argparse
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pysz
import qvmap
import zfpy
from numpy.typing import NDArray

from bench.codec.tensors import intermediate
from bench.markdown import number, table

Reals: TypeAlias = NDArray[np.floating[Any]]
Result = TypeVar("Result")

LEAST_RANK = 20
SECONDS_A_FIGURE = 0.05


class Figures(NamedTuple):
    ratio: float
    compress: float  # GB/s
    decompress: float


def fastest(call: Callable[[], Result]) -> tuple[Result, float]:
    least, end = math.inf, time.process_time() + SECONDS_A_FIGURE
    while True:
        start = time.process_time()
        result = call()
        now = time.process_time()
        least = min(least, now - start)
        if now > end:
            return result, least


def measure(
    reals: Reals, bound: float, compress: Callable[[], Any], decompress: Callable[[Any], Reals]
) -> Figures:
    data, there = fastest(compress)
    restored, back = fastest(lambda: decompress(data))
    error = abs(restored.astype(np.float64) - reals).max()
    if not error <= bound:
        name = compress.__qualname__.partition(".")[0]
        print(f"warning: {name} is off by {error / bound:.6f} bounds", file=sys.stderr)
    return Figures(
        reals.nbytes / len(data), 1e-9 * reals.nbytes / there, 1e-9 * reals.nbytes / back
    )


def ours(reals: Reals, bound: float) -> Figures:
    room, out = np.zeros(qvmap.compress_capacity(reals), np.uint8), np.zeros_like(reals)
    return measure(
        reals,
        bound,
        lambda: qvmap.compress(reals, absolute=bound, out=room, threads=1),
        lambda data: qvmap.decompress(data, out=out, threads=1),
    )


def zfp(reals: Reals, bound: float) -> Figures:
    return measure(
        reals, bound, lambda: zfpy.compress_numpy(reals, tolerance=bound), zfpy.decompress_numpy
    )


def sz3(reals: Reals, bound: float) -> Figures:
    config = pysz.szConfig()
    config.errorBoundMode, config.absErrorBound = pysz.szErrorBoundMode.ABS, bound
    return measure(
        reals,
        bound,
        lambda: pysz.sz.compress(reals, config)[0],
        lambda data: pysz.sz.decompress(data, reals.dtype.type, reals.shape)[0],
    )


def arrangements(tensor: NDArray[Any]) -> list[Reals]:
    """As it lies; its real parts before its imaginary parts; and those as a square."""
    apart = np.concatenate([tensor.real, tensor.imag]) if np.iscomplexobj(tensor) else tensor
    side = math.gcd(apart.size, 1 << apart.size.bit_length() // 2)
    return [tensor.view(apart.dtype), apart, apart.reshape(-1, side)]


def row(name: str, tensor: NDArray[Any], fraction: float) -> list[str]:
    layouts = arrangements(tensor)
    bound = fraction * float(np.ptp(layouts[0]))
    figures = [ours(layouts[0], bound)]
    figures += [max(peer(reals, bound) for reals in layouts) for peer in (zfp, sz3)]
    cells = [" / ".join(map(number, column)) for column in zip(*figures, strict=True)]
    return [f"{name}, {tensor.dtype}", f"{fraction:g}", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --only codec", description=__doc__)
    parser.add_argument("tensors", nargs="*", type=Path, metavar="TENSOR.npy")
    parser.add_argument(
        "--bounds", nargs="+", type=float, default=[0.05, 1e-2, 1e-3, 1e-5], help="of the range"
    )
    options = parser.parse_args()
    tensors = {path.stem: np.load(path) for path in options.tensors}
    if not tensors:
        tensor = intermediate(LEAST_RANK)
        tensors = {f"2^{tensor.ndim}": tensor, "The same": tensor.astype(np.complex64)}
    rows = [
        row(name, tensor.ravel(), fraction)
        for name, tensor in tensors.items()
        for fraction in options.bounds
    ]
    print("Each cell is qvmap / zfp / SZ3.\n")
    print(table(["Tensor", "Bound / range", "Ratio", "Compress, GB/s", "Decompress, GB/s"], rows))


if __name__ == "__main__":
    main()
