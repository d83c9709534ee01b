"""The derivatives of circuits and of the code around them, against central differences of the same
Python on default.qubit."""

import catalyst
import harness
import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
from catalyst import for_loop, grad, jacobian, value_and_grad, vmap

RNG = np.random.default_rng(5)
W, X, Y = RNG.normal(size=3), RNG.normal(size=(4, 2)), RNG.normal(size=4)


def gates(w, x):
    qml.RX(x[0], 0)
    qml.RY(qml.math.tanh(w[0]) * x[1], 1)
    qml.CNOT([0, 1])
    qml.RY(w[1] ** 2, 1)
    qml.CRX(w[2] + w[1], [1, 0])


def energy(w, x):
    gates(w, x)
    return qml.expval(qml.Z(0) @ qml.Z(1) + 0.5 * qml.X(1))


def probs(w, x):
    gates(w, x)
    return qml.probs()


def pair(w, x):
    gates(w, x)
    return qml.expval(qml.Z(0)), qml.expval(qml.X(1))


def ours(circuit, diff_method="parameter-shift"):
    return qml.QNode(circuit, qml.device("lightning.qubit", wires=2), diff_method=diff_method)


def theirs(circuit):
    return qml.QNode(circuit, qml.device("default.qubit", wires=2), interface=None)


def rows(node):
    return vmap(node, in_axes=(None, 0))


def loop(node):
    return lambda w, x: np.array([node(w, row) for row in x])


def differences(function, point, step=1e-5):
    moves = step * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [np.subtract(function(point + move), function(point - move)) for move in moves]
    return np.moveaxis(slopes, 0, -1).reshape(*np.shape(slopes[0]), *point.shape) / (2 * step)


def check(program, args, expected, runs):
    run = harness.run_profiled(program, *args)
    assert len(run.results) == len(expected)
    for result, wanted in zip(run.results, expected, strict=True):
        assert result.shape == np.shape(wanted)
        np.testing.assert_allclose(result, wanted, 0, 2e-6)
    assert run.profile["runs"] == runs


@pytest.mark.parametrize("diff_method", ["adjoint", "parameter-shift"])
def test_the_gradient_of_a_mean_squared_error_is_one_run(diff_method):
    def loss(predict):
        return lambda w, x: ((predict(w, x) - Y) ** 2).mean()

    plain = loss(loop(theirs(energy)))
    expected = [plain(W, X), differences(lambda w: plain(w, X), W)]
    traced = loss(rows(ours(energy, diff_method)))
    check(lambda w, x: value_and_grad(traced)(w, x), (W, X), expected, runs=1)


def test_probabilities_take_a_run_forwards_and_one_product():
    def loss(predict):
        return lambda w, x: (qml.math.log(predict(2 * w, qml.math.sin(x))[:, 1:]) * w).sum()

    plain = loss(loop(theirs(probs)))
    expected = [differences(lambda w: plain(w, X), W), differences(lambda x: plain(W, x), X)]
    check(lambda w, x: grad(loss(rows(ours(probs))), argnums=(0, 1))(w, x), (W, X), expected, 2)


def test_a_vmap_of_gradients_is_one_run():
    plain = theirs(energy)
    expected = [
        [differences(lambda w, x=x: plain(w, x), W) for x in X],
        [differences(lambda x: plain(W, x), x) for x in X],
    ]
    check(lambda w, x: rows(grad(ours(energy), argnums=(0, 1)))(w, x), (W, X), expected, runs=1)


@pytest.mark.parametrize(("method", "runs"), [("auto", 1), ("fd", 2)])
def test_the_jacobian_of_a_vmap_with_several_results(method, runs):
    expected = differences(lambda w: loop(theirs(pair))(w, X).T, W)
    check(lambda w, x: jacobian(rows(ours(pair)), method=method)(w, x), (W, X), expected, runs)


def test_products_with_a_jacobian():
    cotangent, tangent = RNG.normal(size=(4, 4)), RNG.normal(size=3)
    plain = loop(theirs(probs))
    values, slopes = plain(W, X), differences(lambda w: plain(w, X), W)

    def program(w, x):
        mapped = rows(ours(probs))
        pulled = catalyst.vjp(mapped, (w, x), (cotangent,), argnums=0)
        return pulled, catalyst.jvp(mapped, (w, x), (tangent,), argnums=0)

    check(program, (W, X), [values, np.tensordot(cotangent, slopes), values, slopes @ tangent], 3)


def test_nested_maps_along_other_axes_with_code_in_each_row():
    table = RNG.normal(size=(3, 2))

    def row(node):
        return lambda w, x: qml.math.exp(node(w * x[0], x)) * w[2]

    def traced(table, x):
        inner = vmap(row(ours(energy)), in_axes=(1, None))
        return jnp.sum(vmap(inner, in_axes=(None, 0), out_axes=1)(table, x) * Y)

    def plain(table):
        return sum(loop(row(theirs(energy)))(w, X) @ Y for w in table.T)

    check(lambda t, x: grad(traced)(t, x), (table, X), [differences(plain, table)], runs=1)


def test_circuits_that_feed_each_other_in_a_loop_and_a_branch():
    def traced(w):
        node = ours(energy)
        step = for_loop(0, 3, 1)(lambda i, x: jnp.array([node(w, x), x[0]]))
        x = step(X[0])
        branch = catalyst.cond(x[0] < 9)(lambda: node(w, x))
        branch.otherwise(lambda: 0.0)
        return branch()

    def plain(w):
        x = X[0]
        for _ in range(4):
            x = np.array([theirs(energy)(w, x), x[0]])
        return x[0]

    (result,) = harness.run(lambda w: grad(traced)(w), W)
    np.testing.assert_allclose(result, differences(plain, W), 0, 1e-7)


def test_loops_branches_and_constant_wires_in_the_circuit():
    edges = jnp.array([[0, 1], [1, 0]])

    def traced(w, x):
        @for_loop(0, 2, 1)
        def layer(i):
            qml.IsingXX(w[i] * x[i], [edges[i, 0], edges[i, 1]])
            qml.RY(w[i], edges[i, 0])

        qml.H(0)
        layer()
        catalyst.cond(x[0] > 0)(lambda: catalyst.adjoint(qml.RX(w[2], 1)) and None)()
        return qml.expval(qml.Z(1))

    def plain(w, x):
        qml.H(0)
        for i in range(2):
            qml.IsingXX(w[i] * x[i], [i, 1 - i])
            qml.RY(w[i], i)
        qml.RX(-w[2] if x[0] > 0 else 0, 1)
        return qml.expval(qml.Z(1))

    assert 0 < np.sum(X[:, 0] > 0) < len(X)
    expected = [differences(lambda w: loop(theirs(plain))(w, X), W)]
    check(lambda w, x: jacobian(rows(ours(traced)))(w, x), (W, X), expected, runs=1)


def test_by_a_prepared_state_and_an_observables_coefficients():
    def circuit(v):
        qml.StatePrep(v[:4] / qml.math.sqrt((v[:4] ** 2).sum()) * np.exp(1j * Y), [0, 1])
        qml.H(0)
        return qml.expval(qml.Hamiltonian([v[4], v[5] ** 2], [qml.Z(0), qml.Y(1)]))

    point = RNG.normal(size=6)
    program = lambda v: grad(ours(circuit, "adjoint"))(v)  # noqa: E731
    check(program, (point,), [differences(theirs(circuit), point)], runs=1)


def test_rows_in_chunks():
    """The temporaries of all rows would pass the budget, and the last chunk is short."""
    wires, count = 14, 301

    @qml.qnode(qml.device("lightning.qubit", wires=wires), diff_method="parameter-shift")
    def node(angle):
        qml.RY(angle, 0)
        return qml.probs()

    def total(w, x):
        return jnp.sum(vmap(lambda x: node(w * x)[0])(x))

    x = np.linspace(0, 1, count)
    run = harness.run_profiled(lambda w, x: grad(total, argnums=(0, 1))(w, x), 0.7, x)
    np.testing.assert_allclose(run.results[0], -np.sin(0.7 * x) @ x / 2)
    np.testing.assert_allclose(run.results[1], -np.sin(0.7 * x) * 0.7 / 2, atol=1e-14)
    assert 1 < run.profile["runs"] <= 6


def test_a_tape_is_an_error_and_has_finite_differences():
    def circuit(x, wire):
        qml.RX(x, wire)
        return qml.expval(qml.Z(0))

    def program(method):
        return lambda x, wire: grad(ours(circuit), method=method)(x, wire)

    message = harness.error_of(harness.run, program("auto"), 0.4, 0)
    assert 'only the run decides; make them constants, or use method="fd"' in message
    np.testing.assert_allclose(harness.run(program("fd"), 0.4, 0), [-np.sin(0.4)], 1e-6)


def test_a_hessian_by_differences_of_gradients():
    def circuit(x):
        qml.RX(x[0], 0)
        qml.RY(x[1], 0)
        return qml.expval(qml.Z(0))

    expected = jax.hessian(lambda x: jnp.prod(jnp.cos(x)))(X[0])
    check(lambda x: jacobian(grad(ours(circuit)), method="fd")(x), (X[0],), [expected], runs=2)


def test_under_program_capture():
    def program(w, x):
        return qml.grad(ours(energy, "adjoint"))(w, x)

    text = harness.export(program, W, X[0], capture=True)
    check(text, (W, X[0]), [differences(lambda w: theirs(energy)(w, X[0]), W)], runs=1)
