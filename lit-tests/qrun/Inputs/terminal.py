"""What qrun does on a terminal."""

import contextlib
import os
import pty
import re
import subprocess
import termios
import time

from helpers import TWO, command, run_tests, write_circuit

COLUMNS = 60


def open_terminal():
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, COLUMNS))
    return ours, theirs


def read_all(ours, theirs):
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # a terminal ends in EIO
        while block := os.read(ours, 4096):
            shown += block
    return shown.decode()


@contextlib.contextmanager
def long_run(stderr):
    """The run is long on any machine, because its reader keeps it waiting."""
    job = command(TWO, "--set=a=1", "--sweep=b=0:1:100000", "--memory-limit=1M", "--format=npy")
    with subprocess.Popen(job, stdout=subprocess.PIPE, stderr=stderr) as process:
        process.stdout.read(1)
        time.sleep(0.7)
        process.stdout.read()
        yield process
    assert process.returncode == 0


def test_long_work_draws_progress_and_erases_it():
    ours, theirs = open_terminal()
    with long_run(theirs):
        *frames, last = read_all(ours, theirs).split("\r")[1:]
    assert last == "\x1b[K"
    assert re.match(r"\[.{19}\] +\d+%  \d+ of 100000 rows", frames[0]), frames
    assert all(len(frame.removesuffix("\x1b[K")) < COLUMNS for frame in frames)


def test_progress_moves_within_one_long_row():
    """The row would take minutes, and is ended once the bar has told how many."""
    circuit = write_circuit(
        """qubit[24] q; for int layer in [1:200] {
        for int i in [0:23] { U(layer + i, i, 1) q[i]; cx q[i], q[(i + layer % 23 + 1) % 24]; } }"""
    )
    ours, theirs = open_terminal()
    job = command(circuit, "--qubits=0", "--threads=1", "--precision=f32", "-o", "out.npy")
    with subprocess.Popen(job, stderr=theirs, env={**os.environ, "QVMAP_ISA": "portable"}) as run:
        os.close(theirs)
        shown = b""
        while b" left" not in shown:
            shown += os.read(ours, 4096)
        run.kill()
    assert re.search(rb"\] +\d\d?%  [\d.]+ (s|min|h) left", shown), shown


def test_no_progress_goes_to_a_pipe():
    with long_run(subprocess.PIPE) as process:
        assert process.stderr.read() == b""


def test_bars_fit_the_terminal():
    ours, theirs = open_terminal()
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}
    subprocess.run(
        command(TWO, "--set=a=1", "--set=b=2"), stdout=theirs, env=environment, check=True
    )
    bars = [line for line in read_all(ours, theirs).splitlines() if "█" in line]
    assert len(bars) == 4
    assert COLUMNS - 5 < len(bars[0]) < COLUMNS


def test_an_array_is_not_written_to_a_terminal():
    ours, theirs = open_terminal()
    job = command(TWO, "--set=a=1", "--set=b=2", "--format=npy")
    assert subprocess.run(job, stdout=theirs, stderr=theirs, check=False).returncode == 1
    assert "a .npy array is not for a terminal" in read_all(ours, theirs)


run_tests(globals())
