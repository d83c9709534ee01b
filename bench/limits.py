"""The time that a device's peaks allow for a case, with the least arithmetic and traffic."""

from dataclasses import dataclass

from bench.cases import Case
from bench.circuit import Circuit
from bench.engine import Precision

# A goal may lie past the hardware, so this share of the binding limit meets it too.
GOAL_SHARE = 0.7

_ROTATION, _PHASE = 2, 4
# The adjoint method runs each gate forwards on one state, and backwards on two.
_ADJOINT_SWEEPS = 3


@dataclass(frozen=True)
class Peaks:
    fmas_per_second: float  # in f64
    bytes_per_second: float  # read and written


@dataclass(frozen=True)
class Limit:
    operations_per_amplitude: float
    arithmetic_seconds: float
    memory_seconds: float

    @property
    def binding(self) -> str:
        return "FMA" if self.arithmetic_seconds >= self.memory_seconds else "memory"

    def share(self, seconds: float) -> float:
        return max(self.arithmetic_seconds, self.memory_seconds) / seconds


def least_operations(circuit: Circuit) -> float:
    """On an amplitude, with an FMA as one.

    A rotation is 2, on the amplitudes that its controls allow. A layer of diagonal gates is one
    product, if a rotation follows it. Moves are free, and so is a qubit until it is entangled.
    """
    total, entangled = 0.0, set[int]()
    # For each qubit: the layers of phases that are behind it, and whether it has one in the next.
    layer, waits = [0] * circuit.qubits, [False] * circuit.qubits
    for gate in circuit.without_resets().gates:
        if len(gate.qubits) > 1:
            entangled.update(gate.qubits)
        if gate.qubits[0] not in entangled:
            continue
        latest = max(layer[qubit] for qubit in gate.qubits)
        has_phase = any(waits[qubit] and layer[qubit] == latest for qubit in gate.qubits)
        if gate.base in ("h", "rx", "ry"):
            total += _ROTATION / 2 ** (len(gate.qubits) - 1)
            latest, has_phase = latest + has_phase, False
        for qubit in gate.qubits:
            layer[qubit], waits[qubit] = latest, has_phase or gate.base in ("z", "rz", "p")
    return total + _PHASE * max(layer)


def limit_of(
    case: Case, planned: float | None, peaks: Peaks, precision: Precision = "f64"
) -> Limit:
    """The plan's own operations count only where they are fewer, so waste raises no share.

    The traffic is what no plan avoids, the table and the results.
    """
    circuit, width = case.circuit, 8 if precision == "f64" else 4
    operations = least_operations(circuit) * (_ADJOINT_SWEEPS if case.gradients else 1)
    operations = operations if planned is None else min(operations, planned)
    results = 1 + circuit.columns if case.gradients else 2**circuit.qubits
    return Limit(
        operations,
        case.rows * 2**circuit.qubits * operations / (peaks.fmas_per_second * 8 / width),
        case.rows * (8 * circuit.columns + width * results) / peaks.bytes_per_second,
    )
