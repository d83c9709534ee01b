"""How much work the process has done."""

from typing import NamedTuple

from . import _arrays, _cache, _core


class Counters(NamedTuple):
    """Totals since the package was imported."""

    compiles: int
    """Circuits that went through the compiler."""
    plans: int
    """Requests that were planned for a device."""
    runs: int
    """Batches, each of any number of rows."""
    copies: int
    """Arrays that had to be converted or rearranged, on their way in or out."""
    cache_hits: int = 0
    """Compiles that the cache saved."""
    jit_compiles: int = 0
    """Plans that had kernels of their own compiled."""
    jit_cache_hits: int = 0
    """Plans that found theirs in the cache."""


def counters() -> Counters:
    """The totals now. The difference of two readings is the work between them."""
    compiles, plans, runs, cache_hits, *kernels = _core.counters()
    return Counters(
        compiles, plans, runs, _arrays.copies, cache_hits + _cache.shared_traces, *kernels
    )
