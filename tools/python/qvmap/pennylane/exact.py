"""Rewrites exact measurements as those that the runtime makes. The way back is differentiable."""

from collections.abc import Sequence
from typing import Any

import pennylane as qml
from pennylane.devices.preprocess import null_postprocessing
from pennylane.measurements import ExpectationMP, ProbabilityMP, StateMP

from qvmap.pennylane.batch import one_or_all
from qvmap.pennylane.decomposition import Rewritten, is_postselection, to_gates
from qvmap.pennylane.gates import Wire
from qvmap.pennylane.jobs import order_wires, read_measurement
from qvmap.pennylane.observables import is_trained
from qvmap.pennylane.outcomes import label_outcomes, number_outcomes


def each_result(tape: Any, result: Any) -> Sequence[Any]:
    """The inverse of one_or_all."""
    return [result] if len(tape.measurements) == 1 else list(result)


def _measure_state(measurement: Any, state: Any, wires: tuple[Wire, ...]) -> Any:
    batch = qml.math.shape(state)[:-1]
    numbered = measurement.map_wires({wire: axis for axis, wire in enumerate(wires)})
    tensor = qml.math.reshape(state, (*batch, *[2] * len(wires)))
    return qml.devices.qubit.measure(numbered, tensor, is_state_batched=bool(batch))


def _measure_probabilities(measurement: Any, probabilities: Any) -> Any:
    if type(measurement) is ProbabilityMP:
        return probabilities
    values = qml.math.convert_like(qml.math.cast(measurement.eigvals(), float), probabilities)
    mean = qml.math.sum(probabilities * values, axis=-1)
    if type(measurement) is ExpectationMP:
        return mean
    return qml.math.sum(probabilities * values**2, axis=-1) - mean**2


def postselected_state(tape: Any, wires: tuple[Wire, ...]) -> Rewritten:
    """The state of `wires` after the tape's projectors, not normalised. Each projector becomes a
    further wire that is 0 where it holds."""
    operations = []
    flags: list[str] = []
    for op in tape.operations:
        if not is_postselection(op):
            operations.append(op)
            continue
        flags.append(f"postselection {len(flags)}")
        bits = [bool(bit) for bit in op.data[0]]
        operations += [qml.X(flags[-1]), qml.ctrl(qml.X(flags[-1]), op.wires, control_values=bits)]
    all_wires = qml.wires.Wires([*wires, *flags])
    whole = qml.tape.QuantumScript(operations, [StateMP(all_wires)])
    return (whole,), lambda results: results[0][..., :: 2 ** len(flags)]


def _postselect(tape: Any, wires: tuple[Wire, ...]) -> Rewritten:
    tapes, state_of = postselected_state(tape, wires)

    def finish(results: Sequence[Any]) -> Any:
        state = state_of(results)
        weights = qml.math.real(state) ** 2 + qml.math.imag(state) ** 2
        norm = qml.math.sqrt(qml.math.sum(weights, axis=-1))
        # What is left of an impossible outcome is rounding error. PennyLane gives NaN for it.
        norm = norm + qml.math.where(norm < 1e-12, float("nan"), 0.0)
        state = state / qml.math.expand_dims(norm, -1)
        return one_or_all([_measure_state(m, state, wires) for m in tape.measurements])

    return tapes, finish


@qml.transform  # type: ignore[untyped-decorator]
def to_exact_readings(tape: Any, device_wires: Any, keeps_training: bool) -> Rewritten:
    """Another basis, or outcomes, get a tape of probabilities. The rest comes from the state."""
    if tape.shots:
        return (tape,), null_postprocessing
    wires = order_wires(tape, device_wires)
    if any(map(is_postselection, tape.operations)):
        return _postselect(tape, wires)

    direct, of_state, rotated = [], [], []
    for index, m in enumerate(tape.measurements):
        if not (keeps_training and is_trained(m)) and read_measurement(m, wires):
            direct.append(index)
        elif m.mv is not None or (type(m) is ProbabilityMP and not is_trained(m)):
            rotated.append(index)
        else:
            of_state.append(index)
    if len(direct) == len(tape.measurements):
        return (tape,), null_postprocessing

    measurements = [tape.measurements[index] for index in direct]
    measurements += [StateMP(qml.wires.Wires(wires))] if of_state else []
    first, numbers = tape.copy(measurements=measurements), number_outcomes(tape)
    # A tape without measurements would have no gradient, where the frameworks expect zeros.
    tapes = (first,) if measurements else ()
    rotated_tapes, finish_rotated = to_gates(
        [
            tape.copy(
                operations=[*tape.operations, *m.diagonalizing_gates()],
                measurements=[ProbabilityMP(wires=label_outcomes(m, numbers).wires)],
            )
            for m in (tape.measurements[index] for index in rotated)
        ],
        None,
    )

    def finish(results: Sequence[Any]) -> Any:
        values = each_result(first, results[0]) if measurements else []
        found = dict(zip(direct, values, strict=False))
        for index, probabilities in zip(
            rotated, finish_rotated(results[len(tapes) :]), strict=True
        ):
            found[index] = _measure_probabilities(tape.measurements[index], probabilities)
        found.update((i, _measure_state(tape.measurements[i], values[-1], wires)) for i in of_state)
        return one_or_all([found[index] for index in range(len(found))])

    return (*tapes, *rotated_tapes), finish
