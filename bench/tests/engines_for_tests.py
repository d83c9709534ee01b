"""Engines that stand in for peers: a plain right one, and others with a fault each."""

import os
import time

import numpy as np

from bench.engine import Engine, Job

PAULIS = {"x": [[0, 1], [1, 0]], "y": [[0, -1j], [1j, 0]], "z": [[1, 0], [0, -1]]}


def target_matrix(name, angle):
    if name == "h":
        return np.array([[1, 1], [1, -1]]) / np.sqrt(2)
    if name[-1] == "p":
        return np.diag([1, np.exp(1j * angle)])
    pauli = np.array(PAULIS[name[-1]])
    return (
        pauli if "r" not in name else np.cos(angle / 2) * np.eye(2) - 1j * np.sin(angle / 2) * pauli
    )


def evolve(circuit, row):
    index, row = np.arange(2**circuit.qubits), [*row, 1]
    state = (index == 0).astype(complex)
    for name, (*controls, target), angle in circuit.gates:
        low = index[index >> target & 1 == 0]
        for control in controls:
            low = low[low >> control & 1 == 1]
        pairs = np.stack([low, low | 1 << target])
        state[pairs] = (
            target_matrix(name, angle and angle.factor * row[angle.column]) @ state[pairs]
        )
    return state


def simulate(circuit, row):
    return abs(evolve(circuit, row)) ** 2


def value_and_gradient(circuit, row, step=2e-4):
    """By differences of the fourth order."""
    diagonal = circuit.qubits - 2.0 * np.bitwise_count(np.arange(2**circuit.qubits))

    def slope(axis):
        far, near = (
            (simulate(circuit, row + by * axis) - simulate(circuit, row - by * axis)) @ diagonal
            for by in (2 * step, step)
        )
        return (8 * near - far) / (12 * step)

    return [simulate(circuit, row) @ diagonal, *map(slope, np.eye(len(row)))]


class Plain(Engine):
    def version(self):
        return "plain"

    def choices(self, circuit):
        return {}

    def prepare(self, circuit, table, settings):
        out = np.zeros((len(table), 2**circuit.qubits))

        def run():
            time.sleep(settings.get("delay", 0) / 1000)
            out[:] = [simulate(circuit, row) for row in table]

        return Job(run, lambda: out)

    def prepare_gradients(self, circuit, table, settings):
        out = np.array([value_and_gradient(circuit, row) for row in table])
        return Job(lambda: None, lambda: out)


class Wrong(Plain):
    def prepare(self, circuit, table, settings):
        return super().prepare(circuit, table + 1e-6, settings)


class Crashing(Plain):
    def prepare(self, circuit, table, settings):
        os._exit(1)


class Hanging(Plain):
    def prepare(self, circuit, table, settings):
        if len(table) > 1:  # not the circuit that warms a process
            time.sleep(1000)
        return super().prepare(circuit, table, settings)


class Tracing(Plain):
    def traced_gates(self, circuit):
        return 10**6


class Tunable(Plain):
    def choices(self, circuit):
        return {"delay": [200, 0]}
