"""The time that a card's peaks allow for a case, and how near qvmap comes to it."""

from contextlib import closing
from dataclasses import dataclass

from bench.cases import Case
from bench.gpu.card import Peaks
from bench.gpu.library import Context, Executable


@dataclass(frozen=True)
class Limit:
    operations_per_amplitude: float
    passes: int
    arithmetic_seconds: float
    memory_seconds: float

    @property
    def binding(self) -> str:
        return "FMA" if self.arithmetic_seconds >= self.memory_seconds else "memory"

    def share(self, seconds: float) -> float:
        return max(self.arithmetic_seconds, self.memory_seconds) / seconds


def limit_of(case: Case, operations: float, passes: int, peaks: Peaks) -> Limit:
    """Counts only the traffic that no plan avoids, the table and the results.

    The passes do not tell the state's: early ones are over a smaller state, which is never copied.
    """
    amplitudes = case.rows * 2**case.circuit.qubits
    traffic = 8 * (case.rows * case.circuit.columns + amplitudes)
    arithmetic = amplitudes * operations / peaks.fmas_per_second
    return Limit(operations, passes, arithmetic, traffic / peaks.bytes_per_second)


def find_limit(context: Context, case: Case, peaks: Peaks) -> Limit:
    with closing(Executable(context, case.circuit, "f64")) as executable:
        return limit_of(case, executable.operations_per_amplitude, executable.passes, peaks)
