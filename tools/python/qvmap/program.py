"""Compiling a circuit, and the calls that most work needs."""

import functools
import importlib
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from ._arrays import Array
from ._checks import choice, counted, is_from_qiskit, several, type_name, whole_number
from ._compiled import Compiled, Options
from ._kinds import kind_of
from ._profile import Profile
from ._stored import Stored
from ._tables import Table, read_state, read_table
from .circuit import Circuit, Recording
from .errors import InputError, InputTypeError
from .function import Function
from .measurements import (
    Amplitudes,
    Expval,
    Measurement,
    Probs,
    Samples,
    State,
    Variance,
    settle_outcomes,
    settle_qubits,
)
from .observables import File, ObservableLike, settle

BitOrder: TypeAlias = Literal["lsb", "msb"]
Method: TypeAlias = Literal["auto", "statevector", "tensor"]
Observables: TypeAlias = ObservableLike | Iterable[ObservableLike]
Qubits: TypeAlias = int | Iterable[int] | None
Wrt: TypeAlias = str | int | Iterable[str | int] | None

_KEPT_FUNCTIONS = 32


def _prepare_one(
    compiled: Compiled, measurement: type[Measurement], fields: tuple[Any, ...], *options: Any
) -> Function:
    return Function(compiled, [measurement(*fields)], *options, _awaits_rows=True)


class Program(Stored):
    """A compiled circuit; qvmap.compile makes one. Any number of threads may use it at once.

    A `table` is an array of the shape (rows, inputs), one row, or a mapping of the inputs' names
    to arrays and scalars. Results have a first axis for the rows, and are of the table's kind of
    array, on its device. `initial_state` is (rows, 2**n), or (2**n,) for all rows. With `shots`, a
    result is an estimate from so many for each row, and `seed` makes it repeatable.
    """

    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        # The cache does not refer to this object, so dropping the program frees its plans at once.
        self._prepared = functools.lru_cache(_KEPT_FUNCTIONS)(
            functools.partial(_prepare_one, compiled)
        )

    def _store(self) -> dict[str, Any]:
        """A copy compiles the source again."""
        return {"compiled": self._compiled}

    def _restore(self, fields: dict[str, Any]) -> None:
        Program.__init__(self, **fields)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The name of each column of a table."""
        return self._compiled.inputs.names

    @property
    def qubits(self) -> tuple[str, ...]:
        return self._compiled.qubits

    @property
    def bits(self) -> tuple[str, ...]:
        return self._compiled.bits

    @property
    def result_bits(self) -> tuple[str, ...]:
        """What probabilities and samples are of: the bits that are written, or else all qubits."""
        return self._compiled.result_bits

    @property
    def takes_state(self) -> bool:
        """Whether its Circuit prepares a state whose amplitudes each call gives."""
        preparation = self._compiled.preparation
        return preparation is not None and preparation.amplitudes is None

    @property
    def gate_count(self) -> int:
        """After simplifying."""
        return self._compiled.program.gate_count()

    @property
    def device(self) -> str:
        return self._compiled.contexts.device

    @property
    def precision(self) -> str:
        return self._compiled.precision

    @property
    def error_estimate(self) -> float:
        """The largest absolute error that `compress` may have put into a result so far."""
        return self._compiled.error_estimate

    @property
    def profile(self) -> Profile:
        """The time and memory that its contractions and compression have taken so far."""
        return self._compiled.profile

    def __repr__(self) -> str:
        sizes = self._compiled.qubit_count, self.gate_count, len(self.inputs)
        return f"<Program of {', '.join(map(counted, sizes, ['qubit', 'gate', 'input']))}>"

    def columns(self, names: str | Iterable[str]) -> tuple[int, ...]:
        """The columns of these inputs. An array's name stands for all its elements."""
        return self._compiled.inputs.columns(names, "names", len(self.inputs))

    def prepare(
        self,
        measurements: Measurement | Iterable[Measurement],
        *,
        shots: int | None = None,
        derivative: Literal["jacobian", "vjp"] | None = None,
        wrt: Wrt = None,
        values: bool = True,
        initial_state: bool | Iterable[int] = False,
        bit_order: BitOrder | None = None,
    ) -> Function:
        """Plans measurements that all come from one simulation of a row. Keep what it returns.

        A `derivative` is of all their columns, by the names or columns in `wrt`, or by all inputs;
        with `values=False` it is the only result. With `initial_state`, each call ends in the
        amplitudes of all qubits, or of the listed ones.
        """
        wanted = list(several(measurements))
        return Function(
            self._compiled, wanted, shots, derivative, wrt, values, initial_state, bit_order
        )

    def _call(
        self,
        measurement: Callable[..., Measurement],
        fields: tuple[Any, ...],
        table: Table,
        initial_state: Array | None,
        out: Sequence[Array | None] | None,
        bit_order: str | None = None,
        shots: int | None = None,
        seed: int | None = None,
        derivative: str | None = None,
        wrt: Wrt = None,
        values: bool = True,
        cotangents: Sequence[Array] = (),
    ) -> tuple[Array, ...]:
        inputs = self._compiled.inputs
        if shots is not None:
            shots = whole_number(shots, "shots", 1)
        if bit_order is not None:
            choice(bit_order, "bit_order", ["lsb", "msb"])
        if wrt is not None:
            wrt = inputs.columns(wrt, "wrt", len(inputs.names))
        has_state = initial_state is not None
        function = self._prepared(
            measurement, fields, shots, derivative, wrt, values, has_state, bit_order
        )
        operands = read_table(table, inputs)
        if function._amplitudes:
            operands.append(read_state(initial_state, function._amplitudes))
        return function._run(operands, cotangents, out, seed)

    def probs(
        self,
        table: Table = None,
        *,
        qubits: Qubits = None,
        outcomes: str | int | Iterable[str | int] | None = None,
        bit_order: BitOrder | None = None,
        shots: int | None = None,
        seed: int | None = None,
        initial_state: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """The probabilities of the result bits or of `qubits`: (rows, 2**k), or (rows, outcomes).

        An outcome is a column's number, or its bits as Qiskit prints them.
        """
        fields = settle_qubits(qubits), settle_outcomes(outcomes)
        return self._call(Probs, fields, table, initial_state, _one(out), bit_order, shots, seed)[0]

    def state(
        self,
        table: Table = None,
        *,
        bit_order: BitOrder | None = None,
        initial_state: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """The amplitudes of all qubits before any final measurement: (rows, 2**n)."""
        return self._call(State, (), table, initial_state, _one(out), bit_order)[0]

    def amplitudes(
        self,
        table: Table,
        outcomes: str | int | Iterable[str | int],
        *,
        bit_order: BitOrder | None = None,
        initial_state: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """Some of `state`'s columns, also where a state would not fit: (rows, outcomes).

        An outcome is a column's number, or a bit for each qubit with the first on the right.
        """
        fields = (settle_outcomes(outcomes),)
        return self._call(Amplitudes, fields, table, initial_state, _one(out), bit_order)[0]

    def expval(
        self,
        table: Table,
        observables: Observables,
        *,
        shots: int | None = None,
        seed: int | None = None,
        initial_state: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """The expectation values of one observable or several: (rows, observables)."""
        fields = settle(observables)
        return self._call(Expval, fields, table, initial_state, _one(out), None, shots, seed)[0]

    def variance(
        self,
        table: Table,
        observables: Observables,
        *,
        shots: int | None = None,
        seed: int | None = None,
        initial_state: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """The variances: (rows, observables)."""
        fields = settle(observables)
        return self._call(Variance, fields, table, initial_state, _one(out), None, shots, seed)[0]

    def grad(
        self,
        table: Table,
        observables: Observables,
        *,
        wrt: Wrt = None,
        initial_state: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """The derivatives of expectation values by `wrt`: (rows, observables, wrt)."""
        return self._call(
            Expval,
            settle(observables),
            table,
            initial_state,
            _one(out),
            derivative="jacobian",
            wrt=wrt,
            values=False,
        )[0]

    def value_and_grad(
        self,
        table: Table,
        observables: Observables,
        *,
        wrt: Wrt = None,
        initial_state: Array | None = None,
        out: tuple[Array | None, Array | None] | None = None,
    ) -> tuple[Array, Array]:
        """What `expval` and `grad` give, from one run."""
        values, gradients = self._call(
            Expval, settle(observables), table, initial_state, out, derivative="jacobian", wrt=wrt
        )
        return values, gradients

    def vjp(
        self,
        table: Table,
        cotangents: Array,
        observables: Observables = None,
        *,
        qubits: Qubits = None,
        outcomes: str | int | Iterable[str | int] | None = None,
        bit_order: BitOrder | None = None,
        wrt: Wrt = None,
        initial_state: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """The derivatives of each row's sum of values times cotangents: (rows, wrt).

        The values are those of `expval`, or without observables those of `probs`. The cotangents
        have their shape, or that of one row.
        """
        fields: tuple[Any, ...] = settle_qubits(qubits), settle_outcomes(outcomes)
        if observables is not None:
            if fields != (None, None):
                raise InputError("qubits and outcomes: they choose probabilities, not observables")
            fields = settle(observables)
        return self._call(
            Probs if observables is None else Expval,
            fields,
            table,
            initial_state,
            _one(out),
            bit_order,
            derivative="vjp",
            wrt=wrt,
            values=False,
            cotangents=[cotangents],
        )[0]

    def sample(
        self,
        table: Table,
        shots: int,
        *,
        seed: int | None = None,
        qubits: Qubits = None,
        bit_order: BitOrder | None = None,
        initial_state: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """Each shot's outcome, as the number of its column in `probs`: (rows, shots), of int64.

        Past 63 bits it is (rows, shots, words) of uint64, the least significant word first.
        """
        fields, shots = (settle_qubits(qubits),), whole_number(shots, "shots", 1)
        return self._call(Samples, fields, table, initial_state, _one(out), bit_order, shots, seed)[
            0
        ]

    def counts(
        self,
        table: Table,
        shots: int,
        *,
        seed: int | None = None,
        qubits: Qubits = None,
        bit_order: BitOrder | None = None,
        initial_state: Array | None = None,
    ) -> list[dict[str, int]]:
        """For each row, how often `sample` gives each outcome, which is written in binary."""
        qubits = settle_qubits(qubits)
        samples = self.sample(
            table, shots, seed=seed, qubits=qubits, bit_order=bit_order, initial_state=initial_state
        )
        width = len(self.result_bits if qubits is None else qubits)
        return [_count(row, width) for row in kind_of(type(samples)).to_numpy(samples)]  # type: ignore[arg-type]


def _one(out: Array | None) -> tuple[Array] | None:
    return None if out is None else (out,)


def _count(samples: Any, width: int) -> dict[str, int]:
    if samples.ndim == 1:
        outcomes, counts = np.unique(samples, return_counts=True)
        numbers = outcomes.tolist()
    else:
        outcomes, counts = np.unique(samples, axis=0, return_counts=True)
        numbers = [int.from_bytes(words.astype("<u8").tobytes(), "little") for words in outcomes]
    pairs = sorted(zip(numbers, counts.tolist(), strict=True))
    return {format(number, f"0{width}b")[:width]: count for number, count in pairs}


def _read_source(source: object) -> File | Recording:
    if is_from_qiskit(source):
        source = importlib.import_module("qvmap.qiskit").to_circuit(source)
    if isinstance(source, Circuit):
        return source._finish()
    # Every OpenQASM statement but a block ends in a semicolon.
    if isinstance(source, str) and (not source or ";" in source or "\n" in source):
        return File(b"<string>", source.encode(errors="surrogatepass"))
    if isinstance(source, str | os.PathLike):
        return File.read(source, "source")
    raise InputTypeError(
        "source: expected OpenQASM text, a path, a Circuit or a QuantumCircuit, "
        f"not {type_name(source)}"
    )


def check_options(device: str = "auto", **options: Any) -> None:
    """Raises what `compile` would for these options, also if the device is not there."""
    for name in options.keys() - Options._fields:
        raise TypeError(f"check_options() got an unexpected keyword argument {name!r}")
    Options(device, **options).open()


def compile(
    source: str | os.PathLike[str] | Circuit | Any,
    device: str = "auto",
    *,
    precision: Literal["f64", "f32"] = "f64",
    threads: int | None = None,
    memory_limit: int | str | None = None,
    bit_order: BitOrder = "lsb",
    cache: bool = True,
    method: Method = "auto",
    compress: float | None = None,
    search_time: float | None = None,
    jit: Literal["auto", "on", "off"] = "auto",
) -> Program:
    """Compiles OpenQASM text or its path, a Circuit, or Qiskit's QuantumCircuit.

    `device` is "cpu", "cuda" or "cuda:N". "auto" runs arrays that are on a GPU there, and others
    where they finish first. `threads` and `memory_limit`, in bytes or as "8G", bound each call.
    `bit_order` says which end of an outcome's number the first bit is. With `cache=False` it
    compiles anew, and keeps nothing for later. `jit` says when a plan gets kernels of its own:
    "auto" compiles them beside the calls once those repay it, and "on" before the first.

    `method="tensor"` contracts tensor networks, after a search for their order of at most
    `search_time` seconds of one core; "auto" takes the method of the lower estimated cost.
    `compress` lets large tensors be held to that share of their range, and a state that passes the
    memory limit to that share of its amplitudes' root mean square.
    """
    options = Options(
        device,
        precision,
        threads,
        memory_limit,
        bit_order,
        cache,
        method,
        compress,
        search_time,
        jit,
    )
    return Program(Compiled(_read_source(source), options))
