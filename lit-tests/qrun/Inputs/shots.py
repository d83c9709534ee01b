"""--shots: outcomes in arrays, and counts of the same shots everywhere else."""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
from helpers import (
    TWO,
    as_csv,
    as_json,
    entangling_circuit,
    expect_close,
    expect_error,
    probabilities,
    qrun,
    run_tests,
)

SWEEP = [TWO, "--sweep=a=0:2:3", "--set=b=1"]


def counted(samples, bits):
    return [dict(Counter(f"{outcome:0{bits}b}" for outcome in row)) for row in samples]


def test_outcomes_are_column_numbers_with_the_right_frequencies():
    for flags in ([], ["--bit-order=msb", "--precision=f32"], ["--qubits=1"]):
        exact = probabilities(*SWEEP, *flags)
        samples = probabilities(*SWEEP, *flags, "--shots=2e4", "--seed=1")
        assert (samples.dtype, samples.shape) == (np.int64, (3, 20000))
        found = [np.bincount(row, minlength=exact.shape[1]) / 20000 for row in samples]
        expect_close(found, exact, 0.018)


def test_every_format_counts_the_same_shots():
    job = [*SWEEP, "--shots=500", "--seed=18446744073709551615"]
    samples = probabilities(*job)
    counts = np.array([np.bincount(row, minlength=4) for row in samples])
    header, rows = as_csv(*job)
    assert header == ["a", "b", "count(00)", "count(01)", "count(10)", "count(11)"]
    assert (np.array(rows, dtype=int)[:, 2:] == counts).all()
    document = as_json(*job)
    assert (document["shots"], document["seed"]) == (500, 2**64 - 1)
    assert [row["counts"] for row in document["rows"]] == counted(samples, 2)
    assert f"  10  {counts[0, 2]:3}  {counts[0, 2] / 500:.6f}" in qrun(*job).stdout.decode()
    kept = [*job, "--outcome=10", "--outcome=01"]
    assert (probabilities(*kept, "--plot=plot.svg") == counts[:, [2, 1]]).all()
    assert "frequency(10)" in Path("plot.svg").read_text()
    assert as_json(*kept)["rows"][0]["counts"] == {"10": counts[0, 2], "01": 0}


def test_chunks_and_threads_change_no_shot():
    for flags in ([], ["--expval=X0 + Z1 Z2", "--variance=Y1"]):
        job = [entangling_circuit(4), "--sweep=a=0:3:5000", "--shots=50", "--seed=5", *flags]
        whole = probabilities(*job, "--threads=1")
        profile = qrun(*job, "--threads=3", "--memory-limit=96K", "--profile=json", "-o", "cut.npy")
        assert json.loads(profile.said)["runs"] > 1
        assert (np.load("cut.npy") == whole).all()
        assert (probabilities(*job, "--seed=6") != whole).any()


def test_a_fresh_seed_is_told_and_repeats_the_run():
    job = [*SWEEP, "--shots=100"]
    (seed,) = re.findall(r"--seed (\d+) repeats", qrun(*job, "-o", "first.npy").said)
    assert (probabilities(*job, "--seed", seed) == np.load("first.npy")).all()
    profile = json.loads(qrun(*job, "-o", "second.npy", "--profile=json").said)
    assert profile["seed"] != int(seed)
    assert (probabilities(*job, "--seed", profile["seed"]) == np.load("second.npy")).all()
    document = as_json(*job)
    assert as_json(*job, "--seed", document["seed"]) == document
    shown = qrun(*job).stdout.decode()
    assert qrun(*job, "--seed", re.findall(r"seed (\d+)", shown)[0]).stdout.decode() == shown


def test_observables_become_estimates():
    flags = [*SWEEP, "--expval=X0 + Z1", "--variance=Z0"]
    exact, estimate = probabilities(*flags), probabilities(*flags, "--shots=1e4", "--seed=1")
    expect_close(estimate, exact, 0.07)
    assert np.abs(estimate - exact).max() > 1e-4


def test_counts_of_very_many_shots_need_no_room_for_each():
    job = [*SWEEP, "--shots=1e8", "--seed=1", "--memory-limit=16M"]
    counts = np.array(as_csv(*job)[1], dtype=int)[:, 2:]
    assert (counts.sum(axis=1) == 10**8).all()
    expect_close(counts / 1e8, probabilities(*SWEEP), 3e-4)
    assert (probabilities(*job, "--outcome=10") == counts[:, [2]]).all()
    expect_error("fewer --shots", *job, "-o", "result.npy")


def test_wide_outcomes_get_a_line_each():
    job = [entangling_circuit(13), "--sweep=a=1:2:2", "--shots=300", "--seed=2"]
    header, lines = as_csv(*job)
    assert header == ["row", "a", "outcome", "count"]
    assert lines == [
        [str(row), str(row + 1), f"0b{bits}", str(count)]
        for row, counts in enumerate(counted(probabilities(*job), 13))
        for bits, count in sorted(counts.items())
    ]


run_tests(globals())
