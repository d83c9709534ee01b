"""Loops of circuits, as Catalyst traces them: their results, and how many batches they become.

A case is a function of a toolkit and arrays. It is traced with Catalyst's toolkit, and run as plain
Python loops over default.qubit with the other.
"""

import re
from types import SimpleNamespace

import catalyst
import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
from harness import export, opt, run_profiled, seeds

jax.config.update("jax_enable_x64", True)

TO_BATCHES = ("--qv-scatter-to-slice", "--qv-unpeel", "--qv-batch")


def probs(x):
    qml.RX(x[0], 0)
    qml.RY(x[1], 1)
    qml.CNOT([0, 1])
    return qml.probs(wires=[0, 1])


def several(x, w, layers):
    qml.RX(x[0], 0)
    qml.RY(x[1] + w, 1)
    qml.CNOT([0, 1])
    qml.RY(layers[0, 1], 0)
    qml.RX(layers[1, 0] - layers[1, 2], 1)
    return qml.probs(wires=[0, 1]), qml.expval(qml.Z(0) @ qml.X(1))


def state(angle):
    qml.RX(angle, 0)
    qml.CNOT([0, 1])
    return qml.state()


def wide(x):
    qml.RX(x[0], 0)
    qml.RY(x[1], 17)
    return qml.probs()


def python_vmap(function, in_axes=0, out_axes=0, axis_size=None):
    def mapped(*args):
        axes = in_axes if isinstance(in_axes, tuple) else (in_axes,) * len(args)
        pairs = list(zip(args, axes, strict=True))
        size = axis_size or next(np.shape(x)[axis] for x, axis in pairs if axis is not None)
        rows = [
            function(*(x if axis is None else np.take(x, i, axis) for x, axis in pairs))
            for i in range(size)
        ]
        # Catalyst swaps the rows' axis into its place, where JAX moves it.
        if not isinstance(rows[0], tuple):
            return np.stack(rows).swapaxes(0, out_axes)
        places = out_axes if isinstance(out_axes, tuple) else (out_axes,) * len(rows[0])
        return tuple(
            np.stack(x).swapaxes(0, axis)
            for x, axis in zip(zip(*rows, strict=True), places, strict=True)
        )

    return mapped


def on_numpy(qnode):
    return lambda *args: qnode(*map(np.asarray, args))


def toolkit(device, vmap, wrap):
    sizes = {probs: 2, several: 2, state: 2, wide: 18}
    circuits = {
        f.__name__: wrap(qml.QNode(f, qml.device(device, wires=n))) for f, n in sizes.items()
    }
    return SimpleNamespace(vmap=vmap, **circuits)


TRACED = toolkit("lightning.qubit", catalyst.vmap, lambda qnode: qnode)
PLAIN = toolkit("default.qubit", python_vmap, on_numpy)


def loop(start, stop, step, body, initial):
    """Outside qjit, this is Python's loop."""
    return catalyst.for_loop(start, stop, step)(body)(initial)


def arrays(*shapes, seed=0):
    generator = np.random.default_rng(seed)
    return [generator.uniform(-2, 2, shape) for shape in shapes]


def trace(case, args):
    return export(lambda *values: case(TRACED, *values), *args)


def check(case, args, runs, text=None, flags=()):
    """Runs the case, and compares its results and its number of batches. Returns its IR."""
    text = text or trace(case, args)
    done = run_profiled(text, *args, flags=flags)
    expected = jax.tree.leaves(case(PLAIN, *args))
    assert [x.shape for x in done.results] == [np.shape(x) for x in expected]
    for result, reference in zip(done.results, expected, strict=True):
        np.testing.assert_allclose(result, reference, atol=1e-12)
    assert done.profile["runs"] == runs
    return text


def ops_of_entry(text):
    entry = re.search(r"func.func public .*?\n(.*?)\n  \}", opt(text, *TO_BATCHES), re.DOTALL)[1]
    return set(re.findall(r'= "?([a-z_]+\.[a-z_]+|call)\b', entry)) - {"arith.constant"}


def assert_only_batches(text):
    assert ops_of_entry(text) == {"tensor.empty", "qv.batch"}


@pytest.mark.parametrize("rows", [1, 5])
def test_any_axes_take_the_arrays_themselves(rows):
    def case(t, x, w, layers):
        return (
            t.vmap(t.probs, in_axes=1)(x),
            t.vmap(t.state, out_axes=1)(w),
            t.vmap(t.several, in_axes=(1, 0, 1), out_axes=(1, 0))(x, w, layers),
        )

    assert_only_batches(check(case, arrays((2, rows), rows, (2, rows, 3)), runs=3))


def random_nest(generator):
    """Returns a function that wraps `several` in vmaps, and the shapes of its arguments."""
    shapes, levels = [[2], [], [2, 3]], []
    for depth in range(generator.integers(1, 4)):
        size = int(generator.integers(1, 4))
        is_mapped = generator.random(3) < 0.6
        is_mapped[generator.integers(3)] = True
        in_axes = tuple(
            int(generator.integers(len(shape) + 1)) if chosen else None
            for shape, chosen in zip(shapes, is_mapped, strict=True)
        )
        for shape, axis in zip(shapes, in_axes, strict=True):
            if axis is not None:
                shape.insert(axis, size)
        levels.append(
            (in_axes, (int(generator.integers(depth + 2)), int(generator.integers(depth + 1))))
        )

    def nest(t):
        function = t.several
        for in_axes, out_axes in levels:
            function = t.vmap(function, in_axes=in_axes, out_axes=out_axes)
        return function

    return nest, shapes


@pytest.mark.parametrize("seed", seeds())
def test_each_random_nest_is_one_batch(seed):
    generator = np.random.default_rng(seed)
    nests, shapes = zip(*(random_nest(generator) for _ in range(4)), strict=True)

    def case(t, *args):
        return [nest(t)(*args[3 * i : 3 * i + 3]) for i, nest in enumerate(nests)]

    args = arrays(*(shape for three in shapes for shape in three), seed=seed)
    assert_only_batches(check(case, args, runs=len(nests)))


def test_arithmetic_around_and_between_circuits():
    def case(t, x, w):
        def row(r):
            angles = jnp.sin(r) * jnp.exp(w)
            first = t.probs(angles)
            second = t.probs(first[1:3])
            return first, jnp.sum(second**2) + angles[0], t.probs(first[:2] + angles).reshape(2, 2)

        def grid(a):
            return t.vmap(lambda b: t.probs(a * b)[0] - b[1])(x)

        return t.vmap(row)(x), t.vmap(grid)(x)

    check(case, arrays((4, 2), ()), runs=4)


def test_a_call_that_is_the_same_in_all_rows_runs_once():
    def case(t, x, y):
        return t.vmap(lambda row, same: t.probs(same) * row[0], in_axes=(0, None))(x, y)

    check(case, arrays((5, 2), 2), runs=1)


def test_rows_that_agree_are_filled_by_the_batch():
    def case(t, x, y):
        return t.vmap(t.vmap(lambda _: t.probs(y)))(x)

    assert_only_batches(check(case, arrays((3, 2), 2), runs=1))


def test_loops_over_some_rows_keep_the_others():
    def case(t, x, old):
        old = jnp.asarray(old)
        return (
            loop(1, 6, 2, lambda i, out: out.at[i].set(t.probs(x[i])), old),
            loop(0, 3, 1, lambda i, out: out.at[2 * i + 1].set(t.probs(x[i + 2])), old),
            loop(5, 0, -1, lambda i, out: out.at[i].set(t.probs(x[6 - i])), old),
            loop(2, 7, 1, lambda i, out: out.at[i].set(t.probs(out[i, 2:])), old),
            loop(3, 3, 1, lambda i, out: out.at[i].set(t.probs(x[i])), old),
        )

    check(case, arrays((7, 2), (7, 4)), runs=4)


def test_nested_loops_that_write_one_array():
    def case(t, x, old):
        def outer(i, out):
            return loop(1, 3, 1, lambda j, out: out.at[j, :, i].set(t.probs(x[i, j])), out)

        return loop(0, 2, 1, outer, jnp.asarray(old))

    text = check(case, arrays((2, 3, 2), (3, 4, 2)), runs=1)
    assert "scf.for" not in ops_of_entry(text)


def test_a_count_that_comes_at_run_time():
    def case(t, x, count):
        x = jnp.asarray(x)
        rows = loop(0, count, 1, lambda i, out: out.at[i].set(t.probs(x[i])), jnp.ones((4, 4)))
        return rows, loop(1, count, 2, lambda i, total: total + t.probs(x[i])[1], 0.0)

    [x] = arrays((4, 2))
    text = trace(case, [x, np.int64(0)])
    # Rows past the end read the last one and are dropped.
    for count, runs in [(-1, 0), (0, 0), (1, 1), (3, 2), (6, 2)]:
        check(case, [x, np.int64(count)], runs, text)


@pytest.mark.parametrize(
    ("read", "write"), [("%last, 0", "%i, 0"), ("%i, %last", "%i, 0"), ("%i, 0", "%i, %last")]
)
def test_a_loop_of_no_steps_touches_no_slice(read, write):
    text = f"""func.func @main(%x: tensor<3x4xf64>, %n: index) -> tensor<3x4xf64> {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %last = arith.subi %n, %c1 : index
      %all = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {{
        %angle = tensor.extract_slice %x[{read}] [1, 1] [1, 1] : tensor<3x4xf64> to tensor<1xf64>
        %row = func.call @turn(%angle) : (tensor<1xf64>) -> tensor<2xf64>
        %next = tensor.insert_slice %row into %t[{write}] [1, 2] [1, 1]
          : tensor<2xf64> into tensor<3x4xf64>
        scf.yield %next : tensor<3x4xf64>
      }}
      return %all : tensor<3x4xf64>
    }}
    func.func private @turn(%x: tensor<1xf64>) -> tensor<2xf64> attributes {{qv.circuit}} {{
      "qv.qubits"() {{name = "q"}} : () -> ()
      %angle = "qv.element"(%x) {{index = 0}} : (tensor<1xf64>) -> f64
      "qv.rx"(%angle) {{targets = array<i32: 0>}} : (f64) -> ()
      %probs = "qv.probs"() : () -> tensor<2xf64>
      return %probs : tensor<2xf64>
    }}"""
    [x] = arrays((3, 4))
    for count in (0, 3):
        expected = x.copy()
        for i in range(count):
            index = {"%i": i, "%last": count - 1, "0": 0}
            source, (row, at) = ([index[name] for name in w.split(", ")] for w in (read, write))
            zero = np.cos(x[tuple(source)] / 2) ** 2
            expected[row, at : at + 2] = zero, 1 - zero
        done = run_profiled(text, x, np.int64(count))
        np.testing.assert_allclose(done.results[0], expected)
        assert done.profile["runs"] <= 1


def test_reductions_keep_their_order():
    def case(t, x, old):
        return (
            loop(0, 5, 1, lambda i, total: total / 2 + t.probs(x[i])[0], 1.0),
            loop(0, 5, 1, lambda i, out: out.at[i].add(t.probs(x[i])), jnp.asarray(old)),
            loop(0, 5, 1, lambda i, out: out.at[i % 2].multiply(t.probs(x[i])), jnp.asarray(old)),
        )

    check(case, arrays((5, 2), (5, 4)), runs=3)


def test_rows_that_depend_on_each_other_run_in_turn():
    def case(t, x, old):
        def sometimes(i, out):
            branch = catalyst.cond(i % 2 == 0)(lambda: out.at[i].set(t.probs(x[i])))
            return branch.otherwise(lambda: out)()

        old = jnp.asarray(old)
        return (
            loop(1, 5, 1, lambda i, out: out.at[i].set(t.probs(out[i - 1, :2])), old),
            loop(0, 5, 1, sometimes, old),
            loop(0, 2, 1, lambda _, rows: t.vmap(t.probs)(rows)[:, 1:3], x),
        )

    check(case, arrays((5, 2), (5, 4)), runs=4 + 3 + 2)


def test_long_rows_go_through_a_bounded_temporary():
    def case(t, x):
        return t.vmap(lambda row: jnp.max(t.wide(row)))(x)

    # 16 rows fit the budget, so 35 go as 12, 12 and 11.
    [x] = arrays((35, 2))
    done = run_profiled(trace(case, [x]), x)
    halves = np.cos(x / 2) ** 2
    np.testing.assert_allclose(done.results[0], np.maximum(halves, 1 - halves).prod(axis=1))
    assert done.profile["runs"] == 3
    assert done.profile["bytes_allocated"] <= 32 << 20


def peeled_vmap(function):
    """Maps over the first axis as Catalyst 0.8 does, with the first row before the loop."""

    def mapped(x):
        def step(i, outs):
            rows = jax.tree.leaves(function(jnp.take(x, i, axis=0)))
            return [out.at[i].set(row) for out, row in zip(outs, rows, strict=True)]

        first = jax.tree.leaves(function(jnp.take(x, 0, axis=0)))
        outs = [jnp.zeros((len(x), *np.shape(row)), row.dtype).at[0].set(row) for row in first]
        return loop(1, len(x), 1, step, outs)

    return mapped


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_peeled_rows_join_their_batch(rows):
    def case(t, x, w, layers):
        return (
            peeled_vmap(lambda row: t.several(row, w, layers))(x[0]),
            peeled_vmap(peeled_vmap(t.probs))(x),
            peeled_vmap(lambda a: peeled_vmap(lambda b: t.state(a + b))(x[0, :, 0]))(layers[0]),
            peeled_vmap(lambda row: jnp.sum(t.probs(jnp.sin(row)) ** 2))(x[1]),
        )

    args = arrays((2, rows, 2), (), (2, 3))
    text = check(case, args, runs=4)
    for passes in ["qv-bufferize", "qv-unpeel,qv-bufferize"]:
        check(case, args, 7 * rows, text, flags=["--passes", passes])
    check(
        case,
        args,
        4,
        text,
        flags=["--passes", "qv-unpeel,qv-scatter-to-slice,qv-batch,qv-bufferize"],
    )


def test_a_peeled_row_runs_whatever_the_bound():
    def case(t, x, count):
        def step(i, out):
            return out.at[i].set(t.probs(jnp.asarray(x)[i]))

        return loop(1, count, 1, step, step(0, jnp.ones((3, 4))))

    [x] = arrays((3, 2))
    text = trace(case, [x, np.int64(0)])
    for count in [-2, 1, 3]:
        check(case, [x, np.int64(count)], 1, text)


def test_first_steps_that_differ_stay_before_the_loop():
    def case(t, x):
        def step(i, out, row=None, scale=2.0):
            return out.at[i].set(t.probs(x[i if row is None else row] * scale))

        ones = jnp.ones((4, 4))
        shared = step(0, ones)
        return (
            loop(1, 4, 1, step, step(0, ones, row=1)),
            loop(1, 4, 1, step, step(0, ones, scale=3.0)),
            loop(2, 4, 1, step, step(0, ones)),
            loop(1, 4, 1, step, shared) - shared,
        )

    check(case, arrays((4, 2)), runs=8)
