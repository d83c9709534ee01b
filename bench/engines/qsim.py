"""qsim, through its C++ library: one call for the whole table, with no Cirq or Python in it."""

import ctypes
from collections.abc import Mapping, Sequence
from ctypes import c_bool, c_size_t, c_uint, c_void_p

import numpy as np
from numpy.typing import NDArray

from bench.cases import Table
from bench.circuit import Angle, Circuit
from bench.engine import Engine, Job, Settings
from bench.engines import qsim_build
from bench.native import bind

# Kind and GateSpec of qsim_adapter.cc.
_KINDS = ["h", "x", "rx", "ry", "rz"]
_INTEGERS = ["kind", "moment", "target", "control", "column"]
_SPEC = np.dtype([*((name, np.intc) for name in _INTEGERS), ("factor", np.double)], align=True)


def _specs(circuit: Circuit) -> NDArray[np.void]:
    """The gates as Cirq would send them: each in the earliest moment that has its qubits free."""
    free_at = [0] * circuit.qubits
    specs = []
    for name, qubits, angle in circuit.gates:
        moment = max(free_at[qubit] for qubit in qubits)
        for qubit in qubits:
            free_at[qubit] = moment + 1
        control, base = (qubits[0], name.removeprefix("c")) if len(qubits) == 2 else (-1, name)
        specs.append((_KINDS.index(base), moment, qubits[-1], control, *(angle or Angle(-1))))
    return np.array(sorted(specs, key=lambda spec: spec[1]), _SPEC)


class Qsim(Engine):
    def version(self) -> str:
        return f"qsim {qsim_build.VERSION}"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        held = self.options.instruction_set
        rotations_with_control = any(len(g.qubits) == 2 and g.angle for g in circuit.gates)
        return {
            "fusion": [width for width in (3, 2, 4, 5) if width <= circuit.qubits],
            "isa": [held] if held else qsim_build.usable_instruction_sets(),
            "parallel": ["rows", "state"],
            "controls": ["dense", "controlled"] if rotations_with_control else ["dense"],
        }

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        library = ctypes.CDLL(str(qsim_build.build_adapter(str(settings["isa"]))))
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
        out = np.empty((len(table), 2**circuit.qubits), np.float32)
        return Job(
            lambda: run(batch, table.ctypes.data, *table.shape, out.ctypes.data),
            lambda: out,
            lambda: destroy(batch),
        )
