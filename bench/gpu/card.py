"""What the benchmark asks of a GPU. The tests put the host in its place."""

from abc import ABC, abstractmethod
from typing import Any

from bench.limits import Peaks

# An array of the card's module `xp`: CuPy's, or NumPy's in the tests.
Array = Any


class Card(ABC):
    name: str
    device: str  # as libqvmap names it
    xp: Any

    @abstractmethod
    def wait(self) -> None:
        """For all work on the card."""

    @abstractmethod
    def release(self) -> None:
        """Gives back the memory of arrays that are gone, for another library to take."""

    @abstractmethod
    def free_bytes(self) -> int: ...

    @abstractmethod
    def pinned(self, shape: tuple[int, ...]) -> Array:
        """An array of f64 in page-locked host memory."""

    @abstractmethod
    def download(self, array: Array, out: Array) -> None:
        """One plain copy to the host, waited for."""

    @abstractmethod
    def measure_peaks(self) -> Peaks: ...


def address(array: Array) -> int:
    return int(array.data.ptr if hasattr(array.data, "ptr") else array.ctypes.data)
