"""Notices a second derivative. Past a device's own gradient, PennyLane makes it 0 in silence."""

import sys
from typing import Any

import pennylane as qml
from autograd.tracer import isbox
from pennylane.math import Interface


def derivative_order(config: Any, tape: Any) -> int:
    """What max_diff says, or more if so many of Autograd's derivatives are being taken."""
    traces = set()
    if config.interface == Interface.AUTOGRAD and tape is not None:
        for value in tape.get_parameters(trainable_only=False):
            while isbox(value):
                traces.add(value._trace)
                value = value._value
    return max(int(config.derivative_order), len(traces))


def refuse_recorded_backward() -> None:
    """PyTorch tells only in the backward pass, which is too late for another method."""
    torch = sys.modules.get("torch")
    if torch and torch.is_grad_enabled() and torch._C._current_graph_task_id() >= 0:
        raise qml.exceptions.DeviceError(
            "create_graph=True asks for a gradient that can be differentiated, and the adjoint "
            "method's cannot; give the QNode max_diff=2"
        )
