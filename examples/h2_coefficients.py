"""Computes the table of Hamiltonians that vqe_h2.py reads.

    python examples/h2_coefficients.py > examples/h2.csv

Each row is a bond length in ångströms, and the coefficients of 15 Pauli words in hartrees. They
come from the Hartree-Fock solver of PennyLane's qchem, in the STO-3G basis, by the Jordan-Wigner
mapping. The identity's includes the repulsion of the nuclei.
"""

import argparse

import numpy as np
import pennylane as qml

LENGTHS = [0.4, 0.5, 0.6, 0.7, 0.735, 0.8, 0.9, 1.0, 1.1, 1.2, 1.4, 1.6, 1.8, 2.0]


def hamiltonian(length: float) -> dict[str, float]:
    """Each word has a letter for each qubit, from qubit 0."""
    nuclei = np.array([[0, 0, 0], [0, 0, length]])
    molecule = qml.qchem.Molecule(["H", "H"], nuclei, basis_name="sto-3g", unit="angstrom")
    operator, qubits = qml.qchem.molecular_hamiltonian(molecule, mapping="jordan_wigner")
    return {
        "".join(word[qubit] for qubit in range(qubits)): float(np.real(coefficient))
        for word, coefficient in operator.pauli_rep.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints Hamiltonians of H2 as CSV.")
    parser.add_argument("--lengths", type=float, nargs="+", default=LENGTHS, help="in ångströms")
    lengths = parser.parse_args().lengths

    rows = [hamiltonian(length) for length in lengths]
    words = sorted({word for row in rows for word in row})
    print("length", *words, sep=",")
    for length, row in zip(lengths, rows, strict=True):
        print(length, *(f"{row.get(word, 0):.10f}" for word in words), sep=",")


if __name__ == "__main__":
    main()
