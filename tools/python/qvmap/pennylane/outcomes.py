"""Mid-circuit measurements: their outcomes as wires to report, and as the conditions of gates."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
from pennylane.ops import MeasurementValue, MidMeasure

from qvmap import Value

_MOST_OUTCOMES = 24


@dataclass(frozen=True)
class Outcome:
    """The label of a wire that holds the outcome of a tape's n-th mid-circuit measurement."""

    number: int


class _Numbers(np.ndarray):
    """Its comparisons add up as those of Python's numbers do. NumPy's True + True is True."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array, int if array.dtype == bool else None).view(_Numbers)


class Condition(NamedTuple):
    outcomes: tuple[int, ...]
    # Whether it holds for each of their values, the first outcome being the most significant.
    table: bytes

    def build(self, outcomes: Sequence[Value]) -> Value | float:
        """Equal halves of the table are built once, so a parity is as short as it was written."""

        @functools.cache
        def decide(table: bytes) -> Value | float:
            if not table.strip(table[:1]):
                return float(table[0])
            half = len(table) // 2
            if table[:half] == table[half:]:
                return decide(table[:half])
            outcome = outcomes[self.outcomes[-half.bit_length()]]
            return outcome * decide(table[half:]) + (1 - outcome) * decide(table[:half])

        return decide(self.table)


def number_outcomes(tape: Any) -> dict[Any, int]:
    measures = (op for op in tape.operations if isinstance(op, MidMeasure))
    return {op.meas_uid: number for number, op in enumerate(measures)}


def describe_condition(op: Any, numbers: dict[Any, int]) -> Condition:
    value = op.meas_val
    if any(measure.meas_uid not in numbers for measure in value.measurements):
        raise qml.exceptions.DeviceError(
            f"the condition of {op.base.name} reads a measurement that is not before it on the tape"
        )
    outcomes = tuple(numbers[measure.meas_uid] for measure in value.measurements)
    if len(outcomes) > _MOST_OUTCOMES:
        raise qml.exceptions.DeviceError(
            f"the condition of {op.base.name} reads {len(outcomes)} measurements, and the most is "
            f"{_MOST_OUTCOMES}"
        )
    shape = (2,) * len(outcomes)
    holds = value.processing_fn(*(axis.view(_Numbers) for axis in np.indices(shape, sparse=True)))
    return Condition(outcomes, np.broadcast_to(np.asarray(holds, bool), shape).tobytes())


def label_outcomes(measurement: Any, numbers: dict[Any, int]) -> Any:
    """The same measurement, with Outcome labels for the wires of the values that it reports."""
    if measurement.mv is None or not numbers:
        return measurement

    def label(value: Any) -> Any:
        measures = [
            m.map_wires({m.wires[0]: Outcome(numbers[m.meas_uid])}) for m in value.measurements
        ]
        return MeasurementValue(measures, value.processing_fn if value.has_processing else None)

    labelled = measurement.__copy__()
    is_one = isinstance(measurement.mv, MeasurementValue)
    labelled.mv = label(measurement.mv) if is_one else list(map(label, measurement.mv))
    return labelled
