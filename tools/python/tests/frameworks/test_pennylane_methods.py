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


def ring(angle):
    for layer in range(2):
        for wire in range(16):
            qml.RY(wire + layer + 0.5, wire)
        for wire in range(16):
            qml.CNOT([wire, (wire + 1) % 16])
    qml.RY(angle, 0)
    return qml.expval(qml.Z(0))


def test_a_compressed_state_trains_by_parameter_shift_within_the_devices_estimate():
    angle = qml.numpy.array(0.2)
    exact = qml.device("qvmap.qubit", wires=16)
    rough = qml.device("qvmap.qubit", method="statevector", compress=1e-3, memory_limit="800K")
    error = abs(qml.grad(qml.QNode(ring, rough))(angle) - qml.grad(qml.QNode(ring, exact))(angle))
    assert 0 < error <= rough.error_estimate < 0.01
    assert exact.error_estimate == 0
    with pytest.raises(MemoryError, match="no derivatives"):
        qml.grad(qml.QNode(ring, rough, diff_method="adjoint"))(angle)
