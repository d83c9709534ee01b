"""The cache of compiled programs, which qrun shares."""

import os
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from . import _core
from ._fields import Fields

if TYPE_CHECKING:
    from pathlib import Path

# qjit's, in the order of their use. They lie here so that clearing need not import Catalyst.
traces: dict[Hashable, Any] = {}
shared_traces = 0


class CacheInfo(Fields):
    """Sizes and limits are in bytes."""

    enabled: bool
    """False under QVMAP_NO_CACHE."""
    folder: "Path | None"
    problem: str | None
    """Why the folder is not read or not written."""
    disk_entries: int
    disk_bytes: int
    disk_limit: int
    memory_entries: int
    memory_bytes: int
    memory_limit: int


def cache_info() -> CacheInfo:
    """Where the cache lies, and what it holds now."""
    from pathlib import Path  # here, since it takes a quarter of the time of importing qvmap

    enabled, folder, problem, *sizes = _core.cache_info()
    return CacheInfo(
        enabled=enabled,
        folder=Path(os.fsdecode(folder)) if folder else None,
        problem=problem or None,
        disk_entries=sizes[0],
        disk_bytes=sizes[1],
        disk_limit=sizes[2],
        memory_entries=sizes[3],
        memory_bytes=sizes[4],
        memory_limit=sizes[5],
    )


def cache_clear() -> None:
    """Empties the cache, in memory and on disk. Programs that exist go on working."""
    traces.clear()
    _core.cache_clear()
