"""Keys for static values. Python finds 0.0 and -0.0 equal, or (1,) and (1.0,); a trace does not."""

import dataclasses
from collections.abc import Hashable
from typing import Any

import numpy as np


def _beyond_equality(value: Any) -> Hashable:
    kind: Any = type(value)
    parts: Hashable = None
    if isinstance(value, float | complex | np.inexact):
        parts = repr(value)
    elif isinstance(value, tuple | list):
        parts = tuple(map(_beyond_equality, value))
    elif isinstance(value, frozenset):
        parts = frozenset(map(static_key, value))
    elif dataclasses.is_dataclass(value) and kind.__hash__ is not object.__hash__:
        compared = (field.name for field in dataclasses.fields(value) if field.compare)
        parts = tuple(_beyond_equality(getattr(value, name, None)) for name in compared)
    return kind, parts


def static_key(value: Any) -> Hashable:
    """It can be hashed if the value can."""
    return value, _beyond_equality(value)
