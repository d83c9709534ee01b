"""Every format and every way to choose columns gives the numbers that arithmetic gives."""

import csv
import io
import itertools
import json
from pathlib import Path

import numpy as np
from helpers import (
    TWO,
    expect_close,
    expect_error,
    probabilities,
    product_probabilities,
    qrun,
    run_tests,
    write_circuit,
)

SWEEPS = ["--sweep", "a=-0.1:pi:7", "--sweep", "b=2:0.3:5"]
GRID = np.array(list(itertools.product(np.linspace(-0.1, np.pi, 7), np.linspace(2, 0.3, 5))))
EXPECTED = product_probabilities(GRID)


def test_the_last_sweep_varies_fastest():
    result = probabilities(TWO, *SWEEPS)
    assert result.dtype == np.float64
    expect_close(result, EXPECTED)
    swapped = probabilities(TWO, *SWEEPS[2:], *SWEEPS[:2])
    expect_close(swapped.reshape(5, 7, 4), EXPECTED.reshape(7, 5, 4).transpose(1, 0, 2))


def test_single_precision_gives_float32():
    result = probabilities(TWO, *SWEEPS, "--precision", "f32", "--device", "cpu")
    assert result.dtype == np.float32
    expect_close(result, EXPECTED, 1e-6)


def test_csv_and_json_hold_the_array_exactly():
    for precision in ("f64", "f32"):
        arguments = [TWO, *SWEEPS, "--precision", precision]
        array = probabilities(*arguments)
        qrun(*arguments, "-o", "out.CSV")
        header, *lines = csv.reader(Path("out.CSV").read_text().splitlines())
        assert header == ["a", "b", "p(00)", "p(01)", "p(10)", "p(11)"]
        cells = np.array(lines, dtype=float)
        assert (cells[:, :2] == GRID).all()
        assert (cells[:, 2:] == array).all()

        qrun(*arguments, "-o", "out.json")
        document = json.loads(Path("out.json").read_text())
        assert (document["inputs"], document["bits"]) == (["a", "b"], ["q[1]", "q[0]"])
        for row, (a, b), expected in zip(document["rows"], GRID, array, strict=True):
            assert row["inputs"] == {"a": a, "b": b}
            assert list(row["probabilities"]) == ["00", "01", "10", "11"]
            assert list(row["probabilities"].values()) == expected.tolist()


def test_a_csv_result_is_a_table_that_gives_itself():
    qrun(TWO, *SWEEPS, "-o", "first.csv")
    said = qrun(TWO, "--params", "first.csv", "-o", "second.csv").said
    assert said.count("warning") == 1
    assert Path("first.csv").read_bytes() == Path("second.csv").read_bytes()


def test_any_format_goes_to_standard_output():
    expect_close(np.load(io.BytesIO(qrun(TWO, *SWEEPS, "--format", "npy").stdout)), EXPECTED)
    assert len(json.loads(qrun(TWO, *SWEEPS, "--format", "json", "-o", "-").stdout)["rows"]) == 35
    for name in ("-", "/dev/stdout"):
        assert qrun(TWO, *SWEEPS, "-o", name).stdout.startswith(b"a,b,p(00)")


def test_a_table_of_no_rows_gives_a_result_of_none():
    Path("none.csv").write_text("a,b\n")
    assert probabilities(TWO, "--params", "none.csv").shape == (0, 4)
    assert json.loads(qrun(TWO, "--params", "none.csv", "--format", "json").stdout)["rows"] == []
    assert qrun(TWO, "--params", "none.csv").stdout.startswith(b"0 rows")


def test_msb_order_reverses_the_bits_of_a_column():
    arguments = [TWO, *SWEEPS, "--bit-order", "msb"]
    expect_close(probabilities(*arguments), product_probabilities(GRID[:, ::-1]))
    assert json.loads(qrun(*arguments, "--format", "json").stdout)["bits"] == ["q[0]", "q[1]"]


def test_outcomes_keep_their_order_and_qiskits_spelling():
    for order in ("lsb", "msb"):
        flags = ["--outcome", "10", "--outcome", "0 0", "--outcome", "01", "--bit-order", order]
        expect_close(probabilities(TWO, *SWEEPS, *flags), EXPECTED[:, [2, 0, 1]])
        assert qrun(TWO, *SWEEPS, *flags, "-o", "-").stdout.startswith(b"a,b,p(10),p(00),p(01)\n")


def test_an_outcome_may_have_the_unwritten_bits_that_qiskit_prints():
    circuit = write_circuit(
        """qubit[2] q; bit[2] c; bit[3] meas; ry(0.3) q[0]; ry(1.1) q[1];
        meas[0] = measure q[0]; meas[2] = measure q[1];"""
    )
    flags = ["--outcome", "100 00", "--outcome", "01"]
    expect_close(probabilities(circuit, *flags), product_probabilities([[0.3, 1.1]])[:, [2, 1]])
    assert qrun(circuit, *flags, "-o", "-").stdout.startswith(b"p(10),p(01)\n")
    expect_error("has a 1 for c[1], which is never written", circuit, "--outcome", "100 10")
    expect_error("--outcome 10 is listed twice", circuit, *flags, "--outcome", "10")
    expect_error("has 5 bits, but the result has 2", circuit, *flags, "--qubits", "0,1")


def test_qubits_count_in_declaration_order_whatever_is_measured():
    circuit = write_circuit(
        """qubit[2] q; qubit r; bit[2] c; ry(0.3) q[0]; ry(1.1) q[1]; ry(2.3) r;
        c[0] = measure r; c[1] = measure q[1];"""
    )
    expect_close(probabilities(circuit), product_probabilities([[2.3, 1.1]]))
    expect_close(probabilities(circuit, "--qubits", "0,2"), product_probabilities([[0.3, 2.3]]))
    expect_close(probabilities(circuit, "--qubits", "2,0"), product_probabilities([[2.3, 0.3]]))
    one = probabilities(circuit, "--qubits", "2,0", "--outcome", "01")
    expect_close(one, product_probabilities([[2.3, 0.3]])[:, [1]])


def test_physical_qubits_go_by_their_numbers():
    circuit = write_circuit("ry(0.3) $90; ry(1.1) $7; ry(2.3) $12;")
    expect_close(probabilities(circuit), product_probabilities([[1.1, 2.3, 0.3]]))
    expect_close(probabilities(circuit, "--qubits", "90,7"), product_probabilities([[0.3, 1.1]]))


def test_an_outcome_may_be_wider_than_64_bits():
    circuit = write_circuit(
        """qubit[2] q; bit[70] c; ry(0.3) q[0]; ry(1.1) q[1];
        for int i in [0:68] { c[i] = measure q[0]; }
        c[69] = measure q[1];"""
    )
    outcomes = ["0" + "1" * 69, "1" + "0" * 69, "0" * 69 + "1"]
    result = probabilities(circuit, *(f"--outcome={bits}" for bits in outcomes))
    expect_close(result[0], [*product_probabilities([[0.3, 1.1]])[0, [1, 2]], 0])


def test_inputs_of_every_type_and_name_reach_their_gates():
    circuit = write_circuit(
        """input float _θ_0_; input array[float[64], 2] w; input int n; qubit[4] q;
        ry(_θ_0_) q[0]; ry(w[0]) q[1]; ry(w[1]) q[2]; ry(0.5 * n) q[3];"""
    )
    result = probabilities(circuit, "--set", "θ[0]=2*pi/3", "--set", "w=1,2", "--sweep", "n=-1:3:2")
    expected = [[2 * np.pi / 3, 1, 2, -0.5], [2 * np.pi / 3, 1, 2, 1.5]]
    expect_close(result, product_probabilities(expected))


run_tests(globals())
