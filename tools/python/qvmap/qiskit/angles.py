"""Qiskit's expressions of parameters as a circuit's values."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from qiskit.circuit import Parameter, ParameterExpression
from qiskit.circuit.parameterexpression import op_code_to_method

from qvmap import UnsupportedError, Value

Number = Value | float

_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "__add__": operator.add,
    "__sub__": operator.sub,
    "__mul__": operator.mul,
    "__truediv__": operator.truediv,
    "__pow__": operator.pow,
    "__rsub__": lambda a, b: b - a,
    "__rtruediv__": lambda a, b: b / a,
    "__rpow__": lambda a, b: b**a,
}
# The same names in NumPy and in Value.
_FUNCTIONS = {"sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "sign"}


def _apply(name: str, argument: Any) -> Any:
    if name == "abs":
        return abs(argument)
    if name == "conjugate":
        return argument
    if name not in _FUNCTIONS:
        raise UnsupportedError(f"an angle uses '{name}', which qvmap does not have")
    return getattr(argument, name)() if isinstance(argument, Value) else getattr(np, name)(argument)


def to_number(angle: Any, values: Mapping[Any, Number]) -> Number:
    if isinstance(angle, Parameter):
        if angle not in values:
            raise UnsupportedError(f"its definition holds '{angle}', which the circuit does not")
        return values[angle]
    if isinstance(angle, ParameterExpression) and angle.parameters:
        # The steps that QPY stores. The printed form lacks some parentheses, and SymPy is optional.
        stack: list[Any] = []
        for step in angle._qpy_replay:
            stack += [to_number(x, values) for x in (step.lhs, step.rhs) if x is not None]
            name, last = op_code_to_method(step.op), stack.pop()
            stack.append(
                _BINARY[name](stack.pop(), last) if name in _BINARY else _apply(name, last)
            )
        result: Number = stack.pop()
        return result
    number = complex(angle)
    if number.imag:
        raise UnsupportedError(f"an angle holds the complex number {number}")
    return number.real
