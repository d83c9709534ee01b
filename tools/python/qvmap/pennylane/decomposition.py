"""Rewrites a tape's operations as those that run. A broadcast stays whole."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import pennylane as qml
from pennylane.allocation import Allocate, Deallocate
from pennylane.devices import preprocess
from pennylane.measurements import ExpectationMP, ProbabilityMP, VarianceMP
from pennylane.ops import MidMeasure

from qvmap.pennylane.gates import RULES, can_run, describe_gate
from qvmap.pennylane.jobs import is_preparation, order_wires
from qvmap.pennylane.lowering import NAME, REFUSALS, lower
from qvmap.pennylane.observables import describe_observable, is_trained

# What a PennyLane transform returns: tapes, and the function from their results to the tape's.
Rewritten = tuple[Sequence[Any], Callable[[Sequence[Any]], Any]]


def is_postselection(op: Any) -> bool:
    return isinstance(op, qml.Projector) and len(op.data[0]) == len(op.wires)


def _stays(op: Any) -> bool:
    return (
        describe_gate(op) is not None
        or type(op) in (MidMeasure, Allocate, Deallocate)
        or is_postselection(op)
    )


def _hides_rows(op: Any) -> bool:
    """Some templates take a broadcast and report no batch size."""
    gate = describe_gate(op.base if isinstance(op, qml.ops.Conditional) else op)
    if gate is None or not op.data or op.batch_size is not None:
        return False
    return bool(qml.math.ndim(op.data[0]) > RULES[gate.kind].axes)


def reveal_rows(tape: Any) -> Any:
    """The same circuit, with a batch_size that can be trusted."""
    (tape,), _ = preprocess.decompose(tape, lambda op: not _hides_rows(op), name=NAME)
    return tape


def _join_preparations(tape: Any) -> Any:
    """Makes one state, at the start, of all that are prepared on unused wires."""
    if not any(isinstance(op, qml.StatePrep) for op in tape.operations):
        return tape
    used: set[Any] = set()
    rest, wires, state = [], [], None
    for op in tape.operations:
        if isinstance(op, qml.StatePrep) and used.isdisjoint(op.wires):
            part = op.data[0] if is_preparation(op) else op.data[0].toarray().ravel()
            if state is not None:
                part = qml.math.expand_dims(state, -1) * qml.math.expand_dims(part, -2)
                part = qml.math.reshape(part, (*qml.math.shape(part)[:-2], -1))
            state = part
            wires.extend(op.wires)
        else:
            rest.append(op)
        used.update(op.wires)
    if state is None:
        return tape
    # A plain StatePrep: AmplitudeEmbedding would normalise again whenever it is copied.
    with qml.QueuingManager.stop_recording():
        return tape.copy(operations=[qml.StatePrep(state, wires), *rest])


def _decompose_all(tape: Any) -> tuple[Any, bool]:
    """Also says whether it is done, for an operation stays if it decomposes only row by row."""
    left: dict[int, Any] = {}

    def decompose(op: Any) -> Sequence[Any]:
        if op.batch_size is None:
            return lower(op)  # type: ignore[no-any-return]
        with contextlib.suppress(*REFUSALS):
            parts = lower(op)
            if reveal_rows(qml.tape.QuantumScript(parts)).batch_size == op.batch_size:
                return parts  # type: ignore[no-any-return]
        left[id(op)] = op
        return [op]

    (tape,), _ = preprocess.decompose(
        tape,
        lambda op: _stays(op) or id(op) in left,
        decomposer=decompose,
        skip_initial_state_prep=bool(tape.operations) and is_preparation(tape.operations[0]),
        name=NAME,
    )
    return tape, not left


def _resolve_allocations(tape: Any, wires: Any) -> Any:
    """Reuses a wire only if the device has no other, since each reset makes branches."""
    try:
        (tape,), _ = preprocess.device_resolve_dynamic_wires(tape, wires, allow_resets=False)
    except qml.exceptions.AllocationError:
        (tape,), _ = preprocess.device_resolve_dynamic_wires(tape, wires, allow_resets=True)
    return tape


def _needs_pure_state(tape: Any) -> bool:
    """The runtime's branches end as a mixture. Deferring keeps a state, at a wire for each."""

    def is_of_state(measurement: Any) -> bool:
        if type(measurement) not in (ExpectationMP, VarianceMP, ProbabilityMP):
            return True
        is_unread = type(measurement) is not ProbabilityMP and measurement.mv is None
        return is_trained(measurement) or (is_unread and not describe_observable(measurement))

    return any(
        is_postselection(op) or getattr(op, "postselect", None) is not None
        for op in tape.operations
    ) or (not tape.shots and any(map(is_of_state, tape.measurements)))


def _each(rewritten: Rewritten, wires: Any) -> Rewritten:
    tapes, join = rewritten
    parts, finish = to_gates(tapes, wires)
    return parts, lambda results: join(finish(results))


@qml.transform  # type: ignore[untyped-decorator]
def to_gates(tape: Any, wires: Any) -> Rewritten:
    """Also checks the wires, and gives them to the measurements that name none."""
    rest = tape.operations[bool(tape.operations) and is_preparation(tape.operations[0]) :]
    if not all(map(can_run, rest)):
        tape, is_done = _decompose_all(_join_preparations(tape))
        if not is_done:
            # Rows that come out alike are one batch again.
            return _each(qml.transforms.broadcast_expand(reveal_rows(tape)), wires)
        if any(isinstance(op, Allocate) for op in tape.operations):
            tape = _resolve_allocations(tape, wires)

    if wires or not all(measurement.wires for measurement in tape.measurements):
        all_wires = wires or qml.wires.Wires(order_wires(tape, None))
        (tape,), _ = preprocess.validate_device_wires(tape, all_wires, name=NAME)
    if any(isinstance(op, MidMeasure) for op in tape.operations) and _needs_pure_state(tape):
        # The wires that this adds need not be the device's.
        return _each(qml.defer_measurements(tape), None)
    return (tape,), preprocess.null_postprocessing
