"""Circuits with early measurements, resets and conditions work with every kind of result."""

from collections import Counter

import numpy as np
from helpers import (
    as_csv,
    as_json,
    expect_close,
    expect_error,
    probabilities,
    qrun,
    run_tests,
    write_circuit,
)


def test_a_dynamic_circuit_may_have_more_bits_than_a_word():
    circuit = write_circuit(
        """qubit q; bit[70] c; x q; c[0] = measure q; reset q;
        for int i in [1:67] { c[i] = measure q; }
        for int i in [68:69] { h q; c[i] = measure q; reset q; }"""
    )
    job = [circuit, "--shots=200", "--seed=3"]
    words = probabilities(*job)
    assert (words.dtype, words.shape) == (np.uint64, (1, 200, 2))
    counts = Counter(f"{high:06b}{low:064b}" for low, high in words[0])
    assert sorted(counts) == [f"{top:02b}{1:068b}" for top in range(4)]
    assert as_json(*job)["rows"][0]["counts"] == counts
    assert {bits[2:]: int(count) for _, bits, count in as_csv(*job)[1]} == counts
    likeliest = max(counts, key=counts.get)
    assert probabilities(*job, "--outcome", likeliest) == counts[likeliest]
    assert likeliest in qrun(*job).stdout.decode()
    expect_error("--shots", circuit)


def test_teleportation_carries_each_row_s_initial_state():
    circuit = write_circuit(
        """qubit[3] q; bit[2] c; reset q[1]; h q[1]; cx q[1], q[2]; cx q[0], q[1]; h q[0];
        c[0] = measure q[0]; c[1] = measure q[1]; if (c[1]) x q[2]; if (c[0]) z q[2];"""
    )
    np.save("s.npy", np.kron([0, 1], [[0.6, 0.8j], [1, 0]]))
    job = [circuit, "--initial-state=s.npy", "--initial-qubits=0,1"]
    flags = ["--expval=Y2", "--expval=Z2"]
    expect_close(probabilities(*job, *flags), [[0.96, -0.28], [0, 1]])
    expect_close(probabilities(*job, *flags, "--shots=1e4", "--seed=1")[0], [0.96, -0.28], 0.05)
    expect_close(probabilities(*job), np.full((2, 4), 0.25))


def test_a_mixture_has_gradients_and_no_state():
    circuit = write_circuit(
        "input float a; qubit[2] q; bit c; ry(a) q[0]; c = measure q[0]; if (c) ry(a) q[1];"
    )
    a = np.linspace(0.5, 2, 4)
    job = [circuit, "--sweep=a=0.5:2:4"]
    expect_close(probabilities(*job, "--expval=Z1")[:, 0], 1 - (1 - np.cos(a)) ** 2 / 2)
    slopes = probabilities(*job, "--expval=Z1", "--grad")[:, 0, 0]
    expect_close(slopes, (np.cos(a) - 1) * np.sin(a))
    expect_error("no state in row 1 (index 0), where a = 0.5; ask for", *job, "--state")


run_tests(globals())
