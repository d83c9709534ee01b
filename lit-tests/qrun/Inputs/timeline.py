"""--trace on the CPU."""

from pathlib import Path

from helpers import TWO, entangling_circuit, expect_error, identity, qrun, run_tests, traced

ROW = [TWO, "--set=a=0", "--set=b=1"]


def test_a_circuit_shows_its_stages_and_the_thread_that_writes():
    job = [entangling_circuit(10), "--sweep=a=0:3:3000", "--threads=2", "-o", "/dev/null"]
    tracks = traced(*job)
    assert {"parse", "compile", "plan", "compute", "write"} <= set(tracks["main thread"])
    assert tracks["writer"] == ["write"] * 3
    assert "writer" not in traced(*job, "--sync")


def test_a_function_shows_its_stages():
    spans = traced(identity(("f8", ())), "--arg=1")["main thread"]
    assert {"parse", "compile", "compute", "write"} <= set(spans)


def test_the_trace_replaces_no_input_and_no_result():
    circuit = entangling_circuit(2)
    expect_error("the trace would overwrite the input", circuit, "--set=a=0", "--trace", circuit)
    expect_error("would go to the same file", *ROW, "-o", "x.json", "--trace", "./x.json")
    expect_error("would go to the same file", *ROW, "--trace", "-")
    assert b"traceEvents" in qrun(*ROW, "-o", "x.npy", "--trace", "-").stdout


def test_a_bad_path_fails_before_the_run_and_a_full_disk_is_reported():
    expect_error("the folder does not exist", *ROW, "-o", "x.npy", "--trace", "absent/t.json")
    assert not Path("x.npy").exists()
    expect_error("/dev/full: error: cannot write", *ROW, "--trace", "/dev/full")


def test_a_failed_run_leaves_the_old_trace():
    Path("t.json").write_text("old")
    qrun(TWO, "--trace=t.json", status=1)
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


run_tests(globals())
