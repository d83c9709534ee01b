"""A quantum-kernel matrix from one batch, and a classifier that is fitted to it.

A row is a pair of points. The circuit in kernel.qasm leaves their squared overlap in outcome 00.
"""

import argparse
from pathlib import Path

import numpy as np
import qvmap
from numpy.typing import NDArray

Array = NDArray[np.float64]


def kernel_matrix(points: Array) -> Array:
    program = qvmap.compile(Path(__file__).with_name("kernel.qasm"))
    count = len(points)
    pairs = {"x": np.repeat(points, count, axis=0), "y": np.tile(points, (count, 1))}
    overlaps: Array = program.probs(pairs, outcomes=[0])
    return overlaps.reshape(count, count)


def main() -> None:
    parser = argparse.ArgumentParser(description="Classifies points by a quantum kernel.")
    parser.add_argument("--points", type=int, default=1000, help="half of them are held out")
    count = parser.parse_args().points

    points = np.random.default_rng(0).uniform(-1, 1, (count, 2))
    labels = np.sign(points[:, 0] * points[:, 1])  # a chessboard of four squares
    kernel = kernel_matrix(points)

    # Kernel ridge regression, on the first half.
    half = count // 2
    weights = np.linalg.solve(kernel[:half, :half] + 1e-3 * np.eye(half), labels[:half])
    predicted = np.sign(kernel[half:, :half] @ weights)
    print(f"a {count} x {count} matrix, which begins\n{kernel[:4, :4].round(3)}")
    print(f"held-out accuracy: {np.mean(predicted == labels[half:]):.3f}")


if __name__ == "__main__":
    main()
