"""Shots and mid-circuit measurements. Every program is seeded, and a frequency may be off by five
standard deviations."""

import catalyst
import harness
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
from catalyst import cond, for_loop, measure, vmap

SHOTS = 4000
ANGLES = np.array([0.4, 1.3, 2.5])
ONES = np.sin(ANGLES / 2) ** 2


def node(circuit, shots=None, wires=3, **options):
    return qml.set_shots(qml.QNode(circuit, qml.device("lightning.qubit", wires), **options), shots)


def run(program, *args):
    return harness.run_profiled(harness.export(program, *args, seed=7), *args)


def assert_near(estimate, exact, shots=SHOTS, spread=0.5):
    assert np.shape(estimate) == np.shape(exact)
    np.testing.assert_allclose(estimate, exact, 0, 5 * spread / np.sqrt(shots))


def coin(angle):
    qml.RY(angle, 0)
    qml.X(2)
    return qml.sample()


def test_all_results_of_a_vmap_are_one_run():
    def circuit(angle):
        samples = coin(angle)
        counts, probs = qml.counts(wires=[2, 0]), qml.probs(wires=[0])
        others = qml.expval(qml.X(0)), qml.var(qml.Z(0))
        return samples, qml.sample(wires=[2, 1]), counts, probs, others

    done = run(vmap(node(circuit, SHOTS)), ANGLES)
    samples, part, outcomes, counts, probs, expval, variance = done.results
    assert done.profile["runs"] == 1
    assert samples.shape == (3, SHOTS, 3) and samples.dtype == counts.dtype == np.int64
    assert (samples[..., 1:] == [0, 1]).all() and (part == [1, 0]).all()
    ones = samples[..., 0].sum(axis=1)
    assert_near(ones / SHOTS, ONES)
    assert outcomes.tolist() == [[0, 1, 2, 3]] * 3
    assert counts.tolist() == [[0, 0, SHOTS - n, n] for n in ones]
    np.testing.assert_allclose(probs[:, 1], ones / SHOTS)
    assert_near(expval, np.sin(ANGLES), spread=1)
    assert_near(variance, np.sin(ANGLES) ** 2, spread=1)
    assert not np.allclose(expval, np.sin(ANGLES), 0, 1e-9)


def test_equal_rows_and_equal_calls_draw_their_own_shots():
    def program(x):
        def in_a_branch(_):
            branch = cond(x > 0)(lambda: node(coin, 64)(x))
            branch.otherwise(lambda: jnp.zeros((64, 3), int))
            return branch()

        doubled = vmap(lambda _: 2 * node(coin, 64)(x))(ANGLES)
        return jnp.concatenate([doubled // 2, vmap(in_a_branch)(ANGLES), node(coin, 64)(x)[None]])

    (samples,) = run(program, np.pi / 2).results
    assert len({row.tobytes() for row in samples}) == 7


def test_a_seed_repeats_the_shots():
    def draw(text, *flags):
        return harness.run(text, 1.5, flags=flags)[0].tobytes()

    seeded, free = (harness.export(node(coin, 128), 1.5, seed=seed) for seed in (7, None))
    assert draw(seeded) == draw(seeded) == draw(free, "--seed", "7") != draw(seeded, "--seed", "8")
    assert draw(free) != draw(free)


def test_shots_and_wires_that_only_the_run_knows():
    def program(shots, wire):
        def circuit():
            qml.X(wire)
            return qml.sample(), qml.counts(wires=[1])

        return node(circuit, shots)()

    text = harness.export(program, 5, 1)
    samples, _, counts = harness.run(text, 9, 1)
    assert samples.tolist() == [[0, 1, 0]] * 9 and counts.tolist() == [0, 9]
    assert "cannot take -2 shots" in harness.error_of(harness.run, text, -2, 1)


def test_the_gradient_under_shots_is_exact():
    def circuit(angle):
        qml.RY(angle, 0)
        return qml.expval(qml.Z(0))

    sampled = node(circuit, SHOTS, diff_method="parameter-shift")
    value, slope = run(lambda x: catalyst.value_and_grad(sampled)(x), 1.3).results
    assert_near(value, np.cos(1.3), spread=1)
    assert value * SHOTS == pytest.approx(round(float(value) * SHOTS))
    assert slope == pytest.approx(-np.sin(1.3))


def test_teleportation_is_exact_and_one_run():
    def circuit(angle):
        qml.RY(angle, 0)
        qml.H(1)
        qml.CNOT([1, 2])
        qml.CNOT([0, 1])
        qml.H(0)
        first, second = measure(0, reset=True), measure(1)
        cond(second)(lambda: qml.X(2) and None)()
        cond(first == 1)(lambda: qml.Z(2) and None)()
        return qml.expval(qml.X(2)), qml.probs()

    done = run(vmap(node(circuit)), ANGLES)
    np.testing.assert_allclose(done.results[0], np.sin(ANGLES))
    expected = [[(1 - p) / 2, p / 2] * 2 + [0] * 4 for p in ONES]
    np.testing.assert_allclose(done.results[1], expected, atol=1e-12)
    assert done.profile["runs"] == 1


def test_sums_of_outcomes_in_loops_and_branches():
    def circuit(angles):
        @for_loop(0, 3, 1)
        def count(i, total):
            qml.RY(angles[i], 0)
            return total + measure(0, reset=True)

        total = count(0)

        @cond((total % 2 == 1) & (total < 3))
        def again():
            qml.H(0)
            return measure(0)

        again.otherwise(lambda: False)
        qml.RX(0.5 * (total - 2 * again()), 1)
        return qml.expval(qml.Y(1))

    weights = np.polynomial.polynomial.polyfromroots(1 - 1 / ONES) * ONES.prod()
    means = -np.sin(0.5 * np.arange(4))
    means[1] = (means[1] - np.sin(-0.5)) / 2
    np.testing.assert_allclose(run(node(circuit), ANGLES).results, [weights @ means])


def test_one_shot_statistics_belong_together():
    def circuit(angle):
        qml.RY(angle, 0)
        outcome = measure(0)
        cond(outcome)(lambda: qml.X(1) and None)()
        return qml.sample(outcome), qml.sample(), qml.expval(outcome), qml.expval(qml.Z(1))

    done = run(vmap(node(circuit, 1000)), ANGLES)
    outcomes, samples, mean, expval = done.results
    assert (samples[..., 1] == outcomes.reshape(3, -1)).all() and not samples[..., 2].any()
    assert_near(mean, ONES, 1000)
    assert_near(expval, np.cos(ANGLES), 1000, spread=1)
    assert done.profile["runs"] == 1


def test_postselection_discards_shots():
    def circuit(angle):
        qml.RY(angle, 0)
        qml.CNOT([0, 1])
        measure(0, postselect=1)
        return qml.expval(qml.Z(1)), qml.probs(wires=[1])

    sampled = node(circuit, 200, mcm_method="one-shot", postselect_mode="hw-like")
    expval, probs = run(sampled, 1.3).results
    assert expval == -1 and probs.tolist() == [0, 1]
    assert "postselection needs shots" in harness.error_of(run, node(circuit), 1.3)


def test_outcomes_alone_need_no_shots():
    def circuit(angle):
        qml.RY(angle, 0)
        first = measure(0)
        cond(first)(lambda: qml.X(1) and None)()
        return first, 2 * measure(1)

    first, second = run(vmap(node(circuit)), np.full(SHOTS, 1.3)).results
    assert first.dtype == bool and (second == 2 * first).all()
    assert_near(first.mean(), ONES[1])


def beside_an_exact_result(x):
    return measure(0), qml.expval(qml.Z(0))


def through_tanh(x):
    qml.RX(jnp.tanh(x * measure(0)), 1)
    return qml.probs()


def until_success(x):
    catalyst.while_loop(lambda m: ~m)(lambda m: qml.H(0) and measure(0))(False)
    return qml.probs()


@pytest.mark.parametrize(
    ("circuit", "cause"),
    [
        (beside_an_exact_result, "only with shots"),
        (through_tanh, "code that a circuit cannot hold"),
        (until_success, "known at compile time"),
    ],
)
def test_what_a_circuit_cannot_do_with_an_outcome(circuit, cause):
    assert cause in harness.error_of(run, node(circuit), 0.5)
