"""Fuses a circuit's gates into few dense matrices, as cuStateVec wants them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bench.circuit import Circuit, Gate
from bench.gpu.card import Array
from bench.gpu.gates import apply, target_matrix


@dataclass(frozen=True)
class Block:
    qubits: tuple[int, ...]  # ascending; the first is the lowest bit of the matrix's indices
    gates: tuple[Gate, ...]


# For each qubit, how many of its gates are in a block.
_Front = list[int]


class _Lines:
    """The gates on each qubit, in order."""

    def __init__(self, circuit: Circuit) -> None:
        self.gates = circuit.gates
        self.lines = [
            [number for number, gate in enumerate(self.gates) if qubit in gate.qubits]
            for qubit in range(circuit.qubits)
        ]

    def _next(self, front: _Front, qubit: int) -> int | None:
        line = self.lines[qubit]
        return line[front[qubit]] if front[qubit] < len(line) else None

    def advance(self, front: _Front, qubits: frozenset[int]) -> tuple[_Front, list[int]]:
        """Takes every gate that can run on these qubits alone."""
        front, taken, stirred = front.copy(), [], list(qubits)
        while stirred:
            if (number := self._next(front, stirred.pop())) is None:
                continue
            operands = self.gates[number].qubits
            if all(qubit in qubits and self._next(front, qubit) == number for qubit in operands):
                taken.append(number)
                stirred += operands
                for qubit in operands:
                    front[qubit] += 1
        return front, taken

    def waiting(self, front: _Front, qubit: int) -> frozenset[int]:
        """The qubits of this one's next gate that has several, or else of any gate it has left."""
        rest = (self.gates[number].qubits for number in self.lines[qubit][front[qubit] :])
        first = next(rest, ())
        return frozenset(first if len(first) > 1 else next((q for q in rest if len(q) > 1), first))

    def gain(self, front: _Front, qubits: frozenset[int]) -> tuple[int, int]:
        """Gates on one qubit can ride with any neighbour, so the others count first."""
        taken = self.advance(front, qubits)[1]
        return sum(len(self.gates[number].qubits) > 1 for number in taken), len(taken)

    def grow(self, front: _Front, qubits: frozenset[int], width: int) -> frozenset[int]:
        """Adds the qubits that let the most gates run, while any do."""
        while True:
            ahead = self.advance(front, qubits)[0]
            wider = dict.fromkeys(qubits | self.waiting(ahead, q) for q in range(len(front)))
            fitting = [qubits, *(option for option in wider if len(option) <= width)]
            best = max(fitting, key=lambda option: self.gain(front, option))
            if best == qubits:
                return qubits
            qubits = best


def partition(circuit: Circuit, width: int) -> Iterator[Block]:
    """Blocks on up to `width` qubits: each is the best that grows from any qubit's next gate."""
    lines = _Lines(circuit)
    front = [0] * circuit.qubits
    while seeds := dict.fromkeys(
        filter(None, (lines.waiting(front, q) for q in range(len(front))))
    ):
        grown = (lines.grow(front, seed, width) for seed in seeds)
        qubits = max(grown, key=lambda option: lines.gain(front, option))
        front, taken = lines.advance(front, qubits)
        yield Block(tuple(sorted(qubits)), tuple(circuit.gates[n] for n in sorted(taken)))


def fuse(xp: Any, block: Block, table: Array) -> Array:
    """The block's matrix for each row, column after column."""
    size = 2 ** len(block.qubits)
    # A gate acts on each column as on a state, so it acts on the low bits of the flat index.
    matrices = xp.tile(xp.eye(size, dtype=complex).reshape(1, -1), (len(table), 1))
    for gate in block.gates:
        qubits = tuple(map(block.qubits.index, gate.qubits))
        matrices = apply(xp, qubits, target_matrix(xp, gate, table), matrices)
    return xp.ascontiguousarray(matrices)
