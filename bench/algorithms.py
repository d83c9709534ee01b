"""Circuits of three well-known algorithms, in the gates that an OpenQASM export would have."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, product

from bench.circuit import Angle, Gate, fixed


def _input_state(qubits: int) -> Iterator[Gate]:
    """Makes the rows differ, so that no simulator can do one for all."""
    return (Gate("ry", (qubit,), Angle(qubit)) for qubit in range(qubits))


def qft(qubits: int) -> Iterator[Gate]:
    """The Fourier transform of an entangled state, with the result's bits left reversed."""
    yield from _input_state(qubits)
    yield from (Gate("cx", pair) for pair in pairwise(range(qubits)))
    for target in reversed(range(qubits)):
        yield Gate("h", (target,))
        for control in reversed(range(target)):
            yield Gate("cp", (control, target), fixed(math.pi / 2 ** (target - control)))


def _two_qubit_gate(a: int, b: int, source: random.Random) -> Iterator[Gate]:
    """Three CX and fifteen random angles, a form that reaches all of SU(4)."""

    def turn(name: str, qubit: int) -> Gate:
        return Gate(name, (qubit,), fixed(source.uniform(-math.pi, math.pi)))

    def local() -> Iterator[Gate]:
        return (turn(name, qubit) for qubit in (a, b) for name in ("rz", "ry", "rz"))

    yield from local()
    yield from (Gate("cx", (b, a)), turn("rz", a), turn("ry", b))
    yield from (Gate("cx", (a, b)), turn("ry", b), Gate("cx", (b, a)))
    yield from local()


def quantum_volume(qubits: int) -> Iterator[Gate]:
    """As many layers as qubits, each of random two-qubit gates on a random pairing."""
    source = random.Random(qubits)
    yield from _input_state(qubits)
    for _ in range(qubits):
        order = source.sample(range(qubits), qubits)
        for a, b in zip(order[::2], order[1::2], strict=False):
            yield from _two_qubit_gate(a, b, source)


def _excitation(orbitals: Sequence[int], column: int) -> Iterator[Gate]:
    """From the lower half of `orbitals` to the upper, as Jordan and Wigner's Pauli rotations."""
    spans = zip(orbitals[::2], orbitals[1::2], strict=True)
    ladder = [Gate("cx", p) for p in pairwise(q for a, b in spans for q in range(a, b + 1))]
    half = len(orbitals) // 2
    for letters in product("xy", repeat=len(orbitals)):
        if letters.count("y") % 2 == 0:
            continue
        # A Y brings i from an orbital that empties, and -i from one that fills.
        sign = 1 if (letters[:half].count("y") - letters[half:].count("y")) % 4 == 1 else -1

        def basis(turn: float, letters: Sequence[str] = letters) -> Iterator[Gate]:
            for qubit, letter in zip(orbitals, letters, strict=True):
                yield Gate("h", (qubit,)) if letter == "x" else Gate("rx", (qubit,), fixed(turn))

        yield from (*basis(math.pi / 2), *ladder)
        yield Gate("rz", (orbitals[-1],), Angle(column, sign / 4 ** (half - 1)))
        yield from (*reversed(ladder), *basis(-math.pi / 2))


def uccsd(qubits: int) -> Iterator[Gate]:
    """One Trotter step at half filling, with a column for each excitation that keeps the spin."""
    filled, empty = range(qubits // 2), range(qubits // 2, qubits)
    yield from (Gate("x", (qubit,)) for qubit in filled)
    excitations = (
        (*source, *target)
        for order in (2, 1)
        for source, target in product(combinations(filled, order), combinations(empty, order))
        if sum(orbital % 2 for orbital in source) == sum(orbital % 2 for orbital in target)
    )
    for column, orbitals in enumerate(excitations):
        yield from _excitation(orbitals, column)
