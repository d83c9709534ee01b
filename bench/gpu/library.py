"""libqvmap through its C API: a circuit becomes a program, and a program an executable."""

import ctypes
import math
import time
from collections.abc import Callable
from ctypes import byref, c_bool, c_char_p, c_double, c_int, c_int32, c_size_t, c_uint32, c_uint64
from ctypes import c_void_p as pointer
from pathlib import Path
from typing import Any, Literal

from bench.circuit import Circuit
from bench.engine import Precision
from bench.native import bind

ADAPTER = "qvmap_gpu_adapter.so"

_MEMORY_DEVICE = 0

# All probabilities; the sum of Z on all qubits; or that with its gradient.
Question = Literal["probs", "value", "gradient"]

Jit = Literal["auto", "on", "off"]
JIT_MODES: tuple[Jit, ...] = ("auto", "on", "off")  # in the order of qv_jit


class Library:
    """Loading it starts no GPU. The adapter's handle finds the symbols of libqvmap too."""

    def __init__(self, folder: Path) -> None:
        c = ctypes.CDLL(str(folder.resolve() / ADAPTER))
        self._message = bind(c.qv_status_message, c_char_p, pointer)
        self._destroy_status = bind(c.qv_status_destroy, None, pointer)
        checked = self._checked
        self.version = f"qvmap {bind(c.qv_version, c_char_p)().decode()}"
        self.create_context = checked(c.adapter_create_context, c_char_p, c_int, pointer)
        self.destroy_context = bind(c.qv_context_destroy, None, pointer)
        self.chunks = bind(c.adapter_chunks, c_uint64, pointer)
        self.jit_runs = bind(c.adapter_jit_runs, c_uint64, pointer)
        self.jit_seconds = bind(c.adapter_jit_seconds, c_double, pointer)
        self.allocate = checked(c.qv_memory_allocate, pointer, c_int, c_size_t, pointer)
        self.copy = checked(c.qv_memory_copy, pointer, pointer, pointer, c_size_t, pointer)
        self.create_program = checked(c.qv_program_create, c_uint32, c_uint32, c_uint32, pointer)
        self.destroy_program = bind(c.qv_program_destroy, None, pointer)
        self.add_gate = checked(
            c.adapter_add_gate, pointer, c_char_p, c_uint32, c_uint64, c_int32, c_double
        )
        self.plan = checked(c.adapter_plan, pointer, pointer, c_bool, pointer)
        self.plan_sum = checked(
            c.adapter_plan_sum, pointer, pointer, c_bool, c_uint32, c_bool, pointer
        )
        self.differentiate = checked(
            c.adapter_differentiate, pointer, pointer, c_size_t, pointer, pointer
        )
        self.destroy_executable = bind(c.qv_executable_destroy, None, pointer)
        self.expect_rows = bind(c.qv_executable_expect_rows, None, pointer, c_uint64)
        self.run = checked(c.adapter_run, pointer, pointer, c_size_t, pointer)
        self.operations = bind(c.adapter_operations_per_amplitude, c_double, pointer)
        self.passes = bind(c.adapter_passes, c_size_t, pointer)

    def _checked(self, function: Any, *arguments: type) -> Callable[..., None]:
        """Binds a function that returns a status, and raises its failures."""
        bound = bind(function, pointer, *arguments)

        def call(*values: object) -> None:
            if status := bound(*values):
                message = self._message(status).decode()
                self._destroy_status(status)
                raise RuntimeError(message)

        return call


class Context:
    def __init__(self, library: Library, device: str, jit: Jit = "off") -> None:
        self.library, self.jit = library, jit
        self.handle = pointer()
        library.create_context(device.encode(), JIT_MODES.index(jit), byref(self.handle))

    def allocate(self, size: int) -> int:
        """The address of memory on the device, which lasts as long as the context."""
        address = pointer()
        self.library.allocate(self.handle, _MEMORY_DEVICE, size, byref(address))
        return address.value or 0

    def copy(self, to: int, source: int, size: int) -> None:
        self.library.copy(self.handle, to, source, size, None)

    def chunks(self) -> int:
        return int(self.library.chunks(self.handle))

    def close(self) -> None:
        self.library.destroy_context(self.handle)


class Executable:
    def __init__(
        self, context: Context, circuit: Circuit, precision: Precision, question: Question = "probs"
    ) -> None:
        self._library = library = context.library
        self._handle = pointer()
        program = pointer()
        library.create_program(circuit.qubits, 0, circuit.columns, byref(program))
        try:
            for name, (*controls, target), angle in circuit.gates:
                mask = sum(1 << control for control in controls)
                base = name[len(controls) :].encode()
                library.add_gate(program, base, target, mask, *(angle or (-1, math.nan)))
            head = context.handle, program, precision == "f32"
            start = time.perf_counter()
            if question == "probs":
                library.plan(*head, byref(self._handle))
            else:
                library.plan_sum(*head, circuit.qubits, question == "gradient", byref(self._handle))
            self.planning_seconds = time.perf_counter() - start
        finally:
            library.destroy_program(program)
        self.operations_per_amplitude = float(library.operations(self._handle))
        self.passes = int(library.passes(self._handle))

    @property
    def handle(self) -> pointer:
        return self._handle

    def run(self, table: int, rows: int, out: int) -> None:
        """Takes the addresses of dense arrays, and waits for the results."""
        self._library.run(self._handle, table, rows, out)

    def expect_rows(self, rows: int) -> None:
        self._library.expect_rows(self._handle, rows)

    def differentiate(self, table: int, rows: int, values: int, gradients: int) -> None:
        self._library.differentiate(self._handle, table, rows, values, gradients)

    def close(self) -> None:
        self._library.destroy_executable(self._handle)
