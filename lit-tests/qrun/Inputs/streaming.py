"""Threads and the memory limit change how rows are chunked, and nothing in the result."""

import json

import numpy as np
from helpers import entangling_circuit, probabilities, qrun, run_tests


def profile_of(*arguments):
    return json.loads(qrun(*arguments, "--profile=json").said)


def test_results_are_the_same_bit_for_bit():
    # At 11 qubits, a chunk alone would be few enough rows for another plan.
    shapes = (5, 9001, ["1M", "3M"]), (11, 70, ["600K"]), (15, 37, ["3M", "7M"])
    for qubits, rows, limits in shapes:
        for precision in ("f64", "f32"):
            job = [entangling_circuit(qubits), f"--sweep=a=0:3:{rows}", "--precision", precision]
            expected = probabilities(*job, "--threads", 1)
            np.testing.assert_allclose(expected.sum(axis=1), 1, atol=1e-4)
            for threads in (2, 3, 8):
                assert (probabilities(*job, "--threads", threads) == expected).all()
            for limit in limits:
                assert (probabilities(*job, "--memory-limit", limit) == expected).all()
            assert profile_of(*job, "--memory-limit", limits[0])["chunk_rows"] < rows


def test_text_and_bars_are_the_same_too():
    job = [entangling_circuit(5), "--sweep=a=0:3:9001"]
    for flags in ([], ["--format=csv"], ["--format=json"]):
        expected = qrun(*job, *flags, "--threads=1").stdout
        assert qrun(*job, *flags, "--threads=5", "--memory-limit=1M").stdout == expected


def test_the_profile_accounts_for_the_run():
    profile = profile_of(entangling_circuit(5), "--sweep=a=0:3:100", "--threads=3", "--device=cpu")
    seconds = profile["seconds"]
    stages = ["parse", "compile", "plan", "compute", "transfer", "wait", "write"]
    assert list(seconds) == [*stages, "total"]
    assert min(seconds.values()) >= 0
    assert sum(seconds[stage] for stage in stages) <= seconds["total"]
    assert (profile["compiles"], profile["cache_hits"], profile["device"]) == (1, 0, "cpu")
    assert (profile["rows"], profile["threads"]) == (100, 3)
    assert profile["peak_bytes"] > 2**20


run_tests(globals())
