"""A QuantumCircuit's instructions in order, with its measurements and control flow."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import qiskit.circuit as qc
from qiskit.circuit.classical import expr

from qvmap import Circuit, Error, InputTypeError, UnsupportedError, Value
from qvmap.qiskit import classical
from qvmap.qiskit.angles import Number
from qvmap.qiskit.gates import GateWriter, Modifiers, definition_of

_PLAIN = Modifiers()


def _is_never(flag: Number) -> bool:
    return not isinstance(flag, Value) and not flag


class _Converter:
    def __init__(self, source: Any) -> None:
        self.circuit = Circuit(source.num_qubits, source.num_clbits)
        # Of parameters and of classical variables.
        self._values: dict[Any, Any] = {p: self.circuit.input(p.name) for p in source.parameters}
        self._gates = GateWriter(self.circuit, self._values)
        # The flags of the innermost loop: it was left, and its present round was.
        self._broken: Number = 0.0
        self._skipping: Number = 0.0

    @contextlib.contextmanager
    def _only_if(self, flag: Number) -> Iterator[None]:
        with self.circuit.when(flag) if isinstance(flag, Value) else contextlib.nullcontext():
            yield

    def add_block(
        self, block: Any, qubits: Sequence[int], bits: Sequence[int], flag: Number
    ) -> None:
        """The block happens where `flag` is 1."""
        if _is_never(flag):
            return
        number_of = dict(zip((*block.qubits, *block.clbits), (*qubits, *bits), strict=True))
        with self._only_if(flag):
            self._gates.add_phase(block.global_phase, _PLAIN)
        for index, instruction in enumerate(block.data):
            active = classical.both(flag, 1 - self._skipping)
            if _is_never(active):
                return
            op = instruction.operation
            try:
                self._add(op, instruction, number_of, active)
            except Error as error:
                raise type(error)(f"instruction {index} ('{op.name}'): {error}") from None

    def _add(self, op: Any, instruction: Any, number_of: dict[Any, int], flag: Number) -> None:
        qubits = [number_of[qubit] for qubit in instruction.qubits]
        bits = [number_of[bit] for bit in instruction.clbits]

        def read(place: Any) -> Any:
            if isinstance(place, qc.Clbit):
                return self.circuit.bit(number_of[place])
            if place not in self._values:
                raise UnsupportedError(
                    f"the variable '{place.name}' has no value; an input must be a Parameter"
                )
            return self._values[place]

        if isinstance(op, qc.ControlFlowOp):
            for block, block_flag in self._blocks(op, read):
                self.add_block(block, qubits, bits, classical.both(flag, block_flag))
        elif isinstance(op, qc.BreakLoopOp | qc.ContinueLoopOp):
            self._skipping = classical.either(self._skipping, flag)
            if isinstance(op, qc.BreakLoopOp):
                self._broken = classical.either(self._broken, flag)
        elif isinstance(op, qc.Store):
            self._store(op.lvalue, classical.evaluate(op.rvalue, read), read, number_of, flag)
        elif isinstance(op, qc.Measure):
            with self._only_if(flag):
                self.circuit.measure_into(qubits[0], bits[0])
        elif isinstance(op, qc.Reset):
            with self._only_if(flag):
                self.circuit.reset(qubits[0])
        elif isinstance(op, qc.Gate | qc.AnnotatedOperation) or getattr(op, "_directive", False):
            with self._only_if(flag):
                self._gates.add(op, qubits, _PLAIN)
        elif not isinstance(op, qc.Delay):
            self.add_block(definition_of(op), qubits, bits, flag)

    def _blocks(self, op: Any, read: Any) -> Iterator[tuple[Any, Number]]:
        """Each block that may run, with its flag. A loop's state is set when a round is yielded."""
        if isinstance(op, qc.IfElseOp):
            condition = classical.evaluate(op.condition, read)
            yield from zip(op.blocks, (condition, 1 - condition), strict=False)
        elif isinstance(op, qc.SwitchCaseOp):
            target = classical.evaluate(op.target, read)
            flags = target if isinstance(target, list) else [target]
            matched: Number = 0.0
            for labels, block in op.cases_specifier():
                matches = (
                    1 - matched
                    if label is qc.CASE_DEFAULT
                    else classical.equal(flags, classical.to_flags(int(label), len(flags)))
                    for label in labels
                )
                match = functools.reduce(classical.either, matches)
                matched = classical.either(matched, match)
                yield block, match
        elif isinstance(op, qc.ForLoopOp):
            yield from self._rounds(*op.params)
        elif isinstance(op, qc.BoxOp):
            yield op.body, 1.0
        else:
            raise UnsupportedError(
                "this loop has no bound; write it as a for_loop with a break_loop under an if_test"
            )

    def _rounds(self, indices: Any, variable: Any, body: Any) -> Iterator[tuple[Any, Number]]:
        outer = self._broken, self._skipping
        self._broken = 0.0
        for index in indices:
            if isinstance(variable, expr.Var):
                self._values[variable] = classical.to_flags(int(index), variable.type.width)
            elif variable is not None:
                self._values[variable] = float(index)
            self._skipping = 0.0
            yield body, 1 - self._broken
        self._broken, self._skipping = outer

    def _store(
        self, place: Any, value: Any, read: Any, number_of: dict[Any, int], flag: Number
    ) -> None:
        if isinstance(place, expr.Index):
            index = classical.evaluate(place.index, read)
            flags = [
                classical.select(classical.equal(index, classical.to_flags(i, 64)), value, old)
                for i, old in enumerate(classical.evaluate(place.target, read))
            ]
            self._store(place.target, flags, read, number_of, flag)
        elif place.standalone:
            self._values[place] = classical.select(flag, value, self._values.get(place, value))
        else:
            is_register = isinstance(value, list)
            with self._only_if(flag):
                for bit, held in zip(
                    place.var if is_register else [place.var],
                    value if is_register else [value],
                    strict=True,
                ):
                    self.circuit.set_bit(number_of[bit], held)


def to_circuit(source: Any) -> Circuit:
    """The inputs are `source.parameters`, in that order. Qubits and bits keep their numbers."""
    if not isinstance(source, qc.QuantumCircuit):
        raise InputTypeError(f"source: expected a QuantumCircuit, not {type(source).__name__}")
    converter = _Converter(source)
    converter.add_block(source, range(source.num_qubits), range(source.num_clbits), 1.0)
    return converter.circuit
