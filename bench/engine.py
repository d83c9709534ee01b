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
    patience: float = 40.0  # the seconds for the best peer's repeats on a case; others get less
    tuning: float = 20.0  # the seconds in which each peer may try its settings on a case
    jit: str = "on"  # qvmap's second tier, in its warm calls


@dataclass(frozen=True)
class Job:
    """A circuit made ready for one table."""

    run: Callable[[], None]  # the only thing that is timed
    results: Callable[[], Probabilities]  # of the last run; qubit 0 is the least significant bit
    close: Callable[[], None] = lambda: None
    settle: Callable[[], None] = lambda: None  # between the first call and the warm ones
    operations: float | None = None  # on an amplitude, if the simulator counts them
    # For a simulator on a GPU that compiles ahead, or hides its memory in a pool.
    compile_seconds: float = 0
    peak_bytes: int | None = None


class Engine(ABC):
    def __init__(self, precision: Precision, options: Options) -> None:
        self.precision = precision
        self.options = options

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        """The settings to try, in the order to tune them, each with its likeliest value first.

        A peer on the CPU is also given "parallel": "rows" for a row a thread, or "state" for
        threads within a row. One that compiles for a number of rows calls that number "batch".
        """

    def likeliest_settings(self, circuit: Circuit) -> Settings:
        return {name: values[0] for name, values in self.choices(circuit).items()}

    @abstractmethod
    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        """Does all that the simulator lets a user do once, before the rows are known."""

    def prepare_gradients(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        """The same for a case with gradients."""
        raise NotImplementedError(f"{self.version()} has no gradients")

    def traced_gates(self, circuit: Circuit) -> int:
        """Those that go through a compiler which takes milliseconds for each."""
        return 0
