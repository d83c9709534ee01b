import sys

import numpy as np
import qibo
from qibo import gates

_, table, out, _ = sys.argv[1:]
qibo.set_backend("qibojit", platform="numba")
rows = np.load(table)
qubits = rows.shape[1] // 8

circuit = qibo.Circuit(qubits)
wires = list(reversed(range(qubits)))
for _layer in range(4):
    circuit.add(gate(wire, 0.0) for wire in wires for gate in (gates.RY, gates.RZ))
    circuit.add(gates.CNOT(*pair) for pair in zip(wires, wires[1:] + wires[:1], strict=True))

results = []
for row in rows:
    circuit.set_parameters(row)
    results.append(np.abs(circuit().state()) ** 2)
np.save(out, results)
