"""qsim, through its C++ library: one call for the whole table, with no Cirq or Python in it."""

import ctypes
from collections.abc import Mapping, Sequence
from ctypes import c_bool, c_size_t, c_uint, c_void_p

import numpy as np
from numpy.typing import NDArray

from bench.aligned import aligned_empty
from bench.cases import Table
from bench.circuit import Angle, Circuit
from bench.engine import Engine, Job, Options, Precision, Settings
from bench.engines import qsim_build
from bench.native import bind

# Kind and GateSpec of qsim_adapter.cc.
_KINDS = ["h", "x", "rx", "ry", "rz", "z", "p"]
_INTEGERS = ["kind", "moment", "target", "controls", "column"]
_SPEC = np.dtype([*((name, np.intc) for name in _INTEGERS), ("factor", np.double)], align=True)


def _specs(circuit: Circuit) -> NDArray[np.void]:
    """The gates as Cirq would send them: each in the earliest moment that has its qubits free."""
    free_at = [0] * circuit.qubits
    specs = []
    for gate in circuit.gates:
        _, qubits, angle = gate
        moment = max(free_at[qubit] for qubit in qubits)
        for qubit in qubits:
            free_at[qubit] = moment + 1
        controls = sum(1 << qubit for qubit in qubits[:-1])
        specs.append((_KINDS.index(gate.base), moment, qubits[-1], controls, *(angle or Angle(-1))))
    return np.array(sorted(specs, key=lambda spec: spec[1]), _SPEC)


class Qsim(Engine):
    def __init__(self, precision: Precision, options: Options) -> None:
        super().__init__(precision, options)
        held = options.instruction_set
        names = [held] if held else qsim_build.usable_instruction_sets()
        self._libraries = {name: ctypes.CDLL(str(qsim_build.build_adapter(name))) for name in names}

    def version(self) -> str:
        return f"qsim {qsim_build.VERSION}"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        has_controls = any(len(gate.qubits) > 1 and gate.name != "cx" for gate in circuit.gates)
        return {
            "fusion": [width for width in (3, 4, 2, 5) if width <= circuit.qubits],
            "isa": list(self._libraries),
            "controls": ["dense", "controlled"] if has_controls else ["dense"],
        }

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        library = self._libraries[str(settings["isa"])]
        signature = (c_uint, c_void_p, c_size_t, c_uint, c_bool, c_uint, c_uint)
        create = bind(library.batch_create, c_void_p, *signature)
        run = bind(library.batch_run, None, c_void_p, c_void_p, c_size_t, c_size_t, c_void_p)
        destroy = bind(library.batch_destroy, None, c_void_p)

        specs = _specs(circuit)
        by_rows = settings["parallel"] == "rows"
        batch = create(
            circuit.qubits,
            specs.ctypes.data,
            len(specs),
            settings["fusion"],
            settings["controls"] == "dense",
            min(self.options.threads, len(table)) if by_rows else 1,
            1 if by_rows else self.options.threads,
        )
        if not batch:
            raise RuntimeError("qsim could not fuse the circuit or allocate its states")
        out = aligned_empty((len(table), 2**circuit.qubits), np.float32)
        # These pointers keep their arrays alive.
        arguments = table.ctypes.data_as(c_void_p), *table.shape, out.ctypes.data_as(c_void_p)
        return Job(lambda: run(batch, *arguments), lambda: out, lambda: destroy(batch))
