"""What like tapes have in common, and the programs that are compiled for it."""

import functools
import math
from typing import Any, NamedTuple

import qvmap
from qvmap._differentiable import Differentiable
from qvmap.pennylane.gates import Gate, Wire, add_gate
from qvmap.pennylane.observables import Description

KEPT_STRUCTURES = 64


class Settings(NamedTuple):
    """The keywords of qvmap.compile."""

    device: str
    precision: str
    threads: int | None
    memory_limit: int | str | None


class Operand(NamedTuple):
    """One row of a parameter."""

    shape: tuple[int, ...]
    is_complex: bool = False

    @property
    def columns(self) -> int:
        return math.prod(self.shape) * (1 + self.is_complex)


class Structure(NamedTuple):
    """A tape's circuit without its parameters' values. The first wire is the highest qubit."""

    wires: tuple[Wire, ...]
    prepared_wires: tuple[Wire, ...]
    gates: tuple[tuple[Gate, tuple[Operand, ...]], ...]

    def qubit_numbers(self) -> dict[Wire, int]:
        return {wire: qubit for qubit, wire in enumerate(reversed(self.wires))}

    def operands(self) -> list[Operand]:
        """In the order of a table's columns, where a prepared state comes last."""
        operands = [operand for _, of_gate in self.gates for operand in of_gate]
        if self.prepared_wires:
            operands.append(Operand((2 ** len(self.prepared_wires),), True))
        return operands


class Reading(NamedTuple):
    """A measurement: 'expval' or 'var' of an observable, or 'probs', 'sample' or 'state'."""

    kind: str
    observable: Description | None = None
    wires: tuple[Wire, ...] = ()


class Request(NamedTuple):
    structure: Structure
    readings: tuple[Reading, ...]
    shots: int | None


class Prepared(NamedTuple):
    function: Differentiable
    # For each reading, its result, and its column there if it is a single number.
    places: tuple[tuple[int, int | None], ...]


@functools.lru_cache(KEPT_STRUCTURES)
def _compile(structure: Structure, settings: Settings) -> qvmap.Program:
    qubit_of = structure.qubit_numbers()
    circuit = qvmap.Circuit(len(qubit_of))
    if structure.prepared_wires:
        circuit.prepare([qubit_of[wire] for wire in reversed(structure.prepared_wires)])
    for index, (gate, operands) in enumerate(structure.gates):
        data: list[Any] = []
        for shape, is_complex in operands:
            # An error about a value quotes this name.
            name = f"{gate.kind.__name__}_{index}_{len(data)}"
            if is_complex:
                data.append(circuit.complex_input(name, shape))
            else:
                data.append(circuit.input(name, shape) if shape else circuit.input(name))
        add_gate(circuit, gate, qubit_of, data)
    return qvmap.compile(circuit, **settings._asdict())


@functools.lru_cache(KEPT_STRUCTURES)
def prepare(request: Request, settings: Settings) -> Prepared:
    qubit_of = request.structure.qubit_numbers()
    measurements: list[Any] = []
    places: dict[int, tuple[int, int | None]] = {}
    # As one result, observables share their passes over the state.
    for kind, measure in ("expval", qvmap.Expval), ("var", qvmap.Variance):
        observables: list[qvmap.Observable] = []
        for index, reading in enumerate(request.readings):
            if reading.kind == kind and reading.observable is not None:
                places[index] = len(measurements), len(observables)
                observables.append(reading.observable.build(qubit_of))
        if observables:
            measurements.append(measure(*observables))
    for index, (kind, _, wires) in enumerate(request.readings):
        if index in places:
            continue
        places[index] = len(measurements), None
        qubits = [qubit_of[wire] for wire in wires]
        if kind == "state":
            measurements.append(qvmap.State())
        else:
            measurements.append(
                qvmap.Probs(qubits[::-1]) if kind == "probs" else qvmap.Samples(qubits)
            )
    function = Differentiable(
        _compile(request.structure, settings), measurements, shots=request.shots
    )
    return Prepared(function, tuple(places[index] for index in range(len(places))))
