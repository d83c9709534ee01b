"""A classifier trained on mini-batches through PennyLane. Only the device's name is qvmap's.

The QNode gets a whole mini-batch as a broadcast, which qvmap.qubit runs and differentiates as one
batch. The task is to tell the points inside a circle from those outside.
"""

import argparse
from typing import Any

import numpy as np
import pennylane as qml
from numpy.typing import NDArray

Array = NDArray[np.float64]

QUBITS, LAYERS = 2, 4


def circuit(weights: Any, points: Array) -> Any:
    """Each layer reads the point again, which lets the boundary curve."""
    for layer in range(LAYERS):
        qml.AngleEmbedding(np.pi / 2 * points, range(QUBITS), rotation="Y")
        qml.StronglyEntanglingLayers(weights[layer : layer + 1], range(QUBITS))
    return qml.expval(qml.Z(0))


def make_data(count: int, seed: int) -> tuple[Array, Array]:
    """Points of a square, labelled 1 within the circle that covers half of it, and else -1."""
    points = np.random.default_rng(seed).uniform(-1, 1, (count, 2))
    return points, np.where((points**2).sum(axis=1) < 2 / np.pi, 1.0, -1.0)


def train(model: Any, points: Array, labels: Array, batch: int, epochs: int) -> Any:
    def loss(weights: Any, rows: NDArray[np.int64]) -> Any:
        return qml.math.mean((model(weights, points[rows]) - labels[rows]) ** 2)

    random, optimiser = np.random.default_rng(0), qml.AdamOptimizer(0.1)
    weights = qml.numpy.array(random.normal(size=(LAYERS, QUBITS, 3)), requires_grad=True)
    for epoch in range(1, epochs + 1):
        losses = []
        for rows in np.split(random.permutation(len(points)), range(batch, len(points), batch)):
            weights, value = optimiser.step_and_cost(loss, weights, rows=rows)
            losses.append(value)
        print(f"epoch {epoch}: loss {np.mean(losses):.4f}")
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a quantum classifier.")
    parser.add_argument("--points", type=int, default=8192, help="to train on")
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--epochs", type=int, default=5)
    arguments = parser.parse_args()

    model = qml.QNode(circuit, qml.device("qvmap.qubit", wires=QUBITS), diff_method="adjoint")
    weights = train(model, *make_data(arguments.points, seed=1), arguments.batch, arguments.epochs)
    points, labels = make_data(1000, seed=2)
    print(f"held-out accuracy: {np.mean(np.sign(model(weights, points)) == labels):.3f}")


if __name__ == "__main__":
    main()
