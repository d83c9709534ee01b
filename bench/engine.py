"""What the harness asks of a simulator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bench.cases import Table
from bench.circuit import Circuit

BUILD = Path(__file__).resolve().parent.parent / "build"

Precision = Literal["f64", "f32"]
Settings = Mapping[str, int | str]
Probabilities = NDArray[np.floating[Any]]

DTYPES: dict[Precision, type[np.floating[Any]]] = {"f64": np.float64, "f32": np.float32}


@dataclass(frozen=True)
class Options:
    """What is the same for every engine in a run."""

    threads: int
    instruction_set: str | None = None  # None leaves each engine its best
    repeats: int = 5
    call_seconds: float = 1.0  # a peer whose call would take longer gets fewer rows


@dataclass(frozen=True)
class Job:
    """A circuit made ready for one table."""

    run: Callable[[], None]  # the only thing that is timed
    results: Callable[[], Probabilities]  # of the last run; qubit 0 is the least significant bit
    close: Callable[[], None] = lambda: None


class Engine(ABC):
    def __init__(self, precision: Precision, options: Options) -> None:
        self.precision = precision
        self.options = options

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        """The settings to try, in the order to tune them, each with its likeliest value first.

        By convention, "parallel" is "rows" for a row a thread and "state" for threads within a row.
        """

    def likeliest_settings(self, circuit: Circuit) -> Settings:
        return {name: values[0] for name, values in self.choices(circuit).items()}

    @abstractmethod
    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        """Does all that the simulator lets a user do once, before the rows are known."""
