"""Staged programs equal default.qubit, and were really staged."""

import re

import catalyst
import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
from harness import export, opt, run

WIRES = 3
RANDOM = np.random.default_rng(0)
UNITARY = np.linalg.qr(RANDOM.normal(size=(4, 4)) + 1j * RANDOM.normal(size=(4, 4)))[0]
WEIGHTS = RANDOM.normal(size=(3, 6))
ROWS = np.array([[0.7, -0.4, 1.3, 0.2, 2.0, -1.1], [-0.5, 0.9, -0.0, -2.2, 1.0, 0.3]])


def entangle():
    for wire in range(WIRES):
        qml.Rot(0.3 + wire, 1.1, -0.6 * wire, wires=wire)
    qml.CNOT([0, 2])


def when(condition, then, otherwise=None):
    """A branch that returns nothing."""
    branch = catalyst.cond(condition)(lambda: (then(), None)[1])
    if otherwise:
        branch.otherwise(lambda: (otherwise(), None)[1])
    branch()


def layers(x):
    table = jnp.sin(2 * x).reshape(WIRES, 2).T

    @catalyst.for_loop(0, 2, 1)
    def layer(depth):
        @catalyst.for_loop(WIRES - 1, -1, -1)
        def turn(wire):
            qml.RY(table[depth, wire] * (wire + 1), wire)
            qml.CNOT([wire, (wire + 1 + depth) % WIRES])

        turn()

    layer()


def layouts(x):
    mixed = jnp.concatenate([x[::-2], jnp.pad(x[:2], 1), jnp.roll(x, 2)[:2]])
    mixed = mixed.at[1::3].add(x[np.array([4, 0, 4])]).at[2].set(0.25)
    for i, angle in enumerate(mixed):
        (qml.RX, qml.RY)[i % 2](angle, i % WIRES)


def small_sums(x):
    angles = [*(WEIGHTS @ x), jnp.sum(x**2), jnp.max(x), jnp.linalg.norm(x), jnp.cumsum(x)[3]]
    for i, angle in enumerate(angles):
        (qml.RX, qml.RY)[i % 2](angle, i % WIRES)


def comparisons(x):
    a, b = x[0], jnp.sqrt(x[1])  # a NaN in one row
    tests = [a < b, a <= b, a > b, a >= b, a == b, a != b, jnp.isnan(b), (a > 0) ^ (x[3] > x[2])]
    for i, test in enumerate(tests):
        (qml.RX, qml.RY)[i % 2](jnp.where(test | (x[4] > 5), x[5], 0.4 * i), i % WIRES)
    qml.RZ(jnp.arctan2(jnp.where(a < 0, x[2], 1.0), -1.0), 0)  # tells -0 from 0


def carried(x):
    @catalyst.for_loop(0, 5, 1)
    def step(i, table):
        qml.RX(table[i], i % WIRES)
        return table.at[i + 1].add(table[i]) * 0.9

    last = step(x)

    @catalyst.while_loop(lambda wire, _: wire < WIRES)
    def climb(wire, angle):
        qml.RY(angle, wire)
        return wire + 1, jnp.cos(angle)

    climb(0, jax.lax.fori_loop(0, 4, lambda i, total: total * x[i] + 1, last[5]))


def complex_matrix(x):
    phase = jnp.exp(1j * x[0])
    cosine, sine = jnp.cos(x[1]), jnp.sin(x[1])
    matrix = jnp.array([[cosine, -sine * phase], [sine * phase.conj(), cosine]])
    qml.QubitUnitary(matrix @ matrix.T * (3 + 4j) / (4 - 3j), 1)
    catalyst.adjoint(lambda: qml.QubitUnitary(matrix, 2))()


def every_gate_in_a_branch(x):
    def gates():
        for i, gate in enumerate([qml.X, qml.Y, qml.Z, qml.H, qml.S, qml.T, qml.SX]):
            gate(i % WIRES)
            qml.adjoint(gate)((i + 1) % WIRES)
            qml.ctrl(gate, (i + 2) % WIRES, control_values=i % 2)(i % WIRES)
        qml.SWAP([0, 2])
        qml.CSWAP([1, 2, 0])
        qml.U3(x[1], x[3], x[4], 1)
        qml.IsingXX(x[5], [1, 2])
        qml.GlobalPhase(x[4])
        qml.QubitUnitary(UNITARY, [2, 0])

    when(x[0] > 0, gates, catalyst.adjoint(gates))


def nan_in_the_other_arm(x):
    def positive():
        qml.RX(jnp.log(x[0]), 0)
        qml.QubitUnitary(jnp.eye(2) * jnp.exp(1j * jnp.sqrt(x[0])), 1)

    when(x[0] > 0, positive, lambda: qml.RY(jnp.log(-x[0]), 2))


def nested_branches(x):
    @catalyst.cond(x[0] > 0)
    def outer():
        when(x[1] > 0, lambda: qml.H(0), lambda: qml.CZ([0, 1]))
        return x[2] * 2

    @outer.else_if(x[1] > 0.5)
    def second():
        qml.T(1)
        return x[3]

    @outer.otherwise
    def third():
        qml.Y(2)
        return 1.0

    qml.RX(outer(), 1)


def single_precision(x):
    narrow = (x * 4).round().astype(jnp.float32)
    catalyst.for_loop(0, 6, 1)(lambda i: (qml.RY(narrow[i] * 0.25, i % WIRES), None)[1])()


def functions_without_operators(x):
    catalyst.for_loop(0, 6, 1)(lambda i: (qml.RX(2 * jnp.tanh(x[i]), i % WIRES), None)[1])()
    qml.RY(jnp.sum(jnp.outer(x, jnp.arange(50.0))) / 100, 0)


def run_time_integers(x):
    index = x[4].astype(int)
    qml.RX(x[index], 0)
    qml.RY(index * 0.3, 1)
    when(index == 2, lambda: qml.RY(x[7 // index], 2), lambda: qml.S(2))


def loop_that_only_its_arm_ends(x):
    def grow():
        grown = jax.lax.while_loop(lambda y: y < 10, lambda y: y * 2, x[0])
        qml.RX(grown, 0)

    when(x[0] > 0, grow)


def classical_nan_in_the_other_arm(x):
    when(x[0] > 0, lambda: qml.RX(jnp.tanh(jnp.log(x[0])), 0))


def recurrent_layer(x):
    qml.RX(jax.lax.fori_loop(0, 6, lambda i, state: jnp.tanh(state + x[i]), 0.0) * 2, 0)


SUNK = [
    layers,
    layouts,
    small_sums,
    comparisons,
    carried,
    complex_matrix,
    every_gate_in_a_branch,
    nan_in_the_other_arm,
    nested_branches,
]
CLASSICAL = [
    single_precision,
    functions_without_operators,
    run_time_integers,
    loop_that_only_its_arm_ends,
    classical_nan_in_the_other_arm,
    recurrent_layer,
]
CASES = SUNK + CLASSICAL


def qnode(case, device):
    def circuit(x):
        entangle()
        case(x)
        return qml.state()

    circuit.__name__ = case.__name__
    return qml.QNode(circuit, qml.device(device, wires=WIRES))


@pytest.fixture(scope="module")
def program():
    circuits = [qnode(case, "lightning.qubit") for case in CASES]
    return export(
        lambda rows: [catalyst.vmap(circuit)(rows) for circuit in circuits],
        ROWS,
    )


@pytest.fixture(scope="module")
def states(program):
    return dict(zip(CASES, run(program, ROWS), strict=True))


@pytest.fixture(scope="module")
def staged(program):
    return opt(program)


def ops_of(text, name):
    """The names of the ops in a staged function."""
    (body,) = re.findall(rf"func private @{name}_staged\w*\(.*?\n(.*?)\n  }}", text, re.DOTALL)
    return re.findall(r"^ *(?:%\S+ = )?([a-z][\w.]+)", body, re.MULTILINE)


@pytest.mark.parametrize("case", CASES)
def test_state_is_that_of_default_qubit(case, states):
    expected = [qnode(case, "default.qubit")(jnp.array(row)) for row in ROWS]
    np.testing.assert_allclose(states[case], expected, atol=1e-12)


def test_no_tape_is_left(staged):
    assert "qv.tape" not in staged
    assert staged.count("qv.circuit") == len(CASES)


@pytest.mark.parametrize("case", SUNK)
def test_function_is_only_a_call(case, staged):
    assert ops_of(staged, case.__name__) == ["call", "return"]


@pytest.mark.parametrize("case", [functions_without_operators, recurrent_layer])
def test_tanh_in_a_loop_is_one_op(case, staged):
    assert ops_of(staged, case.__name__).count("math.tanh") == 1


def test_amplitudes_and_observables():
    def circuit(x, wires):
        qml.StatePrep(x[:4] / jnp.linalg.norm(x[:4]), wires=[2, 0])
        qml.RY(x[4], wires[1])
        qml.CNOT([wires[1], wires[0]])
        energy = qml.Hamiltonian([x[5] ** 2, 0.5], [qml.Z(0) @ qml.X(1), qml.Y(2)])
        hermitian = qml.Hermitian(jnp.outer(x[:2], x[:2]), 1)
        return qml.expval(energy), qml.var(hermitian @ qml.Z(2)), qml.probs(wires=[2, 1])

    def both(x, device):
        node = qml.QNode(circuit, qml.device(device, wires=WIRES))
        return [*node(x, np.array([0, 1])), *node(x, np.array([1, 2]))]

    text = export(lambda x: both(x, "lightning.qubit"), ROWS[0])
    assert "qv.tape" not in opt(text)
    for ours, theirs in zip(run(text, ROWS[0]), both(ROWS[0], "default.qubit"), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


# Catalyst's tracer takes only constant control values, so this is written as a tape.
CONTROLS_AND_SWITCH = """
!state = tensor<8xcomplex<f64>>
func.func @main(%values: tensor<2xi1>, %cases: tensor<i64>) -> !state {
  %q0 = arith.constant 0 : i64
  %q1 = arith.constant 1 : i64
  %q2 = arith.constant 2 : i64
  %n = arith.constant 3 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = tensor.extract %values[%c0] : tensor<2xi1>
  %second = tensor.extract %values[%c1] : tensor<2xi1>
  %number = tensor.extract %cases[] : tensor<i64>
  %case = arith.index_cast %number : i64 to index
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_gate"(%q2) {gate = "h"} : (i64) -> ()
  "qv.tape_gate"(%q1) {gate = "sx"} : (i64) -> ()
  %angle = scf.index_switch %case -> f64
  case 4 {
    "qv.tape_gate"(%q0, %q2, %q1, %first, %second) {gate = "y", controls = 2}
        : (i64, i64, i64, i1, i1) -> ()
    %a = arith.constant 0.3 : f64
    scf.yield %a : f64
  }
  case 1 {
    %a = arith.constant 0.5 : f64
    scf.yield %a : f64
  }
  default {
    "qv.tape_gate"(%q0) {gate = "h"} : (i64) -> ()
    %a = arith.constant 0.7 : f64
    scf.yield %a : f64
  }
  "qv.tape_gate"(%q0, %q1, %first, %angle) {gate = "rx", controls = 1} : (i64, i64, i1, f64) -> ()
  "qv.tape_result"() {kind = "state"} : () -> ()
  %e = tensor.empty() : !state
  %s = "qv.tape_run"(%e) : (!state) -> !state
  return %s : !state
}
"""


@pytest.mark.parametrize(
    ("values", "case"),
    [([False, True], 4), ([True, False], 4), ([True, True], 1), ([False] * 2, 0)],
)
def test_run_time_control_values_and_switch(values, case):
    @qml.qnode(qml.device("default.qubit", wires=WIRES))
    def expected():
        qml.H(0)
        qml.SX(1)
        if case == 4:
            qml.ctrl(qml.Y(2), [0, 1], control_values=values)
        elif case != 1:
            qml.H(2)
        qml.ctrl(qml.RX({4: 0.3, 1: 0.5}.get(case, 0.7), 2), 1, control_values=values[0])
        return qml.state()

    assert "qv.tape" not in opt(CONTROLS_AND_SWITCH)
    (state,) = run(CONTROLS_AND_SWITCH, values, case)
    np.testing.assert_allclose(state, expected(), atol=1e-12)
