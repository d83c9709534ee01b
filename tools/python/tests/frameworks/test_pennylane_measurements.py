"""Measurements on qvmap.qubit against default.qubit's exact ones."""

import copy
import pickle

import numpy as np
import pennylane as qml
import pytest
import qvmap
import scipy.stats

MATRIX = np.array([[1, 2 - 1j, 0, 1j], [2 + 1j, 0, 1, 0], [0, 1, -1, 0.5], [-1j, 0, 0.5, 2]]) / 2
SUM = 0.5 * qml.X(0) @ qml.Y(2) - qml.Z(1) + 0.3 * qml.I(0) + qml.Y(0)
OBSERVABLES = [
    qml.Y(1),
    qml.H(2),
    qml.I(0),
    qml.X(0) @ qml.Z(2),
    SUM,
    qml.Hamiltonian([0.2, -1], [qml.H(0) @ qml.X(1), qml.Hermitian(MATRIX, [2, 0])]),
    qml.Hermitian(MATRIX, [2, 0]) @ qml.Y(1),
    qml.Projector([1, 0], [2, 0]),
    qml.Projector(np.array([0.6, 0.8j]), [1]),
    qml.SparseHamiltonian(SUM.sparse_matrix([2, 0, 1]), [1, 2, 0]),
]
ANGLES = [0.4, np.array([0.4]), np.array([0.4, 1.1, 2.5])]


def tape(angle, measurements, shots=None):
    gates = [qml.RY(angle, 1), qml.RX(0.9, 0), qml.CNOT([1, 2]), qml.Rot(0.3, 1, 2, 2), qml.T(0)]
    return qml.tape.QuantumScript([*gates, qml.CRY(1.3, [2, 0])], measurements, shots=shots)


def run(script, name="qvmap.qubit", **options):
    return qml.execute([script], qml.device(name, seed=1, **options))[0]


def assert_close(ours, wanted, tolerance):
    assert len(ours) == len(wanted)
    for one, other in zip(ours, wanted, strict=True):
        # For a sparse observable, default.qubit drops a batch axis of one row.
        assert np.shape(one) == np.shape(other) or (np.shape(one), np.shape(other)) == ((1,), ())
        np.testing.assert_allclose(one, other, atol=tolerance)


@pytest.mark.parametrize("angle", ANGLES)
@pytest.mark.parametrize("wires", [None, [2, "idle", 0, 1]])
def test_exact_measurements_agree(angle, wires):
    measurements = [
        *map(qml.expval, OBSERVABLES),
        *map(qml.var, OBSERVABLES[:-1]),
        qml.probs(),
        qml.probs([2, 0]),
        qml.probs(op=qml.X(2) @ qml.Y(0)),
        qml.state(),
        qml.density_matrix([2, 1]),
        qml.purity([0]),
        qml.vn_entropy([1]),
        qml.mutual_info([0], [1]),
        qml.measurements.ExpectationMP(eigvals=np.arange(4.0), wires=qml.wires.Wires([2, 1])),
    ]
    script = tape(angle, measurements)
    assert_close(run(script, wires=wires), run(script, "default.qubit", wires=wires), 1e-10)


def test_an_observable_on_many_wires_comes_from_the_state():
    vector = np.random.default_rng(0).normal(size=512)
    script = tape(ANGLES[2], [qml.expval(qml.Projector(vector / 22, range(9))), qml.probs([0])])
    assert_close(run(script), run(script, "default.qubit"), 1e-10)


@pytest.mark.parametrize("angle", ANGLES)
@pytest.mark.parametrize("others", [[], [qml.probs(op=qml.Y(1))]], ids=["direct", "by basis"])
def test_estimates_are_near_the_exact_values(angle, others):
    measurements = [
        *map(qml.expval, OBSERVABLES),
        *map(qml.var, OBSERVABLES[:-1]),
        qml.probs([2, 0]),
        *others,
    ]
    estimates = run(tape(angle, measurements, 40_000))
    exact = run(tape(angle, measurements), "default.qubit")
    assert_close(estimates, exact, 0.04)
    assert np.all(abs(estimates[0] - exact[0]) > 1e-7)


def test_samples_and_counts_are_of_the_same_shots():
    z, x = qml.Z(2) @ qml.Z(0), qml.X(1)
    measurements = [
        qml.sample(wires=[2, 0]),
        qml.counts(wires=[2, 0]),
        qml.sample(z),
        qml.sample(x),
    ]
    bits, counts, parities, signs = run(tape(ANGLES[2], measurements, 20_000))
    probabilities, means = run(tape(ANGLES[2], [qml.probs([2, 0]), qml.expval(x)]))
    np.testing.assert_array_equal(parities, (-1.0) ** bits.sum(axis=2))
    np.testing.assert_allclose(signs.mean(axis=1), means, atol=0.03)
    for row in range(3):
        seen = np.bincount(bits[row] @ [2, 1])
        assert counts[row] == dict(zip(["00", "01", "10", "11"], seen, strict=True))
        np.testing.assert_allclose(seen / 20_000, probabilities[row], atol=0.015)


def test_counts_have_pennylanes_keys():
    measurements = [qml.counts(all_outcomes=True), qml.counts(qml.Z(1)), qml.counts(qml.X(0))]
    script = qml.tape.QuantumScript([qml.X(1), qml.H(0), qml.H(0)], measurements, shots=50)
    everything, z, x = run(script)
    assert everything == {"00": 0, "01": 50, "10": 0, "11": 0}
    assert z == {-1: 50}
    assert set(x) == {-1, 1}


def test_a_shot_vector_gives_independent_parts():
    parts = run(tape(ANGLES[2], [qml.sample(), qml.expval(qml.Z(0))], [(30, 2), 5]))
    assert [bits.shape for bits, _ in parts] == [(3, 30, 3), (3, 30, 3), (3, 5, 3)]
    assert not np.array_equal(parts[0][0], parts[1][0])


def test_a_seed_repeats_a_devices_shots_and_its_calls_differ():
    device = qml.device("qvmap.qubit", seed=5, threads=1)
    script = tape(0.4, [qml.sample()], 40)
    twins = copy.deepcopy(device), pickle.loads(pickle.dumps(device))
    first = device.execute(script)
    assert not np.array_equal(first, device.execute(script))
    for twin in (*twins, qml.device("qvmap.qubit", seed=5, threads=2)):
        np.testing.assert_array_equal(twin.execute(script), first)


def test_a_shadow_is_one_batch():
    observables = [qml.X(1) @ qml.Y(2), qml.Y(0), qml.Z(2)]
    before = qvmap.counters()
    estimates = run(tape(1.1, [qml.shadow_expval(observables, seed=2)], 20_000))
    assert qvmap.counters().runs - before.runs == 1
    np.testing.assert_allclose(estimates, run(tape(1.1, map(qml.expval, observables))), atol=0.07)
    script = tape(1.1, [qml.classical_shadow([0, 2], seed=3)], 9)
    np.testing.assert_array_equal(run(script)[1], run(script, "default.qubit")[1])


def dynamic(x, postselect):
    qml.RY(x, 0)
    qml.RX(0.8, 1)
    qml.CNOT([0, 1])
    first = qml.measure(0, reset=True)
    qml.cond(first, qml.RY, qml.RX)(0.7, 0)
    second = qml.measure(1, postselect=postselect)
    qml.cond(first & ~second, qml.PSWAP)(0.3, [0, 1])
    number = first + 2 * second
    return qml.expval(qml.Z(0)), qml.expval(number), qml.var(number), qml.probs(op=[second, first])


@pytest.mark.parametrize("postselect", [None, 1])
@pytest.mark.parametrize(("shots", "tolerance"), [(None, 1e-12), (40_000, 0.03)])
def test_mid_circuit_measurements_need_no_spare_wires(postselect, shots, tolerance):
    ours = qml.QNode(dynamic, qml.device("qvmap.qubit", wires=2, seed=1), shots=shots)
    wanted = qml.QNode(dynamic, qml.device("default.qubit"))
    assert_close(ours(ANGLES[2], postselect), wanted(ANGLES[2], postselect), tolerance)


def test_a_hundred_rounds_of_measurement_take_no_further_qubits():
    @qml.qnode(qml.device("qvmap.qubit", wires=2, seed=1), shots=200)
    def circuit(x):
        outcomes = []
        for _ in range(100):
            qml.RY(x, 0)
            outcomes.append(qml.measure(0, reset=True))
            qml.cond(outcomes[-1], qml.X)(1)
        return qml.sample(outcomes), qml.sample(wires=1)

    outcomes, parity = circuit(ANGLES[2])
    np.testing.assert_array_equal(outcomes.sum(axis=2) % 2, parity[..., 0])
    np.testing.assert_allclose(outcomes.mean(axis=(1, 2)), np.sin(ANGLES[2] / 2) ** 2, atol=0.015)


@pytest.mark.parametrize("shots", [None, 10_000])
def test_a_measurement_collapses_even_if_nothing_follows(shots):
    @qml.qnode(qml.device("qvmap.qubit", seed=1), shots=shots)
    def circuit():
        qml.H(0)
        qml.measure(0)
        return qml.expval(qml.X(0))

    assert abs(circuit()) < 0.05


def test_a_mixture_has_a_density_matrix():
    def circuit():
        qml.H(0)
        qml.cond(qml.measure(0, reset=True), qml.RX)(1.0, 0)
        return qml.density_matrix(0)

    ours, wanted = (qml.QNode(circuit, qml.device(n))() for n in ("qvmap.qubit", "default.qubit"))
    np.testing.assert_allclose(ours, wanted, atol=1e-12)


@pytest.mark.parametrize(
    ("angle", "mode", "low", "high"),
    [(np.pi / 2, "hw-like", 430, 570), (np.pi / 2, "fill-shots", 1000, 1000), (0.0, None, 0, 0)],
)
def test_postselection_drops_shots_unless_they_are_filled(angle, mode, low, high):
    @qml.qnode(qml.device("qvmap.qubit", seed=1), shots=1000, postselect_mode=mode)
    def circuit():
        qml.RY(angle, 0)
        qml.CNOT([0, 1])
        qml.measure(0, postselect=1)
        return qml.sample(wires=1)

    assert low <= len(circuit()) <= high
    assert circuit().all()


def test_a_tape_that_was_not_preprocessed_runs():
    script = qml.tape.QuantumScript([qml.X(0), qml.QFT([0, 1])], [qml.purity([0]), qml.state()])
    assert_close(qml.device("qvmap.qubit").execute(script), run(script, "default.qubit"), 1e-12)


def test_a_bad_option_is_refused_at_once():
    with pytest.raises(qvmap.InputError, match="precision"):
        qml.device("qvmap.qubit", precision="half")


def test_complex_factors_of_an_observable_are_kept():
    hermitian = qml.Hermitian(MATRIX, [2, 0])
    observables = (1j * qml.Y(1)) @ (1j * hermitian), qml.X(0) @ qml.Z(0)
    script = tape(0.4, list(map(qml.expval, observables)))
    assert_close(run(script), run(script, "default.qubit"), 1e-12)


def test_a_shadow_of_broadcast_layers_has_a_row_for_each():
    layers = qml.StronglyEntanglingLayers(np.zeros((3, 1, 2, 3)), [0, 1])
    script = qml.tape.QuantumScript([layers], [qml.classical_shadow([0, 1])], shots=3)
    assert run(script).shape == (3, 2, 3, 2)


def test_a_key_of_jaxs_is_a_seed():
    import jax

    script = tape(0.4, [qml.sample()], 50)
    keys = jax.random.PRNGKey(1), jax.random.key(1), jax.random.key(2)
    a, b, c = (qml.execute([script], qml.device("qvmap.qubit", seed=key))[0] for key in keys)
    assert (a == b).all() and (a != c).any()


@pytest.mark.parametrize(("count", "shots"), [(3, None), (18, 4000)])
def test_a_majority_of_many_outcomes_is_a_condition(count, shots):
    @qml.qnode(qml.device("qvmap.qubit", seed=1), shots=shots)
    def circuit():
        votes = []
        for _ in range(count):
            qml.RY(1.4, 0)
            votes.append(qml.measure(0, reset=True) == 1)
        qml.cond(sum(votes[1:], votes[0]) > count // 2, qml.X)(1)
        return qml.probs(1)

    wanted = scipy.stats.binom.sf(count // 2, count, np.sin(0.7) ** 2)
    assert circuit()[1] == pytest.approx(wanted, abs=0.03 if shots else 1e-12)
