"""Qiskit's circuits against Qiskit's own matrices and states."""

import operator
import random

import numpy as np
import pytest
import qvmap
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Gate, Parameter, ParameterVector, library
from qiskit.circuit.classical import expr, types
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import (
    Operator,
    Pauli,
    SparseObservable,
    SparsePauliOp,
    Statevector,
    random_clifford,
    random_unitary,
)

A, B, C = Parameter("a"), Parameter("b"), Parameter("c")


def assert_same_unitary(circuit, row=()):
    size = 2**circuit.num_qubits
    table = np.tile(row, (size, 1)) if len(row) else None
    columns = qvmap.compile(circuit).state(table, initial_state=np.eye(size, dtype=complex))
    np.testing.assert_allclose(columns.T, Operator(circuit.assign_parameters(row)).data, atol=1e-9)


def alone(op):
    circuit = QuantumCircuit(op.num_qubits + 1)
    circuit.append(op, range(op.num_qubits, 0, -1))
    return circuit


STANDARD = {
    name: gate
    for name, gate in library.get_standard_gate_name_mapping().items()
    if isinstance(gate, Gate)
}


@pytest.mark.parametrize("name", STANDARD)
def test_a_standard_gate_keeps_its_matrix_under_each_modifier(name):
    gate = STANDARD[name]
    row = np.random.default_rng(1).uniform(-3, 3, len(gate.params))
    assert_same_unitary(alone(gate), row)
    bound = gate.base_class(*row) if gate.params else gate
    for annotated in False, True:
        assert_same_unitary(alone(bound.control(2, ctrl_state=1, annotated=annotated)))
        inverse = bound.inverse(annotated=annotated)
        assert_same_unitary(alone(inverse.control(1, ctrl_state=0, annotated=annotated)))


def own_gate(name):
    body = QuantumCircuit(2, global_phase=0.3, name=name)
    body.rx(0.4, 0)
    body.cx(0, 1)
    body.t(1)
    return body.to_gate()


@pytest.mark.parametrize(
    "op",
    [
        own_gate("swap"),
        own_gate("mine").control(1),
        own_gate("mine").power(-2, annotated=True),
        own_gate("mine").power(0.3, annotated=True).control(1, annotated=True),
        library.UnitaryGate(random_unitary(8, seed=1)),
        library.UnitaryGate(random_unitary(4, seed=2)).control(1),
        library.CUGate(0.1, 0.2, 0.3, 0.4, ctrl_state=0),
        library.PermutationGate([2, 0, 1]),
        library.MCMTGate(library.RYGate(0.3), 2, 2),
        library.MCXGate(4, ctrl_state=5),
        library.MCPhaseGate(0.4, 3),
        library.QFTGate(3),
        library.DiagonalGate(list(np.exp(1j * np.arange(4)))),
        library.PauliGate("XYZ"),
        library.PauliEvolutionGate(SparsePauliOp(["XY", "ZZ"], [0.3, -0.2]), 0.7),
        library.HamiltonianGate(SparsePauliOp(["XI", "ZZ"]).to_matrix(), 0.7),
    ],
    ids=lambda op: op.name,
)
def test_a_library_operation_keeps_its_matrix(op):
    assert_same_unitary(alone(op))


def test_a_clifford_is_right_up_to_its_undefined_phase():
    circuit = alone(random_clifford(3, seed=1))
    assert Statevector(circuit).equiv(qvmap.compile(circuit).state()[0])


@pytest.mark.parametrize("seed", range(4))
def test_a_random_circuit_keeps_its_matrix(seed):
    assert_same_unitary(random_circuit(5, 8, max_operands=4, seed=seed))


def random_angle(rng, depth):
    if depth == 0:
        return rng.choice([A, B, C])
    inner = random_angle(rng, depth - 1)
    if rng.random() < 0.3:
        method = rng.choice(["__neg__", "sin", "cos", "tan", "arctan", "abs", "sign", "conjugate"])
        return getattr(inner, method)()
    if rng.random() < 0.15:
        return rng.choice([(2 + inner.sin()) ** B, 2 ** inner.sin(), (inner.cos() / 2).arccos()])
    other = random_angle(rng, rng.randrange(depth)) if rng.random() < 0.6 else rng.uniform(-2, 2)
    pair = rng.sample([inner, other], 2)
    return rng.choice([operator.add, operator.sub, operator.mul, operator.truediv])(*pair)


def test_random_angles_have_the_values_that_qiskit_binds():
    rng = random.Random(3)
    checked = 0
    for _ in range(150):
        try:
            angle = random_angle(rng, 3)
            values = {p: rng.uniform(0.3, 1.5) for p in sorted(angle.parameters, key=str)}
            wanted = float(angle.bind(values))
        except ZeroDivisionError:
            continue
        circuit = QuantumCircuit(1)
        circuit.x(0)
        circuit.p(angle, 0)
        state = qvmap.compile(circuit).state([list(values.values())])
        assert state[0, 1] == pytest.approx(np.exp(1j * wanted), abs=1e-6), angle
        checked += 1
    assert checked > 120


def test_an_ansatz_binds_in_qiskits_order_and_by_name():
    circuit = library.efficient_su2(3, reps=1)
    circuit.global_phase = A
    observable = SparsePauliOp(["ZXI", "IIY", "III"], [0.5, -1, 2])
    table = np.random.default_rng(2).normal(size=(3, circuit.num_parameters))
    states = [Statevector(circuit.assign_parameters(row)) for row in table]
    program = qvmap.compile(circuit)
    assert program.inputs == tuple(p.name for p in circuit.parameters)
    np.testing.assert_allclose(program.state(table), [s.data for s in states], atol=1e-12)
    np.testing.assert_allclose(
        program.expval({"θ": table[:, 1:], "a": 0.0}, observable)[:, 0],
        [s.expectation_value(observable).real for s in states],
    )


@pytest.mark.parametrize(
    "observable",
    [
        Pauli("-XYZ"),
        SparsePauliOp(["XYI", "XYI", "ZZY"], [1 + 2j, 1 - 2j, 0.5]),
        SparseObservable.from_list([("0+Y", 0.7), ("Il1", -2)]),
        Operator(SparsePauliOp(["XYZ", "ZIY"], [0.2, 0.9])),
    ],
    ids=lambda observable: type(observable).__name__,
)
def test_each_kind_of_operator_is_an_observable(observable):
    circuit = alone(library.UnitaryGate(random_unitary(4, seed=5)))
    circuit.u(1, 2, 3, 0)
    plain = observable
    if isinstance(observable, SparseObservable):
        plain = SparsePauliOp.from_sparse_observable(observable)
    wanted = Statevector(circuit).expectation_value(plain).real
    assert abs(wanted) > 1e-3
    assert qvmap.compile(circuit).expval(None, observable)[0, 0] == pytest.approx(wanted)


def test_bad_operators_are_named():
    program = qvmap.compile(QuantumCircuit(2))
    with pytest.raises(qvmap.InputError, match=r"the term XY has the coefficient 1j"):
        program.expval(None, SparsePauliOp(["XY", "ZZ"], [1j, 1]))
    with pytest.raises(qvmap.InputError, match="the coefficients hold a; assign"):
        program.expval(None, SparsePauliOp(["XY"], [A]))


def test_initialize_resets_first():
    circuit = QuantumCircuit(2)
    circuit.h(0)
    circuit.cx(0, 1)
    circuit.initialize([0.6, 0.8j], 0)
    np.testing.assert_allclose(qvmap.compile(circuit).probs()[0], [0.18, 0.32, 0.18, 0.32])


def test_teleportation_is_a_batch():
    circuit = QuantumCircuit(3, 2)
    circuit.ry(A, 0)
    circuit.h(1)
    circuit.cx(1, 2)
    circuit.cx(0, 1)
    circuit.h(0)
    circuit.measure([0, 1], [0, 1])
    with circuit.if_test((circuit.clbits[1], 1)):
        circuit.x(2)
    with circuit.if_test((circuit.clbits[0], 0)) as otherwise:
        circuit.id(2)
    with otherwise:
        circuit.z(2)
    angles = np.linspace(0, 3, 5)
    values = qvmap.compile(circuit).expval(angles[:, None], ["Z2", "X2"])
    np.testing.assert_allclose(values.T, [np.cos(angles), np.sin(angles)], atol=1e-12)


def two_random_integers():
    """Each value of the 2-bit x and y is as likely. The outcome is x + 4 y + 16 out."""
    x, y, out = (ClassicalRegister(2, name) for name in ("x", "y", "out"))
    circuit = QuantumCircuit(QuantumRegister(5), x, y, out)
    circuit.h(range(4))
    circuit.measure(range(4), range(4))
    return circuit, x, y, out


def assert_function(circuit, wanted):
    probabilities = np.zeros(64)
    for x in range(4):
        for y in range(4):
            probabilities[x + 4 * y + 16 * (int(wanted(x, y)) % 4)] = 1 / 16
    np.testing.assert_allclose(qvmap.compile(circuit).probs()[0], probabilities, atol=1e-12)


@pytest.mark.parametrize(
    ("build", "wanted"),
    [
        (expr.bit_and, operator.and_),
        (expr.bit_or, operator.or_),
        (expr.bit_xor, operator.xor),
        (expr.add, operator.add),
        (expr.sub, operator.sub),
        (expr.mul, operator.mul),
        (expr.shift_left, operator.lshift),
        (expr.shift_right, operator.rshift),
        (expr.equal, operator.eq),
        (expr.not_equal, operator.ne),
        (expr.less, operator.lt),
        (expr.less_equal, operator.le),
        (expr.greater, operator.gt),
        (expr.greater_equal, operator.ge),
        (expr.logic_and, lambda x, y: bool(x and y)),
        (expr.logic_or, lambda x, y: bool(x or y)),
        (lambda x, y: expr.div(x, expr.bit_or(y, 1)), lambda x, y: x // (y | 1)),
        (
            lambda x, y: expr.index(expr.bit_not(x), expr.bit_and(y, 1)),
            lambda x, y: ~x >> y % 2 & 1,
        ),
        (lambda x, y: expr.less(expr.cast(x, types.Float()), 1.5), lambda x, y: x < 1.5),
    ],
)
def test_a_classical_expression_has_its_value(build, wanted):
    circuit, x, y, out = two_random_integers()
    circuit.store(out, expr.cast(build(x, y), types.Uint(2)))
    assert_function(circuit, wanted)


def test_a_switch_sets_a_variable():
    circuit, x, y, out = two_random_integers()
    held = circuit.add_var("held", expr.lift(1, types.Uint(2)))
    with circuit.switch(x) as case:
        with case(0, 2):
            circuit.store(held, y)
        with case(1):
            circuit.store(expr.index(held, 1), True)
        with case(case.DEFAULT):
            circuit.store(held, 0)
    circuit.store(out, held)
    assert_function(circuit, lambda x, y: [y, 3, y, 0][x])


def test_a_loop_breaks_and_continues_on_outcomes():
    circuit, x, y, out = two_random_integers()
    count = circuit.add_var("count", expr.lift(0, types.Uint(2)))
    with circuit.for_loop(range(3)):
        with circuit.if_test(expr.equal(count, x)):
            circuit.break_loop()
        with circuit.if_test((y, 2)):
            circuit.continue_loop()
        circuit.store(count, expr.add(count, 1))
    circuit.store(out, count)
    assert_function(circuit, lambda x, y: 0 if y == 2 else x)


def test_a_loops_index_is_an_angle():
    circuit = QuantumCircuit(1)
    with circuit.for_loop(range(4)) as i:
        circuit.ry(i * A, 0)
    assert qvmap.compile(circuit).expval([[0.1]], "Z0")[0, 0] == pytest.approx(np.cos(0.6))


def test_what_cannot_run_is_named_with_its_place():
    circuit = QuantumCircuit(1, 1)
    circuit.h(0)
    with circuit.while_loop((0, 0)):
        circuit.measure(0, 0)
    with pytest.raises(qvmap.UnsupportedError, match=r"instruction 1 \('while_loop'\).*no bound"):
        qvmap.compile(circuit)
    with pytest.raises(qvmap.UnsupportedError, match=r"instruction 0 \('opaque'\).*definition"):
        qvmap.compile(alone(Gate("opaque", 1, ParameterVector("p", 1))))


@pytest.mark.parametrize("values", [{A: 0.3}, {A: 2 * A}, {A: B, B: A}])
def test_a_controlled_gate_with_a_definition_follows_assigned_parameters(values):
    body = QuantumCircuit(1, global_phase=A / 3)
    body.rx(A, 0)
    body.rz(B, 0)
    for base in body.to_gate(), library.XXPlusYYGate(A, B), library.RGate(A, B):
        circuit = alone(base.control(1, annotated=False)).assign_parameters(values)
        assert_same_unitary(circuit, [0.7, -1.2][: circuit.num_parameters])


def test_an_evolution_is_exact_or_says_that_it_is_not():
    terms = SparsePauliOp(["XY", "ZI"], [0.3, 0.8])
    exact = library.HamiltonianGate(terms.to_matrix(), A)
    assert_same_unitary(alone(exact), [0.7])
    inverse = library.HamiltonianGate(terms.to_matrix(), 0.7).control(1, annotated=True)
    assert_same_unitary(alone(inverse.inverse(annotated=True)))
    with pytest.warns(qvmap.CompileWarning, match="do not commute"):
        qvmap.compile(alone(library.PauliEvolutionGate(terms, A)))


def test_what_is_no_circuit_or_has_no_definition_is_explained():
    with pytest.raises(qvmap.InputTypeError, match="source: expected a QuantumCircuit, not Pauli"):
        qvmap.compile(Pauli("X"))
    with pytest.raises(qvmap.InputTypeError, match="source: expected a QuantumCircuit"):
        qvmap.compile(library.HGate())
    with pytest.raises(qvmap.UnsupportedError, match=r"instruction 0 \('rv'\): .*unbound"):
        qvmap.compile(alone(library.RVGate(A, 0.1, 0.2)))
