"""qvmap, as the package runs it: QASM text, the driver, an executable, the caller's buffer."""

import ctypes
from collections.abc import Mapping, Sequence
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_uint32, c_void_p

import numpy as np

from bench.aligned import aligned_empty
from bench.cases import Table
from bench.circuit import Circuit
from bench.engine import BUILD, DTYPES, Engine, Job, Options, Precision, Settings
from bench.gpu.library import JIT_MODES
from bench.native import bind


class Qvmap(Engine):
    def __init__(self, precision: Precision, options: Options) -> None:
        super().__init__(precision, options)
        library = ctypes.CDLL(str(BUILD / "bench" / "qvmap_worker.so"))
        self._version = bind(library.worker_version, c_char_p)
        self._default_instruction_set = bind(library.worker_default_instruction_set, c_char_p)
        self._open_context = bind(library.worker_open_context, c_void_p, c_uint32, c_char_p, c_int)
        self._contexts: dict[tuple[str, str], int] = {}
        signature = c_void_p, c_char_p, c_size_t, c_bool, c_bool
        self._create = bind(library.worker_create, c_void_p, *signature)
        self._operations = bind(library.worker_operations, c_double, c_void_p)
        self._run = bind(library.worker_run, c_bool, c_void_p, c_void_p, c_size_t, c_void_p)
        self._destroy = bind(library.worker_destroy, None, c_void_p)

    def version(self) -> str:
        return f"qvmap {self._version().decode()}"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        """There is nothing to tune: the one choice only puts the instruction set on record."""
        return {"isa": [self.options.instruction_set or self._default_instruction_set().decode()]}

    def _context(self, instruction_set: str, jit: str) -> int:
        """Circuits share it and its threads, as in the package, and as a peer's share OpenMP."""
        key = instruction_set, jit
        if key not in self._contexts:
            mode = JIT_MODES.index(jit)
            context = self._open_context(self.options.threads, instruction_set.encode(), mode)
            if not context:
                raise RuntimeError("qvmap could not open the CPU; the cause is on stderr")
            self._contexts[key] = context
        return self._contexts[key]

    def _plan(
        self, circuit: Circuit, rows: int, settings: Settings, gradients: bool, jit: str
    ) -> int:
        context = self._context(str(settings["isa"]), jit)
        source = circuit.qasm().encode()
        worker: int = self._create(context, source, rows, self.precision == "f32", gradients)
        if not worker:
            raise RuntimeError("qvmap could not plan the circuit; the cause is on stderr")
        return worker

    def _job(self, circuit: Circuit, table: Table, settings: Settings, gradients: bool) -> Job:
        """The first call is a user's, who leaves the second tier to qvmap."""
        workers = [self._plan(circuit, len(table), settings, gradients, "auto")]
        columns = 1 + circuit.columns if gradients else 2**circuit.qubits
        out = aligned_empty((len(table), columns), DTYPES[self.precision])
        # These pointers keep their arrays alive.
        arguments = table.ctypes.data_as(c_void_p), len(table), out.ctypes.data_as(c_void_p)

        def run() -> None:
            if not self._run(workers[0], *arguments):
                raise RuntimeError("qvmap's run failed; the cause is on stderr")

        def close() -> None:
            while workers:
                self._destroy(workers.pop())

        def settle() -> None:
            close()
            workers.append(self._plan(circuit, len(table), settings, gradients, self.options.jit))
            out.fill(np.nan)
            run()

        return Job(run, lambda: out, close, settle, self._operations(workers[0]))

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        return self._job(circuit, table, settings, gradients=False)

    def prepare_gradients(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        return self._job(circuit, table, settings, gradients=True)
