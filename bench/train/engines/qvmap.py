"""qvmap's Python package, from OpenQASM text."""

import qvmap

from bench.circuit import Circuit
from bench.engine import Settings
from bench.train.engines import Step

VERSION = f"qvmap {qvmap.__version__}"


def _compile(circuit: Circuit) -> tuple[qvmap.Program, str]:
    observable = " + ".join(f"Z{qubit}" for qubit in range(circuit.qubits))
    return qvmap.compile(circuit.qasm(), device="cpu"), observable


def value_and_grad(circuit: Circuit, settings: Settings) -> Step:
    program, observable = _compile(circuit)
    return lambda table: program.value_and_grad(table, observable)


def value_alone(circuit: Circuit, settings: Settings) -> Step:
    program, observable = _compile(circuit)
    return lambda table: (program.expval(table, observable), table[:, :0])
