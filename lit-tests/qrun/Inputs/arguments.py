"""What --arg takes, through a function that returns its arguments."""

import io
from pathlib import Path

import numpy as np
from helpers import (
    argument_flags,
    expect_error,
    expect_same,
    identity,
    output_flags,
    qrun,
    run_tests,
)

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def check(*cases):
    """Each case is what is passed, and the array that the function then has."""
    program = identity(*[(expected.dtype, expected.shape) for _, expected in cases])
    qrun(program, *argument_flags(*[given for given, _ in cases]), *output_flags(len(cases)))
    for i, (_, expected) in enumerate(cases):
        expect_same(np.load(f"out{i}.npy"), expected)


def sample(dtype, shape=(2, 3, 4)):
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape) % 7
    return np.array(values * (1 - 2j) if np.dtype(dtype).kind == "c" else values, dtype)


def test_every_dtype_in_both_orders_of_bytes_and_axes():
    for dtypes in (DTYPES[:7], DTYPES[7:]):
        arrays = [sample(dtype) for dtype in dtypes]
        swapped = [(np.asfortranarray(a.astype(a.dtype.newbyteorder())), a) for a in arrays]
        check(*[(a, a) for a in arrays], *swapped)


def test_any_rank_and_empty_arrays():
    arrays = [sample("f8", shape) for shape in [(), (1,), (0,), (3, 0, 2), (1,) * 20 + (2, 3)]]
    large = np.arange(300 * 400.0).reshape(300, 400)
    check(*[(a, a) for a in [*arrays, large]], (np.asfortranarray(large), large))


def test_a_dynamic_extent_is_the_files():
    array = sample("f8", (5, 2))
    program = identity(("f8", (None, 2)))
    qrun(program, *argument_flags(array), *output_flags(1))
    expect_same(np.load("out0.npy"), array)
    expect_error(
        "is float64[?, 2], but the file holds float64[2, 5]", program, *argument_flags(array.T)
    )


def test_a_conversion_that_loses_nothing_is_made():
    cases = [
        (np.array([-(2**53), 2**60]), "f8"),
        (np.array([0.1, np.nan, -np.inf], "f4"), "f8"),
        (np.array([0.1, 65504], "f2"), "f4"),
        (np.array([0.1, -3]), "c16"),
        (np.array([0.1 + 2j], "c8"), "c16"),
        (np.array([0.5, np.nan]), "f4"),
        (np.array([0.5], np.longdouble), "f8"),
        (np.array([-(2**31), 2**31 - 1]), "i4"),
        (np.array([2**63 - 1], "u8"), "i8"),
        (np.array([True, False]), "i8"),
    ]
    bytes_as_bools = (np.array([0, 2], "u1").view("?"), np.array([False, True]))
    check(*[(given, given.astype(dtype)) for given, dtype in cases], bytes_as_bools)
    assert np.load(f"out{len(cases)}.npy").view("u1").tolist() == [0, 1]


def test_any_other_conversion_names_the_file_the_argument_and_the_types():
    for given, dtype, said in [
        (np.array([1.0, 2.0]), "i8", "is int64[2], but the file holds float64[2]; convert it"),
        (np.array([1j, 0]), "f8", "is float64[2], but the file holds complex128[2]"),
        (np.array([1, 2**53 + 1]), "f8", "element [1], 9007199254740993, would change"),
        (np.array([2**31, 0]), "i4", "holds int64, and element [0], 2147483648, would change"),
        (np.array([0, -1]), "u8", "element [1], -1, would change"),
        (np.array([0.5, 0.1]), "f4", "element [1], 0.1, would change"),
        (np.zeros((2, 1)), "f8", "is float64[2], but the file holds float64[2, 1]"),
        (np.array(["a", "b"]), "f8", "the array holds text (dtype '<U1')"),
        (np.zeros(2, [("x", "f8")]), "f8", "the array has named fields"),
    ]:
        program = identity(("f8", ()), (dtype, (2,)))
        done = qrun(program, *argument_flags("1", given), status=1)
        assert done.said.startswith("in1.npy: error: argument 2 of 'same' is "), done.said
        assert said in done.said, done.said


def test_a_number_serves_for_a_scalar():
    cases = [
        ("0.5", 0.5, "f8"),
        ("-1e-3", -1e-3, "f8"),
        ("pi/2", np.pi / 2, "f8"),
        ("3", 3, "f8"),
        ("-inf", -np.inf, "f8"),
        ("0.1", 0.1, "f4"),
        ("-9223372036854775808", -(2**63), "i8"),
        ("18446744073709551615", 2**64 - 1, "u8"),
        ("1e3", 1000, "i4"),
        ("True", True, "?"),
        ("0", False, "?"),
        ("1-2.5j", 1 - 2.5j, "c16"),
        ("2j", 2j, "c8"),
    ]
    check(*[(text, np.array(value, dtype)) for text, value, dtype in cases])
    for text, dtype in [("0.5", "i8"), ("128", "i1"), ("2", "?"), ("1j", "f8"), ("1e40", "f4")]:
        expect_error(f"--arg {text} is no such number", identity((dtype, ())), "--arg", text)
    expect_error("is float64[1], but --arg 2 is a scalar", identity(("f8", (1,))), "--arg", "2")


def test_a_pipe_of_any_size():
    program = identity(("f8", (None,)))
    for count in (3, 700_000):
        array, file = np.arange(count, dtype="f8"), io.BytesIO()
        np.save(file, array)
        qrun(program, "--arg", "-", *output_flags(1), input=file.getvalue())
        expect_same(np.load("out0.npy"), array)


def test_a_file_that_is_no_whole_array():
    program = identity(("f8", (3,)))
    np.save("whole.npy", np.ones(3))
    np.savez("all.npz", x=np.ones(3))
    whole = Path("whole.npy").read_bytes()
    for content, said in [
        (b"", "the file is empty"),
        (b"1,2,3\n", "this is not a .npy file"),
        (whole[:40], "truncated inside its .npy header"),
        (whole[:-1], "its shape needs 24 bytes of data, and it has 23 bytes"),
        (Path("all.npz").read_bytes(), "this is a zip archive"),
    ]:
        Path("bad.npy").write_bytes(content)
        expect_error(said, program, "--arg", "bad.npy")
    expect_error(
        "absent.npy: error: cannot read argument 1: No such", program, "--arg", "absent.npy"
    )
    expect_error("cannot read argument 1: Is a directory", program, "--arg", ".")
    expect_error("'same' takes 1 argument (float64[3]), but the command has 0 --arg", program)


run_tests(globals())
