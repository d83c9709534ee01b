import numpy as np
import pytest
import qvmap
from numpy.testing import assert_allclose
from plain_simulator import differences, random_states

OBSERVABLES = ["Z0 X1 + 0.3*Y2", qvmap.Hermitian([[1, 2j], [-2j, 0]], 1)]


@pytest.fixture(scope="module")
def program():
    circuit = qvmap.Circuit(3)
    x, w = circuit.input("x"), circuit.input("w", 3)
    for qubit in range(3):
        circuit.u(w[qubit] * x, w[0], x.sin(), qubit)
        circuit.rzx(w[qubit], qubit, (qubit + 1) % 3)
    return qvmap.compile(circuit)


@pytest.fixture
def rows(rng):
    return rng.uniform(-2, 2, (5, 4))


def test_gradients_match_differences(program, rows):
    expected = differences(lambda t: program.expval(t, OBSERVABLES), rows)
    assert_allclose(program.grad(rows, OBSERVABLES), expected, atol=1e-7)
    values, gradients = program.value_and_grad(rows, OBSERVABLES, wrt=["w[2]", "x"])
    assert_allclose(values, program.expval(rows, OBSERVABLES))
    assert_allclose(gradients, expected[..., [3, 0]], atol=1e-7)
    assert_allclose(program.grad(rows, OBSERVABLES, wrt="w"), expected[..., 1:], atol=1e-7)


def test_gradients_start_from_a_rows_own_state(program, rows, rng):
    states = random_states(rng, 5, 8)
    expected = differences(lambda t: program.expval(t, OBSERVABLES, initial_state=states), rows)
    assert_allclose(program.grad(rows, OBSERVABLES, initial_state=states), expected, atol=1e-7)


@pytest.mark.parametrize("choice", [{}, {"qubits": [2, 0]}, {"outcomes": ["011", "100"]}])
def test_products_with_probabilities(program, rows, rng, choice):
    jacobian = differences(lambda t: program.probs(t, **choice), rows)
    cotangents = rng.normal(size=jacobian.shape[:2])
    expected = np.einsum("rv,rvp->rp", cotangents, jacobian)
    assert_allclose(program.vjp(rows, cotangents, **choice), expected, atol=1e-7)
    shared = program.vjp(rows, cotangents[0], wrt="x", **choice)
    assert_allclose(shared, (cotangents[0] @ jacobian)[:, :1], atol=1e-7)


def test_a_derivative_spans_all_measurements(program, rows, rng):
    wanted = [qvmap.Expval(*OBSERVABLES), qvmap.Probs([1]), qvmap.Variance("Z0"), qvmap.State()]
    forward = program.prepare(wanted)

    def flat(arrays):
        return np.hstack([array.view(float) for array in arrays])

    expected = differences(lambda t: flat(forward(t)), rows)[..., [2, 0]]
    *values, jacobian = program.prepare(wanted, derivative="jacobian", wrt=[2, 0])(rows)
    assert_allclose(flat(values), flat(forward(rows)), atol=1e-14)
    assert_allclose(jacobian, expected, atol=1e-7)
    cotangents = [rng.normal(size=value.shape) for value in values[:3]] + [random_states(rng, 5, 8)]
    backward = program.prepare(wanted, derivative="vjp", wrt=[2, 0], values=False)
    (product,) = backward(rows, cotangents=cotangents)
    assert_allclose(product, np.einsum("rv,rvp->rp", flat(cotangents), expected), atol=1e-6)


def test_derivatives_by_nothing_are_empty(program, rows):
    values, gradients = program.value_and_grad(rows, OBSERVABLES, wrt=[])
    assert_allclose(values, program.expval(rows, OBSERVABLES))
    assert gradients.shape == program.grad(rows, OBSERVABLES, wrt=[]).shape == (5, 2, 0)
    assert program.vjp(rows, [1, 1], OBSERVABLES, wrt=[]).shape == (5, 0)
    assert qvmap.compile(qvmap.Circuit(1)).grad(None, "Z0").shape == (1, 1, 0)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda p, t: p.grad(t, "Z0", wrt="y"), "wrt: there is no input 'y'"),
        (lambda p, t: p.grad(t, "Z0", wrt=["w", 2]), r"wrt: 'w\[1\]' is listed twice"),
        (lambda p, t: p.grad(t, "Z0", wrt=4), "wrt: there is no column 4"),
        (lambda p, t: p.vjp(t, np.ones((5, 3)), OBSERVABLES), r"cotangents: .*\(rows, 2\)"),
        (lambda p, t: p.vjp(t, np.ones((4, 8))), "cotangents: expected 5 rows"),
        (lambda p, t: p.vjp(t, [1], "Z0", qubits=0), "qubits and outcomes"),
        (lambda p, t: p.prepare(qvmap.Probs(), derivative="vjp")(t), "cotangents: expected"),
        (lambda p, t: p.prepare(qvmap.Probs(), derivative="vjp", shots=5), "shots: derivatives"),
        (lambda p, t: p.prepare(qvmap.Probs(), wrt="x"), "derivative: wrt"),
        (lambda p, t: p.value_and_grad(t, "Z0", out=np.ones((5, 1))), "out: expected 2 array"),
    ],
)
def test_a_wrong_derivative_is_explained(program, rows, act, message):
    with pytest.raises(qvmap.InputError, match=f"^{message}"):
        act(program, rows)
