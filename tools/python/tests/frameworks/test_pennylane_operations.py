"""Each operation on qvmap.qubit against its matrix, or against default.qubit."""

import numpy as np
import pennylane as qml
import pennylane.ftqc
import pytest
import qvmap
import scipy.sparse
from qvmap.pennylane.gates import RULES
from scipy.stats import unitary_group

RANDOM = np.random.default_rng(0)
WIRES = ["c", 3, "a", 0, 7]


def unit_vectors(*shape):
    vectors = RANDOM.normal(size=shape) + 1j * RANDOM.normal(size=shape)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def plain_operations():
    """All of PennyLane's gates that take angles and wires alone."""
    for name in sorted(qml.ops.qubit.__ops__ | qml.ops.op_math.controlled_qubit_ops):
        kind = getattr(qml, name, None)
        count, wires = getattr(kind, "num_params", None), getattr(kind, "num_wires", None)
        if isinstance(count, int) and isinstance(wires, int) and not name.startswith("Qubit"):
            yield kind(*RANDOM.uniform(-3, 3, count), wires=WIRES[:wires])


OPERATIONS = [
    *plain_operations(),
    qml.GlobalPhase(0.3),
    qml.Identity(WIRES[:2]),
    qml.Barrier(WIRES[:2]),
    qml.WireCut(WIRES[:1]),
    qml.Snapshot(),
    *(qml.FermionicSingleExcitation(0.7, WIRES[:n]) for n in (2, 4)),
    qml.FermionicDoubleExcitation(0.7, WIRES[:2], WIRES[2:4]),
    qml.MultiRZ(0.4, WIRES[:3]),
    *(qml.PauliRot(0.7, w, WIRES[: len(w)]) for w in ["II", "Y", "ZX", "XZ", "YY", "XIYZ"]),
    qml.MultiControlledX(WIRES[:4], [0, 1, 0]),
    qml.QubitUnitary(unitary_group.rvs(8, random_state=1), WIRES[:3]),
    qml.ControlledQubitUnitary(unitary_group.rvs(4, random_state=2), WIRES[:3]),
    qml.DiagonalQubitUnitary(np.exp(1j * np.arange(4.0)), WIRES[:2]),
    qml.QubitCarry(WIRES[:4]),
    qml.SpecialUnitary(RANDOM.normal(size=15), WIRES[:2]),
    qml.PCPhase(0.3, 3, WIRES[:2]),
    qml.QFT(WIRES[:3]),
    qml.GroverOperator(WIRES[:3]),
    qml.pow(qml.SWAP(WIRES[:2]), 0.3),
    qml.evolve(qml.X(3) @ qml.Y(0) + 0.3 * qml.Z(0), 0.4),
    qml.evolve(qml.X(3) @ qml.X(0) - 2 * qml.Z(3) @ qml.Z(0) + qml.I(0), 0.4),
    qml.exp(qml.Hadamard(0) @ qml.Y(3), 0.7j),
    qml.pow(qml.Rot(0.1, 0.2, 0.3, 0), -2),
    qml.prod(qml.RX(0.2, 0), qml.CNOT([0, 3])),
    qml.BasisState(np.array([1, 0, 1]), WIRES[:3]),
    qml.BasisEmbedding([0, 1], WIRES[:2]),
    qml.AngleEmbedding(RANDOM.normal(size=2), WIRES[:3], "Y"),
    *(qml.BasicEntanglerLayers(RANDOM.normal(size=(2, n)), WIRES[:n]) for n in (1, 2, 3)),
    qml.BasicEntanglerLayers(RANDOM.normal(size=(1, 2)), WIRES[:2], qml.PhaseShift),
    *(qml.StronglyEntanglingLayers(RANDOM.normal(size=(3, n, 3)), WIRES[:n]) for n in (1, 2, 4)),
    *(
        qml.StronglyEntanglingLayers(RANDOM.normal(size=(1, 3, 3)), WIRES[:3], [2], gate)
        for gate in (qml.CZ, qml.CY)
    ),
]


def assert_same_state(operations, reference=None):
    tape = qml.tape.QuantumScript(operations, [qml.state()])
    (ours,) = qml.execute([tape], qml.device("qvmap.qubit", wires=WIRES))
    tape = qml.tape.QuantumScript(reference or operations, [qml.state()])
    (wanted,) = qml.execute([tape], qml.device("default.qubit", wires=WIRES))
    assert ours.shape == wanted.shape
    np.testing.assert_allclose(ours, wanted, atol=1e-9)


def test_every_rule_has_a_case():
    assert set(RULES) <= set(map(type, OPERATIONS))


@pytest.mark.parametrize("op", OPERATIONS, ids=lambda op: op.name)
def test_an_operation_has_its_matrix_also_controlled_and_inverted(op):
    start = qml.StatePrep(unit_vectors(3, 32), WIRES)
    is_marker = isinstance(op, qml.Barrier | qml.WireCut | qml.Snapshot)
    wires = op.wires or WIRES[:1]
    matrix = np.eye(2 ** len(wires)) if is_marker else qml.matrix(op, wire_order=wires)
    assert_same_state([start, op], [start, qml.QubitUnitary(matrix, wires)])
    if not is_marker:
        wanted = qml.ControlledQubitUnitary(matrix.conj().T, [7, *wires], [0])
        assert_same_state([start, qml.ctrl(qml.adjoint(op), 7, [0])], [start, wanted])


@pytest.mark.parametrize("rows", [1, 3])
def test_broadcast_and_shared_parameters_mix(rows):
    unitaries = np.stack([unitary_group.rvs(4, random_state=i) for i in range(rows)])
    assert_same_state(
        [
            qml.AmplitudeEmbedding(RANDOM.normal(size=(rows, 3)), ["a", 3], pad_with=0),
            qml.AngleEmbedding(RANDOM.normal(size=(rows, 5)), WIRES),
            qml.Rot(0.1, RANDOM.normal(size=rows), 0.3, 0),
            qml.StronglyEntanglingLayers(RANDOM.normal(size=(2, 5, 3)), WIRES),
            qml.BasicEntanglerLayers(RANDOM.normal(size=(rows, 2, 5)), WIRES),
            qml.QubitUnitary(unitaries, [0, "c"]),
            qml.PSWAP(0.4, [7, 3]),
            qml.OrbitalRotation(RANDOM.normal(size=rows), WIRES[:4]),
        ]
    )


def test_states_are_prepared_on_any_unused_wires():
    first, second = unit_vectors(3, 2), unit_vectors(4)
    whole = qml.StatePrep(np.einsum("ri,j->rij", first, second).reshape(3, 8), [0, "a", 7])
    operations = [qml.H(3), qml.StatePrep(first, [0]), qml.StatePrep(second, ["a", 7])]
    assert_same_state(operations, [whole, qml.H(3)])


def test_a_decomposition_that_takes_one_row_still_gives_a_broadcast():
    states = unit_vectors(3, 4)
    kernel = [qml.StatePrep(states[0], [0, 3]), qml.adjoint(qml.StatePrep(states, [0, 3]))]
    tape = qml.tape.QuantumScript(kernel, [qml.probs([0, 3])])
    (probabilities,) = qml.execute([tape], qml.device("qvmap.qubit"))
    np.testing.assert_allclose(probabilities[:, 0], abs(states.conj() @ states[0]) ** 2)


MIXED = qml.X(0) @ qml.Y(3) + 0.5 * qml.Z(0) - qml.Z("a")


@pytest.mark.parametrize(
    "make",
    [
        lambda t: qml.qaoa.cost_layer(t, qml.Z(0) @ qml.Z(3) + 0.5 * qml.Z("a")),
        lambda t: qml.TrotterProduct(MIXED, t, n=2, order=2),
        lambda t: qml.evolve(MIXED, t),
        lambda t: qml.exp(MIXED, 1j * t),
        lambda t: qml.Select([qml.RX(t, 0), qml.RY(2 * t, 0)], [3]),
        lambda t: qml.Reflection(qml.H(0), t),
    ],
)
def test_a_template_takes_a_broadcast_as_one_run_and_has_its_gradient(make):
    def circuit(t):
        qml.StatePrep(start, WIRES)
        make(t)
        return qml.expval(qml.Y(0) @ qml.X(3))

    start, times = unit_vectors(32), np.array([0.3, 1.1, -2.0])
    ours, theirs = (qml.QNode(circuit, qml.device(n)) for n in ("qvmap.qubit", "default.qubit"))
    runs = qvmap.counters().runs
    values = ours(times)
    assert qvmap.counters().runs == runs + 1
    np.testing.assert_allclose(values, [theirs(t) for t in times], atol=1e-12)
    slopes = [(theirs(t + 1e-5) - theirs(t - 1e-5)) / 2e-5 for t in times]
    np.testing.assert_allclose(qml.grad(lambda t: ours(t).sum(), 0)(times), slopes, atol=1e-7)


def test_rows_are_split_also_in_a_template_that_reports_no_batch_size():
    states, weights = unit_vectors(3, 4), RANDOM.normal(size=(3, 1, 2, 3))

    @qml.qnode(qml.device("qvmap.qubit"))
    def circuit(state, w):
        qml.StronglyEntanglingLayers(w, [0, 1])
        qml.adjoint(qml.StatePrep(state, [0, 1]))
        return qml.probs()

    np.testing.assert_allclose(circuit(states, weights), list(map(circuit, states, weights)))


def test_uccsd_has_the_signs_of_the_orbitals_between():
    singles, doubles = qml.qchem.excitations_to_wires(*qml.qchem.excitations(3, 7))
    weights = RANDOM.normal(size=len(singles) + len(doubles))
    ansatz = qml.UCCSD(weights, range(7), singles, doubles, qml.qchem.hf_state(3, 7))
    tape = qml.tape.QuantumScript(
        [qml.StatePrep(unit_vectors(128), range(7)), ansatz], [qml.state()]
    )
    states = (qml.execute([tape], qml.device(name)) for name in ("qvmap.qubit", "default.qubit"))
    np.testing.assert_allclose(*states, atol=1e-12)


def test_sparse_parameters_run():
    state, matrix = unit_vectors(1, 4), unitary_group.rvs(4, random_state=3)
    sparse = scipy.sparse.csr_matrix
    assert_same_state(
        [qml.StatePrep(sparse(state), [0, 3]), qml.QubitUnitary(sparse(matrix), [3, 7])],
        [qml.StatePrep(state[0], [0, 3]), qml.QubitUnitary(matrix, [3, 7])],
    )


def test_allocated_wires_are_resolved():
    @qml.qnode(qml.device("qvmap.qubit", wires=3))
    def circuit(x):
        qml.RY(x, 0)
        with qml.allocate(1, restored=True) as (extra,):
            for pair in [0, extra], [extra, 1], [0, extra]:
                qml.CNOT(pair)
        return qml.expval(qml.Z(1))

    np.testing.assert_allclose(circuit(np.array([0.3, 1])), np.cos([0.3, 1]))


def test_a_wire_is_reset_and_allocated_again_if_there_is_no_other():
    @qml.qnode(qml.device("qvmap.qubit", wires=2))
    def circuit():
        for _ in range(2):
            with qml.allocate(1) as (extra,):
                qml.RY(0.8, extra)
                qml.CNOT([extra, 0])
        return qml.expval(qml.Z(0))

    assert circuit() == pytest.approx(np.cos(0.8) ** 2)


@pytest.mark.parametrize(
    ("op", "error", "message"),
    [
        (qml.BitFlip(0.1, 0), qml.exceptions.DeviceError, "BitFlip.* not supported with qvmap"),
        (qml.QubitUnitary(np.ones((2, 2)), 0), qml.exceptions.DeviceError, r"\[0\] is not unitary"),
        (qml.exp(qml.X(0), 0.5), qml.exceptions.DeviceError, r"Exp on wires \[0\] is not unitary"),
        (qml.ftqc.XMidMeasure(qml.wires.Wires(0)), qml.exceptions.DeviceError, "diagonalize_mcms"),
        (qml.RX("1", 0), TypeError, r"RX on wires \[0\] has text as an angle"),
        (qml.RX(1j, 0), qml.exceptions.DeviceError, r"RX on wires \[0\] has a complex angle"),
        (qml.RX(np.array([0, np.nan]), 0), ValueError, r"index 1.*RX_0_0 = nan"),
        (qml.RX(np.ones((2, 2)), 0), ValueError, r"RX.*\(2, 2\)"),
        (qml.X("other"), qml.exceptions.WireError, "wires not found on the device"),
    ],
)
def test_a_bad_operation_is_named(op, error, message):
    tape = qml.tape.QuantumScript([op], [qml.probs()])
    with pytest.raises(error, match=message):
        qml.execute([tape], qml.device("qvmap.qubit", wires=2))
