import math

import numpy as np
import pytest
import qvmap
from numpy.testing import assert_allclose
from plain_simulator import MATRICES, apply, random_states, random_unitary


def test_the_reference_knows_every_gate():
    assert set(qvmap.GATES) == set(MATRICES)


@pytest.mark.parametrize("seed", range(12))
def test_random_circuits_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    circuit = qvmap.Circuit(4)
    inputs = circuit.input("x", 3)
    table, start = rng.uniform(-3, 3, (2, 3)), random_states(rng, 2, 16)
    expected = list(start)
    for name in rng.permutation(list(MATRICES)).tolist():
        gate, qubits = qvmap.GATES[name], rng.permutation(4).tolist()
        targets, rest = qubits[: gate.targets], qubits[gate.targets :]
        ones, zeros = rest[: rng.integers(2)], rest[1 : rng.integers(1, 3)]
        inverse, scale = bool(rng.integers(2)), rng.normal()
        is_constant = rng.integers(2)
        angles = [scale + i if is_constant else scale * inputs[i] for i in range(gate.angles)]
        getattr(circuit, name)(
            *angles, *targets, controls=ones, negative_controls=zeros, inverse=inverse
        )
        for r, row in enumerate(table):
            numbers = [scale + i if is_constant else scale * row[i] for i in range(gate.angles)]
            matrix = MATRICES[name](*numbers)
            matrix = matrix.conj().T if inverse else matrix
            expected[r] = apply(expected[r], matrix, targets, ones, zeros)
    assert_allclose(qvmap.compile(circuit).state(table, initial_state=start), expected, atol=1e-12)


def test_shorthands_put_the_control_first(rng):
    circuit = qvmap.Circuit(3)
    circuit.cx(0, 1)
    circuit.cy(1, 2)
    circuit.cz(2, 0)
    circuit.ccx(2, 0, 1)
    expected = start = random_states(rng, 8)
    for name, target, controls in [("x", 1, [0]), ("y", 2, [1]), ("z", 0, [2]), ("x", 1, [2, 0])]:
        expected = apply(expected, MATRICES[name](), [target], controls)
    assert_allclose(qvmap.compile(circuit).state(initial_state=start), [expected], atol=1e-14)


def through_numpy(name):
    function = getattr(np, name)
    return lambda a, b: function(b / 4) if function.nin == 1 else function(a, b)


FUNCTIONS = "sin cos tan arcsin arccos arctan exp log sqrt arctan2 floor ceil trunc"
FORMULAS = [
    lambda a, b: (a + 1) * (2 - b) / (3 + a * a) - 1 / b,
    lambda a, b: -(b**a) + 2**a + abs(a) + np.float32(2) * a,
    lambda a, b: a % b + a // b + 5 % b + 5 // b,
    lambda a, b: 1.0 * (a < b) + 2 * (a >= b) + 4 * (a > 1) + 0.1 * (a <= 1),
    lambda a, b: 1.0 * (a == b) + 2 * (a != 1),
    lambda a, b: 1.0 * ((a < 1) & (b > 1)) + 2 * ((a < 1) | (b > 1)) + 0.1 * ((a < 1) ^ ~(b > 1)),
    *map(through_numpy, FUNCTIONS.split()),
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_arithmetic_on_values_is_numpys(formula):
    table = np.array([[-1.7, 0.6], [1.0, 1.0], [2.2, 1.3], [0.4, 3.9]])
    circuit = qvmap.Circuit(1)
    circuit.gphase(formula(circuit.input("a"), circuit.input("b")))
    expected = np.exp(1j * formula(*table.T))
    assert_allclose(qvmap.compile(circuit).state(table)[:, 0], expected, atol=1e-12)


@pytest.mark.parametrize("name", ["minimum", "maximum", "fmod", "copysign", "sign"])
def test_methods_of_values_are_numpys(name, table):
    circuit = qvmap.Circuit(1)
    a, *rest = circuit.input("x", 2)[: getattr(np, name).nin]
    circuit.gphase(getattr(a, name)(*rest))
    expected = np.exp(1j * getattr(np, name)(*table.T[: 1 + len(rest)]))
    assert_allclose(qvmap.compile(circuit).state(table)[:, 0], expected, atol=1e-12)


def test_arrays_of_values_take_linear_algebra(rng):
    weights, table = rng.normal(size=(2, 3)), rng.normal(size=(4, 3))
    circuit = qvmap.Circuit(2)
    x = circuit.input("x", 3)
    for qubit, angle in enumerate(weights @ np.sin(x) + x[0] * np.ones(2)):
        circuit.ry(angle, qubit)
    expected = np.cos(np.sin(table) @ weights.T + table[:, :1])
    assert_allclose(qvmap.compile(circuit).expval(table, ["Z0", "Z1"]), expected, atol=1e-12)


@pytest.mark.parametrize("inverse", [False, True])
def test_matrices_are_constant_or_a_rows_own(rng, inverse):
    constant, own = random_unitary(rng, 4), np.array([random_unitary(rng, 4) for _ in range(3)])
    circuit = qvmap.Circuit(3)
    circuit.unitary(constant, [2, 0], negative_controls=1, inverse=inverse)
    circuit.unitary(circuit.complex_input("U", (4, 4)), [1, 2], controls=0, inverse=inverse)
    program, start = qvmap.compile(circuit), random_states(rng, 8)
    turn = (lambda m: m.conj().T) if inverse else (lambda m: m)
    middle = apply(start, turn(constant), [2, 0], [], [1])
    expected = [apply(middle, turn(matrix), [1, 2], [0]) for matrix in own]
    assert_allclose(program.state({"U": own}, initial_state=start), expected, atol=1e-13)
    function = program.prepare(qvmap.State(), initial_state=True)
    assert_allclose(function(own, start)[0], expected, atol=1e-13)


def test_a_prepared_state_is_constant_or_given(rng):
    states = random_states(rng, 3, 4)
    expected = np.zeros((3, 8), complex)
    expected[:, [0, 4, 1, 5]] = states
    given, constant = qvmap.Circuit(3), qvmap.Circuit(3)
    given.prepare([2, 0])
    constant.prepare([2, 0], states[1])
    given, constant = qvmap.compile(given), qvmap.compile(constant)
    assert given.takes_state and not constant.takes_state
    assert_allclose(given.state(initial_state=states), expected)
    assert_allclose(given.prepare(qvmap.State())(states)[0], expected)
    assert_allclose(constant.state(), expected[1:2])
    assert_allclose(constant.state(initial_state=states), expected)
    with pytest.raises(qvmap.InputError, match="initial_state: the circuit prepares a state"):
        given.state()


def test_circuits_go_through_the_simplifier():
    circuit = qvmap.Circuit(2)
    angle = circuit.input("t")
    for _ in range(2500):
        circuit.h(1)
        circuit.rz(angle, 0)
    program = qvmap.compile(circuit)
    assert program.gate_count == 1
    assert_allclose(program.state([0.001])[0, 0], np.exp(-1.25j))


def test_a_program_keeps_the_circuit_as_it_was():
    circuit = qvmap.Circuit(1)
    first = qvmap.compile(circuit)
    circuit.x(0)
    assert first.probs().tolist() == [[1, 0]]
    assert qvmap.compile(circuit).probs().tolist() == [[0, 1]]


def test_a_measurement_whose_value_is_unused_is_final():
    circuit = qvmap.Circuit(1, 1)
    circuit.h(0)
    circuit.measure(0, 0)
    assert_allclose(qvmap.compile(circuit).expval(None, "X0"), [[1]])


def test_teleportation_by_conditions(table):
    circuit = qvmap.Circuit(3, 1)
    circuit.u(*circuit.input("angles", 2), 0, 0)
    circuit.h(1)
    circuit.cx(1, 2)
    circuit.cx(0, 1)
    circuit.h(0)
    circuit.measure_into(0, 0)
    with circuit.when(circuit.measure(1) == 1):
        circuit.x(2)
    with circuit.when(circuit.bit(0)):
        circuit.z(2)
    circuit.reset(0)
    circuit.set_bit(circuit.add_bit(), ~circuit.bit(0))
    program = qvmap.compile(circuit)
    theta, phi = table.T
    expected = np.stack([np.sin(theta) * np.cos(phi), np.cos(theta), np.ones(5)], -1)
    assert_allclose(program.expval(table, ["X2", "Z2", "Z0"]), expected, atol=1e-12)
    assert_allclose(program.probs(table), [[0, 0.5, 0.5, 0]] * 5, atol=1e-12)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda c: c.h(2), "h: there is no qubit 2; the circuit has 2 qubits"),
        (lambda c: c.h(-1), "h: there is no qubit -1"),
        (lambda c: c.h(0.5), "h: expected the numbers of qubits"),
        (lambda c: c.cx(1, 1), "x: qubit 1 is listed twice"),
        (lambda c: c.gate("cnot", 0), "there is no gate 'cnot'"),
        (lambda c: c.gate("swap", 0), "swap: expected 2 targets, not 1"),
        (lambda c: c.gate("u", 0, 1.0), "u: expected 3 angles, not 1"),
        (lambda c: c.rx(1j, 0), "rx: expected a real number or a Value, not complex"),
        (lambda c: c.rx(qvmap.Circuit(1).input("t"), 0), "belongs to another circuit"),
        (lambda c: c.unitary(np.eye(2), [0, 1]), r"shape \(4, 4\), not \(2, 2\)"),
        (lambda c: c.input("t", 2), "'t' is declared twice"),
        (lambda c: c.input(""), "name: expected printable text"),
        (lambda c: c.measure(0, 1), "measure: there is no bit 1"),
        (lambda c: c.prepare([0]), "before any gate"),
        (lambda c: bool(c.bit(0) == 1), "known only when a row runs"),
    ],
)
def test_a_refused_step_leaves_the_circuit_whole(act, message):
    circuit = qvmap.Circuit(2, 1)
    circuit.ry(circuit.input("t"), 0)
    with pytest.raises(qvmap.InputError, match=message):
        act(circuit)
    assert_allclose(qvmap.compile(circuit).expval([0.3], "Z0"), [[math.cos(0.3)]])


def test_the_compiler_names_the_step_at_fault():
    circuit = qvmap.Circuit(1)
    circuit.h(0)
    circuit.unitary([[1, 1], [0, 1]], 0)
    with pytest.raises(qvmap.CompileError, match=r"<circuit>:2: error: .*unitary"):
        qvmap.compile(circuit)


def test_a_circuit_is_not_compiled_inside_its_condition():
    circuit = qvmap.Circuit(1, 1)
    with circuit.when(circuit.bit(0)), pytest.raises(qvmap.InputError, match="`when`"):
        qvmap.compile(circuit)
