"""Leaves trained coefficients to the framework, which multiplies the terms' values by them."""

from collections.abc import Sequence
from typing import Any

import pennylane as qml
from autograd.tracer import isbox
from pennylane.devices.preprocess import null_postprocessing
from pennylane.measurements import ExpectationMP

from qvmap.pennylane.batch import one_or_all
from qvmap.pennylane.decomposition import Rewritten
from qvmap.pennylane.exact import each_result
from qvmap.pennylane.observables import is_trained


def _without_idle_tensors(measurement: Any) -> Any:
    """Autograd's tensors say that they need a gradient, but get one only when they are in a box."""
    data = measurement.obs.data if is_trained(measurement) else ()
    if not data or any(map(isbox, data)) or qml.math.get_interface(*data) != "autograd":
        return measurement
    constant = measurement.__copy__()
    constant.obs = qml.ops.functions.bind_new_parameters(measurement.obs, qml.math.unwrap(data))
    return constant


def _terms(measurement: Any) -> tuple[Sequence[Any] | None, list[Any]]:
    """The coefficients, or None for a measurement that stays whole, and what to measure."""
    obs = measurement.obs
    is_linear = type(measurement) is ExpectationMP and is_trained(measurement)
    if not (is_linear and isinstance(obs, qml.ops.Sum | qml.ops.Prod | qml.ops.SProd)):
        return None, [measurement]
    coefficients, terms = obs.terms()
    return coefficients, [ExpectationMP(t if t.wires else qml.I(obs.wires)) for t in terms]


def _add_up(coefficients: Sequence[Any] | None, values: Sequence[Any]) -> Any:
    if coefficients is None:
        return values[0]
    total = qml.math.dot(qml.math.stack(values, axis=-1), qml.math.stack(list(coefficients)))
    return qml.math.real(total)


@qml.transform  # type: ignore[untyped-decorator]
def split_trained_sums(tape: Any) -> Rewritten:
    """Unlike split_to_single_terms, keeps the gradient of a coefficient that is 1."""
    if not any(map(is_trained, tape.measurements)):
        return (tape,), null_postprocessing
    with qml.QueuingManager.stop_recording():
        parts = [_terms(_without_idle_tensors(m)) for m in tape.measurements]
    whole = tape.copy(measurements=[m for _, terms in parts for m in terms])

    def finish(results: Sequence[Any]) -> Any:
        values = iter(each_result(whole, results[0]))
        return one_or_all([_add_up(c, [next(values) for _ in terms]) for c, terms in parts])

    return (whole,), finish
