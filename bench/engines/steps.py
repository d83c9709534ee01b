"""A circuit as the peers that are called from Python get it, with all help that a user could give.

Each row's angles are worked out beforehand. A run of fixed gates on two qubits is one matrix, as it
would be in a quantum-volume circuit that was written for the peer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bench.cases import Table
from bench.circuit import Angle, Circuit, Gate
from bench.gpu.fusion import Block, fuse

_LEAST_RUN = 4
_MOST_LAYERS = 16


class Step(NamedTuple):
    """A Gate, or a "matrix" whose first qubit is the highest bit of its indices."""

    name: str
    qubits: tuple[int, ...]
    varies: bool = False  # it takes the row's next angle
    constant: Any = None  # or else it has this angle or matrix

    def arguments(self, angles: Iterator[Any]) -> list[Any]:
        if self.varies:
            return [next(angles)]
        return [] if self.constant is None else [self.constant]

    def mirrored(self, qubits: int) -> list[int]:
        """Its wires for a peer whose first wire is the highest bit of an outcome."""
        return [qubits - 1 - qubit for qubit in self.qubits]


def _runs(gates: Sequence[Gate]) -> Iterator[list[Gate]]:
    run: list[Gate] = []
    qubits: set[int] = set()
    for gate in gates:
        if run and (gate.varies or run[-1].varies or len(qubits.union(gate.qubits)) > 2):
            yield run
            run, qubits = [], set()
        run.append(gate)
        qubits.update(gate.qubits)
    yield run


def _steps(gates: Sequence[Gate]) -> Iterator[Step]:
    for run in _runs(gates):
        if len(run) < _LEAST_RUN:
            for gate in run:
                constant = gate.angle.factor if gate.angle and not gate.varies else None
                yield Step(gate.name, gate.qubits, gate.varies, constant)
            continue
        qubits = tuple(sorted({qubit for gate in run for qubit in gate.qubits}))
        columns = fuse(np, Block(qubits, tuple(run)), np.empty((1, 0)))
        yield Step("matrix", qubits[::-1], constant=columns.reshape(2 ** len(qubits), -1).T.copy())


@dataclass(frozen=True)
class Layers:
    """The steps of `head`, and then those of `layer`, `count` times."""

    head: Sequence[Step]
    layer: Sequence[Step] = ()
    count: int = 0

    def lines(self, row: Any) -> Any:
        """A row's angles after the head's, with a line for each layer."""
        first, width = (sum(step.varies for step in part) for part in (self.head, self.layer))
        return row[first : first + self.count * width].reshape(self.count, width)


class Steps:
    def __init__(self, circuit: Circuit) -> None:
        self.qubits, self._columns = circuit.qubits, circuit.columns
        self.all = list(_steps(circuit.gates))
        self._angles: list[Angle] = [g.angle for g in circuit.gates if g.angle and g.varies]

    def angles(self, table: Table) -> Table:
        """For each row, those of the steps that vary."""
        chosen = table[:, [angle.column for angle in self._angles]]
        return np.ascontiguousarray(chosen * [angle.factor for angle in self._angles])

    def padded_angles(self, table: Table) -> Table:
        """With a column of zeros if they have none, as not every compiler takes an empty array."""
        return self.angles(table) if self._angles else np.zeros((len(table), 1))

    def by_columns(self, results: Table) -> Table:
        """From each row's value and derivatives by its angles, to those by its columns."""
        out = np.zeros((len(results), 1 + self._columns))
        out[:, 0] = results[:, 0]
        for (column, factor), derivatives in zip(self._angles, results.T[1:], strict=True):
            out[:, 1 + column] += factor * derivatives
        return out

    def layers(self, rolled: bool = True) -> Layers:
        """A loop that a tracing compiler reads once, if all but the first few steps repeat."""
        keys = [(*step[:3], np.asarray(step.constant, complex).tobytes()) for step in self.all]
        for count in range(_MOST_LAYERS, 1, -1) if rolled else []:
            for head in range(min(self.qubits, len(keys) - count) + 1):
                end = head + (len(keys) - head) // count
                if keys[head:] == keys[head:end] * count:
                    return Layers(self.all[:head], self.all[head:end], count)
        return Layers(self.all)


def square(state: Any, out: Table) -> None:
    np.square(np.abs(state, out=out), out=out)
