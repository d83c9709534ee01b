"""Starts qrun on several ranks, and stops a run part of the way."""

import contextlib
import json
import subprocess
import time
from pathlib import Path

from helpers import command, qrun


def launch(ranks, *arguments):
    """`ranks` is their count, or for each a pair: its variables, and flags of its own."""
    if isinstance(ranks, int):
        return ["mpirun", "-n", str(ranks), *command(*arguments)]
    parts = [[":", "-n", "1", "env", *names, *command(*arguments, *own)] for names, own in ranks]
    return ["mpirun", *[word for part in parts for word in part][1:]]


def mpirun(ranks, *arguments, status=0, **options):
    options.setdefault("input", b"")
    done = subprocess.run(launch(ranks, *arguments), capture_output=True, check=False, **options)
    done.said = done.stderr.decode()
    assert done.returncode == status, (arguments, done.returncode, done.said)
    return done


def profile_of(done):
    (line,) = (line for line in done.said.splitlines() if line.startswith("{"))
    return json.loads(line)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def expect_one_process_s_bytes(ranks, *arguments, alone=(), **options):
    """On both streams and in every file. Returns the ranks' profile."""
    before = files()
    one = qrun(*arguments, *alone, **options)
    expected = files()
    assert one.stdout or expected != before
    for name in expected.keys() - before.keys():
        Path(name).unlink()
    many = mpirun(ranks, *arguments, "--profile=json", **options)
    assert many.stdout == one.stdout, arguments
    assert files() == expected, arguments
    assert many.said.split('{"seconds"')[0] == one.said, (many.said, one.said)
    for name in expected.keys() - before.keys():
        Path(name).unlink()
    return profile_of(many)


def size_of(name):
    return Path(name).stat().st_size if Path(name).exists() else 0


@contextlib.contextmanager
def running(words, until):
    """Yields the process once `until` holds. Nobody reads its output, so a long one blocks it."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, **pipes) as process:
        try:
            while not until(process):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.01)
            yield process
        finally:
            process.terminate()


def has_saved(name, size=1000):
    return lambda _: size_of(name) > size
