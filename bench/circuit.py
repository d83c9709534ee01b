"""A circuit as every engine receives it, and its OpenQASM 3 text."""

from dataclasses import dataclass
from typing import NamedTuple


class Angle(NamedTuple):
    """`factor` times one column of a row."""

    column: int
    factor: float = 1.0


class Gate(NamedTuple):
    """A gate of stdgates.inc. A control comes before its target."""

    name: str
    qubits: tuple[int, ...]
    angle: Angle | None = None


@dataclass(frozen=True)
class Circuit:
    qubits: int
    gates: tuple[Gate, ...]

    @property
    def columns(self) -> int:
        return max((gate.angle.column + 1 for gate in self.gates if gate.angle), default=0)

    def qasm(self) -> str:
        inputs = "".join(f"input float[64] t{column};\n" for column in range(self.columns))
        body = "".join(map(_statement, self.gates))
        return f'OPENQASM 3.0;\ninclude "stdgates.inc";\n{inputs}qubit[{self.qubits}] q;\n{body}'


def _statement(gate: Gate) -> str:
    argument = ""
    if gate.angle:
        scale = "" if gate.angle.factor == 1 else f"{gate.angle.factor}*"
        argument = f"({scale}t{gate.angle.column})"
    operands = ", ".join(f"q[{qubit}]" for qubit in gate.qubits)
    return f"{gate.name}{argument} {operands};\n"
