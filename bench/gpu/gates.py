"""Gates on arrays, for any module with NumPy's interface. Leading axes are rows."""

from typing import Any

import numpy as np

from bench.circuit import Gate
from bench.gpu.card import Array

_CONSTANTS = {
    "i": np.eye(2, dtype=complex),
    "x": np.array([[0, 1], [1, 0]], complex),
    "y": np.array([[0, -1j], [1j, 0]]),
    "z": np.array([[1, 0], [0, -1]], complex),
    "h": np.array([[1, 1], [1, -1]], complex) / np.sqrt(2),
}


def rotation(xp: Any, axis: str, angles: Array) -> Array:
    halves = angles[..., None, None] / 2
    identity, generator = xp.asarray(_CONSTANTS["i"]), xp.asarray(-1j * _CONSTANTS[axis])
    return xp.cos(halves) * identity + xp.sin(halves) * generator


def target_matrix(xp: Any, gate: Gate, table: Array) -> Array:
    """What the gate does to its target where its controls hold: one matrix, or one a row."""
    if not gate.angle:
        return xp.asarray(_CONSTANTS[gate.base])
    column, factor = gate.angle
    angles = factor * table[..., column] if gate.varies else xp.asarray(factor)
    if gate.base == "p":
        return xp.exp(0.5j * angles)[..., None, None] * rotation(xp, "z", angles)
    return rotation(xp, gate.base[-1], angles)


def apply(xp: Any, qubits: tuple[int, ...], matrix: Array, states: Array) -> Array:
    """Applies a target's matrix to the last of `qubits`, which the others control."""
    *controls, target = qubits
    rows, size = states.shape[:-1], states.shape[-1]
    pairs = states.reshape(*rows, -1, 2, 1 << target)
    columns = matrix[..., None, :, :]
    changed = columns[..., :1] * pairs[..., :1, :] + columns[..., 1:] * pairs[..., 1:, :]
    changed = changed.reshape(*changed.shape[:-3], size)
    if not controls:
        return changed
    mask = sum(1 << control for control in controls)
    return xp.where(xp.arange(size) & mask == mask, changed, states)
