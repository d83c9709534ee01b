"""Checks of plain arguments, and the wording of their errors."""

from collections.abc import Iterable, Sequence
from numbers import Real
from operator import index
from typing import Any

from .errors import InputError, InputTypeError


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(items: Sequence[str], most: int = 8) -> str:
    if len(items) > most:
        return f"{', '.join(items[: most - 1])} and {len(items) - most + 1} more"
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def type_name(value: object) -> str:
    return "None" if value is None else type(value).__name__


def several(value: Any) -> Iterable[Any]:
    """The items of a collection, or else the value alone."""
    is_one = isinstance(value, str | bytes) or getattr(value, "shape", None) == ()
    return value if isinstance(value, Iterable) and not is_one else (value,)


def whole_number(value: Any, name: str, least: int = 0, bits: int = 63) -> int:
    """`value` as an int from `least` to below 2^bits."""
    try:
        number = index(value)
    except TypeError:
        raise InputTypeError(f"{name}: expected a whole number, not {type_name(value)}") from None
    if number < least or number >> bits:
        raise InputError(f"{name}: expected {least} to 2^{bits} - 1, not {number}")
    return number


def real_below(value: Any, name: str, limit: float) -> float:
    """`value` as a float from 0 to below `limit`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputTypeError(f"{name}: expected a number, not {type_name(value)}")
    if not 0 <= float(value) < limit:
        raise InputError(f"{name}: expected at least 0 and below {limit:g}, not {value}")
    return float(value)


def choice(value: object, name: str, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        expected = " or ".join(map(repr, choices))
        raise InputError(f"{name}: expected {expected}, not {value!r}")


def distinct_qubits(qubits: Any, name: str) -> tuple[int, ...]:
    """One qubit's number or several, as a tuple."""
    try:
        numbers = tuple(map(index, qubits if type(qubits) is tuple else several(qubits)))
    except TypeError:
        raise InputTypeError(f"{name}: expected the numbers of qubits, not {qubits!r}") from None
    if len(set(numbers)) < len(numbers):
        repeated = next(number for number in numbers if numbers.count(number) > 1)
        raise InputError(f"{name}: qubit {repeated} is listed twice")
    return numbers


def no_such(noun: str, number: int, count: int, name: str) -> InputError:
    return InputError(
        f"{name}: there is no {noun} {number}; the circuit has {counted(count, noun)}, "
        "numbered from 0"
    )


def is_from_qiskit(value: object) -> bool:
    """Tells without importing Qiskit."""
    return any(str(base.__module__).startswith("qiskit.") for base in type(value).__mro__)
