"""Qiskit's classical expressions as a circuit's values.

A flag is a number that is 0 or 1, so logic is arithmetic, which constants and values share. An
unsigned integer is a list of flags, the lowest first, so that a register may have any width.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, cast

from qiskit.circuit import ClassicalRegister, Clbit
from qiskit.circuit.classical import expr, types

from qvmap import UnsupportedError, Value
from qvmap.qiskit.angles import Number

Op = expr.Binary.Op

# What a double holds exactly.
_EXACT_BITS = 53


def select(flag: Number, if_one: Any, if_zero: Any) -> Any:
    if isinstance(if_one, list):
        return [select(flag, a, b) for a, b in zip(if_one, if_zero, strict=True)]
    if not isinstance(flag, Value):
        return if_one if flag else if_zero
    return flag * if_one + (1 - flag) * if_zero


def both(a: Number, b: Number) -> Number:
    if not isinstance(a, Value):
        return b if a else 0.0
    if isinstance(b, Value):
        return a * b
    return a if b else 0.0


def either(a: Number, b: Number) -> Number:
    return 1 - both(1 - a, 1 - b)


def _differ(a: Number, b: Number) -> Number:
    return cast(Number, abs(a - b))


def _floor(number: Number) -> Number:
    return number.floor() if isinstance(number, Value) else number // 1


def _join(flags: list[Number]) -> Number:
    if len(flags) > _EXACT_BITS:
        raise UnsupportedError(f"an integer of {len(flags)} bits is used as a number")
    total: Number = 0.0
    for place, flag in enumerate(flags):
        total += flag * 2.0**place
    return total


def to_flags(number: Number | int, width: int) -> list[Number]:
    if isinstance(number, int):
        return [float(number >> place & 1) for place in range(width)]
    return [_floor(number / 2.0**place) % 2 for place in range(width)]


def _widen(flags: list[Number], width: int) -> list[Number]:
    return [*flags, *[0.0] * width][:width]


def equal(a: list[Number], b: list[Number]) -> Number:
    width = max(len(a), len(b))
    same = (1 - _differ(x, y) for x, y in zip(_widen(a, width), _widen(b, width), strict=True))
    return functools.reduce(both, [1.0, *same])


def _less(a: list[Number], b: list[Number]) -> Number:
    less: Number = 0.0
    for x, y in zip(a, b, strict=True):
        less = select(_differ(x, y), y, less)
    return less


def _add(a: list[Number], b: list[Number], carry: Number = 0.0) -> list[Number]:
    total = []
    for x, y in zip(a, b, strict=True):
        total.append(_differ(_differ(x, y), carry))
        carry = select(_differ(x, y), carry, x)
    return total


def _shift(flags: list[Number], places: list[Number], is_left: bool) -> list[Number]:
    for place, flag in enumerate(places):
        zeros: list[Number] = [0.0] * min(2**place, len(flags))
        moved = [*zeros, *flags][: len(flags)] if is_left else [*flags[len(zeros) :], *zeros]
        flags = select(flag, moved, flags)
    return flags


def _multiply(a: list[Number], b: list[Number]) -> list[Number]:
    rows = (_widen([*[0.0] * i, *(both(x, y) for x in a)], len(a)) for i, y in enumerate(b))
    return functools.reduce(_add, rows)


def _bitwise(combine: Callable[[Number, Number], Number]) -> Callable[[Any, Any], list[Number]]:
    return lambda a, b: list(map(combine, a, b))


_OF_INTEGERS: dict[Any, Callable[[Any, Any], Any]] = {
    Op.BIT_AND: _bitwise(both),
    Op.BIT_OR: _bitwise(either),
    Op.BIT_XOR: _bitwise(_differ),
    Op.EQUAL: equal,
    Op.NOT_EQUAL: lambda a, b: 1 - equal(a, b),
    Op.LESS: _less,
    Op.GREATER: lambda a, b: _less(b, a),
    Op.LESS_EQUAL: lambda a, b: 1 - _less(b, a),
    Op.GREATER_EQUAL: lambda a, b: 1 - _less(a, b),
    Op.SHIFT_LEFT: lambda a, b: _shift(a, b, True),
    Op.SHIFT_RIGHT: lambda a, b: _shift(a, b, False),
    Op.ADD: _add,
    Op.SUB: lambda a, b: _add(a, [1 - y for y in b], 1.0),
    Op.MUL: _multiply,
    Op.DIV: lambda a, b: to_flags(_floor(_join(a) / _join(b)), len(a)),
}

_OF_NUMBERS: dict[Any, Callable[[Any, Any], Any]] = {
    Op.BIT_AND: both,
    Op.LOGIC_AND: both,
    Op.BIT_OR: either,
    Op.LOGIC_OR: either,
    Op.BIT_XOR: _differ,
    Op.EQUAL: lambda a, b: abs(a - b) <= 0,
    Op.NOT_EQUAL: lambda a, b: abs(a - b) > 0,
    Op.LESS: operator.lt,
    Op.GREATER: operator.gt,
    Op.LESS_EQUAL: operator.le,
    Op.GREATER_EQUAL: operator.ge,
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.DIV: operator.truediv,
}


def _cast(value: Any, target: Any) -> Any:
    is_integer = isinstance(value, list)
    if target.kind is types.Uint:
        return _widen(value, target.width) if is_integer else to_flags(value, target.width)
    if target.kind is types.Bool:
        return functools.reduce(either, [0.0, *value]) if is_integer else abs(value) > 0
    return _join(value) if is_integer else value


def evaluate(node: Any, read: Callable[[Any], Any]) -> Any:
    """`read` gives what a Clbit or a variable holds now."""
    if isinstance(node, Clbit):
        return read(node)
    if isinstance(node, ClassicalRegister):
        return [read(bit) for bit in node]
    if isinstance(node, tuple):
        held, wanted = evaluate(node[0], read), int(node[1])
        flags = held if isinstance(held, list) else [held]
        return equal(flags, to_flags(wanted, wanted.bit_length()))
    if node.type.kind not in (types.Bool, types.Uint, types.Float):
        raise UnsupportedError(f"a classical expression has the type {node.type}")
    if isinstance(node, expr.Var):
        return read(node) if node.standalone else evaluate(node.var, read)
    if isinstance(node, expr.Value):
        is_integer = node.type.kind is types.Uint
        return to_flags(node.value, node.type.width) if is_integer else float(node.value)
    if isinstance(node, expr.Cast):
        return _cast(evaluate(node.operand, read), node.type)
    if isinstance(node, expr.Index):
        return _shift(evaluate(node.target, read), evaluate(node.index, read), False)[0]
    if isinstance(node, expr.Unary):
        operand = evaluate(node.operand, read)
        if isinstance(operand, list):
            return [1 - flag for flag in operand]
        return -operand if node.type.kind is types.Float else 1 - operand
    left, right = evaluate(node.left, read), evaluate(node.right, read)
    return (_OF_INTEGERS if isinstance(left, list) else _OF_NUMBERS)[node.op](left, right)
