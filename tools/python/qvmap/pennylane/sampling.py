"""Rewrites measurements with shots as those that the runtime makes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.devices.preprocess import null_postprocessing
from pennylane.measurements import (
    ClassicalShadowMP,
    CountsMP,
    ExpectationMP,
    ProbabilityMP,
    SampleMP,
    ShadowExpvalMP,
    VarianceMP,
)

from qvmap.pennylane.batch import one_or_all
from qvmap.pennylane.decomposition import Rewritten, reveal_rows, to_gates
from qvmap.pennylane.gates import Wire
from qvmap.pennylane.jobs import read_measurement
from qvmap.pennylane.outcomes import label_outcomes, number_outcomes

SHADOWS = ClassicalShadowMP, ShadowExpvalMP


@dataclass
class _Basis:
    """Measurements that are made from the same shots."""

    # For each measured wire, the gates that turn it.
    turns: dict[Wire, list[Any]] = field(default_factory=dict)
    gates: list[Any] = field(default_factory=list)
    members: list[int] = field(default_factory=list)

    def take(self, index: int, wires: Any, gates: Sequence[Any]) -> bool:
        turns = {wire: [gate for gate in gates if wire in gate.wires] for wire in wires}
        if any(self.turns.get(wire, turn) != turn for wire, turn in turns.items()):
            return False
        self.gates += [gate for gate in gates if gate.wires[0] not in self.turns]
        self.turns.update(turns)
        self.members.append(index)
        return True


def _count(bits: np.ndarray, all_outcomes: bool) -> Any:
    if bits.ndim == 3:
        return [_count(row, all_outcomes) for row in bits]
    width = bits.shape[1]
    texts = np.ascontiguousarray(bits + ord("0"), np.uint8).view(f"S{width}")
    outcomes, counts = np.unique(texts, return_counts=True)
    zeros = {f"{i:0{width}b}": np.int64(0) for i in range(2**width if all_outcomes else 0)}
    return zeros | dict(zip(outcomes.astype(str).tolist(), counts, strict=True))


def process_bits(measurement: Any, bits: np.ndarray, wires: Any) -> Any:
    kind = type(measurement)
    if kind is CountsMP and measurement.mv is None and measurement.eigvals() is None:
        return _count(bits[..., wires.indices(measurement.wires)], measurement.all_outcomes)
    value = measurement.process_samples(bits, wires)
    if bits.ndim == 3 and kind in (ExpectationMP, VarianceMP, ProbabilityMP):
        # PennyLane drops a batch axis of one row.
        return np.reshape(value, (len(bits), *measurement.shape()))
    return value


def without_shots(measurement: Any, wires: Any) -> Any:
    """The result when postselection has left no shot."""
    if isinstance(measurement, SampleMP | CountsMP):
        return process_bits(measurement, np.zeros((0, len(wires)), int), wires)
    return np.full(measurement.shape(1), np.nan)[()]


def _shadow(tape: Any, measurement: Any) -> Rewritten:
    """Each shot is a row of one batch, with the angles of its own bases."""
    wires = measurement.wires
    shape = tape.shots.total_shots, len(wires)
    recipes = np.random.RandomState(measurement.seed).randint(0, 3, size=shape)
    operations = list(tape.operations)
    for wire, recipe in zip(wires, recipes.T, strict=True):
        operations.append(qml.RZ((recipe == 1) * (-math.pi / 2), wire))
        operations.append(qml.RY((recipe != 2) * (-math.pi / 2), wire))

    def finish(results: Sequence[Any]) -> Any:
        snapshots = np.stack([results[0][:, 0], recipes]).astype(np.int8)
        if isinstance(measurement, ClassicalShadowMP):
            return snapshots
        shadow = qml.ClassicalShadow(*snapshots, wire_map=wires.tolist())
        return shadow.expval(measurement.H, measurement.k)

    return (qml.tape.QuantumScript(operations, [SampleMP(wires=wires)], shots=1),), finish


def _in_basis(tape: Any, basis: _Basis) -> Rewritten:
    wires = qml.wires.Wires(list(basis.turns))
    turned = tape.copy(
        operations=[*tape.operations, *basis.gates], measurements=[SampleMP(wires=wires)]
    )
    tapes, bits_of = to_gates(turned, None)

    def finish(results: Sequence[Any]) -> Any:
        bits = bits_of(results)
        return [process_bits(tape.measurements[i], bits, wires) for i in basis.members]

    return tapes, finish


def _by_basis(tape: Any) -> Rewritten:
    parts: list[tuple[list[int], Rewritten]] = []
    bases: list[_Basis] = []
    for index, m in enumerate(tape.measurements):
        # A sum is estimated term by term: diagonalising it would take a matrix on all its wires.
        is_sum = type(m) is ExpectationMP and isinstance(
            m.obs, qml.ops.Sum | qml.ops.SProd | qml.SparseHamiltonian
        )
        if isinstance(m, SHADOWS):
            tapes, finish = _shadow(tape, m)
            parts.append(([index], (tapes, lambda results, f=finish: [f(results)])))  # type: ignore[misc]
        elif (is_sum or not m.wires) and read_measurement(m, tape.wires.labels):
            parts.append(([index], ((tape.copy(measurements=[m]),), list)))
        else:
            gates = m.diagonalizing_gates()
            if not any(basis.take(index, m.wires, gates) for basis in bases):
                bases.append(_Basis())
                bases[-1].take(index, m.wires, gates)
    parts += [(basis.members, _in_basis(tape, basis)) for basis in bases]

    def gather(results: Sequence[Any]) -> Any:
        found: dict[int, Any] = {}
        for members, (tapes, finish) in parts:
            found.update(zip(members, finish(results[: len(tapes)]), strict=True))
            results = results[len(tapes) :]
        return one_or_all([found[index] for index in range(len(found))])

    return [part for _, (tapes, _) in parts for part in tapes], gather


@qml.transform  # type: ignore[untyped-decorator]
def split_shot_vector(tape: Any) -> Rewritten:
    if not tape.shots.has_partitioned_shots:
        return (tape,), null_postprocessing
    return [tape.copy(shots=shots) for shots in tape.shots], tuple


@qml.transform  # type: ignore[untyped-decorator]
def split_shadow_rows(tape: Any) -> Rewritten:
    """A shadow needs the batch axis for its shots."""
    if any(isinstance(m, SHADOWS) for m in tape.measurements):
        rewritten: Rewritten = qml.transforms.broadcast_expand(reveal_rows(tape))
        return rewritten
    return (tape,), null_postprocessing


@qml.transform  # type: ignore[untyped-decorator]
def to_sampled_readings(tape: Any) -> Rewritten:
    if not tape.shots or all(read_measurement(m, tape.wires.labels) for m in tape.measurements):
        return (tape,), null_postprocessing
    numbers = number_outcomes(tape)
    return _by_basis(
        tape.copy(measurements=[label_outcomes(m, numbers) for m in tape.measurements])
    )
