"""The processes in which the contenders run. They last from case to case, as imports are slow.

Peers bring their own OpenMP and LLVM, set floating-point modes, and may crash: none of that must
reach another contender.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, islice, pairwise
from typing import Any

from bench.cases import Case
from bench.child import Child, allowed_cores
from bench.contenders import Contender
from bench.engine import Options, Settings
from bench.worker import FirstCall

_THREAD_VARIABLES = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"]
# qvmap asks for huge pages, and its warm calls write into memory that is there. So may a peer's.
_MALLOC = {"hugetlb": 1, "mmap_max": 0, "trim_threshold": 2**40}


class Crew:
    """One process with all the threads, or one for each thread that takes a share of the rows."""

    def __init__(self, contender: Contender, options: Options, shares_rows: bool) -> None:
        if not contender.python.exists():
            raise RuntimeError(f"there is no {contender.python}; ./dev bench installs it")
        cores = list(islice(cycle(allowed_cores()), options.threads))
        groups = [[core] for core in cores] if shares_rows else [cores]
        variables = dict.fromkeys(_THREAD_VARIABLES, str(len(groups[0])))
        variables["OMP_PROC_BIND"] = "true"
        if contender.is_peer:
            tunables = (f"glibc.malloc.{name}={value}" for name, value in _MALLOC.items())
            variables["GLIBC_TUNABLES"] = ":".join(tunables)
        self._children = [
            Child(contender.python, "bench.worker:Worker", group, variables) for group in groups
        ]
        self._busy = self._children
        own = replace(options, threads=len(groups[0]))
        self.version: str = self.ask("start", contender, own)[0]

    @property
    def is_closed(self) -> bool:
        return any(child.is_closed for child in self._children)

    def _ask_each(
        self, method: str, arguments: Iterable[Sequence[object]], seconds: float | None
    ) -> list[Any]:
        """They work at the same time. After a failure, none is left with an answer unread."""
        try:
            for child, own in zip(self._busy, arguments, strict=True):
                child.send(method, *own)
            return [child.receive(seconds) for child in self._busy]
        except BaseException:
            self.close()
            raise

    def ask(self, method: str, *arguments: object) -> list[Any]:
        return self._ask_each(method, [arguments] * len(self._busy), None)

    def prepare(
        self, case: Case, settings: Settings, rows: int, seconds: float | None
    ) -> FirstCall:
        self.ask("release")
        self._busy = self._children[:rows]
        shares = len(self._busy)
        ends = pairwise(rows * share // shares for share in range(shares + 1))
        calls = self._ask_each("prepare", ((case, settings, range(*e)) for e in ends), seconds)
        return FirstCall(max(c.preparing for c in calls), max(c.running for c in calls))

    def close(self) -> None:
        for child in self._children:
            child.close()


class Crews:
    """Starts each crew when it is first needed, and again after a failure."""

    def __init__(self) -> None:
        self._crews: dict[tuple[str, bool], Crew] = {}
        self.starting_seconds = 0.0

    def get(self, contender: Contender, options: Options, parallel: int | str | None) -> Crew:
        key = contender.name, contender.rows_in_processes and parallel == "rows"
        if key not in self._crews or self._crews[key].is_closed:
            start = time.monotonic()
            self._crews[key] = Crew(contender, options, key[1])
            self.starting_seconds += time.monotonic() - start
        return self._crews[key]

    def release(self) -> None:
        """Frees every job's memory."""
        for crew in self._crews.values():
            if not crew.is_closed:
                crew.ask("release")

    def close(self) -> None:
        for crew in self._crews.values():
            crew.close()
