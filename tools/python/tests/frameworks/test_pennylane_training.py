"""Derivatives on qvmap.qubit against default.qubit's backprop, and the batches that they take."""

import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
import qvmap
import torch

jax.config.update("jax_enable_x64", True)
RANDOM = np.random.default_rng(0)
X, W = RANDOM.normal(size=(3, 3)), RANDOM.normal(size=(2, 3, 3))


def layers(x, w):
    qml.AngleEmbedding(x, range(3))
    qml.StronglyEntanglingLayers(w, range(3))
    qml.CRX(w[0, 0, 0] * x[..., 1], [0, 2])
    qml.OrbitalRotation(w[1, 1, 1], range(4))


def values(x, w):
    layers(x, w)
    return qml.expval(qml.Z(0) + qml.X(1) @ qml.Y(2)), qml.probs([2, 0]), qml.var(qml.Y(1))


def of_the_state(x, w):
    layers(x, w)
    return qml.state(), qml.purity([0]), qml.probs(op=qml.X(0))


def trained_observables(x, w):
    layers(x, w)
    hamiltonian = qml.dot(w[0, 0], [qml.Z(0), qml.X(1), qml.I(0)])
    return (
        qml.probs([0]),
        qml.expval(hamiltonian),
        qml.expval(qml.Hermitian(w[0, :2] @ w[0, :2].T, 1)),
    )


def trained_arrays(x, w):
    amplitudes = qml.math.concatenate([x * (1 + 0j), w[0, 0] * x * 1j], axis=-1)[..., 1:5]
    norm = qml.math.sqrt(qml.math.sum(qml.math.abs(amplitudes) ** 2, axis=-1))
    qml.StatePrep(amplitudes / norm[..., None], [2, 0])
    qml.QubitUnitary(qml.Rot.compute_matrix(*w[1, 0]), 0)
    qml.CNOT([0, 1])
    return qml.expval(qml.X(0) @ qml.Y(1) @ qml.X(2)), qml.probs([1])


def dynamic(x, w):
    layers(x, w)
    outcome = qml.measure(0, reset=True)
    qml.cond(outcome, qml.RY)(w[1, 0, 0], 1)
    return qml.expval(qml.X(1)), qml.probs([0, 1]), qml.var(outcome)


def postselected(x, w):
    layers(x[0], w)
    qml.cond(qml.measure(0, reset=True), qml.RY)(x[1, 0], 1)
    qml.measure(2, postselect=1)
    return qml.expval(qml.X(1)), qml.probs([0, 1])


def only_rotated(x, w):
    layers(x, w)
    outcome = qml.measure(1)
    return qml.probs(op=qml.X(0)), qml.expval(outcome)


def loss_of(node):
    def loss(x, w):
        parts = (qml.math.real(part * (1 + 2j)) for part in node(x, w))
        return sum(qml.math.sum(qml.math.sin(part + 0.3)) for part in parts)

    return loss


def with_autograd(loss):
    return qml.grad(loss)(qml.numpy.array(X), qml.numpy.array(W))


def with_torch(loss):
    arguments = torch.tensor(X, requires_grad=True), torch.tensor(W, requires_grad=True)
    return torch.autograd.grad(loss(*arguments), arguments)


def with_jax(loss):
    return jax.jit(jax.grad(loss, (0, 1)))(X, W)


def node(function, name="qvmap.qubit", **options):
    return qml.QNode(function, qml.device(name), **options)


@pytest.mark.parametrize(
    "function",
    [
        values,
        of_the_state,
        trained_observables,
        trained_arrays,
        dynamic,
        postselected,
        only_rotated,
    ],
)
def test_each_framework_gets_backprops_gradient(function):
    wanted = with_torch(loss_of(node(function, "default.qubit")))
    for framework in with_autograd, with_torch, with_jax:
        ours = framework(loss_of(node(function, diff_method="adjoint")))
        for one, other in zip(ours, wanted, strict=True):
            np.testing.assert_allclose(one, other, atol=1e-9, err_msg=framework.__name__)


def simple(x, w):
    for wire in range(3):
        qml.RY(x[..., wire], wire)
        qml.RX(w[wire], wire)
    qml.CNOT([0, 1])
    qml.CZ([1, 2])
    return qml.expval(qml.Z(1) @ qml.Y(2)), qml.probs([1])


@pytest.mark.parametrize("device_vjp", [False, True])
def test_jacobians_of_a_trained_broadcast_keep_the_rows_apart(device_vjp):
    def probs_of(circuit):
        return lambda x, w: circuit(x, w)[1]

    ours, w = probs_of(node(simple, device_vjp=device_vjp)), W[0, 0]
    wanted = qml.jacobian(probs_of(node(simple, "default.qubit")), (0, 1))(X, w)
    for jacobian in qml.jacobian, jax.jacrev, jax.jacfwd:
        arguments = (X, w) if jacobian is qml.jacobian else (jnp.array(X), jnp.array(w))
        for one, other in zip(jacobian(ours, (0, 1))(*arguments), wanted, strict=True):
            np.testing.assert_allclose(one, other, atol=1e-12)


def counted(function, *arguments):
    before = qvmap.counters()
    result = jax.block_until_ready(function(*arguments))
    after = qvmap.counters()
    return result, after.compiles - before.compiles, after.runs - before.runs


def test_a_broadcast_is_one_run_and_its_structure_one_compile():
    def circuit(x):
        qml.IsingXY(x, ["only", "here"])
        return qml.probs()

    assert counted(node(circuit), np.arange(100.0))[1:] == (1, 1)
    assert counted(node(circuit), np.arange(7.0))[1:] == (0, 1)
    assert counted(node(circuit, diff_method=None), 0.5)[1:] == (0, 1)


def test_shifted_tapes_are_one_run():
    def gradient(method, name="qvmap.qubit"):
        circuit = node(simple, name, diff_method=method)
        return qml.grad(lambda w: circuit(X, w)[0].sum())(qml.numpy.array(W[0, 0]))

    wanted = gradient("backprop", "default.qubit")
    for method in "parameter-shift", "adjoint", "best":
        ours, _, runs = counted(gradient, method)
        assert runs == 2
        np.testing.assert_allclose(ours, wanted, atol=1e-12)


def test_jax_vmap_of_a_qnode_is_one_run_each_way():
    def loss(circuit):
        return lambda w: sum(p.std() for p in jax.vmap(circuit, (0, None))(jnp.array(X), w))

    w = jnp.array(W[0, 0])
    ours, _, runs = counted(jax.jit(jax.grad(loss(node(simple)))), w)
    assert runs == 2
    np.testing.assert_allclose(ours, jax.jit(jax.grad(loss(node(simple, "default.qubit"))))(w))


def test_second_derivatives_and_shots_fall_back_to_shifts():
    def circuit(x):
        qml.RX(x, 0)
        return qml.expval(qml.Z(0))

    x = qml.numpy.array(0.4)
    assert qml.grad(qml.grad(node(circuit, max_diff=2)))(x) == pytest.approx(-np.cos(x))
    assert qml.grad(node(circuit, shots=10**6))(x) == pytest.approx(-np.sin(x), abs=0.01)
    with pytest.raises(qml.exceptions.QuantumFunctionError, match="does not support adjoint"):
        node(circuit, shots=10, diff_method="adjoint")(x)


def test_a_second_derivative_without_max_diff_is_right_or_refused():
    def circuit(x, y):
        qml.RX(x, 0)
        qml.RY(y, 0)
        return qml.expval(qml.Z(0))

    ours = node(circuit)
    mixed = qml.grad(lambda y: qml.grad(ours, 0)(0.4, y), 0)(qml.numpy.array(0.9))
    assert mixed == pytest.approx(np.sin(0.4) * np.sin(0.9))
    x = torch.tensor(0.4, requires_grad=True)
    with pytest.raises(qml.exceptions.DeviceError, match="max_diff=2"):
        torch.autograd.grad(ours(x, 0.9), x, create_graph=True)
    with pytest.raises(qvmap.UnsupportedError, match="max_diff=2"):
        jax.hessian(ours)(0.4, 0.9)


def test_a_coefficient_of_one_has_a_gradient_and_a_single_row_keeps_its_axis():
    def circuit(x, w):
        qml.RX(x, 0)
        return qml.expval(qml.Hamiltonian(w, [qml.Z(0)]))

    x, w = np.array([0.4]), torch.ones(1, requires_grad=True)
    value = node(circuit)(x, w)
    assert value.shape == (1,)
    np.testing.assert_allclose(*torch.autograd.grad(value, w), np.cos(x), rtol=1e-6)
    ours = qml.grad(lambda w: node(circuit)(x, w)[0])(qml.numpy.ones(1))
    np.testing.assert_allclose(ours, np.cos(x))


def test_coefficients_that_are_not_differentiated_stay_one_observable():
    hamiltonian = qml.Hamiltonian(qml.numpy.array([0.5, 2]), [qml.Z(0), qml.Y(0)])

    def circuit(x):
        qml.RX(x, 0)
        return qml.expval(hamiltonian)

    ours, x = node(circuit), qml.numpy.array(0.4)
    (tape,), _ = qml.workflow.construct_batch(ours, "device")(x)
    assert len(tape.measurements) == 1
    assert qml.grad(ours)(x) == pytest.approx(-0.5 * np.sin(0.4) - 2 * np.cos(0.4))


def test_a_special_unitary_trains_under_jit():
    def circuit(w):
        qml.SpecialUnitary(w, 0)
        return qml.expval(qml.Z(0))

    gradient = jax.jit(jax.grad(node(circuit)))(jnp.array([0.3, 0, 0]))
    np.testing.assert_allclose(gradient, [-2 * np.sin(0.6), 0, 0], atol=1e-12)


def test_a_torch_layer_trains_on_a_batch():
    def circuit(inputs, w):
        layers(inputs, w)
        return [qml.expval(qml.Z(wire)) for wire in range(3)]

    gradients = []
    for name in "qvmap.qubit", "default.qubit":
        torch.manual_seed(0)
        layer = qml.qnn.TorchLayer(node(circuit, name), {"w": W.shape})
        model = torch.nn.Sequential(torch.nn.Linear(3, 3), layer)
        model(torch.tensor(X, dtype=torch.float32)).square().sum().backward()
        gradients.append([parameter.grad for parameter in model.parameters()])
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=0)


def test_the_devices_own_derivative_calls_agree_with_each_other():
    device = qml.device("qvmap.qubit")
    a, b = np.array([0.3, 0.8]), 0.5
    tapes = [
        qml.tape.QuantumScript(
            [qml.RY(a * k, 0), qml.RX(0.1, 1), qml.RX(b, 0)],
            [qml.expval(qml.Z(0))],
            trainable_params=[0, 2],
        )
        for k in (1, 2)
    ]
    by_a, by_b = -np.sin(2 * a) * np.cos(b), -np.cos(2 * a) * np.sin(b)
    jacobians, _, runs = counted(device.compute_derivatives, tapes)
    assert runs == 1
    np.testing.assert_allclose(jacobians[1][0], np.diag(by_a))
    np.testing.assert_allclose(jacobians[1][1], by_b)
    weights = np.array([2.0, -1.0])
    np.testing.assert_allclose(
        device.compute_jvp(tapes[1], (weights, 3)), weights * by_a + 3 * by_b
    )
    first, second = device.compute_vjp(tapes[1], weights)
    np.testing.assert_allclose(first, weights * by_a)
    np.testing.assert_allclose(second, weights @ by_b)


def test_a_trainable_observable_is_refused_outside_a_qnode():
    tape = qml.tape.QuantumScript([qml.RX(0.1, 0)], [qml.expval(2.0 * qml.Z(0))])
    with pytest.raises(qml.exceptions.DeviceError, match="parameter of an observable is trainable"):
        qml.device("qvmap.qubit").compute_derivatives(tape)


def test_jit_reaches_the_device_and_changes_no_bit():
    def probs(jit):
        @qml.qnode(qml.device("qvmap.qubit", wires=3, device="cpu", jit=jit))
        def circuit(angles):
            qml.RY(angles, 0)
            qml.CRX(angles, [0, 1])
            return qml.probs()

        return circuit(np.linspace(0, 1, 5)).tobytes()

    before = qvmap.counters().jit_compiles
    assert probs("on") == probs("off")
    assert qvmap.counters().jit_compiles == before + 1
    with pytest.raises(qvmap.InputError, match="jit"):
        probs("always")
