import numpy as np
import qvmap
from numpy.testing import assert_allclose, assert_array_equal
from plain_simulator import PAIR, pair_probs

SHOTS = 4000
FIVE_SIGMA = 5 / np.sqrt(SHOTS)  # of a mean of values from -1 to 1


def test_samples_follow_the_probabilities(pair, table):
    samples = pair.sample(table, SHOTS, seed=1)
    assert (samples.shape, samples.dtype) == ((5, SHOTS), np.int64)
    frequencies = [np.bincount(row, minlength=4) / SHOTS for row in samples]
    assert_allclose(frequencies, pair_probs(table), atol=FIVE_SIGMA / 2)


def test_a_seed_fixes_the_shots_for_any_threads_and_chunks(pair, table):
    samples = pair.sample(table, 200, seed=7)
    assert_array_equal(qvmap.compile(PAIR, threads=1).sample(table, 200, seed=7), samples)
    function = pair.prepare(qvmap.Samples(), shots=200)
    assert_array_equal(function(table[2:], seed=7, first_row=2)[0], samples[2:])
    assert (pair.sample(table, 200, seed=8) != samples).any()
    assert (pair.sample(table, 200) != pair.sample(table, 200)).any()


def test_counts_are_the_samples_in_binary(pair, table):
    for row, counts in zip(
        pair.sample(table, 50, seed=3), pair.counts(table, 50, seed=3), strict=True
    ):
        assert counts == {f"{n:02b}": count for n, count in enumerate(np.bincount(row)) if count}
    assert pair.counts([np.pi, 0], 9) == [{"01": 9}]
    assert pair.counts([np.pi, 0], 9, bit_order="msb") == [{"10": 9}]
    assert pair.counts([np.pi, 0], 9, qubits=[0]) == [{"1": 9}]


def test_estimates_are_near_and_not_exact(pair, table):
    for method, arguments in [(pair.probs, ()), (pair.expval, ["X0"]), (pair.variance, ["Y1"])]:
        error = abs(method(table, *arguments, shots=SHOTS, seed=2) - method(table, *arguments))
        assert 1e-6 < error.max() < FIVE_SIGMA


def test_outcomes_past_63_bits_are_words():
    circuit = qvmap.Circuit(2, 70)
    circuit.x(1)
    for bit in range(70):
        circuit.measure_into(int(bit in (0, 63, 65)), bit)
    program = qvmap.compile(circuit)
    assert program.sample(None, 2).tolist() == [[[2**63 + 1, 2]] * 2]
    assert program.counts(None, 2) == [{f"{2**65 + 2**63 + 1:070b}": 2}]
