"""Catalyst on lightning.qubit. It has its own LLVM, so this runs in a process of its own."""

import runpy
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from bench.agreement import check_agreement
from bench.engine import BUILD
from bench.tuning import time_calls
from bench.vmap.programs import Program

_compiled: Any  # with its argument and its last result; a process holds one program at a time
_argument: Any
_result: Any


def versions() -> str:
    names = ["pennylane-catalyst", "pennylane-lightning"]
    return "; ".join(f"{name} {version(name)}" for name in names)


def apply_gates(program: Program, row: Any) -> None:
    import pennylane as qml

    gates = {"h": qml.H, "rx": qml.RX, "ry": qml.RY, "rz": qml.RZ, "cx": qml.CNOT, "cry": qml.CRY}
    for name, wires, angle in program.circuit.gates:
        angles = [row[angle.column]] if angle else []
        if angle and angle.factor != 1:
            angles[0] *= angle.factor
        gates[name](*angles, wires=wires)


def _function(program: Program) -> Any:
    import pennylane as qml
    from catalyst import vmap

    def circuit(row: Any) -> Any:
        apply_gates(program, row)
        return qml.probs()

    node = qml.QNode(circuit, qml.device("lightning.qubit", wires=program.wires))

    def entry(argument: Any) -> Any:
        return node(argument) if program.rows is None else vmap(node)(argument)

    entry.__annotations__.clear()  # qjit would take them for the argument's shape
    return entry


def export(program: Program) -> str:
    from catalyst import qjit

    script = runpy.run_path(str(BUILD.parent / "examples" / "catalyst" / "export.py"))
    return str(script["export"](qjit(_function(program), target="mlir"), program.argument()))


def compile_and_run(program: Program) -> tuple[float, float]:
    """The seconds from its IR to machine code, and of the first run. Tracing is in neither."""
    from catalyst import QJIT, qjit

    global _compiled, _argument
    _compiled, _argument = qjit(_function(program)), program.argument()
    seconds = []

    def timed_compile() -> Any:
        start = time.perf_counter()
        built = QJIT.compile(_compiled)
        seconds.append(time.perf_counter() - start)
        return built

    _compiled.compile = timed_compile
    _compiled.jit_compile((_argument,))
    return seconds[0], run(0)


def run(at_least_seconds: float) -> float:
    def call() -> None:
        global _result
        _result = _compiled(_argument)

    return float(np.median(time_calls(call, at_least_seconds)))


def check(ours: Path) -> None:
    expected = np.load(ours, mmap_mode="r")
    check_agreement(np.asarray(_result), expected, "f64")
