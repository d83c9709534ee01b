"""qvmap.qjit, in the process that also holds Catalyst's and JAX's own MLIR."""

import os
import runpy
import signal
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import catalyst
import harness
import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
from catalyst import vmap

sys.path.insert(0, str(harness.BIN.parent / "python"))
import qvmap
from qvmap import qjit
from qvmap.pennylane.device import QubitDevice

ANGLES = np.linspace(0.1, 3, 5)


@pytest.fixture(autouse=True)
def no_compiler_of_catalysts(monkeypatch):
    monkeypatch.setattr("subprocess.run", None)


@qml.qnode(qml.device("lightning.qubit", wires=1))
def cosine(angle):
    qml.RX(angle, 0)
    return qml.expval(qml.Z(0))


def spent(action):
    before = qvmap.counters()
    action()
    return qvmap.counters() - before


def test_the_vmap_example_is_one_run_and_copies_nothing():
    example = runpy.run_path(str(harness.EXPORT.with_name("sweep.py")))
    sweep = qjit(vmap(example["circuit"]))
    table = np.random.default_rng(0).normal(size=(6, 4))
    result = sweep(table)
    assert isinstance(result, jax.Array)
    plain = qml.QNode(example["ansatz"], qml.device("default.qubit", wires=4))
    np.testing.assert_allclose(result, [plain(row) for row in table], atol=1e-12)
    assert spent(lambda: sweep(table)) == qvmap.Counters(compiles=0, plans=0, runs=1, copies=0)
    assert spent(lambda: sweep(np.asfortranarray(table))).copies == 1
    np.testing.assert_array_equal(sweep(np.asfortranarray(table)), result)


def test_a_result_is_the_memory_that_the_run_wrote(monkeypatch):
    written = []
    run = qvmap.catalyst.QJIT._run
    monkeypatch.setattr(
        qvmap.catalyst.QJIT, "_run", lambda *args: written.extend(run(*args)) or written
    )
    result = qjit(jnp.sin)(np.ones(1000))
    assert result.unsafe_buffer_pointer() == written[0].ctypes.data


def test_pytrees_keywords_and_types():
    @qjit
    def function(point, *, scale):
        total = point["a"] + point["b"][1]
        return {"sum": total * scale, "rest": (total > 1, None, 1j * point["b"][0], jnp.ones(0))}

    result = function(
        {"a": np.arange(3, dtype="u1"), "b": [0.5, np.uint8(1)]}, scale=jnp.float32(2)
    )
    assert result["sum"].dtype == np.float32 and result["sum"].tolist() == [2, 4, 6]
    above, nothing, turned, empty = result["rest"]
    assert (above.tolist(), nothing, turned, empty.shape) == ([False, True, True], None, 0.5j, (0,))


def test_each_signature_is_traced_once():
    traces = []

    @qjit(static_argnames="power")
    def function(x, power):
        traces.append(power)
        return x**power

    for _ in range(2):
        assert function(2.0, 3) == 8
        assert function(np.full(2, 3.0), power=2).tolist() == [9, 9]
        assert function(jnp.array([2.0, 2.0]), 2).tolist() == [4, 4]
        assert function(2, 2).dtype == np.int64
        assert function(2, 2.0).dtype == np.float64
    assert traces == [3, 2, 2, 2.0]


def test_annotations_compile_ahead_of_time():
    @qjit
    def function(angle: float, weights: jax.core.ShapedArray((2,), np.float64)):
        return cosine(angle) * weights

    assert '"quantum.custom"' in function.mlir
    assert spent(lambda: function(0, weights=np.ones(2, "f4"))).compiles == 0
    np.testing.assert_allclose(function(1, np.arange(2)), [0, np.cos(1)])
    with pytest.warns(UserWarning, match="do not fit the annotations"):
        assert function(0.0, np.ones(3)).shape == (3,)


def test_the_text_is_what_qrun_reads(monkeypatch):
    monkeypatch.undo()
    function = qjit(cosine)
    assert function.mlir is None
    assert function(0.3) == harness.run(function.mlir, 0.3)[0]


def test_autograph_and_nested_functions():
    @qjit(autograph=True)
    def turned(angles):
        total = 0.0
        for angle in angles:
            if angle > 1:
                total += cosine(angle)
        return total

    assert qjit(lambda x: 2 * turned(x))(ANGLES) == pytest.approx(2 * np.cos(ANGLES[2:]).sum())
    assert turned(ANGLES) == pytest.approx(np.cos(ANGLES[2:]).sum())


def test_abstracted_axes_share_one_program():
    function = qjit(lambda x: (x * 2, jnp.sum(x)), abstracted_axes=("n",))
    function(np.ones(2))
    assert spent(lambda: function(np.ones(7))).compiles == 0
    doubled, total = function(ANGLES)
    assert doubled.tolist() == list(2 * ANGLES) and total == pytest.approx(ANGLES.sum())


def test_under_jaxs_own_transforms():
    function = qjit(lambda x, n, power: (vmap(cosine)(x) ** power * n, n + 1), static_argnums=2)
    slopes = jax.jit(jax.grad(lambda x: function(x, 3, 2)[0].sum()))(ANGLES)
    np.testing.assert_allclose(slopes, -3 * np.sin(2 * ANGLES))
    single = qjit(cosine)
    np.testing.assert_allclose(jax.vmap(single)(ANGLES), np.cos(ANGLES))
    slopes = jax.grad(lambda x: jax.vmap(single)(x).sum())(ANGLES)
    np.testing.assert_allclose(slopes, -np.sin(ANGLES))
    with pytest.raises(qvmap.UnsupportedError):
        jax.grad(jax.grad(single))(ANGLES[0])


def test_jaxs_jacobians_through_a_complex_result():
    function = qjit(lambda x: vmap(cosine)(x) * jnp.exp(1j * x))
    expected = np.diag((1j * np.exp(2j * ANGLES) * (1 + 2j)).real)
    for jacobian in (jax.jacfwd, jax.jacrev):
        found = jax.jit(jacobian(lambda x: (function(x) * (1 + 2j)).real))(ANGLES)
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_each_call_runs_its_own_trace():
    """Catalyst's lowering would give each of these the code of the first."""

    @qml.qnode(qml.device("lightning.qubit", wires=1))
    def circuit(observable, once=0.0, twice=0.0):
        qml.RX(jnp.sum(once + 2 * twice), 0)
        return qml.expval(observable)

    def calls(x):
        z = qml.Z(0)
        circuits = circuit(z, once=x), circuit(qml.Y(0), once=x), circuit(z, twice=x)
        slopes = []

        def scaled(x):
            return jnp.sum(x * table)

        for table in (ANGLES, 2 * ANGLES):  # noqa: B007
            slopes.append(catalyst.grad(scaled)(x))
        return *circuits, circuit(z, once=x * jnp.ones(3)), *slopes

    expected = np.cos(0.3), -np.sin(0.3), np.cos(0.6), np.cos(0.9), ANGLES.sum(), 2 * ANGLES.sum()
    np.testing.assert_allclose(qjit(calls)(0.3), expected)


def test_static_arguments_do_not_disturb_a_qnode():
    @qml.qnode(qml.device("lightning.qubit", wires=1))
    def circuit(a, b):
        qml.RX(a * b**2, 0)
        return qml.expval(qml.Z(0))

    @qjit(static_argnums=1)
    def function(a, n, b):
        return catalyst.grad(circuit)(a, b), circuit(a, n), circuit(a, n + 1)

    np.testing.assert_allclose(function(0.3, 1, 2.0), [-4 * np.sin(1.2), *np.cos([0.3, 1.2])])


@jax.custom_jvp
def rounded(x):
    return jnp.round(x)


rounded.defjvp(lambda x, tangent: (rounded(*x), 3 * tangent[0]))


def test_stop_gradient_and_custom_jvp_shape_a_derivative():
    stop = jax.lax.stop_gradient

    def angle(x):
        return x * stop(x) + rounded(x)

    @qml.qnode(qml.device("lightning.qubit", wires=1))
    def circuit(x):
        qml.RX(angle(x), 0)
        return qml.expval(qml.Z(0))

    def loss(predict):
        def of(x):
            kinks = jax.nn.relu(x - ANGLES) + jnp.ldexp(x, 2) + jnp.logaddexp(x, -jnp.inf)
            return jnp.sum(predict(x) * (stop(x * (1 + 2j)) * x).imag + kinks)

        return of

    ours = qjit(lambda x: (circuit(x[0]), catalyst.value_and_grad(loss(vmap(circuit)))(x)))
    assert spent(lambda: ours(ANGLES)).runs == 2
    value, slopes = jax.jit(jax.value_and_grad(loss(lambda x: jnp.cos(angle(x)))))(ANGLES)
    assert ours(ANGLES)[1][0] == pytest.approx(value)
    np.testing.assert_allclose(ours(ANGLES)[1][1], slopes)


def test_a_rule_that_cannot_be_kept_is_an_error_where_it_matters():
    clipped = jax.custom_vjp(lambda x: x)
    clipped.defvjp(lambda x: (x, None), lambda _, cotangent: (jnp.clip(cotangent, -1, 1),))
    around = jax.custom_jvp(lambda x: cosine(x))
    around.defjvps(lambda tangent, *_: tangent)

    def function(x, data):
        return x * clipped(data)

    assert qjit(catalyst.grad(function))(1.0, 5.0) == 5
    with pytest.raises(qvmap.CompileError, match=f"{__file__}:.*custom_vjp"):
        jax.grad(qjit(function), argnums=1)(1.0, 5.0)
    with pytest.raises(qvmap.CompileError, match="calls a QNode"):
        qjit(catalyst.grad(around))(1.0)
    with pytest.raises(qvmap.CompileError, match="twice"):
        qjit(catalyst.grad(lambda x: catalyst.vjp(rounded, (x,), (x,))[1]))(1.0)


def test_a_seed_holds_for_every_call():
    @qml.set_shots(100)
    @qml.qnode(qml.device("lightning.qubit", wires=1))
    def coin():
        qml.H(0)
        return qml.sample()

    seeded, free = qjit(coin, seed=3), qjit(coin)
    assert seeded().tolist() == seeded().tolist() != free().tolist() != free().tolist()


def test_errors_are_exceptions_at_the_users_line():
    def prints(x):
        catalyst.debug.print_memref(x)
        return x

    with pytest.raises(
        qvmap.CompileError, match=f"{__file__}:{prints.__code__.co_firstlineno + 1}"
    ):
        qjit(prints)(1.0)
    function = qjit(lambda x: vmap(cosine)(x))
    with pytest.raises(qvmap.InputError, match=f"{__file__}:") as failure:
        function(np.array([0, 1, np.nan]))
    assert failure.value.row == 2
    assert function(np.zeros(3)).tolist() == [1, 1, 1]
    with pytest.raises(qvmap.InputTypeError, match="arrays or numbers"):
        function("text")
    with pytest.raises(qvmap.InputTypeError, match="typed random key"):
        qjit(lambda key: 1)(jax.random.key(0))
    with pytest.raises(qvmap.InputTypeError, match="no option 'static_argnum'"):
        qjit(cosine, static_argnum=0)
    with pytest.raises(qvmap.OutOfMemoryError):
        qjit(lambda x: jnp.full(10**6, x), memory_limit="1M")(1.0)
    with pytest.warns(qvmap.CompileWarning, match="keep_intermediate is ignored"):
        qjit(cosine, keep_intermediate=True)


def test_another_thread_runs_meanwhile_and_interrupts():
    @qjit
    def endless(count: int):
        return catalyst.for_loop(0, count, 1)(lambda _, x: cosine(x))(0.5)

    def interrupt():
        # This call finds the function busy, or else is over before the endless one starts.
        results.append(endless(1))
        os.kill(os.getpid(), signal.SIGINT)

    # A function that Catalyst itself has run leaves a handler behind that aborts the process.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    results = []
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, interrupt).start()
        endless(10**8)
    assert results == [pytest.approx(np.cos(0.5))] == [endless(1)]


def test_threads_trace_and_call_at_once():
    function = qjit(vmap(cosine))
    with ThreadPoolExecutor(3) as pool:
        tables = [ANGLES[: 3 + i % 3] for i in range(30)]
        for table, result in zip(tables, pool.map(function, tables), strict=True):
            np.testing.assert_allclose(result, np.cos(table))


def test_calls_keep_no_memory():
    function = qjit(vmap(cosine))
    function(ANGLES)
    tracemalloc.start()
    for _ in range(1000):
        function(ANGLES)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 16 * 1000


@pytest.mark.parametrize("diff_method", ["adjoint", "finite-diff", "best"])
def test_any_diff_method_on_our_own_device(diff_method):
    def circuit(angle):
        qml.H(0)
        catalyst.for_loop(0, 1, 1)(lambda i: qml.CRY(angle, [i, 1]) and None)()
        return qml.probs(1), qml.var(qml.Z(1))

    device = QubitDevice(2, threads=1)
    node = qml.QNode(circuit, device, diff_method=diff_method)
    probs, variance = qjit(vmap(catalyst.jacobian(node)))(ANGLES)
    np.testing.assert_allclose(probs, np.outer(np.sin(ANGLES) / 4, [-1, 1]))
    np.testing.assert_allclose(variance, (1 + np.cos(ANGLES)) * np.sin(ANGLES) / 2)


def test_our_device_gives_its_options_and_is_not_for_catalysts_runtime():
    node = qml.QNode(qml.probs, QubitDevice(20, memory_limit="1M"))
    with pytest.raises(qvmap.OutOfMemoryError):
        qjit(lambda: node())()
    with pytest.raises(qvmap.UnsupportedError, match=r"use qvmap\.qjit"):
        catalyst.qjit(lambda: node())


def test_what_has_no_derivative_names_the_users_line():
    @qml.qnode(qml.device("lightning.qubit", wires=2))
    def circuit(angle, wire):
        qml.RX(angle, wire)
        return qml.expval(qml.Z(0))

    with pytest.raises(qvmap.CompileError, match=f"{__file__}:.*only the run decides"):
        qjit(lambda angle, wire: catalyst.grad(circuit)(angle, wire))(0.1, 0)


def test_the_example_in_the_manual(tmp_path):
    page = (harness.ROOT / "docs" / "catalyst.md").read_text()
    (tmp_path / "example.py").write_text(page.split("```python\n")[1].split("```")[0])
    assert spent(lambda: runpy.run_path(str(tmp_path / "example.py"))).runs == 200


def test_a_device_without_a_number_of_wires():
    @qml.qnode(QubitDevice())
    def circuit(angle):
        qml.RX(angle, 2)
        return qml.expval(qml.Z(2)), qml.probs()

    expval, probs = qjit(circuit)(np.pi)
    assert expval == pytest.approx(-1)
    np.testing.assert_allclose(probs, np.eye(8)[1], atol=1e-15)
