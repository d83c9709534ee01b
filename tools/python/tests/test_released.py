"""What a release has published is still there, and what it has pickled still opens."""

import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import qvmap
from numpy.testing import assert_allclose
from qvmap import _compiled, _stored
from released import samples
from released.surface import MODULES, surface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("released/*/surface.txt"))
A = 0.7


def parameters(text):
    return list(inspect.signature(eval(f"lambda {text[1:-1]}: 0")).parameters.values())


def takes_the_same_calls(now, then):
    """Parameters may be added at the end, or as keywords, if they have defaults."""
    if not now or not then:
        return now == then
    now, then = parameters(now), parameters(then)
    placed = [p for p in then if p.kind <= p.VAR_POSITIONAL]
    is_optional = (
        p.default is not p.empty or p.kind == p.VAR_KEYWORD for p in now if p not in then
    )
    return now[: len(placed)] == placed and all(p in now for p in then) and all(is_optional)


def test_only_optional_parameters_may_be_added():
    assert takes_the_same_calls("(a, b=1, c=2, *, e=0, d=3)", "(a, b=1, *, d=3)")
    for changed in ("(a, c=2, b=1)", "(a, b=2)", "(x, b=1)", "(a)", "(a, b=1, *, c)", ""):
        assert not takes_the_same_calls(changed, "(a, b=1)"), changed


@pytest.mark.parametrize("module", MODULES)
def test_each_released_name_takes_the_same_calls(module):
    pytest.importorskip(module.rpartition(".")[2])
    now = surface(module)
    text = "".join((release / "surface.txt").read_text() for release in RELEASES)
    released = [
        (name, then)
        for name, then in re.findall(r"^([^(\n]+)(.*)", text, re.MULTILINE)
        if max((m for m in MODULES if name.startswith(f"{m}.")), key=len) == module
    ]
    assert released
    for name, then in released:
        assert name in now and takes_the_same_calls(now[name], then), (name, then, now.get(name))


def each_pickle(make):
    """Those of each release, and one of today's."""
    kept = [release / f"{make.__name__}.pickle" for release in RELEASES]
    return map(pickle.loads, [*(path.read_bytes() for path in kept), samples.dump(make)])


def test_pickles_open_whole_and_without_their_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("turn.inc").write_text("gate turn(t) q { rz(t) q; }")
    z, x, state = np.cos(A), np.sin(A), [np.cos(A / 2), np.sin(A / 2)]
    for kept in each_pickle(samples.core):
        program = kept["program"]
        assert (program.device, program.inputs) == ("cpu", ("a",))
        means, variance, amplitudes, slopes = (result[0] for result in kept["function"](A))
        assert_allclose([*means, *variance, *amplitudes], [z, 3 * x, 2 * z, x, x * x, *state])
        assert_allclose(slopes[:4, 0], [-x, 3 * z, -2 * x, z])

        probs, shots, amplitude = kept["measurements"]
        assert_allclose(program.prepare(probs)(A), [[[state[1] ** 2]]])
        assert_allclose(program.prepare(amplitude)(A), [[[state[1]]]])
        assert program.prepare(shots, shots=2)(np.pi)[0].tolist() == [[1, 1]]

        row = {"a": A, "m": np.eye(2)}
        assert_allclose(kept["built"].probs(row), [[z * z, 0, 0, x * x]], atol=1e-14)
        circuit, a, matrix = kept["circuit"]
        circuit.ry(a + circuit.input("b"), 0)
        mean = qvmap.compile(circuit).expval({**row, "b": 1}, qvmap.PauliSum([(a, "Z0")]))
        assert_allclose(mean, [[A * np.cos(A + 1)]])
        assert matrix.shape == (2, 2)

        assert kept["fields"] == [
            qvmap.Counters(runs=3),
            qvmap.Profile(compress=qvmap.Work(calls=2)),
        ]
        assert_allclose(qvmap.decompress(kept["compressed"]), np.linspace(0, 1, 9), atol=1e-3)


def test_the_frameworks_pickles_open():
    qml, _, _ = map(pytest.importorskip, ["pennylane", "torch", "jax"])
    for kept in each_pickle(samples.frameworks):
        assert_allclose(kept["torch"](A), [3 * np.sin(A)], rtol=1e-6)
        mean, probs = kept["jax"](A)
        assert_allclose([mean[0], probs[0] - probs[1]], np.cos(A), rtol=1e-6)
        tape = qml.tape.QuantumScript([qml.RY(A, 1)], [qml.expval(qml.Z(1))])
        assert 0 < abs(kept["device"].execute(tape) - np.float64(np.cos(A))) < 1e-6


def test_a_later_pickle_is_refused(pair, monkeypatch):
    for value in (pair, qvmap.Circuit(1), qvmap.State(), qvmap.PauliSum(), qvmap.counters()):
        with monkeypatch.context() as later:
            later.setattr(_stored, "VERSION", 99)
            data = pickle.dumps(value)
        with pytest.raises(qvmap.UnsupportedError, match="pickled in format 99"):
            pickle.loads(data)


def test_results_with_fields_are_no_tuples_and_do_not_change():
    with pytest.raises(TypeError, match="not iterable"):
        list(qvmap.counters())
    with pytest.raises(AttributeError, match="cannot be changed"):
        qvmap.GATES["rx"].angles = 2
    assert repr(qvmap.Work(calls=2)).startswith("Work(calls=2, seconds=0.0, ")


def test_check_options_takes_what_compile_does():
    assert {"device": "auto", **qvmap.compile.__kwdefaults__} == _compiled.Options()._asdict()
    with pytest.raises(TypeError, match="unexpected keyword argument 'precison'"):
        qvmap.check_options(precison="f32")


def test_the_version_is_the_project_s():
    project = (Path(__file__).parents[3] / "CMakeLists.txt").read_text()
    assert f"project(qvmap VERSION {qvmap.__version__} " in project
