"""What Catalyst's tracer asks of the device qvmap.qubit."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from catalyst.device.qjit_device import RUNTIME_OBSERVABLES, RUNTIME_OPERATIONS
from pennylane.devices.capabilities import DeviceCapabilities, ExecutionCondition

from .. import _core
from ..errors import UnsupportedError

_traced: ContextVar[list[dict[str, Any]]] = ContextVar("traced")


@contextmanager
def traced_devices() -> Iterator[list[dict[str, Any]]]:
    """Collects the options of each qvmap.qubit that is traced meanwhile."""
    token = _traced.set([])
    try:
        yield _traced.get()
    finally:
        _traced.reset(token)


def capabilities() -> Any:
    """All that Catalyst can write down."""
    return DeviceCapabilities(
        operations=dict(RUNTIME_OPERATIONS),
        observables=dict(RUNTIME_OBSERVABLES),
        measurement_processes={
            "ExpectationMP": [],
            "VarianceMP": [],
            "ProbabilityMP": [],
            "StateMP": [ExecutionCondition.ANALYTIC_MODE_ONLY],
            "SampleMP": [ExecutionCondition.FINITE_SHOTS_ONLY],
            "CountsMP": [ExecutionCondition.FINITE_SHOTS_ONLY],
        },
        qjit_compatible=True,
        non_commuting_observables=True,
        initial_state_prep=True,
        supported_mcm_methods=["device", "one-shot"],
    )


def c_interface(**options: Any) -> tuple[str, str]:
    """A name and a library. The tracer wants the file to exist, and nothing loads it."""
    devices = _traced.get(None)
    if devices is None:
        raise UnsupportedError(
            "Catalyst's runtime cannot load qvmap.qubit; use qvmap.qjit in place of its qjit"
        )
    if options["method"] != "auto" or options["compress"] or options["search_time"]:
        raise UnsupportedError(
            "under qjit each circuit's method is chosen for it; drop the device's method, "
            "compress and search_time, or call the QNode without qjit"
        )
    devices.append(options)
    return "qvmap.qubit", _core.__file__
