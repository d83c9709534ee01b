"""A program and its measurements, planned once and then called on any number of tables."""

import itertools
import math
import os
from collections.abc import Iterable, Sequence
from typing import Any

from ._arrays import Array, Destination, Operand, ResultType
from ._checks import choice, counted, distinct_qubits, listed, type_name, whole_number
from ._compiled import Compiled
from ._core import View
from ._devices import Plans
from ._kinds import NUMPY
from ._profile import after_run
from ._request import Request
from ._stored import Stored
from ._tables import read_array
from .errors import Error, InputError, InputTypeError
from .measurements import Measurement


def _prepared_qubits(
    compiled: Compiled, initial_state: bool | tuple[int, ...], is_msb: bool
) -> tuple[int, ...] | None:
    """The qubits that start in a given state, the least significant first."""
    if compiled.preparation:
        if not isinstance(initial_state, bool):
            raise InputError("initial_state: the circuit has chosen the qubits that it prepares")
        return compiled.preparation.qubits
    if initial_state is False:
        return None
    if initial_state is True:
        qubits = tuple(range(compiled.qubit_count))
    else:
        qubits = compiled.find_qubits(initial_state, "initial_state")
    return qubits[::-1] if is_msb else qubits


def _column_count(result: ResultType) -> int:
    return math.prod(result.shape) * (2 if result.dtype.startswith("complex") else 1)


class Function(Stored):
    """What Program.prepare returns. Any number of threads may call it at once."""

    columns: int
    """How many columns its arrays have in all: the inputs, then an initial state's."""
    wrt: tuple[int, ...]
    """The columns that its derivative is by."""

    def __init__(
        self,
        compiled: Compiled,
        measurements: Sequence[Measurement],
        shots: int | None = None,
        derivative: str | None = None,
        wrt: Any = None,
        values: bool = True,
        initial_state: bool | Iterable[int] = False,
        bit_order: str | None = None,
        *,
        _awaits_rows: bool = False,
    ) -> None:
        if not isinstance(initial_state, bool):
            initial_state = distinct_qubits(initial_state, "initial_state")
        if bit_order is not None:
            choice(bit_order, "bit_order", ["lsb", "msb"])
        is_msb = (bit_order or compiled.bit_order) == "msb"
        self._compiled, self._compresses = compiled, compiled.approach[1] > 0
        self._inputs, self._contexts = compiled.inputs, compiled.contexts
        self._shots = 0 if shots is None else whole_number(shots, "shots", 1)
        prepared = _prepared_qubits(compiled, initial_state, is_msb)
        self._choose_state(compiled, prepared, initial_state is not False)

        request = Request(compiled, measurements, self._shots, is_msb)
        self._results = request.results
        self._cotangents: list[ResultType] = []
        self.wrt = ()
        if derivative is not None:
            self._add_derivative(request, derivative, wrt, values)
        elif wrt is not None or not values:
            raise InputError("derivative: wrt and values=False need 'jacobian' or 'vjp'")
        self._has_work = values or bool(self.wrt)
        by = self.wrt if derivative else None
        self._arguments = {
            "compiled": compiled,
            "measurements": measurements,
            "shots": shots,
            "derivative": derivative,
            "wrt": by,
            "values": values,
            "initial_state": initial_state,
            "bit_order": bit_order,
        }

        description = (request.real == "float32", is_msb, self._shots, prepared, (*request.items,))
        self._plans = Plans(compiled.contexts, compiled.program, description)
        self._is_planned = False
        if not _awaits_rows:
            self._plan(0)

    def _plan(self, rows: int) -> None:
        """Reports a bad request, before any room is taken for its results."""
        for lane in itertools.count():
            if self._plans.make(self._contexts.gpu, lane, rows):
                break
        self._is_planned = True

    def _choose_state(
        self, compiled: Compiled, prepared: tuple[int, ...] | None, is_given: bool
    ) -> None:
        self.columns = len(self._inputs.names)
        self._amplitudes = 0  # that a call gives
        self._own_state: list[Operand] = []
        if compiled.preparation and compiled.preparation.amplitudes is not None and not is_given:
            state = Operand(compiled.preparation.amplitudes, "amplitudes", "needed")
            self._own_state = [state.flatten(False)]
        elif prepared is not None:
            self._amplitudes = 1 << len(prepared)
            self.columns += 2 * self._amplitudes

    def _add_derivative(self, request: Request, derivative: str, wrt: Any, values: bool) -> None:
        choice(derivative, "derivative", ["jacobian", "vjp"])
        if self._shots:
            raise InputError("shots: derivatives are of exact values, so they take no shots")
        if wrt is None:
            self.wrt = tuple(range(len(self._inputs.names)))
        else:
            self.wrt = self._inputs.columns(wrt, "wrt", self.columns)
        shape: tuple[int, ...] = (len(self.wrt),)
        if derivative == "vjp":
            self._cotangents = request.results
        else:
            shape = (sum(map(_column_count, request.results)), *shape)
        self._results = [*(request.results if values else []), ResultType(shape, request.real)]
        if self.wrt:
            request.items.append((derivative, self.wrt))
            if not values:
                request.items.append(("omit_values", None))

    def _store(self) -> dict[str, Any]:
        return self._arguments

    def _restore(self, fields: dict[str, Any]) -> None:
        Function.__init__(self, **fields)

    @property
    def shapes(self) -> tuple[tuple[int, ...], ...]:
        """Of each result, without the axis of the rows."""
        return tuple(result.shape for result in self._results)

    @property
    def dtypes(self) -> tuple[str, ...]:
        return tuple(result.dtype for result in self._results)

    def explain(self, rows: int = 1) -> str:
        """Its plan, for people: the method, width and memory, and the work for so many rows."""
        rows, gpu, plans = whole_number(rows, "rows"), self._contexts.gpu, self._plans
        lane = 0
        while True:
            executable = plans.made.get((gpu, lane)) or plans.make(gpu, lane, rows)
            if executable and (text := executable.explain(rows)):
                return text
            lane += 1

    def __call__(
        self,
        *arrays: Array,
        cotangents: Sequence[Array] = (),
        out: Sequence[Array | None] | None = None,
        seed: int | None = None,
        first_row: int = 0,
        rows: int | None = None,
        stream: int | None = None,
    ) -> tuple[Array, ...]:
        """Runs one batch, and returns an array for each measurement and then the derivative.

        The arrays' columns stand side by side. A scalar or a 1-D array is shared by all rows. Of
        any other the first axis is the rows, which may be 1, and the rest are flattened. A complex
        element is two columns. An initial state is used as it is, whatever its norm.

        A VJP takes `cotangents`, an array for each measurement. A row's shots depend only on
        `seed` and on its number, which starts at `first_row`. `rows` is needed only to repeat a
        call in which nothing is batched. A run on a GPU also follows the work on `stream`, the
        handle of a CUDA stream, for arrays that do not order themselves as DLPack asks.
        """
        operands = []
        end = 0
        for i, array in enumerate(arrays):
            name = f"arrays[{i}]"
            if end >= len(self._inputs.names) or end in self._inputs.complex_columns:
                operand = Operand(array, name, "allowed")
            else:
                operand = Operand(array, name)
            operands.append(operand.flatten(len(operand.view.shape) > 1))
            end += operand.view.columns
        if end != self.columns:
            found = " + ".join(str(operand.view.columns) for operand in operands) or "0"
            parts = [listed(self._inputs.names)] if self._inputs.names else []
            parts += [counted(self._amplitudes, "complex amplitude")] if self._amplitudes else []
            raise InputError(
                f"arrays: expected {counted(self.columns, 'column')} in all, not {found}; "
                f"a row is {', then '.join(parts) or 'empty'}"
            )
        first_row = whole_number(first_row, "first_row")
        if rows is not None:
            rows = whole_number(rows, "rows")
        stream = 0 if stream is None else whole_number(stream, "stream", 0, 64)
        return self._run(operands, cotangents, out, seed, first_row, rows, stream)

    def _read_cotangents(self, cotangents: Sequence[Array]) -> list[Operand]:
        expected = self._cotangents
        if not isinstance(cotangents, tuple | list) or len(cotangents) != len(expected):
            if not expected:
                raise InputError("cotangents: only derivative='vjp' takes them")
            raise InputError(
                f"cotangents: expected a list of {counted(len(expected), 'array')}, "
                "one for each measurement"
            )
        return [
            read_array(
                array,
                f"cotangents[{i}]" if len(expected) > 1 else "cotangents",
                result.shape,
                "needed" if result.dtype.startswith("complex") else "refused",
            )
            for i, (array, result) in enumerate(zip(cotangents, expected, strict=True))
        ]

    def _read_out(
        self, out: Sequence[Array | None], rows: int, operands: list[Operand]
    ) -> list[Destination | None]:
        count = len(self._results)
        if not isinstance(out, tuple | list):
            raise InputTypeError(f"out: expected {count} array(s) in a tuple, not {type_name(out)}")
        if len(out) != count:
            raise InputError(f"out: expected {counted(count, 'array')}, not {len(out)}")
        others: list[Operand | Destination] = [*operands]
        destinations: list[Destination | None] = []
        for i, (array, result) in enumerate(zip(out, self._results, strict=True)):
            given = None
            if array is not None:
                given = Destination(array, f"out[{i}]" if count > 1 else "out")
                given.check(rows, result, others)
                others.append(given)
            destinations.append(given)
        return destinations

    def _find_home(self, arrays: Iterable[Operand | Destination]) -> Operand | Destination | None:
        """The array whose kind and device the results take: the first on a GPU, if there is one."""
        home = None
        for array in arrays:
            if array.kind is NUMPY:
                continue
            gpu = array.view.gpu
            if home is None or home.view.gpu < 0 <= gpu:
                home = array
            elif gpu >= 0 and gpu != home.view.gpu:
                raise InputError(
                    f"{array.name}: it is on cuda:{gpu}, and {home.name} on cuda:{home.view.gpu}"
                )
        if home and home.view.gpu >= 0:
            self._contexts.check(home.view.gpu, home.name)
        return home

    def _run(
        self,
        operands: list[Operand],
        cotangents: Sequence[Array] = (),
        out: Sequence[Array | None] | None = None,
        seed: int | None = None,
        first_row: int = 0,
        rows: int | None = None,
        stream: int = 0,
    ) -> tuple[Array, ...]:
        if self._inputs.integers:
            self._inputs.check_integers(operands)
        tables = operands = operands + self._own_state
        if self._cotangents or type(cotangents) is not tuple or cotangents:
            operands = operands + self._read_cotangents(cotangents)
            tables = operands if self.wrt else tables
        rows = _count_rows(operands, rows)
        if not self._is_planned:
            self._plan(rows)
        if seed is not None:
            seed = whole_number(seed, "seed", 0, 64)
        elif self._shots:
            seed = int.from_bytes(os.urandom(8))

        given = None if out is None else self._read_out(out, rows, operands)
        home = self._find_home([*operands, *filter(None, given)] if given else operands)
        kind, like, gpu = (home.kind, home.array, home.view.gpu) if home else (NUMPY, None, -1)
        arrays, views = [], []
        for i, (shape, dtype, _) in enumerate(self._results):
            if given and (destination := given[i]):
                array, view = None, destination.open()
            else:
                array = kind.empty((rows, *shape), dtype, like)
                view = kind.view(array)
                view.flatten(True, True)
            arrays.append(array)
            views.append(view)

        if self._has_work:
            self._execute(gpu, tables, tuple(views), rows, seed or 0, first_row, stream)
        if given or home:
            for i, result in enumerate(self._results):
                destination = given[i] if given else None
                if destination:
                    arrays[i] = destination.close()
                else:
                    arrays[i] = kind.finish(arrays[i], result.may_narrow)
        return tuple(arrays)

    def _execute(
        self,
        gpu: int,
        operands: list[Operand],
        results: tuple[View, ...],
        rows: int,
        seed: int,
        first_row: int,
        stream: int,
    ) -> None:
        tables = tuple([operand.table for operand in operands])
        plans = self._plans
        if gpu < 0:
            gpu, stream = self._contexts.gpu, 0
        if grows := rows > plans.most_rows:
            plans.expect(rows)
        lane = 0
        try:
            while True:
                executable = plans.made.get((gpu, lane)) or plans.make(gpu, lane, rows)
                if executable and executable.run(tables, results, rows, seed, first_row, stream):
                    if grows:  # the run may have taken a plan with larger states
                        plans.expect(plans.most_rows)
                    if run := executable.profile():
                        self._compiled.profile = after_run(self._compiled.profile, run)
                    if self._compresses:
                        compiled, estimate = self._compiled, executable.error_estimate()
                        compiled.error_estimate = max(compiled.error_estimate, estimate)
                    return
                lane += 1
        except Error as error:
            if error.row is not None:
                error.args = (f"{error}{self._inputs.explain(operands, error.row)}",)
            raise


def _count_rows(operands: list[Operand], rows: int | None) -> int:
    source = "rows asks for"
    for operand in operands:
        count = operand.view.rows
        if count == 1 or count == rows:
            continue
        if rows is not None:
            raise InputError(
                f"{operand.name}: expected {counted(rows, 'row')}, as {source}, or one for all to "
                f"share, not {count}"
            )
        rows, source = count, f"{operand.name} has"
    return 1 if rows is None else rows
