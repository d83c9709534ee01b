"""--expval and --variance give what dense matrices give, in every format."""

from pathlib import Path

import numpy as np
from helpers import (
    MIXED,
    TWO,
    as_csv,
    as_json,
    expect_close,
    expect_error,
    mixed_expval,
    pauli,
    probabilities,
    qrun,
    run_tests,
    write_circuit,
)

ROWS = [(a, b) for a in np.linspace(0.1, 2, 5) for b in (0.3, 1.7)]
SUM = 0.5 * pauli("IZZ") - pauli("XII") + 2 * np.eye(8)


def job():
    return [write_circuit(MIXED), "--sweep=a=0.1:2:5", "--sweep=b=0.3:1.7:2"]


def expected(*matrices):
    return np.array([[mixed_expval(matrix, *row) for matrix in matrices] for row in ROWS])


def test_each_observable_is_a_column_in_the_order_typed():
    flags = ["--expval", "-Y1", "--variance=0.5*Z0 Z1 - X2 + 2", "--expval=XIZ"]
    y, mean, square, xz = expected(-pauli("IYI"), SUM, SUM @ SUM, pauli("XIZ")).T
    wanted = np.column_stack([y, square - mean**2, xz])
    expect_close(probabilities(*job(), *flags), wanted)
    single = probabilities(*job(), *flags, "--precision=f32", "--bit-order=msb")
    assert single.dtype == np.float32
    expect_close(single, wanted, 1e-5)


def test_the_lines_of_a_file_add_up_in_any_encoding_and_from_a_pipe():
    text = "# H\r\n(0.5+0j) IZZ\r\n-1.0 [X2] +\r\n2 []\r\n"
    Path("h.txt").write_bytes(text.encode("utf-16"))
    found = probabilities(*job(), "--expval=h.txt", "--expval", "-", input=text.encode())
    expect_close(found, expected(SUM, SUM))
    Path("h.csv").write_text("label,coefficient\nIZZ,0.5\nXII,-1\nIII,2\n")
    expect_close(probabilities(*job(), "--expval=h.csv"), expected(SUM))


def test_a_matrix_is_on_its_listed_qubits_and_the_first_is_the_least_significant():
    np.save("m.npy", np.asfortranarray(pauli("XY") + 3 * pauli("IZ")))
    np.save("all.npy", SUM.real.astype(">f4"))
    lsb, msb = pauli("YIX") + 3 * pauli("ZII"), pauli("XIY") + 3 * pauli("IIZ")
    found = probabilities(*job(), "--expval=m.npy:2,0", "--expval=all.npy")
    expect_close(found, expected(lsb, SUM))
    expect_close(probabilities(*job(), "--expval=m.npy:2,0", "--bit-order=msb"), expected(msb))


def test_numbers_are_those_of_physical_qubits_whatever_is_measured():
    circuit = write_circuit("bit[3] c; ry(1) $90; ry(2) $7; c[0] = measure $90;")
    np.save("z.npy", pauli("Z"))
    flags = ["--expval=Z90", "--expval=X7", "--expval=z.npy:7", "--expval=ZI"]
    expect_close(probabilities(circuit, *flags), [[np.cos(1), np.sin(2), np.cos(2), np.cos(1)]])
    assert qrun(circuit, *flags).said == ""
    expect_error("no qubit $0", circuit, "--expval=Z0")


def test_text_carries_inputs_and_names_and_reads_back_exactly():
    flags = ["--expval=Z0\n X1", '--variance=[("IZX", 2)]', "--expval=Z0 X1"]
    names = ["expval(Z0 X1)", 'variance([("IZX", 2)])', "expval(Z0 X1).1"]
    array = probabilities(*job(), *flags)
    header, rows = as_csv(*job(), *flags, "--memory-limit=64K")
    assert header == ["a", "b", *names]
    assert (np.array(rows, dtype=float) == np.hstack([ROWS, array])).all()
    document = as_json(*job(), *flags)
    assert document["observables"] == names
    assert [[row["values"][name] for name in names] for row in document["rows"]] == array.tolist()
    qrun(*job(), *flags, "-o", "back.csv")
    assert (probabilities(job()[0], "--params=back.csv", *flags) == array).all()


def test_the_terminal_lists_values_and_the_extremes_of_many():
    one = qrun(TWO, "--set=a=pi/3", "--set=b=0", "--expval=Z0", "--variance=Z0").stdout.decode()
    assert one.endswith("  expval(Z0)     0.50000000\n  variance(Z0)   0.75000000\n"), one
    many = qrun(TWO, "--sweep=a=0:2*pi:101", "--set=b=0", "--expval=Z0").stdout.decode()
    assert "77 more rows" in many
    assert "lowest   -1.00000000 in row 51: a = 3.14159, b = 0\n" in many


def test_faults_name_their_place_and_spare_the_output():
    Path("out.csv").write_text("old")
    Path("h.txt").write_text("Z0\n0.5 X1 Z9\n")
    np.save("skew.npy", [[0, 1], [2, 0]])
    np.save("odd.npy", np.eye(3))
    np.save("z.npy", pauli("Z"))
    for observable, text in (
        ("h.txt", "h.txt:2:8: error: there is no qubit 9"),
        ("Z0 + Q1", "--expval:1:6: error: 'Q1' is not a number or a Pauli word"),
        ("absent.txt", "absent.txt: error: cannot read the observable"),
        ("skew.npy:0", "skew.npy: error: the matrix is not Hermitian"),
        ("odd.npy", "the matrix is 3 by 3"),
        ("z.npy", "on 1 qubit, but the circuit has 3; list its qubits"),
        ("z.npy:3", "--expval: there is no qubit 3"),
        ("z.npy:x", "expected qubit numbers"),
    ):
        expect_error(text, *job(), "--expval", observable, "-o", "out.csv")
    assert Path("out.csv").read_text() == "old"
    expect_error("would overwrite the input", *job(), "--expval=z.npy:0", "-o", "z.npy")


run_tests(globals())
