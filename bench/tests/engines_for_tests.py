"""Engines that stand in for peers: a plain right one, and two that fail."""

import os

import numpy as np

from bench.engine import Engine, Job

PAULIS = {"x": [[0, 1], [1, 0]], "y": [[0, -1j], [1j, 0]], "z": [[1, 0], [0, -1]]}


def target_matrix(name, angle):
    if name == "h":
        return np.array([[1, 1], [1, -1]]) / np.sqrt(2)
    pauli = np.array(PAULIS[name[-1]])
    return (
        pauli if "r" not in name else np.cos(angle / 2) * np.eye(2) - 1j * np.sin(angle / 2) * pauli
    )


def simulate(circuit, row):
    index = np.arange(2**circuit.qubits)
    state = (index == 0).astype(complex)
    for name, (*controls, target), angle in circuit.gates:
        low = index[index >> target & 1 == 0]
        for control in controls:
            low = low[low >> control & 1 == 1]
        pairs = np.stack([low, low | 1 << target])
        state[pairs] = (
            target_matrix(name, angle and angle.factor * row[angle.column]) @ state[pairs]
        )
    return abs(state) ** 2


class Plain(Engine):
    def version(self):
        return "plain"

    def choices(self, circuit):
        return {}

    def prepare(self, circuit, table, settings):
        out = np.zeros((len(table), 2**circuit.qubits))

        def run():
            out[:] = [simulate(circuit, row) for row in table]

        return Job(run, lambda: out)


class Wrong(Plain):
    def prepare(self, circuit, table, settings):
        return super().prepare(circuit, table + 1e-6, settings)


class Crashing(Plain):
    def prepare(self, circuit, table, settings):
        os._exit(1)
