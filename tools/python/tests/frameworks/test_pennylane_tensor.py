import numpy as np
import pennylane as qml
import pytest
from numpy.testing import assert_allclose


def chain(angle):
    for wire in range(60):
        qml.Hadamard(wire)
    for wire in range(59):
        qml.CZ([wire, wire + 1])
    qml.RZ(angle, 30)
    return qml.expval(qml.Z(29) @ qml.X(30) @ qml.Z(31))


def test_the_tensor_method_runs_a_wide_broadcast_and_trains_by_parameter_shift():
    node = qml.QNode(chain, qml.device("qvmap.qubit", wires=60, method="tensor"))
    angles = np.array([0.2, 1.5])
    assert_allclose(node(angles), np.cos(angles))
    assert_allclose(qml.grad(node)(qml.numpy.array(0.2)), -np.sin(0.2))


def test_the_tensor_method_has_no_adjoint():
    device = qml.device("qvmap.qubit", wires=60, method="tensor")
    with pytest.raises(qml.exceptions.QuantumFunctionError, match="adjoint"):
        qml.QNode(chain, device, diff_method="adjoint")(qml.numpy.array(0.2))
