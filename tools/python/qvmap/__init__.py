"""Compiles a quantum circuit once, and runs it on a whole table of parameters.

>>> program = qvmap.compile("input float t; qubit q; U(t, 0, 0) q;")
>>> program.expval([[0.0], [3.14159265]], "Z0").round(6)
array([[ 1.],
       [-1.]])
"""

from typing import TYPE_CHECKING

from . import _core
from ._cache import CacheInfo, cache_clear, cache_info
from ._counters import Counters, counters
from ._profile import Profile, Work
from .circuit import GATES, Circuit, Gate
from .compression import CompressedInfo, compress, compress_capacity, compressed_info, decompress
from .errors import (
    CompileError,
    CompileWarning,
    DeviceError,
    Error,
    InputError,
    InputTypeError,
    OutOfMemoryError,
    UnsupportedError,
)
from .function import Function
from .measurements import Amplitudes, Expval, Measurement, Probs, Samples, State, Variance
from .observables import Hermitian, Observable, PauliSum
from .program import Program, check_options, compile
from .values import ComplexInput, Value

if TYPE_CHECKING:
    from .catalyst import qjit as qjit

__version__ = _core.VERSION

__all__ = [
    "GATES",
    "Amplitudes",
    "CacheInfo",
    "Circuit",
    "CompileError",
    "CompileWarning",
    "ComplexInput",
    "CompressedInfo",
    "Counters",
    "DeviceError",
    "Error",
    "Expval",
    "Function",
    "Gate",
    "Hermitian",
    "InputError",
    "InputTypeError",
    "Measurement",
    "Observable",
    "OutOfMemoryError",
    "PauliSum",
    "Probs",
    "Profile",
    "Program",
    "Samples",
    "State",
    "UnsupportedError",
    "Value",
    "Variance",
    "Work",
    "cache_clear",
    "cache_info",
    "check_options",
    "compile",
    "compress",
    "compress_capacity",
    "compressed_info",
    "counters",
    "decompress",
]


def __getattr__(name: str) -> object:
    """Catalyst is optional and slow to import, so qjit is not in __all__."""
    if name == "qjit":
        from .catalyst import qjit

        return qjit
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
