import csv
import functools
import re

import numpy as np
import qvmap
from numpy.testing import assert_allclose

PAULIS = {"I": np.eye(2), "X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": np.diag([1, -1])}


def ground_energy(terms):
    matrix = sum(
        float(coefficient) * functools.reduce(np.kron, (PAULIS[letter] for letter in word))
        for word, coefficient in terms.items()
    )
    return np.linalg.eigvalsh(matrix)[0]


def test_vqe_finds_the_least_eigenvalue_at_every_bond_length(example, capsys):
    vqe = example("vqe_h2", "--starts", 8)
    vqe.main()
    output = capsys.readouterr().out
    found = np.array(re.findall(r"^(\S+) Å +(\S+) Ha", output, re.MULTILINE), float)
    rows = csv.DictReader((vqe.folder / "h2.csv").read_text().splitlines())
    exact = [(float(row.pop("length")), ground_energy(row)) for row in rows]
    assert_allclose(found, exact, rtol=0, atol=1e-5)
    assert re.search(r"lowest: -1\.137\d* Ha at 0\.735 Å", output)


def test_the_kernel_matrix_is_one_batch_of_squared_overlaps(example, rng):
    points = rng.uniform(-2, 2, (9, 2))
    runs = qvmap.counters().runs
    kernel = example("kernel_matrix").kernel_matrix(points)
    assert qvmap.counters().runs == runs + 1
    # The encoding gives each basis state a phase, by the signs of its two qubits.
    u, v = points.T
    phases = [a * u + b * v + a * b * u * v for a in (1, -1) for b in (1, -1)]
    states = np.exp(-0.5j * np.array(phases)) / 2
    assert_allclose(kernel, abs(states.conj().T @ states) ** 2, atol=1e-12)


def test_the_kernel_classifies_held_out_points(example, capsys):
    example("kernel_matrix", "--points", 200).main()
    assert float(capsys.readouterr().out.split("held-out accuracy:")[1]) > 0.9
