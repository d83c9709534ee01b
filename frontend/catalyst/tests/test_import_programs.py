"""Catalyst's programs give default.qubit's results: observables, states and control flow."""

import runpy
import subprocess
import sys
from pathlib import Path

import catalyst
import circuits
import harness
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest

RNG = np.random.default_rng(1)
ANGLES = RNG.uniform(-3, 3, 4)


def entangle(x):
    for wire in range(4):
        qml.Rot(x[wire], 0.3 + wire, x[3 - wire], wire)
        qml.CNOT([wire, (wire + 1) % 4])


@pytest.mark.parametrize("capture", [False, True])
def test_observables(capture):
    one, two = circuits.random_hermitian(RNG, 1), circuits.random_hermitian(RNG, 2)

    def observables(x, matrix):
        yield from (qml.X(0), qml.Y(1), qml.Z(3), qml.H(2), qml.I(1))
        yield qml.Hermitian(matrix, [3, 1])
        yield qml.Y(3) @ qml.Hermitian(one, 2) @ qml.H(0) @ qml.X(1)
        yield qml.Hermitian(two, [0, 2]) @ qml.Hermitian(matrix, [3, 1])
        yield qml.Hamiltonian([0.5, -2.0, 1.5], [qml.Z(0) @ qml.Z(1), qml.H(0), qml.I(2)])
        yield 0.7 * ((qml.X(0) + -1.3 * qml.Y(1)) @ (qml.Z(2) + 3.0 * qml.H(3))) + qml.Y(0)
        yield qml.Hamiltonian(x[:2], [qml.X(3) @ qml.Y(0), qml.Z(3)])

    def expectations(x, matrix):
        entangle(x)
        return [qml.expval(observable) for observable in observables(x, matrix)]

    def variances(x, matrix):
        entangle(x)
        return [qml.var(observable) for observable in observables(x, matrix)]

    def probabilities(x, _):
        entangle(x)
        subsets = [None, [0, 1, 2, 3], [3, 2, 1, 0], [2], [3, 0, 1]]
        return [qml.probs(wires) for wires in subsets], qml.expval(qml.X(1)), qml.state()

    args = ANGLES, circuits.random_hermitian(RNG, 2)
    circuits.check([expectations, variances, probabilities], 4, args, capture=capture)


def test_prepared_states():
    def all_wires(state, bits):
        qml.StatePrep((state[:, None] * state[::-1]).reshape(16), range(4))
        return qml.state()

    def some_wires(state, bits):
        qml.StatePrep(state, [3, 1])
        qml.RX(0.9, 0)
        qml.CRY(0.4, [1, 0])
        return qml.state()

    def constant_bits(state, bits):
        qml.BasisState(np.array([1, 0, 1]), [2, 3, 0])
        return qml.state()

    def given_bits(state, bits):
        qml.BasisState(bits, [1, 3, 0])
        qml.H(2)
        return qml.probs()

    def embedded(state, bits):
        qml.AmplitudeEmbedding(state.real[:3], [2, 0], pad_with=0.5, normalize=True)
        return qml.state()

    state = circuits.random_state(RNG, 2)
    each = [all_wires, some_wires, constant_bits, given_bits, embedded]
    circuits.check(each, 4, (state, np.array([1, 1, 0])), (state[::-1], np.array([0, 1, 1])))


def static_loops(x, n):
    @qml.for_loop(0, 2, 1)
    def layers(layer):
        @qml.for_loop(3, -1, -1)
        def wires(wire):
            qml.RY(x[wire] + layer, wire)
            qml.CNOT([wire, (wire + 1) % 4])

        wires()

    layers()
    return qml.state()


def given_bound(x, n):
    @qml.for_loop(0, n, 1)
    def steps(i, angle):
        qml.RX(angle, i % 4)
        qml.IsingXY(x[1], [i % 4, (i + 1) % 4])
        return angle * 0.5 + 1

    qml.RY(steps(x[0]), 2)
    return qml.state()


def given_wires(x, n):
    entangle(x)
    a, b, c = n % 4, (n + 1) % 4, (n + 3) % 4
    qml.MultiRZ(x[0], [a, b, c])
    qml.ctrl(qml.SingleExcitation(x[1], [c, a]), [b], [False])
    return qml.probs([b, a]), qml.expval(qml.X(c))


def until_small(x, n):
    @qml.while_loop(lambda angle, i: angle > 0.4)
    def halve(angle, i):
        qml.RY(angle, i % 4)
        return angle / 2, i + 1

    angle, _ = halve(x[0] ** 2 + 1, n)
    qml.CRX(angle, [n % 4, (n + 1) % 4])
    return qml.state()


def branches(x, n):
    def rotate(gate):
        def branch():
            gate(x[2], 1)

        return branch

    entangle(x)
    qml.cond(x[0] > 0, rotate(qml.RX), rotate(qml.RY), elifs=[(n == 5, rotate(qml.RZ))])()
    return qml.state()


def nested_adjoints(x, n):
    def inner():
        @qml.for_loop(0, n, 1)
        def steps(i, angle):
            qml.RX(angle, i % 3)
            qml.CNOT([i % 3, (i + 1) % 3])
            return angle + 0.7

        steps(x[0])
        qml.T(1)

    def outer():
        qml.S(0)
        qml.adjoint(inner)()
        qml.RY(x[1], 0)

    entangle(x)
    qml.adjoint(outer)()
    qml.ctrl(qml.adjoint(inner), [3], [False])()
    return qml.state()


CONTROL_FLOW = [static_loops, given_bound, given_wires, until_small, branches, nested_adjoints]


@pytest.mark.parametrize("capture", [False, True])
def test_control_flow(capture):
    x = np.abs(ANGLES)
    circuits.check(CONTROL_FLOW, 4, (x, 0), (-x, 2 if capture else 5), capture=capture)


def test_switch():
    def circuit(case):
        qml.H(0)

        @catalyst.switch(case)
        def chosen():
            qml.RX(0.3, 0)

        @chosen.branch(2)
        def _():
            qml.RY(0.5, 0)

        chosen()
        return qml.state()

    text = harness.export(qml.QNode(circuit, qml.device("lightning.qubit", wires=1)), 0)
    assert "scf.index_switch" in text
    for case, gate in [(2, qml.RY(0.5, 0)), (7, qml.RX(0.3, 0))]:
        expected = qml.matrix(gate) @ [0.5**0.5, 0.5**0.5]
        np.testing.assert_allclose(harness.run(text, case)[0], expected, 0, 1e-10)


def test_templates():
    def layers(weights):
        qml.AngleEmbedding(weights[0, :, 0], range(4), "Y")
        qml.StronglyEntanglingLayers(weights, range(4))
        qml.BasicEntanglerLayers(weights[:1, :, 1], range(4))
        return qml.state()

    def algorithms(weights):
        entangle(weights[0, :, 0])
        qml.QFT([2, 0, 3])
        qml.GroverOperator(range(4))
        qml.MultiControlledX([3, 1, 0, 2], [1, 0, 1])
        hamiltonian = qml.Hamiltonian([0.3, 0.8], [qml.X(0) @ qml.Y(2), qml.Z(1) @ qml.Z(2)])
        qml.ApproxTimeEvolution(hamiltonian, weights[1, 0, 0], 2)
        return qml.state()

    circuits.check([layers, algorithms], 4, (RNG.uniform(-3, 3, (2, 4, 3)),))


def test_templates_that_program_capture_leaves_whole():
    def circuit(x):
        entangle(x)
        qml.QFT([2, 0, 3])
        qml.GroverOperator([1, 3, 0], work_wires=[2])
        qml.ctrl(qml.X(2), [3, 1, 0], [True, False, True])
        qml.adjoint(qml.QFT([1, 2]))
        return qml.state()

    assert '"GroverOperator"' in circuits.check([circuit], 4, (ANGLES,), capture=True)


def test_fast_transforms_move_into_the_circuit():
    """As in Möttönen's angles. The elements lie deeper than staging recurses."""

    def transformed(x):
        for axis in [*range(8)] * 6:
            x = jnp.tensordot(np.array([[0.6, 0.8], [0.8, -0.6]]), x.reshape([2] * 8), [1, axis])
        return jnp.sin(x).reshape(-1)

    def circuit(x):
        angles = transformed(x)

        @qml.for_loop(0, 256, 1)
        def turn(i):
            qml.RY(angles[i] * i, 0)

        turn()
        return qml.expval(qml.Z(0))

    x = RNG.normal(size=256)
    text = harness.export(circuits.as_program([circuit], 1), x)
    assert "linalg." not in harness.opt(text)
    expected = np.cos(np.arange(256) @ transformed(x))
    np.testing.assert_allclose(harness.run(text, x)[0], expected, 0, 1e-9)


def test_subroutines_are_inlined():
    def block(angle, wire):
        qml.RY(angle, wire)
        qml.CNOT([wire, 2])

    def calls(block):
        def circuit(x):
            block(x[0], 0)
            block(x[1], 1)
            return qml.state()

        return [circuit]

    program = circuits.as_program(calls(qml.capture.subroutine(block)), 3)
    text = harness.export(program, ANGLES, capture=True)
    assert "@block" in text
    expected = circuits.expected_of(calls(block), 3, ANGLES)
    circuits.assert_results(harness.run(text, ANGLES), expected, ["calls"])


def test_number_of_wires_from_an_argument():
    def program(count):
        @qml.qnode(qml.device("lightning.qubit", wires=count))
        def circuit():
            qml.RX(0.7, count - 1)
            return qml.expval(qml.Z(2))

        return circuit()

    text = harness.export(program, 3)
    np.testing.assert_allclose([harness.run(text, n)[0] for n in (3, 5)], [np.cos(0.7), 1])


@pytest.mark.parametrize(
    "pipeline",
    ["canonicalize", "quantum-compilation-stage,hlo-lowering-stage"],
)
def test_after_catalysts_own_passes(pipeline):
    each = [static_loops, given_bound, given_wires, until_small, branches]
    program = circuits.as_program(each, 4)
    command = [Path(sys.executable).with_name("catalyst"), "--tool=opt", "--mlir-print-op-generic"]
    text = subprocess.run(
        [*command, f"--pass-pipeline=builtin.module({pipeline})"],
        input=harness.export(program, ANGLES, 3),
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    expected = circuits.expected_of(each, 4, ANGLES, 3)
    circuits.assert_results(harness.run(text, ANGLES, 3), expected, [f.__name__ for f in each])


def test_size_does_not_depend_on_the_wires():
    def circuit(x):
        qml.RX(x, 1)
        return qml.probs()

    sizes = [
        len(harness.opt(harness.export(circuits.as_program([circuit], wires), 0.1)).splitlines())
        for wires in (10, 28)
    ]
    assert sizes[0] == sizes[1]


def test_error_names_the_python_line():
    def program(x):
        catalyst.debug_assert(x > 0, "x is positive")
        return jnp.sin(x)

    message = harness.error_of(harness.opt, harness.export(program, 0.1))
    assert message.startswith(f"{__file__}:{program.__code__.co_firstlineno + 1}:")
    assert "'catalyst.assert' is not supported" in message


def test_wire_out_of_range_fails_the_run():
    def circuit(wire):
        qml.X(wire)
        return qml.probs()

    text = harness.export(circuits.as_program([circuit], 2), 0)
    for wire in (2, 7, -1):
        assert f"no qubit {wire};" in harness.error_of(harness.run, text, wire)


def test_catalysts_own_ways_to_print():
    def measures(x):
        catalyst.measure(0, postselect=1)
        return qml.probs()

    def turns(x):
        qml.RX(x, 0)
        return qml.expval(qml.Z(0))

    def traced(circuit):
        node = qml.QNode(circuit, qml.device("lightning.qubit", wires=1))

        def program(x: float):
            return node(x)

        return catalyst.qjit(program, target="mlir")

    good, bad = traced(turns), traced(measures)
    for debug in (False, True):
        options = {"print_generic_op_form": True, "enable_debug_info": debug}
        text = good.mlir_module.operation.get_asm(**options)
        np.testing.assert_allclose(harness.run(text, 0.3), [np.cos(0.3)])
    message = harness.error_of(harness.opt, bad.mlir_module.operation.get_asm(**options))
    assert message.startswith(f"{__file__}:{traced.__code__.co_firstlineno + 4}:20:")


def test_export_script_on_the_example(tmp_path, monkeypatch):
    table = RNG.uniform(-3, 3, (5, 4))
    np.save(tmp_path / "table.npy", table)
    example = harness.EXPORT.with_name("sweep.py")
    flags = ["--arg", str(tmp_path / "table.npy"), "-o", str(tmp_path / "sweep.mlir")]
    monkeypatch.setattr(sys, "argv", ["export.py", f"{example}:sweep", *flags])
    monkeypatch.setattr(sys, "path", [*sys.path])
    runpy.run_path(str(harness.EXPORT), run_name="__main__")
    (result,) = harness.run((tmp_path / "sweep.mlir").read_text(), table)
    ansatz = runpy.run_path(str(example))["ansatz"]
    expected = [circuits.expected_of([ansatz], 4, row)[0][0] for row in table]
    np.testing.assert_allclose(result, expected, 0, 1e-10)
