"""qibojit on Numba: one fused circuit, whose parameters are set for each row."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import repeat

import numpy as np
import qibo
from qibo import gates

from bench.aligned import aligned_empty
from bench.cases import Table
from bench.circuit import Circuit, Gate, fixed
from bench.engine import Engine, Job, Options, Precision, Settings
from bench.engines.steps import Steps, square
from bench.workloads import generate

_GATES = {
    "h": gates.H,
    "x": gates.X,
    "z": gates.Z,
    "cx": gates.CNOT,
    "ccx": gates.TOFFOLI,
    "rx": gates.RX,
    "ry": gates.RY,
    "rz": gates.RZ,
    "cry": gates.CRY,
    "p": gates.U1,
    "cp": gates.CU1,
}


class Qibojit(Engine):
    def __init__(self, precision: Precision, options: Options) -> None:
        super().__init__(precision, options)
        self._backend = qibo.construct_backend("qibojit", platform="numba")
        self._backend.set_threads(options.threads)
        # Numba compiles or loads each kernel at its first use, which is to be in no case's time.
        others = Gate("ccx", (0, 1, 2)), Gate("z", (0,)), Gate("x", (0,)), Gate("p", (0,), fixed(1))
        common = [gate for name in ("qft", "qv", "brick") for gate in generate(name, 6).gates]
        circuit = Circuit(6, (*common, *others))
        for width in 0, 2, 3, 4:
            self.prepare(circuit, np.ones((1, circuit.columns)), {"fusion": width}).run()

    def version(self) -> str:
        return f"qibojit {version('qibojit')} on Qibo {qibo.__version__}"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        # 0 turns fusion off. Fused matrices are multiplied out in Python, for each row.
        return {"fusion": [2, 0, 3, 4] if circuit.qubits >= 19 else [0, 2]}

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        steps, program = Steps(circuit), qibo.Circuit(circuit.qubits)
        for step in steps.all:
            wires, arguments = step.mirrored(circuit.qubits), step.arguments(repeat(0.0))
            keywords = {"trainable": step.varies} if arguments else {}
            if step.name == "matrix":
                program.add(gates.Unitary(*arguments, *wires, **keywords))
            else:
                program.add(_GATES[step.name](*wires, *arguments, **keywords))
        if settings["fusion"]:
            program = program.fuse(max_qubits=settings["fusion"])
        rows, out = steps.angles(table).tolist(), aligned_empty((len(table), 2**circuit.qubits))

        def run() -> None:
            for row, probabilities in zip(rows, out, strict=True):
                if row:
                    program.set_parameters(row)
                square(self._backend.execute_circuit(program).state(), probabilities)

        return Job(run, lambda: out)
