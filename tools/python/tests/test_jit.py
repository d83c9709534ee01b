"""The second tier from Python and qrun: when it compiles, what it keeps, and its child process."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import qvmap
from qvmap import _core
from test_process import deep, python

pytestmark = pytest.mark.skipif(
    " avx2 " not in Path("/proc/cpuinfo").read_text(), reason="the generator needs AVX2"
)

QRUN = Path(_core.__file__).parents[2] / "bin" / "qrun"
SWEEP = [Path(__file__).parents[3] / "examples" / "qaoa.qasm", "--device=cpu", "--set=beta=0.3"]

# Starts a long run, stops its generator where it stands, and interrupts the run.
IN_FLIGHT = """
import glob, os, signal, threading, time, warnings, qvmap
from test_process import deep, endless_rows

def children():
    found = []
    for path in glob.glob('/proc/[0-9]*/stat'):
        try:
            pid, _, rest = open(path).read().partition(' (qvmap_generator) ')
        except OSError:
            continue
        if rest and int(rest.split()[1]) == os.getpid():
            found.append(int(pid))
    return found

def freeze():
    global child
    while not (found := children()):
        time.sleep(0.002)
    os.kill(child := found[0], signal.SIGSTOP)
    os.kill(os.getpid(), signal.SIGINT)

program = deep(14, 40, jit=JIT)
threading.Thread(target=freeze).start()
try:
    program.expval(endless_rows(1 << 18), 'Z0')
except KeyboardInterrupt:
    pass
"""


def kernel_work(before):
    now = qvmap.counters()
    return (
        now.jit_compiles - before.jit_compiles,
        now.jit_cache_hits - before.jit_cache_hits,
    )


def qrun(*flags, program=QRUN):
    command = [program, *SWEEP, "--sweep=gamma=0:1:9", "--format=npy", "--profile=json", *flags]
    done = subprocess.run(command, capture_output=True, check=True)
    return done.stdout, json.loads(done.stderr)


def test_on_compiles_once_and_changes_no_bit(private_cache, rng):
    table, before = rng.normal(size=(9, 1)), qvmap.counters()
    expected = deep(6, 2, jit="off").value_and_grad(table, "Z0")
    deep(6, 2).value_and_grad(table, "Z0")
    assert kernel_work(before) == (0, 0)
    for hits in range(2):
        values, gradients = deep(6, 2, jit="on").value_and_grad(table, "Z0")
        assert (values.tobytes(), gradients.tobytes()) == tuple(a.tobytes() for a in expected)
        assert kernel_work(before) == (1, hits)
    deep(6, 2, jit="on", cache=False).value_and_grad(table, "Z0")
    assert kernel_work(before) == (2, 1)


def test_short_calls_add_up_to_a_compile():
    program, before = deep(10, 4, threads=1), qvmap.counters()
    table = np.full((8, 1), 0.3)
    first, calls = program.probs(table), 0
    while kernel_work(before) == (0, 0) and calls < 200_000:
        program.probs(table)
        calls += 1
    assert 100 < calls < 200_000
    assert program.probs(table).tobytes() == first.tobytes()


def test_another_mode_is_refused():
    with pytest.raises(qvmap.InputError, match="jit"):
        deep(2, 1, jit=True)
    done = subprocess.run([QRUN, *SWEEP, "--jit=yes"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "--jit 'yes': expected auto, on or off" in done.stderr


def test_a_second_process_compiles_nothing_unless_others_can_write(private_cache):
    expected, profile = qrun("--jit=off")
    assert (profile["compiles"], profile["jit"]["runs"]) == (1, 0)
    for mode, compiles in (0o700, 1), (0o700, 0), (0o777, 2):
        private_cache.chmod(mode)
        result, profile = qrun("--jit=on")
        assert result == expected
        assert (profile["compiles"], profile["cache_hits"]) == (compiles, 2 - compiles)
        assert profile["jit"]["runs"] > 0


def test_without_the_generator_only_on_fails(tmp_path):
    alone = shutil.copy(QRUN, tmp_path)
    done = subprocess.run([alone, *SWEEP, "--set=gamma=1", "--jit=on"], capture_output=True)
    assert done.returncode == 1
    assert b"cannot start" in done.stderr
    assert b"qvmap_generator" in done.stderr
    assert qrun(program=alone)[0] == qrun("--jit=off")[0]


def install(folder):
    """A qrun with a generator that only leaves a mark, and an empty plugin."""
    _, _, missing = fail_with_on(shutil.copy(QRUN, make_folder(folder / "bin"))).partition("start ")
    generator = Path(missing.partition(": ")[0]).resolve()
    make_folder(generator.parent.parent)
    (make_folder(generator.parent) / "qvmap_compiler.so").touch(0o644)
    generator.write_text(f"#!/bin/sh\n: > '{folder}/started'\n")
    generator.chmod(0o755)
    return generator


def make_folder(path):
    path.mkdir(0o755, parents=True, exist_ok=True)
    return path


def fail_with_on(program):
    command = [program, *SWEEP, "--set=gamma=1", "--jit=on", "--no-cache"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize("part", ["qvmap_generator", "qvmap_compiler.so", ".", ".."])
def test_nothing_runs_from_where_others_can_write(tmp_path, part):
    exposed, program = install(tmp_path).parent / part, tmp_path / "bin" / "qrun"
    exposed.chmod(0o777)
    assert "another user can replace it" in fail_with_on(program)
    assert not (tmp_path / "started").exists()
    module = tmp_path / "empty.mlir"
    module.write_text("func.func @main() { return }")
    errors = subprocess.run([program, module], capture_output=True, text=True).stderr
    assert ("another user can replace it" in errors) == (part != "qvmap_generator")
    exposed.chmod(0o775)
    tmp_path.chmod(0o777)  # who can write here can replace qrun too
    assert "without an answer" in fail_with_on(program)
    assert (tmp_path / "started").exists()


def test_a_removed_package_looks_for_no_generator_elsewhere(tmp_path):
    shutil.copytree(Path(_core.__file__).parent, tmp_path / "qvmap")
    script = f"""
import os, sys
sys.path.insert(0, {str(tmp_path)!r})
import qvmap
from test_process import deep
os.remove(qvmap._core.__file__)
try:
    deep(4, 2, jit='on', cache=False).probs([0.3])
except qvmap.Error as error:
    print({str(tmp_path)!r} in str(error))
"""
    assert python(script) == ["True"]


def test_a_host_may_close_its_streams_and_ignore_its_children():
    script = """
import contextlib, os, signal, threading
from test_process import deep

def chatter():
    while not done.wait(0.0005):
        for stream in 0, 2:
            with contextlib.suppress(OSError):
                os.write(stream, b'a line for a stream that is closed')

expected, done = deep(4, 2, jit='off').probs([0.3]), threading.Event()
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
os.close(0)
os.close(2)
threading.Thread(target=chatter, daemon=True).start()
print((deep(4, 2, jit='on', cache=False).probs([0.3]) == expected).all())
done.set()
"""
    assert python(script) == ["True"]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@pytest.mark.parametrize("jit", ["auto", "on"])
def test_ctrl_c_and_exit_wait_for_no_compile(jit):
    (child,) = python(f"JIT = {jit!r}{IN_FLIGHT}print(child)")
    deadline = time.monotonic() + 60
    while not has_ended(child) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert has_ended(child)


def test_a_fork_works_beside_a_compile_and_dropping_the_program_ends_it():
    script = """
warnings.simplefilter('ignore', DeprecationWarning)
if (fork := os.fork()) == 0:
    program.expval([0.3], 'Z0')
    del program
    deep(4, 2, jit='on').probs([0.3])
    os._exit(qvmap.counters().jit_compiles)
print(os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]))
del program
while children():
    time.sleep(0.002)
print(qvmap.counters().jit_compiles)
"""
    assert python(f"JIT = 'auto'{IN_FLIGHT}{script}") == ["1", "0"]


def test_a_killed_generator_is_an_error_with_on_and_the_next_call_tries_again():
    script = """
threading.Timer(0.1, os.kill, (child, signal.SIGKILL)).start()
try:
    program.expval([0.3], 'Z0')
except qvmap.Error as error:
    print('without an answer' in str(error))
program.expval([0.3], 'Z0')
print(qvmap.counters().jit_compiles)
"""
    assert python(f"JIT = 'on'{IN_FLIGHT}{script}") == ["True", "1"]
