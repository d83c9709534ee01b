import numpy as np
import pytest
from engines_for_tests import simulate
from gpu_stand_ins import fused_probabilities

from bench.cases import parse_case
from bench.circuit import Circuit, Gate
from bench.gpu.fusion import partition
from bench.workloads import WORKLOADS, generate


@pytest.mark.parametrize("workload", WORKLOADS)
@pytest.mark.parametrize("qubits", [2, 5, 8])
@pytest.mark.parametrize("width", [3, 4, 5])
def test_fused_matrices_do_what_the_gates_do(workload, qubits, width):
    case = parse_case(f"{workload}-{qubits}x2")
    table = case.table(2)
    expected = [simulate(case.circuit, row) for row in table]
    assert np.allclose(fused_probabilities(case.circuit, table, width), expected, 0, 1e-13)


@pytest.mark.parametrize(("workload", "most"), [("hea", 12), ("qaoa", 19), ("brick", 8)])
def test_the_peer_gets_few_blocks(workload, most):
    circuit = generate(workload, 12)
    blocks = list(partition(circuit, 5))
    assert len(blocks) <= most
    assert max(len(block.qubits) for block in blocks) == 5
    assert sum(len(block.gates) for block in blocks) == len(circuit.gates)


def test_qubits_that_never_meet_share_blocks():
    circuit = Circuit(6, tuple(Gate("h", (qubit,)) for qubit in range(6)))
    assert [block.qubits for block in partition(circuit, 3)] == [(0, 1, 2), (3, 4, 5)]
