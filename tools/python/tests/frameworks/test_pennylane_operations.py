"""Each operation on qvmap.qubit against its matrix, or against default.qubit."""

import numpy as np
import pennylane as qml
import pytest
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


@pytest.mark.parametrize(
    ("op", "error", "message"),
    [
        (qml.BitFlip(0.1, 0), qml.exceptions.DeviceError, "BitFlip.* not supported with qvmap"),
        (qml.QubitUnitary(np.ones((2, 2)), 0), qml.exceptions.DeviceError, r"\[0\] is not unitary"),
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
