"""What like tapes have in common, and the programs that are compiled for it."""

import functools
import math
from contextlib import nullcontext
from typing import Any, NamedTuple

from pennylane.ops import MidMeasure

import qvmap
from qvmap._differentiable import Differentiable
from qvmap.pennylane.gates import Gate, Wire, add_gate
from qvmap.pennylane.observables import Description
from qvmap.pennylane.outcomes import Outcome

KEPT_STRUCTURES = 64


class Settings(NamedTuple):
    """The keywords of qvmap.compile."""

    device: str
    precision: str
    threads: int | None
    memory_limit: int | str | None
    cache: bool
    jit: str
    method: str
    compress: float | None
    search_time: float | None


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
    # A mid-circuit measurement is among them, and its option says whether it resets.
    gates: tuple[tuple[Gate, tuple[Operand, ...]], ...]
    # The wires and outcomes that the program measures into bits, the least significant first.
    recorded: tuple[Wire, ...] = ()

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
    # The least significant first.
    wires: tuple[Wire, ...] = ()


class Request(NamedTuple):
    structure: Structure
    readings: tuple[Reading, ...]
    shots: int | None


class Prepared(NamedTuple):
    program: qvmap.Program
    function: Differentiable
    # For each reading, its result, and its column there if it is a single number.
    places: tuple[tuple[int, int | None], ...]


def _declare(circuit: qvmap.Circuit, name: str, operand: Operand) -> Any:
    if operand.is_complex:
        return circuit.complex_input(name, operand.shape)
    return circuit.input(name, operand.shape) if operand.shape else circuit.input(name)


@functools.lru_cache(KEPT_STRUCTURES)
def _compile(structure: Structure, settings: Settings) -> qvmap.Program:
    qubit_of = structure.qubit_numbers()
    bit_of = {wire: bit for bit, wire in enumerate(structure.recorded)}
    circuit = qvmap.Circuit(len(qubit_of), len(bit_of))
    if structure.prepared_wires:
        circuit.prepare([qubit_of[wire] for wire in reversed(structure.prepared_wires)])
    outcomes: list[qvmap.Value] = []
    for index, (gate, operands) in enumerate(structure.gates):
        if gate.kind is MidMeasure:
            qubit = qubit_of[gate.wires[0]]
            outcomes.append(circuit.measure(qubit, bit_of.get(Outcome(len(outcomes)))))
            if gate.option:
                circuit.reset(qubit)
            continue
        # An error about a value quotes its name.
        name = f"{gate.kind.__name__}_{index}"
        data = [_declare(circuit, f"{name}_{i}", operand) for i, operand in enumerate(operands)]
        with circuit.when(gate.condition.build(outcomes)) if gate.condition else nullcontext():
            add_gate(circuit, gate, qubit_of, data)
    for wire, bit in bit_of.items():
        if wire in qubit_of:
            circuit.measure_into(qubit_of[wire], bit)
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
        qubits = None if request.structure.recorded else [qubit_of[wire] for wire in wires]
        if kind == "state":
            measurements.append(qvmap.State())
        else:
            measurements.append((qvmap.Probs if kind == "probs" else qvmap.Samples)(qubits))
    program = _compile(request.structure, settings)
    function = Differentiable(program, measurements, shots=request.shots)
    return Prepared(program, function, tuple(places[index] for index in range(len(places))))
