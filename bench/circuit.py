"""A circuit as every engine receives it, and its OpenQASM 3 text."""

from dataclasses import dataclass
from typing import NamedTuple


class Angle(NamedTuple):
    """`factor` times one column of a row, or with the column -1 just `factor`."""

    column: int
    factor: float = 1.0


def fixed(value: float) -> Angle:
    return Angle(-1, value)


class Gate(NamedTuple):
    """A gate of stdgates.inc. Controls come before the one target."""

    name: str
    qubits: tuple[int, ...]
    angle: Angle | None = None

    @property
    def base(self) -> str:
        """The name without its controls."""
        return self.name[len(self.qubits) - 1 :]

    @property
    def varies(self) -> bool:
        return self.angle is not None and self.angle.column >= 0


@dataclass(frozen=True)
class Circuit:
    qubits: int
    gates: tuple[Gate, ...]

    @property
    def columns(self) -> int:
        return max((gate.angle.column + 1 for gate in self.gates if gate.angle), default=0)

    def without_resets(self) -> "Circuit":
        """For simulators that have none. It is the same circuit if each finds its qubit at 0."""
        return Circuit(self.qubits, tuple(gate for gate in self.gates if gate.name != "reset"))

    def qasm(self) -> str:
        inputs = "".join(f"input float[64] t{column};\n" for column in range(self.columns))
        body = "".join(map(_statement, self.gates))
        return f'OPENQASM 3.0;\ninclude "stdgates.inc";\n{inputs}qubit[{self.qubits}] q;\n{body}'


def _statement(gate: Gate) -> str:
    argument = ""
    if gate.angle and not gate.varies:
        argument = f"({gate.angle.factor})"
    elif gate.angle:
        scale = "" if gate.angle.factor == 1 else f"{gate.angle.factor}*"
        argument = f"({scale}t{gate.angle.column})"
    operands = ", ".join(f"q[{qubit}]" for qubit in gate.qubits)
    return f"{gate.name}{argument} {operands};\n"
