"""How the package behaves in a process: imports, threads, fork, signals and memory."""

import ctypes
import gc
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import qvmap
from numpy.testing import assert_allclose
from plain_simulator import PAIR, pair_probs
from qvmap import _core, _devices


def python(script):
    """Runs in a new interpreter. The limit only ends a hang."""
    package = Path(_core.__file__).parents[1]
    paths = os.pathsep.join([str(package), str(Path(__file__).parent)])
    done = subprocess.run(
        [sys.executable, "-c", script],
        env={**os.environ, "PYTHONPATH": paths},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def deep(qubits, layers, **options):
    circuit = qvmap.Circuit(qubits)
    angle = circuit.input("t")
    for _ in range(layers):
        for qubit in range(qubits):
            circuit.ry(angle, qubit)
            circuit.cx(qubit, (qubit + 1) % qubits)
    return qvmap.compile(circuit, **{"device": "cpu", "threads": 2, **options})


def endless_rows(count=1 << 14):
    """Minutes of work for deep(14, 200)."""
    return np.broadcast_to(0.3, (count, 1))


def test_a_first_result_needs_only_numpy():
    loaded = python(
        "import sys, numpy; before = set(sys.modules); import qvmap\n"
        f"qvmap.compile({PAIR!r}).probs([0, 0])\n"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})\n"
        "maps = open('/proc/self/maps').read()\n"
        "print(*[name for name in ('qvmap_compiler', 'libLLVM', 'libcuda') if name in maps])"
    )
    assert set(loaded) - sys.stdlib_module_names <= {"numpy", "qvmap"}


def test_the_extension_exports_only_its_init():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", _core.__file__])
    assert symbols.split() == [b"PyInit__core"]


def test_threads_share_a_program(rng):
    program = deep(8, 2)
    tables = rng.normal(size=(64, 8, 1))
    observables = [f"{i}*Z{i % 8}" for i in range(64)]  # more than the program keeps

    def work(table, observable):
        return np.hstack([program.expval(table, observable), deep(3, 1).probs(table)])

    expected = list(map(work, tables, observables))
    with ThreadPoolExecutor(6) as pool:
        assert np.array_equal(list(pool.map(work, tables, observables)), expected)


@pytest.fixture
def on_alarm():
    """Calls a handler once the process has computed for a while."""

    def start(handler):
        signal.signal(signal.SIGVTALRM, handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)

    yield start
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)


@pytest.mark.parametrize(
    ("qubits", "layers", "rows", "options"),
    [
        (14, 200, 1 << 14, {}),
        (14, 200, 1 << 14, {"shots": 10}),
        (14, 200, 1 << 14, {"derivative": "jacobian", "values": False}),
        (22, 400, 1, {}),
    ],
)
def test_ctrl_c_stops_a_run(on_alarm, qubits, layers, rows, options):
    function = deep(qubits, layers).prepare(qvmap.Expval("Z0"), **options)
    out = np.full((rows, *function.shapes[0]), np.nan)
    runs = qvmap.counters().runs
    on_alarm(signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        function(endless_rows(rows), out=[out])
    assert qvmap.counters().runs == runs + 1
    assert np.isnan(out[-1]).all()
    assert_allclose(deep(2, 1).probs(0.0), [[1, 0, 0, 0]])


def test_a_handler_may_use_and_drop_programs_during_a_run(on_alarm, table):
    programs = [qvmap.compile(PAIR, "cpu", threads=2)]
    programs[0].probs(table)

    def handler(*_):
        raise LookupError(programs.pop().probs(table))

    function = deep(14, 200).prepare(qvmap.Expval("Z0"))
    on_alarm(handler)
    with pytest.raises(LookupError) as caught:
        function(endless_rows())
    assert_allclose(caught.value.args[0], pair_probs(table))


def test_other_threads_go_on_during_a_run(table):
    """The run ends only because another thread, which finds it going, interrupts it."""
    program, results = deep(14, 200), []
    function = program.prepare(qvmap.Expval("Z0"))
    context = program._compiled.contexts.get(-1, 0)
    rows, out = endless_rows(), np.full((1 << 14, 1), np.nan)

    def interrupt():
        while np.isnan(out[0, 0]):
            os.sched_yield()
        results.extend([context.traffic(), function([0.3])[0]])
        os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=interrupt, daemon=True)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        function(rows, out=[out])
    signal.signal(signal.SIGINT, before)
    assert results[0] is None
    assert_allclose(results[1], out[:1])


def test_a_child_of_fork_runs_while_its_parent_does_and_both_exit():
    printed = python(
        """
import os, threading, warnings, numpy as np, qvmap
from test_process import deep, endless_rows
warnings.simplefilter("ignore", DeprecationWarning)
function = deep(14, 20).prepare(qvmap.Expval("Z0"))
rows = np.linspace(0, 1, 8)[:, None]
expected, out = function(rows)[0], np.full((1 << 14, 1), np.nan)
def fork():
    child = os.fork()
    if child == 0:
        print(np.array_equal(function(rows)[0], expected), deep(2, 1).probs(0)[0, 0], flush=True)
        raise SystemExit
    assert os.waitpid(child, 0)[1] == 0
fork()
threading.Thread(target=lambda: function(endless_rows(), out=[out]), daemon=True).start()
while np.isnan(out[0, 0]):
    os.sched_yield()
fork()
"""
    )
    assert printed == ["True", "1.0"] * 2


class Heap(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = [
        (name, ctypes.c_size_t)
        for name in ["arena", "_1", "_2", "_3", "mapped", "_5", "_6", "used", "_8", "_9"]
    ]


def growth(act, count):
    """Python's blocks and the C library's bytes that `count` calls leave, once warm."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Heap

    def after(calls):
        for i in calls:
            act(i)
        # One collection's finalizers and callbacks may leave garbage for the next.
        while gc.collect():
            pass
        heap = mallinfo()
        return np.array([sys.getallocatedblocks(), heap.used + heap.mapped])

    warm = after(range(-count // 5, 0))
    return after(range(count)) - warm


def test_the_measure_of_growth_sees_one_object_a_call():
    kept = []
    blocks, size = growth(lambda i: kept.append(bytes(600) + str(i).encode()), 500)
    # What earlier tests left may be freed meanwhile.
    assert blocks >= 400 and size >= 250_000


def test_memory_is_flat_over_100000_calls(pair, table):
    out = np.empty((5, 4))
    calls = [
        lambda: pair.probs(table),
        lambda: pair.expval(table, "Z0"),
        lambda: pair.probs({"a": table[:, 0], "b": 1}, out=out),
        lambda: pair.state(table[0]),
    ]
    before = qvmap.counters().plans
    blocks, size = growth(lambda i: calls[i % 4](), 100_000)
    assert blocks < 200 and size < 50_000
    assert qvmap.counters().plans == before + 3


def test_memory_is_flat_over_compiles_plans_and_errors(pair, table):
    def act(i):
        pair.expval(table, [f"{i}*Z0", qvmap.Hermitian(np.eye(2), 1)], initial_state=[0.5] * 4)
        qvmap.compile(PAIR) if i % 2 else deep(2, 1)
        for fail in (
            lambda: qvmap.compile("qubit q; foo q;"),
            lambda: pair.probs([np.nan, 0]),
            lambda: pair.expval(table, "Z7"),
        ):
            try:
                fail()
            except qvmap.Error:
                continue
            raise AssertionError

    blocks, size = growth(act, 400)
    assert blocks < 200 and size < 50_000


def test_idle_plans_keep_a_bounded_number_of_states(monkeypatch):
    program = deep(18, 1, threads=1)
    functions = [program.prepare(qvmap.State()) for _ in range(6)]
    (first,) = functions[0]([0.2])
    size = functions[0]._plans.host_bytes()
    assert size >= first.nbytes
    monkeypatch.setattr(_devices, "_KEPT_BYTES", 2 * size)
    for function in functions[1:]:
        function([0.2])
    assert [f._plans.host_bytes() for f in functions] == [0] * 3 + [size] * 3
    assert_allclose(functions[0]([0.2])[0], first)
    assert [f._plans.host_bytes() for f in functions] == [size, 0, 0, 0, size, size]


def test_a_first_call_of_one_row_makes_only_the_plan_for_a_few():
    """The limit is too low for a state with rows in the lanes, so that plan would be refused."""
    table = np.linspace(0, 1, 200)
    program, roomy = deep(11, 1, memory_limit="60K"), deep(11, 1)
    assert np.array_equal(program.probs(table[:1]), roomy.probs(table[:1]))
    assert_allclose(program.probs(table), roomy.probs(table), atol=1e-14)
    with pytest.raises(qvmap.OutOfMemoryError):
        deep(11, 1, memory_limit="60K").probs(table)


def test_the_states_of_a_second_plan_are_counted():
    programs = deep(11, 1), deep(11, 1)
    programs[0].probs([0.2])
    for program in programs:
        program.probs(np.zeros(200))
    late, early = (reference() for reference in list(_devices._large)[-2:])
    assert late is not early and late.host_bytes() == early.host_bytes() > 0


def test_small_plans_do_not_push_each_other_out_on_many_cores():
    program = deep(10, 1, threads=256)
    functions = [program.prepare(qvmap.Expval("Z0")) for _ in range(64)]
    before = qvmap.counters().plans
    for function in functions * 2:
        function([0.2])
    assert qvmap.counters().plans == before
