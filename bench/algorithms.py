"""Circuits of well-known algorithms, in the gates that an OpenQASM export would have."""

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


def _coupling(letter: str, a: int, b: int, angle: Angle) -> Iterator[Gate]:
    """RXX, RYY or RZZ."""

    def basis(turn: float) -> Iterator[Gate]:
        for qubit in (a, b) if letter != "z" else ():
            yield Gate("h", (qubit,)) if letter == "x" else Gate("rx", (qubit,), fixed(turn))

    parity = Gate("cx", (a, b))
    yield from (*basis(math.pi / 2), parity, Gate("rz", (b,), angle), parity, *basis(-math.pi / 2))


def heisenberg(qubits: int) -> Iterator[Gate]:
    """Eight Trotter steps of an XXZ chain, whose two couplings are a row's last columns."""
    yield from _input_state(qubits)
    for stagger in (0, 1) * 8:
        for a, letter in product(range(stagger, qubits - 1, 2), "xyz"):
            yield from _coupling(letter, a, a + 1, Angle(qubits + (letter == "z"), 0.25))


def random_circuit_sampling(qubits: int) -> Iterator[Gate]:
    """Fourteen cycles on a grid: a root of X, Y or W on each qubit, then fSim on neighbours."""
    source, width = random.Random(qubits), math.isqrt(qubits)
    axes = [-1.0] * qubits
    yield from _input_state(qubits)
    for cycle in range(14):
        for qubit in range(qubits):
            axes[qubit] = source.choice([x for x in (0, 0.25, 0.5) if x != axes[qubit]])
            turn = math.pi * axes[qubit]
            for name, angle in (("rz", -turn), ("rx", math.pi / 2), ("rz", turn)):
                yield from [Gate(name, (qubit,), fixed(angle))] if angle else []
        is_vertical, stagger = divmod((0, 1, 2, 3, 2, 3, 0, 1)[cycle % 8], 2)
        for a in range(qubits):
            b = a + (width if is_vertical else 1)
            if b < qubits and (is_vertical or b % width) and sum(divmod(a, width)) % 2 == stagger:
                swap = fixed(math.pi / 2 + source.uniform(-0.1, 0.1))
                yield from (*_coupling("x", a, b, swap), *_coupling("y", a, b, swap))
                yield Gate("cp", (a, b), fixed(-math.pi / 6))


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
