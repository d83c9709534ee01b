import json
import os
import pickle
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import qvmap

pytestmark = pytest.mark.usefixtures("private_cache")

QRUN = Path(qvmap._core.__file__).parents[2] / "bin" / "qrun"
HEAD = 'OPENQASM 3;\ninclude "stdgates.inc";\n'
TURN = HEAD + "input float t;\nqubit[2] q;\nry(2 * t) q[0];\ncx q[0], q[1];\n"

# A loop, so that it has machine code.
POWER = """func.func @power(%x: f64, %n: i64) -> f64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %start = arith.constant 3.0 : f64
  %steps = arith.divsi %n, %n : i64
  %y = scf.for %i = %zero to %n step %one iter_args(%a = %start) -> f64 : i64 {
    %b = arith.mulf %a, %x : f64
    scf.yield %b : f64
  }
  %unit = arith.sitofp %steps : i64 to f64
  %z = arith.mulf %y, %unit : f64
  return %z : f64
}
"""


def spent(action):
    """The result, and the compiles and hits that it took."""
    before = qvmap.counters()
    result = action()
    after = qvmap.counters()
    return result, (after.compiles - before.compiles, after.cache_hits - before.cache_hits)


def compiled(source, **options):
    return spent(lambda: qvmap.compile(source, **options))


def qrun(*arguments):
    return subprocess.run([QRUN, *map(str, arguments)], capture_output=True, text=True)


def profiled(*arguments):
    done = qrun(*arguments, "--profile=json")
    assert done.returncode == 0, done.stderr
    profile = json.loads(done.stderr.splitlines()[-1])
    return done.stdout, (profile["compiles"], profile["cache_hits"])


def written(path, text):
    path.write_text(text)
    return path


def test_nine_names_are_one_compile(tmp_path):
    for i in range(9):
        text = f"// take {i}\n" * i + TURN.replace("float t", f"float t{i}")
        text = text.replace("* t", f"*  t{i}").replace(" q", f" r{i}")
        program, cost = compiled(written(tmp_path / f"{i}.qasm", text))
        assert cost == ((0, 1) if i else (1, 0))
        assert (program.inputs, program.qubits) == ((f"t{i}",), (f"r{i}[0]", f"r{i}[1]"))
        angles = np.linspace(0, 1, i + 1)
        assert np.allclose(program.expval({f"t{i}": angles}, "Z1")[:, 0], np.cos(2 * angles))


def test_a_recorded_circuit_is_found_under_any_name_but_not_with_another_constant():
    def build(name, factor, qubits=1):
        circuit = qvmap.Circuit(qubits)
        circuit.ry(factor * circuit.input(name), 0)
        program, cost = compiled(circuit)
        assert (program.inputs, len(program.qubits)) == ((name,), qubits)
        assert np.allclose(program.expval([0.3], "Z0"), np.cos(0.3 * factor))
        return cost

    costs = [build("a", 2), build("a", 2), build("b", 2), build("a", 3), build("a", 2, 2)]
    assert costs == [(1, 0), (0, 1), (0, 1), (1, 0), (1, 0)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("2 * t", "2.0000000000000004 * t", np.cos(0.6)),
        ("2 * t", "3 * t", np.cos(0.9)),
        ("2 * t", "2 + t", np.cos(2.3)),
        ("ry", "rz", 1),
        ("t) q[0]", "t) q[1]", np.cos(0.6)),
        ("cx q[0], q[1]", "cx q[1], q[0]", 1),
        ("cx", "negctrl @ x", -np.cos(0.6)),
        ("[2]", "[3]", np.cos(0.6)),
        ("float", "angle", np.cos(0.6)),
    ],
)
def test_a_change_is_a_miss_and_the_right_result(old, new, expected):
    qvmap.compile(TURN)
    for cost in (1, 0), (0, 1):
        program, actual = compiled(TURN.replace(old, new))
        assert actual == cost
        assert np.allclose(program.expval([0.3], "Z1"), expected)


def test_another_precision_is_a_miss():
    qvmap.compile(TURN)
    program, cost = compiled(TURN, precision="f32")
    assert (cost, program.probs([0.3]).dtype) == ((1, 0), np.float32)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32-be"])
def test_a_changed_include_is_a_miss(tmp_path, encoding):
    source = tmp_path / "a.qasm"
    source.write_text(HEAD + 'include "g.inc";\nqubit q;\ng q;\n', encoding)
    for angle, cost in (1, (1, 0)), (1, (0, 1)), (2, (1, 0)), (1, (0, 1)):
        written(tmp_path / "g.inc", f"gate g a {{ ry({angle}) a; }}\n")
        program, actual = compiled(source)
        assert actual == cost
        assert np.allclose(program.expval(np.zeros((1, 0)), "Z0"), np.cos(angle))


def test_a_hit_reports_errors_at_the_present_place(tmp_path):
    text = TURN.replace("2 * t", "1 / t")
    for name, blank, cost in ("a", 0, (1, 0)), ("b", 0, (0, 1)), ("c", 3, (0, 1)), ("d", 3, (0, 1)):
        program, actual = compiled(written(tmp_path / f"{name}.qasm", "\n" * blank + text))
        assert actual == cost
        with pytest.raises(qvmap.Error, match=f"{name}.qasm:{5 + blank}:1"):
            program.probs([0.0])


def test_a_hit_gives_the_same_warnings():
    text = HEAD + "input float t;\nqubit q;\nint[2] n = 7;\nry(t * n) q;\n"
    said = []
    for cost in (1, 0), (0, 1), (0, 1):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert compiled(text)[1] == cost
        said.append([str(each.message) for each in caught])
    assert said[0] and said[0] == said[1] == said[2]


def test_a_dynamic_circuit_on_physical_qubits_comes_back_whole():
    text = HEAD + "input float t;\nbit[2] c;\nry(t) $7;\nc[0] = measure $7;\nreset $7;\n"
    text += "if (c[0]) h $3;\nc[1] = measure $3;\n"
    qvmap.compile(text)
    program, cost = compiled(text)
    assert (cost, program.qubits, program.bits) == ((0, 1), ("$3", "$7"), ("c[0]", "c[1]"))
    assert np.allclose(program.probs([np.pi / 2]), [0.5, 0.25, 0, 0.25])


def test_it_can_be_skipped_measured_and_cleared(private_cache, monkeypatch):
    program, cost = compiled(TURN, cache=False)
    assert cost == spent(lambda: pickle.loads(pickle.dumps(program)))[1] == (1, 0)
    assert not private_cache.exists()
    qvmap.compile(TURN)
    program = qvmap.compile(TURN)
    info = qvmap.cache_info()
    assert (info.enabled, info.folder, info.problem) == (True, private_cache, None)
    assert info.disk_entries == info.memory_entries == 2
    qvmap.cache_clear()
    assert not os.listdir(private_cache)
    assert np.allclose(program.expval([0.3], "Z1"), np.cos(0.6))
    assert compiled(TURN)[1] == (1, 0)
    monkeypatch.setenv("QVMAP_NO_CACHE", "1")
    assert compiled(TURN)[1] == (1, 0)
    monkeypatch.setenv("QVMAP_CACHE_MIB", "lots")
    with pytest.raises(qvmap.InputError, match="QVMAP_CACHE_MIB is 'lots'"):
        qvmap.compile(TURN)


def test_the_memory_serves_where_the_folder_cannot(private_cache):
    private_cache.mkdir()
    private_cache.chmod(0o777)
    assert [compiled(TURN)[1] for _ in range(2)] == [(1, 0), (0, 1)]
    assert not os.listdir(private_cache)
    assert "another user" in qvmap.cache_info().problem
    assert "another user" in qrun("--cache-info").stdout


def test_qrun_shares_the_entries(tmp_path, private_cache):
    source = written(tmp_path / "a.qasm", TURN)
    qvmap.compile(source)
    cold, cost = profiled(source, "--set=t=1", "--no-cache")
    assert cost == (1, 0)
    assert profiled(source, "--set=t=1") == (cold, (0, 1))
    assert profiled(source, "--sweep=t=0:1:5")[1] == (0, 1)
    assert profiled(source, "--set=t=1", "--precision=f32")[1] == (1, 0)
    info = f"folder   {private_cache}\nstate    on\nentries  4\nsize     16 KiB of 512 MiB\n"
    assert qrun("--cache-info").stdout == info
    assert qrun("--cache-clear", source).returncode == 2
    assert qrun("--cache-clear").stdout == "removed 4 entries, 16 KiB\n"
    assert profiled(source, "--set=t=1") == (cold, (1, 0))


def test_eight_processes_agree_and_damage_costs_a_compile(tmp_path, private_cache):
    arguments = written(tmp_path / "a.qasm", TURN), "--set=t=1"
    right = profiled(*arguments, "--no-cache")[0]
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: profiled(*arguments)[0], range(8))) == {right}
    assert profiled(*arguments) == (right, (0, 1))
    for entry in private_cache.glob("*.qvc"):
        entry.write_bytes(entry.read_bytes()[:-9])
    assert [profiled(*arguments) for _ in range(2)] == [(right, (1, 0)), (right, (0, 1))]
    for lost in private_cache.glob("*.qvc"):
        lost.unlink()
        assert profiled(*arguments)[0] == right
        assert lost.exists()


def test_machine_code_is_kept_under_any_name(tmp_path):
    first = written(tmp_path / "a.mlir", POWER)
    for cost in (1, 0), (0, 1):
        printed, actual = profiled(first, "--arg=2", "--arg=4")
        assert ("48" in printed, actual) == (True, cost)
    renamed = written(tmp_path / "b.mlir", "\n\n" + POWER.replace("@power", '@"θ \\22"'))
    assert profiled(renamed, "--arg=2", "--arg=4")[1] == (0, 1)
    assert 'θ "' in qrun(renamed, "--describe").stdout
    for source, line in (first, 5), (renamed, 7):
        assert qrun(source, "--arg=2", "--arg=0").stderr.startswith(f"{source}:{line}:")
    printed, cost = profiled(written(first, POWER.replace("3.0", "5.0")), "--arg=2", "--arg=4")
    assert ("80" in printed, cost) == (True, (1, 0))


def test_the_entry_and_who_calls_whom_are_in_the_key(tmp_path):
    def module(callee):
        text = "".join(
            f"func.func @{name}() -> f64 {{\n%c = arith.constant {value}.0 : f64\n"
            "return %c : f64\n}\n"
            for name, value in (("f", 17), ("g", 19))
        )
        text += (
            f"func.func @h() -> f64 {{\n%c = call @{callee}() : () -> f64\nreturn %c : f64\n}}\n"
        )
        return written(tmp_path / "a.mlir", text)

    for callee, entry, value in ("f", "f", 17), ("f", "g", 19), ("f", "h", 17), ("g", "h", 19):
        printed, cost = profiled(module(callee), "--entry", entry)
        assert (str(value) in printed, cost) == (True, (1, 0))


@pytest.mark.parametrize("cache", [True, False])
def test_the_pennylane_device_uses_the_cache_unless_told_not_to(cache):
    qml = pytest.importorskip("pennylane")
    from qvmap.pennylane import QubitDevice, structure

    tape = qml.tape.QuantumScript([qml.RX(0.5, 0)], [qml.expval(qml.Z(0))])
    for expected in (1, 0), (0, 1) if cache else (1, 0):
        structure.prepare.cache_clear()
        structure._compile.cache_clear()
        value, counts = spent(lambda: QubitDevice(1, cache=cache).execute(tape))
        assert (value, counts) == (pytest.approx(np.cos(0.5)), expected)
    assert bool(qvmap.cache_info().disk_entries) == cache
