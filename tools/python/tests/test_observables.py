import numpy as np
import pytest
import qvmap
from numpy.testing import assert_allclose
from plain_simulator import X, Z, apply, apply_paulis, random_states
from qvmap import Hermitian, PauliSum


@pytest.fixture
def measure(rng):
    """Checks an observable on a random state of 3 qubits, against what applies it."""
    program, state = qvmap.compile(qvmap.Circuit(3)), random_states(rng, 8)

    def check(observable, act):
        image = act(state)
        mean = np.vdot(state, image).real
        assert_allclose(program.expval(None, observable, initial_state=state), [[mean]])
        variance = np.vdot(image, image).real - mean**2
        assert_allclose(program.variance(None, observable, initial_state=state), [[variance]])

    return check


def test_all_spellings_are_the_same_sum(measure, tmp_path):
    terms = [(0.5, "XZ", (0, 2)), (-1, "Y", (1,)), (3, "", ())]
    path = tmp_path / "sum.txt"
    path.write_text("0.5 [X0 Z2] +\n-1 [Y1] +\n3 []\n")
    x0, y1, z2 = (PauliSum([(1, word)]) for word in ("X0", "Y1", "Z2"))
    for observable in [
        "0.5*X0 Z2 - Y1 + 3",
        "0.5*X0 Z2 - Y1 + 3.e0",
        "0.5*X0 Z2 - Y1 + 3 # as in sum.txt",
        path,
        str(path),
        PauliSum(terms),
        PauliSum([(0.5 + 0j, "X0 I1 Z2"), (np.float32(-1), {1: "Y"}), (3, "I")]),
        PauliSum.from_masks(
            [0.5, -1, 3], [[1, 0, 0], [0, 1, 0], [0] * 3], [[0, 0, 1], [0, 1, 0], [0] * 3]
        ),
        3 - y1 + x0 @ z2 / 2,
        sum([np.float64(0.5) * (z2 @ x0), -y1, PauliSum([(3, "")])]),
    ]:
        measure(observable, lambda state: apply_paulis(state, terms))


def test_thousands_of_terms(measure, rng):
    codes, factors = rng.integers(4, size=(3000, 3)), rng.normal(size=3000)
    totals = np.bincount(codes @ [16, 4, 1], factors)
    terms = [
        (total, ["IXZY"[c] for c in word if c], np.flatnonzero(word).tolist())
        for total, word in zip(totals, np.ndindex(4, 4, 4), strict=True)
    ]
    observable = PauliSum.from_masks(factors, codes & 1, codes & 2)
    measure(observable, lambda state: apply_paulis(state, terms))


def test_matrices(measure, rng):
    matrix = random_states(rng, 4, 4)
    matrix += matrix.conj().T
    measure(Hermitian(matrix, [2, 0]), lambda state: apply(state, matrix, [2, 0]))
    measure(matrix, lambda state: apply(state, matrix, [0, 1]))
    measure(
        2 * Hermitian(matrix, [2, 0]) @ PauliSum([(1, "X1")]) + 1,
        lambda state: 2 * apply(apply(state, X, [1]), matrix, [2, 0]) + state,
    )


def test_coefficients_and_matrices_may_be_a_rows_own(table):
    circuit = qvmap.Circuit(2)
    angle, weight = circuit.input("x", 2)
    matrix = circuit.complex_input("H", (2, 2))
    circuit.ry(angle, 0)
    observables = [weight * PauliSum([(3, "Z0")]), PauliSum([(weight, "X0")]), Hermitian(matrix, 0)]
    results = qvmap.compile(circuit).expval({"x": table, "H": X - Z}, observables)
    sine, cosine = np.sin(table[:, 0]), np.cos(table[:, 0])
    assert_allclose(results.T, [3 * table[:, 1] * cosine, table[:, 1] * sine, sine - cosine])


def test_a_mapping_is_one_sum_with_its_coefficients(pair, table):
    values = pair.expval(table, {"IZ": -0.5, "Z1": 1e-5, "II": 2})
    assert_allclose(values[:, 0], np.cos(table) @ [-0.5, 1e-5] + 2)


def test_a_changed_file_is_read_again(pair, table, tmp_path):
    path = tmp_path / "observable"
    for qubit in range(2):
        path.write_text(f"Z{qubit}")
        assert_allclose(pair.expval(table, path)[:, 0], np.cos(table[:, qubit]))


def test_equal_observables_share_a_plan(pair, table):
    before = qvmap.counters().plans
    for _ in range(3):
        pair.expval(table, ["Z0", PauliSum([(1, "Z1")]), X])
    assert qvmap.counters().plans == before + 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "Z0 + Z2", "observables:1:6: error: .*qubit 2"),
        (lambda: ["Z0", "Z0 +"], r"observables\[1\]:1:\d+: error: "),
        (lambda: ["Z0", PauliSum([(1, "Z2")])], r"observables\[1\]: there is no qubit 2"),
        (lambda: Hermitian(X, -1), "observables: there is no qubit -1"),
        (lambda: Hermitian([[0, 1], [2, 0]], 0), "observables: the matrix is not Hermitian"),
        (lambda: ["Z0", PauliSum([(np.nan, "Z1")])], r"observables\[1\]: .*not a number"),
        (lambda: {"Z0 + Z1": 2}, "observables: expected keys such as"),
        (lambda: {"Z0": 1j}, r"observables\['Z0'\]: expected a real coefficient"),
        (lambda: np.eye(3), r"observables: expected a matrix of the shape \(4, 4\)"),
        (list, "observables: expected at least one"),
        (lambda: qvmap.Observable("Z0"), "only the type of PauliSum, Hermitian"),
        (lambda: 3, "observables: expected text, a path"),
        (lambda: PauliSum([(1, "Z0"), (1j, "Z0")]), r"terms\[1\]: expected a real coefficient"),
        (lambda: PauliSum([(1, "Z0 X0")]), r"terms\[0\]: qubit 0 is listed twice"),
        (lambda: PauliSum([(1, "ZZ")]), "expected a word such as"),
        (lambda: PauliSum([(1, "ZQ", (0, 1))]), "expected I, X, Y or Z"),
        (lambda: PauliSum([(1, {0: "XZ", 1: ""})]), "expected I, X, Y or Z"),
        (lambda: PauliSum(["Z0"]), r"expected \(coefficient, word\)"),
        (lambda: PauliSum([(1, "Z0")]) @ Hermitian(X, 0), "share 0"),
        (lambda: PauliSum([(2 * qvmap.Circuit(1).input("t"), "Z0")]), "no arithmetic"),
        (lambda: PauliSum([(qvmap.Circuit(1).input("t", 3)[2], "Z0")]), "observables: .*column 2"),
    ],
)
def test_a_wrong_observable_is_explained(pair, table, make, message):
    with pytest.raises(qvmap.InputError, match=message):
        pair.expval(table, make())
