"""What Program.prepare can be asked for. Each gives one array, with a first axis for the rows."""

from collections.abc import Iterable
from typing import Any

from ._checks import distinct_qubits, several, whole_number
from ._stored import Stored
from .errors import InputError
from .observables import ObservableLike, settle


def settle_qubits(qubits: int | Iterable[int] | None) -> tuple[int, ...] | None:
    return None if qubits is None else distinct_qubits(qubits, "qubits")


def settle_outcomes(outcomes: Any) -> tuple[str | int, ...] | None:
    if outcomes is None:
        return None
    settled = tuple(
        outcome if isinstance(outcome, str) else whole_number(outcome, "outcomes", 0, 1 << 26)
        for outcome in several(outcomes)
    )
    if not settled:
        raise InputError("outcomes: expected at least one")
    return settled


class Measurement(Stored):
    """The base of the others. Equal measurements have equal hashes."""

    __slots__ = ()

    def _fields(self) -> tuple[object, ...]:
        return ()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._fields() == self._fields()

    def __hash__(self) -> int:
        return hash((type(self), self._fields()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._fields()))})"


class Probs(Measurement):
    """The probabilities of k qubits, or by default of the program's result bits: (rows, 2**k).

    `outcomes` keeps only some columns, and must then be the only measurement. Each is a column's
    number, or its bits as Qiskit prints them, with the first on the right.
    """

    __slots__ = ("outcomes", "qubits")

    def __init__(
        self,
        qubits: int | Iterable[int] | None = None,
        outcomes: str | int | Iterable[str | int] | None = None,
    ) -> None:
        self.qubits = settle_qubits(qubits)
        self.outcomes = settle_outcomes(outcomes)

    def _fields(self) -> tuple[object, ...]:
        return self.qubits, self.outcomes


class Samples(Measurement):
    """Each shot's outcome, as the number of its column in Probs: (rows, shots), of int64.

    Past 63 bits it is (rows, shots, words) of uint64, the least significant word first.
    """

    __slots__ = ("qubits",)

    def __init__(self, qubits: int | Iterable[int] | None = None) -> None:
        self.qubits = settle_qubits(qubits)

    def _fields(self) -> tuple[object, ...]:
        return (self.qubits,)


class State(Measurement):
    """The amplitudes of all n qubits, global phase included: (rows, 2**n), complex."""

    __slots__ = ()


class Amplitudes(Measurement):
    """Some of State's columns: (rows, outcomes), complex. It must be the only measurement.

    Each outcome is a column's number, or a bit for each qubit with the first on the right.
    """

    __slots__ = ("outcomes",)

    def __init__(self, outcomes: str | int | Iterable[str | int]) -> None:
        settled = settle_outcomes(outcomes)
        if settled is None:
            raise InputError("outcomes: expected at least one")
        self.outcomes = settled

    def _fields(self) -> tuple[object, ...]:
        return (self.outcomes,)


class _OfObservables(Measurement):
    __slots__ = ("observables",)

    def __init__(self, *observables: ObservableLike) -> None:
        self.observables = settle(observables)

    def _fields(self) -> tuple[object, ...]:
        return self.observables


class Expval(_OfObservables):
    """Expectation values: (rows, observables)."""

    __slots__ = ()


class Variance(_OfObservables):
    """Variances: (rows, observables)."""

    __slots__ = ()
