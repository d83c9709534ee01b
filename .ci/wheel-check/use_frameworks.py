"""PennyLane finds the installed device, and qjit the installed compiler."""

from typing import Any

import numpy as np
import pennylane as qml
import qvmap


def circuit(angle: float) -> Any:
    qml.RY(angle, 0)
    return qml.expval(qml.Z(0))


assert "/target/" in qvmap.__file__, qvmap.__file__
node = qml.QNode(circuit, qml.device("qvmap.qubit", wires=1))
angles = np.linspace(0, 3, 5)
np.testing.assert_allclose(node(angles), np.cos(angles), atol=1e-12)
np.testing.assert_allclose(qvmap.qjit(node)(0.5), np.cos(0.5), atol=1e-12)
