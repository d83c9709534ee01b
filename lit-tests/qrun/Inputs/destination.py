"""OUT is replaced whole or left as it was, and nothing else appears beside it."""

import contextlib
import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import numpy as np
from helpers import TWO, command, entangling_circuit, expect_error, qrun, run_tests, write_circuit

ROW = [TWO, "--set", "a=0", "--set", "b=0"]
ROW_AS_CSV = "a,b,p(00),p(01),p(10),p(11)\n0,0,1,0,0,0\n"
MANY_ROWS = [TWO, "--set", "a=1", "--sweep", "b=0:1:20000"]


@contextlib.contextmanager
def left_alone(name):
    Path(name).write_text("old")
    before = set(Path().iterdir())
    yield name
    assert Path(name).read_text() == "old"
    assert set(Path().iterdir()) == before


def has_written(process):
    """True once one of its files in this folder has grown."""
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            target = link.readlink()
            if target.parent == Path.cwd() and target.suffix != ".qasm" and link.stat().st_size:
                return True
    return False


def has_nameless_files():
    with contextlib.suppress(OSError):
        os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
        return True
    return False


def test_a_killed_run():
    endless = [entangling_circuit(16), "--sweep=a=0:1:1e7", "--outcome", "0" * 16]
    for number in [signal.SIGTERM, *([signal.SIGKILL] if has_nameless_files() else [])]:
        with left_alone("out.csv") as out:
            process = subprocess.Popen(command(*endless, "-o", out))
            while process.poll() is None and not has_written(process):
                time.sleep(0.01)
            process.send_signal(number)
            assert process.wait() == -number


def test_a_row_that_fails_after_others_were_written():
    circuit = write_circuit("input float a; qubit q; ry(1 / a) q;")
    for name in ("out.npy", "out.csv", "out.json"):
        with left_alone(name):
            flags = ["--sweep=a=1:0:100000", "--memory-limit=1M", "-o", name]
            expect_error("in row 100000 (index 99999), where a = 0", circuit, *flags)


def test_a_limit_on_file_size_met_early_or_late():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, 1 << 19))

    with left_alone("out.npy") as out:
        message = "takes 625.1 KiB, but the file size limit (ulimit -f) is 512 KiB"
        expect_error(message, *MANY_ROWS, "-o", out, preexec_fn=limit)
    with left_alone("out.csv") as out:
        expect_error("write the result: File too large", *MANY_ROWS, "-o", out, preexec_fn=limit)


def test_a_disk_that_is_too_small_or_full():
    huge = [TWO, "--set", "a=1", "--sweep", "b=0:1:9e15"]
    with left_alone("out.npy") as out:
        expect_error("no space on the disk: the result takes 255.8 PiB", *huge, "-o", out)
    expect_error("write the result: No space left on device", *ROW, "-o", "/dev/full")


def test_a_path_that_cannot_be_written():
    expect_error("in 'absent': the folder does not exist", *ROW, "-o", "absent/out.npy")
    Path("folder.npy").mkdir()
    expect_error("Is a directory", *ROW, "-o", "folder.npy")
    Path("loop.npy").symlink_to("loop.npy")
    expect_error("Too many levels of symbolic links", *ROW, "-o", "loop.npy")
    if os.geteuid() != 0:
        with left_alone("out.npy") as out:
            Path(out).chmod(0o444)
            expect_error("Permission denied", *ROW, "-o", out)


def test_an_input_under_any_name_is_not_overwritten():
    Path("alias.csv").symlink_to("table.csv")
    with left_alone("table.csv") as table:
        expect_error("overwrite the input 'table.csv'", TWO, "--params", table, "-o", "alias.csv")


def test_a_file_keeps_its_mode_and_a_new_one_follows_the_umask():
    qrun(*ROW, "-o", "out.npy", umask=0o027)
    assert stat.S_IMODE(Path("out.npy").stat().st_mode) == 0o640
    Path("out.npy").chmod(0o604)
    qrun(*MANY_ROWS, "-o", "out.npy")
    assert stat.S_IMODE(Path("out.npy").stat().st_mode) == 0o604
    assert np.load("out.npy").shape == (20000, 4)
    assert list(Path().iterdir()) == [Path("out.npy")]


def test_a_link_stays_and_its_target_is_written():
    Path("folder").mkdir()
    Path("folder/link.csv").symlink_to("../target.csv")
    for _ in ("dangling", "existing"):
        qrun(*ROW, "-o", "folder/link.csv")
        assert Path("folder/link.csv").is_symlink()
        assert Path("target.csv").read_text() == ROW_AS_CSV


def test_a_fifo_is_written_to():
    os.mkfifo("pipe")
    with subprocess.Popen(command(*ROW, "-o", "pipe")) as process:
        assert Path("pipe").read_text() == ROW_AS_CSV
    assert process.returncode == 0
    assert Path("pipe").is_fifo()


def test_redirected_standard_output_is_appended_to():
    Path("log").write_text("old\n")
    with Path("log").open("a") as log:
        subprocess.run(command(*ROW, "-o", "/dev/stdout"), stdout=log, check=True)
    assert Path("log").read_text() == "old\n" + ROW_AS_CSV


def test_closed_standard_streams():
    expect_error("<stdout>: error: cannot write", *ROW, preexec_fn=lambda: os.close(1))
    qrun(*ROW, "--profile", "-o", "out.csv", preexec_fn=lambda: os.closerange(0, 3))
    assert Path("out.csv").read_text() == ROW_AS_CSV


def test_a_reader_that_stops_early_gets_no_message():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    endless = [TWO, "--set=a=1", "--sweep=b=0:1:1e15", "--threads=2"]
    for name in ("csv", "npy"):
        with subprocess.Popen(command(*endless, "--format", name), **pipes) as process:
            process.stdout.read(1000)
            process.stdout.close()
            assert process.stderr.read() == b""
        assert process.returncode == 1


run_tests(globals())
