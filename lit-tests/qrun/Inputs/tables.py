"""Tables as NumPy writes them, from files and from pipes."""

import itertools
import os
from pathlib import Path

import numpy as np
from helpers import TWO, expect_close, expect_error, probabilities, product_probabilities, run_tests

ANGLES = np.random.default_rng(1).uniform(-4, 4, (5, 2))


def expect_rows(rows, *arguments, **options):
    expect_close(probabilities(TWO, *arguments, **options), product_probabilities(rows))


def test_every_real_dtype_in_either_byte_order_and_layout():
    types = ["f2", "f4", "f8", "g", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]
    for index, (name, byte_order, layout) in enumerate(itertools.product(types, "<>", "CF")):
        dtype = np.dtype(name).newbyteorder(byte_order)
        values = {"u": np.abs(ANGLES) * 60, "i": ANGLES * 30, "b": ANGLES > 0}.get(
            dtype.kind, ANGLES
        )
        table = values.astype(dtype, order=layout)
        with Path("table.npy").open("wb") as file:
            np.lib.format.write_array(file, table, version=(1 + index % 3, 0))
        expect_rows(table, "--params", "table.npy")


def test_a_long_table_in_any_layout_from_a_file_or_a_pipe():
    rows = np.random.default_rng(2).uniform(-4, 4, (300_000, 2))
    for table in (rows, np.asfortranarray(rows), rows.astype("f4")):
        np.save("table.npy", table)
        expect_rows(table, "--params", "table.npy")
        expect_rows(table, "--params", "-", input=Path("table.npy").read_bytes())
    np.savetxt("table.txt", rows[:, ::-1], header="b a")
    expect_rows(rows, "--params", "/dev/stdin", input=Path("table.txt").read_bytes())
    environment = {**os.environ, "TMPDIR": "absent"}
    expect_error("keep the table's rows in absent", TWO, "--params", "table.txt", env=environment)


def test_two_tables_make_a_grid_even_if_the_inner_one_is_a_pipe():
    np.save("outer.npy", ANGLES[:, 0])
    grid = list(itertools.product(ANGLES[:, 0], [1, 2]))
    expect_rows(grid, "--params", "outer.npy", "--params", "-", input=b"1\n2\n")


def test_one_dimension_is_a_row_or_a_column_by_the_inputs_that_are_left():
    np.save("flat.npy", ANGLES[0])
    expect_rows(ANGLES[:1], "--params", "flat.npy")
    expect_rows([[3, b] for b in ANGLES[0]], "--params", "flat.npy", "--set", "a=3")


def test_an_array_may_have_no_rows():
    np.save("none.npy", np.zeros((0, 2)))
    assert probabilities(TWO, "--params", "none.npy").shape == (0, 4)


def test_an_array_that_is_no_table_is_refused():
    faults = {
        "holds complex numbers (dtype '<c16')": ANGLES + 1j,
        "holds Python objects": ANGLES.astype(object),
        "holds text": ANGLES.astype(str),
        "a type that qrun cannot read": np.zeros((2, 2), "datetime64[s]"),
        "has named fields": np.zeros(3, [("a", "f8"), ("b", "f8")]),
        "has 3 dimensions": np.zeros((3, 2, 1)),
        "has 5 columns, but the circuit has 2 inputs: a and b": ANGLES.T,
        "has one dimension, of 5 values": ANGLES[:, 0],
        "'b' is nan in row 2 (index 1); it must be a finite number": [[1, 2], [3, np.nan]],
        "'a' is -inf in row 1": np.array([[-np.inf, 0]], "f2"),
    }
    for message, array in faults.items():
        np.save("bad.npy", array)
        expect_error(message, TWO, "--params", "bad.npy")
    np.savez("bad.npz", ANGLES)
    expect_error("bad.npz: error: this is a zip archive, such as .npz", TWO, "--params", "bad.npz")


def test_a_damaged_file_is_refused():
    np.save("good.npy", ANGLES)
    good = Path("good.npy").read_bytes()
    faults = {
        "truncated: its shape needs 80 bytes of data, and it has 79 bytes": good[:-1],
        "truncated inside its .npy header": good[:40],
        "the .npy header is damaged": good.replace(b"shape", b"shaep"),
        "this is .npy version 9.0": good.replace(b"PY\x01", b"PY\x09"),
        "this is not a .npy file": b"1,2\n",
    }
    for message, content in faults.items():
        Path("bad.npy").write_bytes(content)
        expect_error(message, TWO, "--params", "bad.npy")


run_tests(globals())
