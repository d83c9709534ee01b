"""qvmap, by the path that qrun takes: QASM text, the driver, an executable, the caller's buffer."""

import ctypes
import tempfile
from collections.abc import Mapping, Sequence
from ctypes import c_bool, c_char_p, c_size_t, c_uint32, c_void_p

import numpy as np

from bench.cases import Table
from bench.circuit import Circuit
from bench.engine import BUILD, DTYPES, Engine, Job, Options, Precision, Settings
from bench.native import bind


class Qvmap(Engine):
    def __init__(self, precision: Precision, options: Options) -> None:
        super().__init__(precision, options)
        library = ctypes.CDLL(str(BUILD / "bench" / "qvmap_worker.so"))
        self._version = bind(library.worker_version, c_char_p)
        self._default_instruction_set = bind(library.worker_default_instruction_set, c_char_p)
        self._create = bind(library.worker_create, c_void_p, c_char_p, c_bool, c_uint32, c_char_p)
        self._run = bind(library.worker_run, c_bool, c_void_p, c_void_p, c_size_t, c_void_p)
        self._destroy = bind(library.worker_destroy, None, c_void_p)

    def version(self) -> str:
        return f"qvmap {self._version().decode()}"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        """There is nothing to tune: the one choice only puts the instruction set on record."""
        return {"isa": [self.options.instruction_set or self._default_instruction_set().decode()]}

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        with tempfile.NamedTemporaryFile("w", suffix=".qasm") as source:
            source.write(circuit.qasm())
            source.flush()
            worker = self._create(
                source.name.encode(),
                self.precision == "f32",
                self.options.threads,
                str(settings["isa"]).encode(),
            )
        if not worker:
            raise RuntimeError("qvmap could not plan the circuit; the cause is on stderr")
        out = np.empty((len(table), 2**circuit.qubits), DTYPES[self.precision])

        def run() -> None:
            if not self._run(worker, table.ctypes.data, len(table), out.ctypes.data):
                raise RuntimeError("qvmap's run failed; the cause is on stderr")

        return Job(run, lambda: out, lambda: self._destroy(worker))
