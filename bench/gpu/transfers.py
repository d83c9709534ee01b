"""Runs whose results go to the host, beside their compute alone and a plain copy alone."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from bench.agreement import check_agreement
from bench.cases import Case
from bench.gpu.card import Array, Card, address
from bench.gpu.library import Context, Executable
from bench.results import Spread
from bench.tuning import time_calls

PINNED_RATIO = 1.25  # the most, over the larger of the compute and the copy
PINNED_CHUNKS = 8  # the fewest for which that is asked
ORDINARY_SPEED_UP = 2  # the least, over a plain pageable copy


@dataclass(frozen=True)
class Transfers:
    name: str
    result_bytes: int
    chunks: int  # of a run into pinned memory
    compute: Spread
    pinned_copy: Spread
    pinned_run: Spread
    ordinary_copy: Spread
    ordinary_run: Spread

    @property
    def pinned_ratio(self) -> float:
        return self.pinned_run.median / max(self.compute.median, self.pinned_copy.median)

    @property
    def ordinary_speed_up(self) -> float:
        return self.ordinary_copy.median / self.ordinary_run.median


def measure_transfers(card: Card, context: Context, case: Case, repeats: int) -> Transfers:
    """The table is on the card. Raises ValueError if results change on their way."""
    shape = (case.rows, 2**case.circuit.qubits)
    table = card.xp.asarray(case.table(case.rows))
    resident, pinned, ordinary = card.xp.empty(shape), card.pinned(shape), np.empty(shape)
    card.wait()
    with closing(Executable(context, case.circuit, "f64")) as executable:

        def run(out: Array) -> None:
            executable.run(address(table), case.rows, address(out))

        run(resident)
        for out in (ordinary, pinned):
            out.fill(np.nan)
            chunks_before = context.chunks()
            run(out)
            check_agreement(card.xp.asarray(out), resident, "f64")
        chunks = context.chunks() - chunks_before

        calls: dict[str, Callable[[], None]] = {
            "compute": lambda: run(resident),
            "pinned_copy": lambda: card.download(resident, pinned),
            "pinned_run": lambda: run(pinned),
            "ordinary_copy": lambda: card.download(resident, ordinary),
            "ordinary_run": lambda: run(ordinary),
        }
        seconds: dict[str, list[float]] = {name: [] for name in calls}
        for _ in range(repeats):
            for name, call in calls.items():
                seconds[name] += time_calls(call, 0)
    spreads = {name: Spread.of(values) for name, values in seconds.items()}
    return Transfers(case.name, ordinary.nbytes, chunks, **spreads)
