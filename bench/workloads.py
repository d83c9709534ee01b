"""The families of circuits that are timed."""

from collections.abc import Callable, Iterator
from itertools import count

from bench.algorithms import heisenberg, qft, quantum_volume, random_circuit_sampling, uccsd
from bench.circuit import Angle, Circuit, Gate

HEA_LAYERS = 4


def _ring(qubits: int) -> list[tuple[int, int]]:
    return list(zip(range(qubits), [*range(1, qubits), 0], strict=True))


def hea(qubits: int) -> Iterator[Gate]:
    """Four layers of a hardware-efficient ansatz, with a column for each rotation."""
    fresh = map(Angle, count())
    for _ in range(HEA_LAYERS):
        for qubit in range(qubits):
            yield Gate("ry", (qubit,), next(fresh))
            yield Gate("rz", (qubit,), next(fresh))
        yield from (Gate("cx", pair) for pair in _ring(qubits))


def qaoa(qubits: int) -> Iterator[Gate]:
    """Four rounds of MaxCut QAOA on a ring whose opposite nodes are joined too."""
    half = qubits // 2
    graph = _ring(qubits) + [(node, node + half) for node in range(half)]
    yield from (Gate("h", (qubit,)) for qubit in range(qubits))
    for column in range(0, 8, 2):
        gamma, beta = Angle(column, 2.0), Angle(column + 1, 2.0)
        for edge in graph:
            parity = Gate("cx", edge)
            yield from (parity, Gate("rz", edge[1:], gamma), parity)
        yield from (Gate("rx", (qubit,), beta) for qubit in range(qubits))


def brick(qubits: int) -> Iterator[Gate]:
    """Eight layers of rotations and staggered CRY, in which no gate is a phase or a permutation."""
    fresh = map(Angle, count())
    for stagger in (0, 1) * 4:
        for qubit in range(qubits):
            yield Gate("ry" if qubit % 2 == stagger else "rx", (qubit,), next(fresh))
        for target in range(stagger + 1, qubits, 2):
            yield Gate("cry", (target - 1, target), next(fresh))


WORKLOADS: dict[str, Callable[[int], Iterator[Gate]]] = {"hea": hea, "qaoa": qaoa, "brick": brick}
FAMILIES = WORKLOADS | {
    "qft": qft,
    "qv": quantum_volume,
    "uccsd": uccsd,
    "heisenberg": heisenberg,
    "rcs": random_circuit_sampling,
}


def generate(workload: str, qubits: int) -> Circuit:
    return Circuit(qubits, tuple(FAMILIES[workload](qubits)))
