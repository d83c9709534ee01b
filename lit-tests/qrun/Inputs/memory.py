"""Peak resident memory stays under the limit plus 100 MB, however large the table or the result."""

import json
from pathlib import Path

import numpy as np
from helpers import TWO, expect_close, product_probabilities, qrun, run_tests, write_circuit

LIMIT = 16 << 20
ALLOWED = LIMIT + 100_000_000


def run_within_limit(*arguments):
    said = qrun(*arguments, "--memory-limit", LIMIT, "--profile=json").said
    peak = json.loads(said.splitlines()[-1])["peak_bytes"]
    assert peak < ALLOWED, peak


def test_a_large_result_in_any_format():
    circuit = write_circuit("input float a; qubit[16] q; ry(a) q;")
    run_within_limit(circuit, "--sweep=a=0:3:601", "-o", "out.npy")
    result = np.load("out.npy", mmap_mode="r")
    assert result.nbytes > 2 * ALLOWED
    expect_close(result[::100], product_probabilities([[a / 2] * 16 for a in range(7)]))
    run_within_limit(circuit, "--sweep=a=0:3:601")
    run_within_limit(circuit, "--sweep=a=0:3:80", "--format=json", "-o", "/dev/null")


def test_a_large_table_in_either_format():
    rows = 8_000_000
    np.save("table.npy", np.ones((rows, 2)))
    assert Path("table.npy").stat().st_size > ALLOWED
    run_within_limit(TWO, "--params", "table.npy", "-o", "/dev/null")
    Path("table.csv").write_text("0.5,1.5\n" * rows)
    run_within_limit(TWO, "--params", "table.csv", "-o", "/dev/null")


def test_a_csv_result_with_lines_above_the_limit_reads_back():
    circuit = write_circuit("input float a; qubit[20] q; ry(a) q;")
    qrun(circuit, "--sweep=a=1:2:2", "-o", "wide.csv")
    run_within_limit(circuit, "--params=wide.csv", "--qubits=0", "-o", "out.npy")
    expect_close(np.load("out.npy"), product_probabilities([[1], [2]]))


run_tests(globals())
