"""Calls into the engines' C and C++ adapters."""

from collections.abc import Callable
from typing import Any


def bind(function: Any, result: type | None, *arguments: type) -> Callable[..., Any]:
    """Gives a ctypes function its signature, without which ctypes cuts pointers to 32 bits."""
    function.restype = result
    function.argtypes = arguments
    bound: Callable[..., Any] = function
    return bound
