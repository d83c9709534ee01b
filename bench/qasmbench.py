"""The large circuits of QASMBench, if ../shared/qasm/qasmbench has them."""

import re
from pathlib import Path

from bench.circuit import Circuit, Gate, fixed

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "qasm" / "qasmbench"

_LEAST_QUBITS = 18
_KEPT = ["h", "x", "z", "rx", "ry", "rz", "p", "cx", "cp", "cry", "ccx", "reset"]


def large_files() -> list[str]:
    """Their names without the suffix, the fewest qubits first."""
    found = (re.fullmatch(r".*_n(\d+)", path.stem) for path in FOLDER.glob("*.qasm"))
    sized = sorted((int(match[1]), match[0]) for match in found if match)
    return [name for qubits, name in sized if qubits >= _LEAST_QUBITS]


def read(path: Path) -> Circuit:
    """Without the final measurements, so that each simulator computes every qubit's outcomes."""
    from qiskit import qasm2, transpile

    program = qasm2.load(path, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)
    program.remove_final_measurements()
    if "measure" in program.count_ops():
        raise ValueError(f"{path} measures before its end, which not every peer can")
    program = transpile(program, basis_gates=_KEPT, optimization_level=0)
    gates = (
        Gate(
            step.name,
            tuple(program.find_bit(qubit).index for qubit in step.qubits),
            fixed(float(step.params[0])) if step.params else None,
        )
        for step in program.data
        if step.name != "barrier"
    )
    return Circuit(program.num_qubits, tuple(gates))
