"""Where a program's contractions and compression spent their time and memory."""

from . import _core
from ._fields import Fields


class Work(Fields):
    """One kind of work on tensors or tiles."""

    calls: int = 0
    seconds: float = 0.0
    array_bytes: int = 0
    """At their full size."""
    compressed_bytes: int = 0
    """Of the same, as they lay in memory."""

    @property
    def ratio(self) -> float:
        return self.array_bytes / self.compressed_bytes if self.compressed_bytes else 0.0

    @property
    def gigabytes_per_second(self) -> float:
        return 1e-9 * self.array_bytes / self.seconds if self.seconds else 0.0


class Profile(Fields):
    """Totals over a program's runs, and the largest of their peaks."""

    contract: Work = Work()
    compress: Work = Work()
    decompress: Work = Work()
    estimate_seconds: float = 0.0
    """Of the second contraction that measures compression's error."""
    multiply_adds: int = 0
    peak_stored_bytes: int = 0
    peak_uncompressed_bytes: int = 0
    """What `peak_stored_bytes` would have been without compression."""


def _add(work: Work, more: "_core._Work") -> Work:
    calls, seconds, full, compressed = more
    return Work(
        calls=work.calls + calls,
        seconds=work.seconds + seconds,
        array_bytes=work.array_bytes + full,
        compressed_bytes=work.compressed_bytes + compressed,
    )


def after_run(profile: Profile, run: "_core._RunProfile") -> Profile:
    contract, compress, decompress, estimate, multiply_adds, stored, uncompressed = run
    return Profile(
        contract=_add(profile.contract, contract),
        compress=_add(profile.compress, compress),
        decompress=_add(profile.decompress, decompress),
        estimate_seconds=profile.estimate_seconds + estimate,
        multiply_adds=profile.multiply_adds + multiply_adds,
        peak_stored_bytes=max(profile.peak_stored_bytes, stored),
        peak_uncompressed_bytes=max(profile.peak_uncompressed_bytes, uncompressed),
    )
