"""The ground-state energy of H2 along its bond, by the variational quantum eigensolver.

A row is one random start at one bond length, with angles and a Hamiltonian of its own. So a single
call takes a step of every optimisation. The Hamiltonians in h2.csv are from h2_coefficients.py.
"""

import argparse
from pathlib import Path

import numpy as np
import qvmap
from numpy.typing import NDArray

Array = NDArray[np.float64]

QUBITS, LAYERS = 4, 4


def build(words: list[str]) -> tuple[qvmap.Program, qvmap.PauliSum]:
    """Layers of RY between chains of CX, and a Hamiltonian whose coefficients are inputs too."""
    circuit = qvmap.Circuit(QUBITS)
    angles = circuit.input("angles", (LAYERS, QUBITS))
    coefficients = circuit.input("coefficients", len(words))
    for layer in range(LAYERS):
        if layer > 0:
            for qubit in range(QUBITS - 1):
                circuit.cx(qubit, qubit + 1)
        for qubit in range(QUBITS):
            circuit.ry(angles[layer, qubit], qubit)
    terms = [(c, word, range(QUBITS)) for c, word in zip(coefficients, words, strict=True)]
    return qvmap.compile(circuit), qvmap.PauliSum(terms)


def minimise(words: list[str], coefficients: Array, steps: int) -> Array:
    """Each row's energy after gradient descent with momentum."""
    program, hamiltonian = build(words)
    angles = np.random.default_rng(0).uniform(-np.pi, np.pi, (len(coefficients), LAYERS, QUBITS))
    velocity = np.zeros_like(angles)
    for _ in range(steps):
        table = {"angles": angles, "coefficients": coefficients}
        gradients = program.grad(table, hamiltonian, wrt="angles")
        velocity = 0.95 * velocity - 0.5 * gradients.reshape(angles.shape)
        angles += velocity
    energies: Array = program.expval({"angles": angles, "coefficients": coefficients}, hamiltonian)
    return energies[:, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Finds the energy of H2 at each bond length.")
    parser.add_argument("--starts", type=int, default=64, help="for each bond length")
    parser.add_argument("--steps", type=int, default=400)
    arguments = parser.parse_args()

    header, *lines = Path(__file__).with_name("h2.csv").read_text().splitlines()
    words, table = header.split(",")[1:], np.loadtxt(lines, delimiter=",")
    lengths, coefficients = table[:, 0], np.repeat(table[:, 1:], arguments.starts, axis=0)
    energies = minimise(words, coefficients, arguments.steps).reshape(len(lengths), -1).min(axis=1)

    for length, energy in zip(lengths, energies, strict=True):
        print(f"{length:.3f} Å  {energy:.6f} Ha")
    print(f"lowest: {energies.min():.6f} Ha at {lengths[energies.argmin()]} Å")


if __name__ == "__main__":
    main()
