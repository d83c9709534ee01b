"""qvmap on a module, by the path that qrun takes, and qrun itself."""

import ctypes
import subprocess
import time
from ctypes import c_bool, c_char_p, c_size_t, c_uint32, c_void_p
from pathlib import Path

import numpy as np

from bench.engine import BUILD
from bench.native import bind
from bench.tuning import time_calls
from bench.vmap.programs import Program

# Shorter than this, calls are timed several at once.
_CLOCK_SECONDS = 1e-3


class Module:
    """A compiled module."""

    def __init__(self, source: Path, passes: str | None, threads: int) -> None:
        library = ctypes.CDLL(str(BUILD / "bench" / "qvmap_worker.so"))
        create = bind(library.vmap_worker_create, c_void_p, c_char_p, c_char_p, c_uint32)
        self._run = bind(library.vmap_worker_run, c_bool, c_void_p, c_void_p, c_void_p, c_size_t)
        self._destroy = bind(library.vmap_worker_destroy, None, c_void_p)
        start = time.perf_counter()
        self._worker = create(bytes(source), None if passes is None else passes.encode(), threads)
        self.compile_seconds = time.perf_counter() - start
        if not self._worker:
            raise RuntimeError("qvmap could not compile the module; the cause is on stderr")

    def close(self) -> None:
        self._destroy(self._worker)


class Function(Module):
    """A module with its buffers, after its first run."""

    def __init__(self, source: Path, passes: str | None, program: Program, threads: int) -> None:
        super().__init__(source, passes, threads)
        self._argument = program.argument()
        self.result = np.full(program.result_shape, np.nan)
        self._calls = 1
        if self.run(0) < 1:
            self._calls = int(_CLOCK_SECONDS / self.run(0)) + 1

    def run(self, at_least_seconds: float) -> float:
        """The median seconds of a call."""
        buffers = self._argument.ctypes.data, self.result.ctypes.data

        def call() -> None:
            if not self._run(self._worker, *buffers, self._calls):
                raise RuntimeError("qvmap's run failed; the cause is on stderr")

        return float(np.median(time_calls(call, at_least_seconds))) / self._calls

    def memset(self, byte: int, at_least_seconds: float) -> float:
        """The median seconds that the C library takes to fill the same result."""
        address, size = self.result.ctypes.data, self.result.nbytes
        calls = time_calls(lambda: ctypes.memset(address, byte, size), at_least_seconds)
        return float(np.median(calls))


def qrun_seconds(source: Path, program: Program, threads: int, to_file: bool) -> float:
    """A whole process, which prints the ends of the result or writes all of it to a file."""
    argument, out = source.with_name("argument.npy"), source.with_name("result.npy")
    np.save(argument, program.argument())
    out.unlink(missing_ok=True)
    command: list[str | Path] = [BUILD / "bin" / "qrun", source, "--arg", argument]
    command += ["--device", "cpu", "--threads", str(threads)]
    command += ["-o", out] if to_file else []
    return time_calls(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), 0)[0]


def lowered_lines(source: Path) -> int:
    """The lines of IR after the whole pipeline, which has an op to a line."""
    command: list[str | Path] = [BUILD / "bin" / "qopt", source, "--qv-lower-vmap"]
    return subprocess.run(command, check=True, capture_output=True).stdout.count(b"\n")
