"""A contender's side of the training benchmark."""

import importlib
import statistics
import time
from typing import Any

import numpy as np

from bench.cases import Table, parse_case
from bench.engine import Settings
from bench.tuning import time_calls


class Trainee:
    def start(self, engine: str, case: str, settings: Settings, rows: int) -> tuple[Any, ...]:
        """The version, and the machine's clock after the imports and at the first result."""
        name, _, function = engine.partition(":")
        module = importlib.import_module(name)
        self._case = parse_case(case)
        table = self._case.table(rows)
        imported = time.monotonic()
        self._step = getattr(module, function)(self._case.circuit, settings)
        self._last = [self._step(table)]
        return module.VERSION, imported, time.monotonic()

    def repeat(self, rows: int, call_rows: int, at_least_seconds: float) -> float:
        tables = np.split(self._case.table(rows), range(call_rows, rows, call_rows))

        def run() -> None:
            self._last = list(map(self._step, tables))

        return statistics.median(time_calls(run, at_least_seconds))

    def results(self) -> Table:
        """Of the last run: each row's value, and then its gradient."""
        parts = map(np.concatenate, zip(*self._last, strict=True))
        return np.hstack([part.reshape(len(part), -1) for part in parts])
