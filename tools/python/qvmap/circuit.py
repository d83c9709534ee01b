"""Circuits that are built in Python, a gate at a time."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from operator import index
from typing import Any, NamedTuple, TypeAlias, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._checks import counted, distinct_qubits, no_such, several, type_name, whole_number
from ._fields import Fields
from ._stored import Stored
from .errors import InputError, InputTypeError
from .values import CONSTANT_BIT, STEPS, ComplexInput, Number, Record, Value, checked_matrix

Qubits: TypeAlias = int | Iterable[int]


class Gate(Fields):
    """A row of the gate table. Its kinds are the numbers of qv_gate_kind."""

    kind: int
    targets: int
    angles: int
    inverse: int  # the kind that undoes it, with its angles negated


GATES = {
    name: Gate(kind=kind, targets=targets, angles=angles, inverse=inverse)
    for kind, (name, targets, angles, inverse) in enumerate(_core.GATES)
}
"""The gates by name. Their matrices are Qiskit's, global phase included."""

_MATRIX = GATES.pop("matrix").kind
_GATE = STEPS["gate"]
_MOST_BITS = 26


class Modifiers(TypedDict, total=False):
    """What every gate takes."""

    controls: Qubits
    negative_controls: Qubits
    inverse: bool


class Preparation(NamedTuple):
    """Pickles name it, as they do the next."""

    qubits: tuple[int, ...]
    amplitudes: NDArray[np.complex128] | None


class Recording(NamedTuple):
    """A circuit as it stood when it was compiled."""

    steps: tuple[int, int, bytes, bytes, bytes]  # what the extension takes
    complex_inputs: dict[str, tuple[int, tuple[int, ...]]]  # first columns and shapes
    preparation: Preparation | None


class Circuit(Stored):
    """Gates on numbered qubits, whose angles are numbers or Values. qvmap.compile takes it.

    In a matrix or a prepared state, the first qubit is the least significant bit of an index.
    An error's place, as in `<circuit>:3`, counts the gates, measurements, resets, writes and
    conditions from 1.
    """

    def __init__(self, qubits: int, bits: int = 0) -> None:
        self._qubit_count = whole_number(qubits, "qubits", 0, _MOST_BITS)
        self._bit_count = whole_number(bits, "bits", 0, _MOST_BITS)
        self._record = Record()
        self._columns: list[str] = []
        self._names: set[str] = set()
        self._complex_inputs: dict[str, ComplexInput] = {}
        self._preparation: Preparation | None = None
        self._has_started = False
        self._open_conditions = 0

    @property
    def qubit_count(self) -> int:
        return self._qubit_count

    @property
    def bit_count(self) -> int:
        return self._bit_count

    def _declare(self, name: str, shape: Any, endings: Sequence[str]) -> NDArray[np.object_]:
        if not isinstance(name, str):
            raise InputTypeError(f"name: expected a str, not {type_name(name)}")
        if not name or not name.isprintable():
            raise InputError(f"name: expected printable text, not {name!r}")
        shape = tuple(whole_number(extent, "shape", 0, 31) for extent in several(shape))
        names = [name]
        for extent in shape:
            names = [f"{start}[{i}]" for start in names for i in range(extent)]
        names = [start + ending for start in names for ending in endings]
        if name in self._names or not self._names.isdisjoint(names):
            raise InputError(f"name: the input '{name}' is declared twice")
        self._names.update(names, [name])
        first = len(self._columns)
        self._columns += names
        values = np.empty(len(names), object)
        for i in range(len(names)):
            values[i] = self._record.make("input", column=first + i)
        return values.reshape(*shape, len(endings))

    @overload
    def input(self, name: str, shape: None = None) -> Value: ...
    @overload
    def input(self, name: str, shape: int | Sequence[int]) -> NDArray[np.object_]: ...
    def input(self, name: str, shape: int | Sequence[int] | None = None) -> Any:
        """Declares the table's next column, or with a shape an array of Values in the next ones."""
        values = self._declare(name, () if shape is None else shape, [""])
        return values[0] if values.ndim == 1 else values[..., 0]

    def complex_input(self, name: str, shape: int | Sequence[int]) -> ComplexInput:
        """Declares a complex array, such as the matrix of `unitary` or of a Hermitian."""
        column = len(self._columns)
        declared = ComplexInput(self._declare(name, shape, [".real", ".imag"]), column)
        self._complex_inputs[name] = declared
        return declared

    def add_bit(self) -> int:
        """Declares another classical bit, and returns its number."""
        self._bit_count += 1
        return self._bit_count - 1

    def _qubits(self, qubits: Any, name: str) -> tuple[int, ...]:
        if type(qubits) is int and 0 <= qubits < self._qubit_count:
            return (qubits,)
        numbers = distinct_qubits(qubits, name)
        for number in numbers:
            if not 0 <= number < self._qubit_count:
                raise no_such("qubit", number, self._qubit_count, name)
        return numbers

    def _number(self, noun: str, number: int, name: str) -> int:
        count = self._qubit_count if noun == "qubit" else self._bit_count
        try:
            number = index(number)
        except TypeError:
            raise InputTypeError(f"{name}: expected a {noun}'s number, not {number!r}") from None
        if not 0 <= number < count:
            raise no_such(noun, number, count, name)
        return number

    def _controls(
        self, name: str, targets: tuple[int, ...], positive: Qubits, negative: Qubits
    ) -> list[int]:
        ones = () if type(positive) is tuple and not positive else self._qubits(positive, name)
        zeros = () if type(negative) is tuple and not negative else self._qubits(negative, name)
        if not ones and not zeros:
            return []
        qubits = targets + ones + zeros
        if len(set(qubits)) < len(qubits):
            distinct_qubits(qubits, name)
        return [2 * qubit for qubit in ones] + [2 * qubit + 1 for qubit in zeros]

    def _add(self, *words: int) -> None:
        self._has_started = True
        self._record.words.extend(words)

    def gate(
        self,
        name: str,
        targets: Qubits = (),
        angles: Number | Iterable[Number] = (),
        *,
        controls: Qubits = (),
        negative_controls: Qubits = (),
        inverse: bool = False,
    ) -> None:
        """Applies one of GATES where all `controls` are 1 and all `negative_controls` are 0."""
        gate = GATES.get(name) if isinstance(name, str) else None
        if gate is None:
            raise InputError(f"name: there is no gate {name!r}; there are {', '.join(GATES)}")
        qubits = self._qubits(targets, name)
        if len(qubits) != gate.targets:
            raise InputError(
                f"{name}: expected {counted(gate.targets, 'target')}, not {len(qubits)}"
            )
        conditions = self._controls(name, qubits, controls, negative_controls)
        given: tuple[Any, ...] = angles if type(angles) is tuple else tuple(several(angles))
        if len(given) != gate.angles:
            raise InputError(f"{name}: expected {counted(gate.angles, 'angle')}, not {len(given)}")
        word = self._record.word
        operands = [word(angle, name) for angle in given]
        if inverse:
            operands = [word(-a if isinstance(a, Value) else -float(a), name) for a in given]
            if name == "u":
                operands[1:] = operands[:0:-1]
        counts = len(qubits), len(conditions), len(operands)
        kind = gate.inverse if inverse else gate.kind
        self._add(_GATE, kind, *counts, *qubits, *conditions, *operands)

    def unitary(
        self,
        matrix: ArrayLike | ComplexInput,
        targets: Qubits,
        *,
        controls: Qubits = (),
        negative_controls: Qubits = (),
        inverse: bool = False,
    ) -> None:
        """Applies a matrix. Only a constant one is checked for being unitary."""
        qubits = self._qubits(targets, "unitary")
        conditions = self._controls("unitary", qubits, controls, negative_controls)
        entries = checked_matrix(matrix, len(qubits), "unitary")
        record = self._record
        operands: Sequence[int]
        if isinstance(entries, ComplexInput):
            parts = entries.parts
            if inverse:
                parts = np.stack([parts[..., 0].T, -parts[..., 1].T], -1)
            operands = [record.word(part, "unitary") for part in parts.flat]
        else:
            first = CONSTANT_BIT | len(record.constants)
            record.constants.frombytes((entries.conj().T if inverse else entries).tobytes())
            operands = range(first, first + 2 * entries.size)
        counts = len(qubits), len(conditions), len(operands)
        self._add(_GATE, _MATRIX, *counts, *qubits, *conditions, *operands)

    def prepare(self, qubits: Qubits, amplitudes: ArrayLike | None = None) -> None:
        """Starts these qubits in a state, which is used as it is. It comes before any gate.

        Without `amplitudes` each call gives them, as `initial_state` or as a Function's last array.
        """
        if self._has_started:
            raise InputError("prepare: a circuit prepares one state, before any gate")
        numbers = self._qubits(qubits, "prepare")
        state = None
        if amplitudes is not None:
            try:
                state = np.array(amplitudes, np.complex128)
            except (TypeError, ValueError) as cause:
                raise InputTypeError(f"amplitudes: expected numbers: {cause}") from cause
            if state.shape != (1 << len(numbers),):
                raise InputError(
                    f"amplitudes: expected the shape ({1 << len(numbers)},), not {state.shape}"
                )
        self._preparation = Preparation(numbers, state)
        self._has_started = True

    def measure_into(self, qubit: int, bit: int) -> None:
        """Measures a qubit into a bit, which makes that a result bit."""
        words = self._number("qubit", qubit, "measure"), self._number("bit", bit, "measure")
        self._add(STEPS["measure"], *words)

    def measure(self, qubit: int, bit: int | None = None) -> Value:
        """The same, and returns the outcome. Without a bit, the results gain none."""
        if bit is not None:
            self.measure_into(qubit, bit)
            return self.bit(bit)
        outcome = self._record.make("outcome", self._number("qubit", qubit, "measure"))
        self._has_started = True
        return outcome

    def reset(self, qubit: int) -> None:
        self._add(STEPS["reset"], self._number("qubit", qubit, "reset"))

    def bit(self, bit: int) -> Value:
        """What a bit holds at this point. It is 0 before it is written."""
        return self._record.read_bit(self._number("bit", bit, "bit"))

    def set_bit(self, bit: int, value: Number) -> None:
        """The bit becomes 1 if the value is not 0, and is a result bit."""
        words = self._number("bit", bit, "set_bit"), self._record.word(value, "set_bit")
        self._add(STEPS["write_bit"], *words)

    @contextlib.contextmanager
    def when(self, condition: Number) -> Iterator[None]:
        """What is added inside the `with` happens only where the condition is not 0."""
        self._add(STEPS["begin_if"], self._record.word(condition, "when"))
        self._open_conditions += 1
        try:
            yield
        finally:
            self._open_conditions -= 1
            self._add(STEPS["end_if"])

    def _finish(self) -> Recording:
        if self._open_conditions:
            raise InputError("circuit: it cannot be compiled inside one of its own `when` blocks")
        names = "".join(f"{name}\0" for name in self._columns).encode()
        words, constants = self._record.words.tobytes(), self._record.constants.tobytes()
        steps = self._qubit_count, self._bit_count, words, constants, names
        shapes = {name: (array.column, array.shape) for name, array in self._complex_inputs.items()}
        return Recording(steps, shapes, self._preparation)

    def gphase(self, angle: Number, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("gphase", (), (angle,), **modifiers)

    def x(self, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("x", qubit, **modifiers)

    def y(self, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("y", qubit, **modifiers)

    def z(self, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("z", qubit, **modifiers)

    def h(self, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("h", qubit, **modifiers)

    def s(self, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("s", qubit, **modifiers)

    def sdg(self, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("sdg", qubit, **modifiers)

    def t(self, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("t", qubit, **modifiers)

    def tdg(self, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("tdg", qubit, **modifiers)

    def sx(self, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("sx", qubit, **modifiers)

    def sxdg(self, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("sxdg", qubit, **modifiers)

    def p(self, angle: Number, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("p", qubit, (angle,), **modifiers)

    def rx(self, angle: Number, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("rx", qubit, (angle,), **modifiers)

    def ry(self, angle: Number, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("ry", qubit, (angle,), **modifiers)

    def rz(self, angle: Number, qubit: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("rz", qubit, (angle,), **modifiers)

    def u(
        self, theta: Number, phi: Number, lam: Number, qubit: int, **modifiers: Unpack[Modifiers]
    ) -> None:
        self.gate("u", qubit, (theta, phi, lam), **modifiers)

    def swap(self, a: int, b: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("swap", (a, b), **modifiers)

    def rxx(self, angle: Number, a: int, b: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("rxx", (a, b), (angle,), **modifiers)

    def ryy(self, angle: Number, a: int, b: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("ryy", (a, b), (angle,), **modifiers)

    def rzz(self, angle: Number, a: int, b: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("rzz", (a, b), (angle,), **modifiers)

    def rzx(self, angle: Number, a: int, b: int, **modifiers: Unpack[Modifiers]) -> None:
        self.gate("rzx", (a, b), (angle,), **modifiers)

    def cx(self, control: int, target: int) -> None:
        self.gate("x", target, controls=control)

    def cy(self, control: int, target: int) -> None:
        self.gate("y", target, controls=control)

    def cz(self, control: int, target: int) -> None:
        self.gate("z", target, controls=control)

    def ccx(self, first: int, second: int, target: int) -> None:
        self.gate("x", target, controls=(first, second))
