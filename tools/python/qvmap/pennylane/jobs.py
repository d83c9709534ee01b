"""Reads a tape as a request and its parameters' values."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
import scipy.sparse
from pennylane.measurements import ExpectationMP, ProbabilityMP, SampleMP, StateMP, VarianceMP
from pennylane.ops import Conditional, MidMeasure

from qvmap.pennylane.gates import RULES, Gate, Wire, check_unitary, describe_gate
from qvmap.pennylane.observables import describe_observable
from qvmap.pennylane.outcomes import Outcome, describe_condition
from qvmap.pennylane.structure import Operand, Reading, Request, Structure

_ANGLE = Operand(())


class Job(NamedTuple):
    request: Request
    # In the order of the structure's operands. A batched one has a further axis in front.
    data: list[Any]
    # None for a tape without a broadcast, which is one row.
    batch_size: int | None

    @property
    def rows(self) -> int:
        return 1 if self.batch_size is None else self.batch_size

    def operand_of(self, parameter: int) -> int:
        """From a parameter's number on the tape, where a prepared state comes first."""
        return (parameter - bool(self.request.structure.prepared_wires)) % len(self.data)


def order_wires(tape: Any, device_wires: Any) -> tuple[Wire, ...]:
    """Those of a measured state, or the device's and then any that preprocessing added. Without
    either, the order is default.qubit's."""
    wires = tuple(wire for wire in tape.wires.labels if not isinstance(wire, Outcome))
    for measurement in tape.measurements:
        if type(measurement) is StateMP and 0 < len(measurement.wires) == len(wires):
            return tuple(measurement.wires.labels)
    if device_wires:
        return tuple(dict.fromkeys((*device_wires.labels, *wires)))
    gate_wires = {wire for op in tape.operations for wire in op.wires.labels}
    if gate_wires == set(range(len(gate_wires))) and set(wires) == set(range(len(wires))):
        return tuple(range(len(wires)))
    return wires


def is_preparation(op: Any) -> bool:
    return isinstance(op, qml.StatePrep) and not scipy.sparse.issparse(op.data[0])


def read_measurement(measurement: Any, wires: tuple[Wire, ...]) -> Reading | None:
    """None for one that the runtime does not make itself."""
    if measurement.mv is not None:
        return None
    kind = type(measurement)
    if kind in (ExpectationMP, VarianceMP):
        observable = describe_observable(measurement)
        name = "expval" if kind is ExpectationMP else "var"
        return None if observable is None else Reading(name, observable)
    if measurement.obs is not None:
        return None
    own_wires = measurement.wires.labels or wires
    if kind is ProbabilityMP:
        return Reading("probs", wires=own_wires[::-1])
    if kind is StateMP and own_wires == wires:
        return Reading("state")
    is_raw = kind is SampleMP and measurement.eigvals() is None
    return (
        Reading("sample", wires=own_wires) if is_raw and measurement.numeric_type is int else None
    )


def to_numpy(value: Any) -> np.ndarray:
    if not isinstance(value, float | np.ndarray):
        value = qml.math.unwrap([value])[0]
    return np.asarray(value)


def _real(op: Any, value: Any) -> Any:
    if value.dtype.kind in "SU":
        raise TypeError(f"{op.name} on wires {op.wires.tolist()} has text as an angle")
    if value.dtype.kind != "c":
        return value
    if isinstance(value, np.ndarray) and np.abs(value.imag).max(initial=0) > 1e-8:
        raise qml.exceptions.DeviceError(
            f"{op.name} on wires {op.wires.tolist()} has a complex angle; it needs a real one"
        )
    return value.real


def _join_batches(batch_size: int | None, op: Any, value: Any, axes: int) -> int | None:
    if value.ndim == axes:
        return batch_size
    if value.ndim != axes + 1 or batch_size not in (None, len(value)):
        rows = "" if batch_size is None else f" of {batch_size} rows"
        raise ValueError(
            f"{op.name} on wires {op.wires.tolist()} has a parameter of shape {value.shape}; "
            f"expected {axes} axes, or those after one batch axis{rows}"
        )
    return len(value)


def read_tape(
    tape: Any, device_wires: Any, to_array: Callable[[Any], Any] = to_numpy
) -> Job | None:
    """None for a tape that needs preprocessing."""
    wires = order_wires(tape, device_wires)
    readings = tuple(filter(None, (read_measurement(m, wires) for m in tape.measurements)))
    if len(readings) < len(tape.measurements) or tape.shots.has_partitioned_shots:
        return None

    operations: Sequence[Any] = tape.operations
    preparation = operations[0] if operations and is_preparation(operations[0]) else None
    gates: list[tuple[Gate, tuple[Operand, ...]]] = []
    data, batch_size = [], None
    outcomes: dict[Any, int] = {}
    for op in operations[preparation is not None :]:
        gate = describe_gate(op)
        if gate is None and type(op) is MidMeasure and op.postselect is None:
            outcomes[op.meas_uid] = len(outcomes)
            gates.append((Gate(MidMeasure, op.wires.labels, op.reset), ()))
            continue
        if gate is None and isinstance(op, Conditional) and (base := describe_gate(op.base)):
            gate = base._replace(condition=describe_condition(op, outcomes))
        if gate is None:
            return None
        axes, is_matrix = RULES[gate.kind].axes, gate.kind is qml.QubitUnitary
        operands = []
        for value in map(to_array, op.data):
            batch_size = _join_batches(batch_size, op, value, axes)
            operands.append(Operand(value.shape[-axes:], is_matrix) if axes else _ANGLE)
            data.append(value if is_matrix else _real(op, value))
            if is_matrix and isinstance(value, np.ndarray):
                check_unitary(op, value)
        gates.append((gate, tuple(operands)))
    prepared_wires = ()
    if preparation is not None:
        prepared_wires = preparation.wires.labels
        data.append(to_array(preparation.data[0]))
        batch_size = _join_batches(batch_size, preparation, data[-1], 1)

    # Preprocessing gives a reading of outcomes a tape of its own.
    reports = readings and any(isinstance(wire, Outcome) for wire in readings[0].wires)
    structure = Structure(wires, prepared_wires, tuple(gates), readings[0].wires if reports else ())
    return Job(Request(structure, readings, tape.shots.total_shots), data, batch_size)
