"""The runtime's contexts, which programs share, and the memory that idle plans may keep."""

import functools
import re
import weakref
from typing import TypeAlias

from . import _core
from ._checks import choice, whole_number
from .errors import InputError

_AUTO, _CPU, _CUDA = range(3)  # qv_device
_JIT_MODES = ["auto", "on", "off"]  # qv_jit

_SMALL_PLAN_BYTES = 1 << 20
_KEPT_BYTES = 1 << 30


class Contexts:
    """The contexts for one choice of options.

    A context does one thing at a time. Who finds lane 0 busy takes lane 1, and so on, so there are
    as many as there have been calls at once.
    """

    def __init__(self, device: str, threads: int, memory_limit: int, jit: int, cache: bool) -> None:
        self.device = device
        self._options = (threads, memory_limit, jit, cache)
        self._contexts: dict[tuple[int, int], _core.Context] = {}
        self.gpu = int(device.partition(":")[2] or 0) if device.startswith("cuda") else -1
        """The GPU for arrays in the host's memory; -1 leaves the choice to the runtime."""

    def get(self, gpu: int, lane: int) -> _core.Context:
        context = self._contexts.get((gpu, lane))
        if context is None:
            device = _CUDA if gpu >= 0 else _CPU if self.device == "cpu" else _AUTO
            context = _core.Context(device, 1 << max(gpu, 0), *self._options)
            context = self._contexts.setdefault((gpu, lane), context)
        return context

    def check(self, gpu: int, name: str) -> None:
        """Whether an array on this GPU may be used."""
        if self.device not in ("auto", "cuda", f"cuda:{gpu}"):
            raise InputError(
                f"{name}: it is on cuda:{gpu}, and the program was compiled for "
                f"device={self.device!r}; move it there, or compile for 'auto'"
            )


@functools.lru_cache(maxsize=8)
def _shared(
    device: str, threads: int, memory_limit: int, jit: int, source: tuple[bool, int]
) -> Contexts:
    return Contexts(device, threads, memory_limit, jit, source[0])


def _bytes_of(limit: int | str) -> int:
    if isinstance(limit, str):
        found = re.fullmatch(r"(\d+\.?\d*) ?([KMGT]?)(?:i?B)?", limit, re.IGNORECASE)
        if not found:
            raise InputError(f"memory_limit: expected bytes or a size such as '8G', not {limit!r}")
        limit = int(float(found[1]) * 1024 ** " KMGT".index(found[2].upper() or " "))
    return whole_number(limit, "memory_limit", 1)


def contexts(
    device: str,
    threads: int | None,
    memory_limit: int | str | None,
    jit: str = "auto",
    cache: bool = True,
) -> Contexts:
    if not isinstance(device, str) or not re.fullmatch(
        r"auto|cpu|cuda(:([1-5]?\d|6[0-3]))?", device
    ):
        raise InputError(f"device: expected 'auto', 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    choice(jit, "jit", _JIT_MODES)
    return _shared(
        device,
        0 if threads is None else whole_number(threads, "threads", 1, 31),
        0 if memory_limit is None else _bytes_of(memory_limit),
        _JIT_MODES.index(jit),
        (bool(cache), _core.kernel_source_id(cache)),
    )


_Place: TypeAlias = tuple[int, int]


class Plans:
    """One request's executables, by GPU and lane.

    An executable keeps the states of its last run. Before they grow large, the oldest others go
    until the rest fit in _KEPT_BYTES; they are planned again if they are needed.
    """

    __slots__ = ("__weakref__", "_contexts", "_program", "_request", "made", "most_rows")

    def __init__(self, shared: Contexts, program: _core.Program, request: "_core._Request") -> None:
        self._contexts, self._program, self._request = shared, program, request
        self.made: dict[_Place, _core.Executable] = {}
        self.most_rows = 0

    def make(self, gpu: int, lane: int, rows: int) -> _core.Executable | None:
        """None if that context is busy. The first run's rows, if not 0, may spare a second plan."""
        executable = _core.plan(self._contexts.get(gpu, lane), self._program, self._request, rows)
        if executable is None:
            return None
        self.made[gpu, lane] = executable
        self.expect(self.most_rows)
        return executable

    def expect(self, rows: int) -> None:
        self.most_rows = rows
        if self.host_bytes() > _SMALL_PLAN_BYTES:
            _make_room_for(self)

    def host_bytes(self) -> int:
        on_host = [plan for (gpu, _), plan in self.made.copy().items() if gpu < 0]
        return sum(plan.workspace_bytes(self.most_rows) for plan in on_host)


# Oldest first. Each step on it is atomic, so it needs no lock that a fork could leave held.
_large: dict["weakref.ref[Plans]", None] = {}


def _make_room_for(newest: Plans) -> None:
    _large.pop(weakref.ref(newest), None)
    kept = 0
    for reference in reversed(_large.copy()):
        plans = reference()
        kept += plans.host_bytes() if plans else 0
        if plans is None or kept > _KEPT_BYTES:
            _large.pop(reference, None)
            if plans:
                plans.made.clear()
    _large[weakref.ref(newest)] = None
