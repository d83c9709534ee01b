from dataclasses import replace

import numpy as np
import pytest
from engines_for_tests import evolve, simulate

from bench import qasmbench
from bench.cases import parse_case, standard_names
from bench.engines.steps import Steps
from bench.workloads import generate


def test_qft_is_the_fourier_transform_with_its_bits_reversed():
    circuit, row = generate("qft", 4), [0.3, 1.1, -0.7, 2.0]
    before = evolve(replace(circuit, gates=circuit.gates[:7]), row)
    reversed_bits = [int(f"{index:04b}"[::-1], 2) for index in range(16)]
    assert np.allclose(evolve(circuit, row)[reversed_bits], np.fft.ifft(before, norm="ortho"))


def test_uccsd_keeps_the_electrons_of_each_spin():
    case = parse_case("uccsd-6x1")
    assert case.circuit.columns == 8
    [outcomes] = np.nonzero(simulate(case.circuit, case.table(1)[0]) > 1e-20)
    assert len(outcomes) == 9
    assert {
        ((o & 0b010101).bit_count(), (o & 0b101010).bit_count()) for o in outcomes.tolist()
    } == {(2, 1)}


def test_the_heisenberg_chain_moves_an_excitation_and_keeps_it():
    probabilities = simulate(generate("heisenberg", 5), [np.pi, 0, 0, 0, 0, 1.0, 0.7])
    assert np.nonzero(probabilities > 1e-20)[0].tolist() == [1, 2, 4, 8, 16]


def test_random_circuit_sampling_couples_each_pair_of_neighbours_on_its_grid():
    pairs = {gate.qubits for gate in generate("rcs", 6).gates if gate.name == "cp"}
    assert pairs == {(0, 1), (2, 3), (4, 5), (0, 2), (1, 3), (2, 4), (3, 5)}


def test_a_peer_gets_one_matrix_for_each_gate_of_quantum_volume():
    steps = Steps(generate("qv", 7)).all
    assert {step.name for step in steps[7:]} == {"matrix"}
    assert 15 <= len(steps[7:]) <= 21  # two in a row on one pair are one


@pytest.mark.parametrize(("name", "head", "count"), [("hea", 0, 4), ("qaoa", 6, 4), ("qft", 32, 0)])
def test_layers_that_repeat_are_found(name, head, count):
    layers = Steps(generate(name, 6)).layers()
    assert (len(layers.head), layers.count) == (head, count)


def test_qasmbench_is_read_where_it_is_and_left_out_where_it_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(qasmbench, "FOLDER", tmp_path)
    assert not any("qasmbench" in name for name in standard_names())
    head = 'OPENQASM 2.0; include "qelib1.inc"; qreg a[1]; qreg b[17]; creg c[1];'
    (tmp_path / "x_n18.qasm").write_text(f"{head} cp(0.5) b[1],a[0]; measure a -> c;")
    (tmp_path / "x_n17.qasm").write_text(f"{head} measure a -> c; h a;")
    assert [name for name in standard_names() if "qasmbench" in name] == ["qasmbench-x_n18"]
    assert parse_case("qasmbench-x_n18").circuit.qasm().endswith("cp(0.5) q[2], q[0];\n")
    with pytest.raises(ValueError, match="measures before its end"):
        parse_case("qasmbench-x_n17")
