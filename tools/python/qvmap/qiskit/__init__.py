"""Qiskit's circuits and operators, converted directly. qvmap.compile and the observables' arguments
call these themselves."""

from qvmap.qiskit.circuits import to_circuit
from qvmap.qiskit.observables import to_observable

__all__ = ["to_circuit", "to_observable"]
