"""Runs functions that are written for Catalyst. Catalyst traces them, and qvmap does the rest."""

try:
    import catalyst  # noqa: F401
except ImportError as error:
    raise ImportError(
        "qvmap.qjit traces with Catalyst: pip install pennylane-catalyst==0.15.0"
    ) from error

from .jit import QJIT, qjit

__all__ = ["QJIT", "qjit"]
