import numpy as np
import pennylane as qml
import qvmap
from numpy.testing import assert_allclose


def test_the_classifier_learns(example, capsys):
    example("classifier", "--points", 768, "--batch", 64, "--epochs", 3).main()
    assert float(capsys.readouterr().out.split("held-out accuracy:")[1]) > 0.9


def test_the_classifier_takes_default_qubits_steps_with_a_batch_each_way(example):
    classifier = example("classifier")

    def train(device):
        model = qml.QNode(classifier.circuit, qml.device(device, wires=classifier.QUBITS))
        return classifier.train(model, *classifier.make_data(20, seed=1), batch=8, epochs=1)

    runs = qvmap.counters().runs
    weights = train("qvmap.qubit")
    assert qvmap.counters().runs - runs <= 3 * 2
    assert_allclose(weights, train("default.qubit"), atol=1e-6)


def test_the_table_of_hamiltonians_is_what_its_script_computes(example, capsys):
    script = example("h2_coefficients", "--lengths", 0.735)
    script.main()
    header, row = capsys.readouterr().out.splitlines()
    stored_header, *stored = (script.folder / "h2.csv").read_text().splitlines()
    assert header == stored_header
    stored = [line for line in stored if line.startswith("0.735,")]
    assert_allclose(*(np.loadtxt(lines, delimiter=",") for lines in ([row], stored)), atol=1e-8)
