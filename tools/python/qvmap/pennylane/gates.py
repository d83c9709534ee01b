"""The PennyLane operations that run as they are, each as steps of qvmap's gate table."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
import scipy.sparse

from qvmap import Circuit
from qvmap.pennylane.outcomes import Condition

Wire = Hashable
Qubits = Sequence[int]

MAX_MATRIX_WIRES = 8


class Step(NamedTuple):
    name: str
    targets: Qubits
    angles: Sequence[Any] = ()
    controls: Qubits = ()
    negative_controls: Qubits = ()
    inverse: bool = False
    # A later step undoes this one, so it needs none of the operation's controls.
    is_frame: bool = False


# From the qubits, the parameters as a circuit's inputs, and the rule's option.
Steps = Callable[[Qubits, Sequence[Any], Any], Iterator[Step]]


class Rule(NamedTuple):
    steps: Steps
    # The axes of one row of each parameter.
    axes: int = 0
    # All that the steps need of an operation beside its wires and parameters, or None if they
    # cannot run it.
    option: Callable[[Any], Hashable] = lambda op: ()


class Gate(NamedTuple):
    """An operation without its parameters' values."""

    kind: type
    wires: tuple[Wire, ...]
    option: Hashable
    controls: tuple[tuple[Wire, bool], ...] = ()
    inverse: bool = False
    condition: Condition | None = None


def _named(name: str) -> Rule:
    def steps(qubits: Qubits, data: Sequence[Any], _: Any) -> Iterator[Step]:
        yield Step(name, qubits, data)

    return Rule(steps)


def _phase_where(*bits: int) -> Rule:
    def steps(qubits: Qubits, data: Sequence[Any], _: Any) -> Iterator[Step]:
        ones = [q for q, bit in zip(qubits, bits, strict=True) if bit]
        yield Step("gphase", (), data, ones, [q for q in qubits if q not in ones])

    return Rule(steps)


def _in_frame(frame: list[Step], step: Step) -> Iterator[Step]:
    yield from (s._replace(is_frame=True) for s in frame)
    yield step
    yield from (s._replace(is_frame=True, inverse=True) for s in reversed(frame))


def _cx(control: int, target: int) -> Step:
    return Step("x", (target,), controls=(control,))


def _nothing(*_: Any) -> Iterator[Step]:
    yield from ()


def _global_phase(_: Qubits, data: Sequence[Any], __: Any) -> Iterator[Step]:
    yield Step("gphase", (), (-data[0],))


def _u2(qubits: Qubits, data: Sequence[Any], _: Any) -> Iterator[Step]:
    yield Step("u", qubits, (math.pi / 2, *data))


def _rot(qubits: Qubits, data: Sequence[Any], _: Any) -> Iterator[Step]:
    for name, angle in zip(("rz", "ry", "rz"), data, strict=True):
        yield Step(name, qubits, (angle,))


def _pauli_rotation(qubits: Qubits, data: Sequence[Any], word: str) -> Iterator[Step]:
    factors = [(q, letter) for q, letter in zip(qubits, word.lower(), strict=True) if letter != "i"]
    targets = [q for q, _ in factors]
    name = "r" + "".join(letter for _, letter in factors)
    if not factors:
        yield Step("gphase", (), (data[0] * -0.5,))
    elif name in {"rx", "ry", "rz", "rxx", "ryy", "rzz", "rzx"}:
        yield Step(name, targets, data)
    else:
        frame = [
            Step("h" if letter == "x" else "sx", (q,)) for q, letter in factors if letter != "z"
        ]
        frame += [_cx(q, targets[-1]) for q in targets[:-1]]
        yield from _in_frame(frame, Step("rz", targets[-1:], data))


def _excitation(qubits: Qubits, data: Sequence[Any], _: Any) -> Iterator[Step]:
    """Turns |0..01..1> towards |1..10..0>. In the frame they differ in the first qubit alone."""
    half = len(qubits) // 2
    frame = [_cx(qubits[0], q) for q in qubits[1:]]
    yield from _in_frame(frame, Step("ry", qubits[:1], data, qubits[half:], qubits[1:half]))


def _fermionic_excitation(qubits: Qubits, data: Sequence[Any], first: int) -> Iterator[Step]:
    """An excitation of the ends of one or two runs of qubits, of which the first has `first`. Each
    1 inside a run reverses it."""
    runs = [run for run in (qubits[:first], qubits[first:]) if run]
    ends = [q for run in runs for q in (run[0], run[-1])]
    signs = [Step("z", ends[:1], controls=(q,), is_frame=True) for run in runs for q in run[1:-1]]
    yield from signs
    yield from _excitation(ends, (data[0] if len(runs) == 2 else -data[0],), None)
    yield from signs


def _ising_xy(qubits: Qubits, data: Sequence[Any], _: Any) -> Iterator[Step]:
    yield from _in_frame([_cx(*qubits)], Step("rx", qubits[:1], (-data[0],), qubits[1:]))


def _basis_state(qubits: Qubits, data: Sequence[Any], _: Any) -> Iterator[Step]:
    """X to the power of each bit, so that all basis states share one program."""
    for qubit, bit in zip(qubits, data[0], strict=True):
        yield Step("rx", (qubit,), (bit * math.pi,))
        yield Step("gphase", (), (bit * (math.pi / 2),))


def _angle_embedding(qubits: Qubits, data: Sequence[Any], rotation: str) -> Iterator[Step]:
    for qubit, angle in zip(qubits, data[0], strict=True):
        yield Step(rotation, (qubit,), (angle,))


def _basic_entangler(qubits: Qubits, data: Sequence[Any], rotation: str) -> Iterator[Step]:
    count = len(qubits)
    for layer in data[0]:
        yield from _angle_embedding(qubits, (layer,), rotation)
        for i in range(count if count > 2 else count - 1):
            yield _cx(qubits[i], qubits[(i + 1) % count])


def _strong_entangler(qubits: Qubits, data: Sequence[Any], option: Any) -> Iterator[Step]:
    name, ranges = option
    count = len(qubits)
    for layer, reach in zip(data[0], ranges, strict=True):
        for qubit, angles in zip(qubits, layer, strict=True):
            yield from _rot((qubit,), angles, None)
        for i in range(count if count > 1 else 0):
            yield Step(name, (qubits[(i + reach) % count],), controls=(qubits[i],))


def _matrix(qubits: Qubits, data: Sequence[Any], _: Any) -> Iterator[Step]:
    yield Step("matrix", qubits[::-1], data)


def _rotation_of(op: Any) -> str | None:
    return {qml.RX: "rx", qml.RY: "ry", qml.RZ: "rz"}.get(op.hyperparameters["rotation"])


def _entangler_of(op: Any) -> Hashable:
    name = {qml.CNOT: "x", qml.CZ: "z"}.get(op.hyperparameters["imprimitive"])
    return name and (name, tuple(int(reach) for reach in op.hyperparameters["ranges"]))


def _small_and_dense(op: Any) -> Hashable:
    return (
        () if len(op.wires) <= MAX_MATRIX_WIRES and not scipy.sparse.issparse(op.data[0]) else None
    )


def _not_trained(op: Any) -> Hashable:
    return None if qml.math.requires_grad(op.data[0]) else ()


# By exact type: a subclass may mean something else.
RULES: dict[type, Rule] = {
    **dict.fromkeys((qml.Identity, qml.Barrier, qml.WireCut, qml.Snapshot), Rule(_nothing)),
    qml.GlobalPhase: Rule(_global_phase),
    qml.X: _named("x"),
    qml.Y: _named("y"),
    qml.Z: _named("z"),
    qml.H: _named("h"),
    qml.S: _named("s"),
    qml.T: _named("t"),
    qml.SX: _named("sx"),
    qml.SWAP: _named("swap"),
    qml.RX: _named("rx"),
    qml.RY: _named("ry"),
    qml.RZ: _named("rz"),
    qml.PhaseShift: _named("p"),
    qml.U1: _named("p"),
    qml.U2: Rule(_u2),
    qml.U3: _named("u"),
    qml.Rot: Rule(_rot),
    qml.IsingXX: _named("rxx"),
    qml.IsingYY: _named("ryy"),
    qml.IsingZZ: _named("rzz"),
    qml.IsingXY: Rule(_ising_xy),
    qml.CPhaseShift00: _phase_where(0, 0),
    qml.CPhaseShift01: _phase_where(0, 1),
    qml.CPhaseShift10: _phase_where(1, 0),
    qml.MultiRZ: Rule(_pauli_rotation, option=lambda op: "Z" * len(op.wires)),
    qml.PauliRot: Rule(_pauli_rotation, option=lambda op: op.hyperparameters["pauli_word"]),
    qml.SingleExcitation: Rule(_excitation),
    qml.DoubleExcitation: Rule(_excitation),
    qml.FermionicSingleExcitation: Rule(_fermionic_excitation, option=lambda op: len(op.wires)),
    qml.FermionicDoubleExcitation: Rule(
        _fermionic_excitation, option=lambda op: len(op.hyperparameters["wires1"])
    ),
    qml.BasisState: Rule(_basis_state, 1, _not_trained),
    qml.BasisEmbedding: Rule(_basis_state, 1, _not_trained),
    qml.AngleEmbedding: Rule(_angle_embedding, 1, _rotation_of),
    qml.BasicEntanglerLayers: Rule(_basic_entangler, 2, _rotation_of),
    qml.StronglyEntanglingLayers: Rule(_strong_entangler, 3, _entangler_of),
    qml.QubitUnitary: Rule(_matrix, 2, _small_and_dense),
}


def describe_gate(op: Any) -> Gate | None:
    """None for an operation that must be decomposed."""
    rule = RULES.get(type(op))
    if rule is not None:
        option = rule.option(op)
        return None if option is None else Gate(type(op), op.wires.labels, option)
    if not isinstance(op, qml.ops.Controlled | qml.ops.Adjoint):
        return None
    base = describe_gate(op.base)
    if base is None:
        return None
    kind, wires, option, controls, inverse, _ = base
    if isinstance(op, qml.ops.Adjoint):
        return Gate(kind, wires, option, controls, not inverse)
    controls += tuple(zip(op.control_wires.labels, map(bool, op.control_values), strict=True))
    return Gate(kind, wires, option, controls, inverse)


def can_run(op: Any) -> bool:
    if type(op) is qml.ops.MidMeasure:
        return op.postselect is None
    return describe_gate(op.base if isinstance(op, qml.ops.Conditional) else op) is not None


def add_gate(circuit: Circuit, gate: Gate, qubit_of: dict[Wire, int], data: Sequence[Any]) -> None:
    ones = [qubit_of[wire] for wire, value in gate.controls if value]
    zeros = [qubit_of[wire] for wire, value in gate.controls if not value]
    steps = list(RULES[gate.kind].steps([qubit_of[w] for w in gate.wires], data, gate.option))
    for step in reversed(steps) if gate.inverse else steps:
        modifiers: dict[str, Any] = {
            "controls": [*step.controls, *(() if step.is_frame else ones)],
            "negative_controls": [*step.negative_controls, *(() if step.is_frame else zeros)],
            "inverse": step.inverse != gate.inverse,
        }
        if step.name == "matrix":
            circuit.unitary(step.angles[0], step.targets, **modifiers)
        else:
            circuit.gate(step.name, step.targets, step.angles, **modifiers)


def check_unitary(op: Any, matrix: np.ndarray) -> None:
    """The planner leaves out gates that cannot change a result, which holds for unitaries only."""
    product = matrix @ matrix.conj().swapaxes(-1, -2)
    error = np.abs(product - np.eye(matrix.shape[-1])).max(initial=0)
    if not error < 1e-4:
        raise qml.exceptions.DeviceError(
            f"{op.name} on wires {op.wires.tolist()} is not unitary: an entry of U U† differs from "
            f"the identity's by {error:.3g}"
        )
