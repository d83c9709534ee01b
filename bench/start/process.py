"""Runs and times one process, with all of its caches in one folder."""

import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from bench.engine import BUILD

Command = Sequence[str | Path]

QRUN, QOPT = BUILD / "bin" / "qrun", BUILD / "bin" / "qopt"


def run(command: Command, cache: Path, given: bytes = b"") -> tuple[float, bytes]:
    """The seconds from its start to its end, and its output. Python's bytecode is always cached."""
    unset = ("QVMAP_NO_CACHE", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"QVMAP_CACHE_DIR": str(cache), "NUMBA_CACHE_DIR": str(cache)}
    environment |= {"PYTHONPATH": str(BUILD / "python"), "JAX_PLATFORMS": "cpu"}
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, input=given, capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} exited with {done.returncode}: {done.stderr.decode()}")
    return seconds, done.stdout
