"""The PennyLane device ``qvmap.qubit``."""

from qvmap.pennylane.device import QubitDevice

__all__ = ["QubitDevice"]
