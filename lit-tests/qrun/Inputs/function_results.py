"""A function's results: their formats, and that all files appear or none."""

import io
import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
from helpers import (
    TWO,
    argument_flags,
    command,
    expect_close,
    expect_error,
    expect_same,
    identity,
    output_flags,
    probabilities,
    qrun,
    run_tests,
)

ARRAYS = [
    np.array(2.0),
    np.array([0.1, -0.0, np.nan, -np.inf, 1e300, 5e-324]),
    np.random.default_rng(1).normal(size=(30, 40, 50)),
    np.array([[0.1, 3]], "f4"),
    np.array([[1 - 2j, 0.1j], [-1, 3e-30j]]),
    np.array([2**64 - 1, 0], "u8"),
    np.array([[-(2**63)], [7]]),
    np.array([True, False]),
    np.zeros((2, 0, 3)),
]


def return_arrays(arrays, *flags, **options):
    program = identity(*[(a.dtype, a.shape) for a in arrays])
    return qrun(program, *argument_flags(*arrays), *flags, **options)


def test_json_reads_back_exactly():
    return_arrays(ARRAYS, *output_flags(len(ARRAYS), "json"))
    read = [json.loads(Path(f"out{i}.json").read_text()) for i in range(len(ARRAYS))]
    assert read.pop() == [[], []]
    for values, array in zip(read, ARRAYS[:-1], strict=True):
        expected = np.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array
        assert repr(values) == repr(expected.tolist())


def test_csv_has_a_line_for_each_index_of_the_first_axis():
    return_arrays(ARRAYS, *output_flags(len(ARRAYS), "csv"))
    for i, array in enumerate(ARRAYS[:-1]):
        read = np.loadtxt(f"out{i}.csv", array.dtype, delimiter=",", ndmin=2)
        expect_same(read, array.reshape(len(array) if array.ndim else 1, -1))
    assert Path(f"out{len(ARRAYS) - 1}.csv").read_text() == ""


def test_without_files_the_results_are_printed():
    arrays = [np.array(1 / 3), np.arange(2000).reshape(100, 20), np.ones((2, 1, 2), "?")]
    assert return_arrays([*arrays, np.array([1 - 0.5j]), np.zeros((0, 2))]).stdout.decode() == (
        "result 1: float64\n0.33333333\n\n"
        f"result 2: int64[100, 20]\n{arrays[1]}\n\n"
        "result 3: bool[2, 1, 2]\n[[[True True]]\n\n [[True True]]]\n\n"
        "result 4: complex128[1]\n[1-0.5j]\n\n"
        "result 5: float64[0, 2]\n[]\n"
    )
    lines = return_arrays([np.arange(1000)]).stdout.decode().splitlines()[1:]
    assert max(map(len, lines)) <= 80
    assert " ".join(lines).strip("[]").split() == list(map(str, range(1000)))


def test_a_result_may_be_piped_or_discarded():
    flags = ["-o", "/dev/null", "-o", "-", "-o", "/dev/null", "--format", "npy"]
    expect_same(np.load(io.BytesIO(return_arrays(ARRAYS[:3], *flags).stdout)), ARRAYS[1])


def test_each_result_takes_a_file_of_its_own():
    call = [identity(("f8", ()), ("i4", (2,))), *argument_flags("1", np.array([1, 2]))]
    said = "'same' has 2 results (float64 and int32[2]), but the command has"
    expect_error(f"{said} 1 -o", *call, *output_flags(1))
    expect_error(f"{said} 3 -o", *call, *output_flags(3))
    os.symlink("a.npy", "link.npy")
    for first, second in [("a.npy", "./a.npy"), ("link.npy", "a.npy"), ("-", "/dev/stdout")]:
        expect_error("results 1 and 2 would go to the same file", *call, "-o", first, "-o", second)
    expect_error("would overwrite the input 'in1.npy'", *call, "-o", "a.npy", "-o", "in1.npy")
    assert not Path("a.npy").exists()


def test_all_files_are_replaced_and_nothing_is_left_beside_them():
    Path("out1.npy").write_text("old")
    os.chmod("out1.npy", 0o640)
    qrun(identity(*[("f8", ())] * 3), *argument_flags("1", "2", "3"), *output_flags(3))
    assert [np.load(f"out{i}.npy") for i in range(3)] == [1, 2, 3]
    assert os.stat("out1.npy").st_mode & 0o777 == 0o640
    assert sorted(os.listdir()) == ["out0.npy", "out1.npy", "out2.npy", "same.mlir"]


def start_held_run():
    """Three results have been written, and the fourth waits for a reader that has not read yet."""
    Path("out0.npy").write_text("old")
    large = np.ones(1 << 18)
    program = identity(*[("f8", ())] * 3, ("f8", large.shape))
    flags = [*argument_flags("1", "2", "3", large), *output_flags(3), "-o", "-"]
    process = subprocess.Popen(
        command(program, *flags), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    assert process.stdout.read(1) == b"1"
    return process


def expect_no_new_file(*others):
    assert Path("out0.npy").read_text() == "old"
    assert set(os.listdir()) == {"in3.npy", "out0.npy", "same.mlir", *others}


def test_a_killed_run_writes_no_file():
    for number in (signal.SIGTERM, signal.SIGKILL):
        process = start_held_run()
        process.send_signal(number)
        process.communicate()
        assert process.returncode == -number
        expect_no_new_file()


def test_a_file_that_cannot_take_its_place_takes_the_others_back():
    process = start_held_run()
    os.mkdir("out2.npy")
    said = process.communicate()[1].decode()
    assert process.returncode == 1 and "out2.npy: error: cannot write the result" in said, said
    expect_no_new_file("out2.npy")


def test_a_mapped_argument_that_is_cut_short_is_an_error():
    """The second argument is a pipe, which qrun opens only after it has mapped the first."""
    os.mkfifo("pipe")
    flags = argument_flags(np.ones(1 << 18), "pipe", np.array(1.0))[:4]
    program = identity(("f8", (1 << 18,)), ("f8", ()))
    process = subprocess.Popen(command(program, *flags, *output_flags(2)), stderr=subprocess.PIPE)
    with open("pipe", "wb") as pipe:
        os.truncate("in0.npy", 0)
        pipe.write(Path("in2.npy").read_bytes())
    said = process.communicate()[1].decode()
    assert process.returncode == 1 and "file was cut short" in said, said
    assert not Path("out0.npy").exists()


def test_a_result_beyond_the_memory_limit_goes_straight_to_its_file():
    array = np.arange(1 << 19, dtype="f8")
    return_arrays([array], "--memory-limit", "1M", *output_flags(1))
    expect_same(np.load("out0.npy"), array)
    said = return_arrays([array], "--memory-limit", "1M", *output_flags(1, "csv"), status=1).said
    assert "brings the results to 4 MiB, and the memory limit is 1 MiB" in said, said


def test_a_large_result_in_its_file_is_whole():
    array = np.arange((2 << 20) + 1, dtype="f8")
    return_arrays([array, ARRAYS[0]], *output_flags(2))
    expect_same(np.load("out0.npy"), array)
    assert os.path.getsize("out0.npy") == os.path.getsize("in0.npy")


def test_a_circuit_is_a_function_of_its_table():
    table = np.random.default_rng(2).normal(size=(50, 2))
    expected = probabilities(TWO, "--params", argument_flags(table)[1])
    expect_close(probabilities(TWO, "--arg", "in0.npy"), expected)
    table[7, 1] = np.nan
    Path("kept.npy").write_text("old")
    expect_error("in the batch's row 8 (index 7)", TWO, *argument_flags(table), "-o", "kept.npy")
    assert Path("kept.npy").read_text() == "old"


run_tests(globals())
