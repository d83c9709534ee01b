"""How much work the process has done."""

from . import _arrays, _cache, _core
from ._fields import Fields


class Counters(Fields):
    """Totals since the package was imported."""

    compiles: int = 0
    """Circuits that went through the compiler."""
    plans: int = 0
    """Requests that were planned for a device."""
    runs: int = 0
    """Batches, each of any number of rows."""
    copies: int = 0
    """Arrays that had to be converted or rearranged, on their way in or out."""
    cache_hits: int = 0
    """Compiles that the cache saved."""
    jit_compiles: int = 0
    """Plans that had kernels of their own compiled."""
    jit_cache_hits: int = 0
    """Plans that found theirs in the cache."""

    def __sub__(self, earlier: "Counters") -> "Counters":
        if not isinstance(earlier, Counters):
            return NotImplemented
        return Counters(**{name: n - getattr(earlier, name) for name, n in vars(self).items()})


def counters() -> Counters:
    """The totals now. The difference of two readings is the work between them."""
    compiles, plans, runs, cache_hits, jit_compiles, jit_cache_hits = _core.counters()
    return Counters(
        compiles=compiles,
        plans=plans,
        runs=runs,
        copies=_arrays.copies,
        cache_hits=cache_hits + _cache.shared_traces,
        jit_compiles=jit_compiles,
        jit_cache_hits=jit_cache_hits,
    )
