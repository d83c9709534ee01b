/* Well-known kinds of circuit, in the gates that a framework would export. */
#ifndef QV_TESTS_FAMILIES_H
#define QV_TESTS_FAMILIES_H

#include "circuit.h"

/* The benchmark's workloads. */
test_circuit test_hea(uint32_t qubits);
test_circuit test_qaoa(uint32_t qubits);
test_circuit test_brick(uint32_t qubits);

/* Of an entangled state. */
test_circuit test_qft(uint32_t qubits);
/* Random pairs, each with three CX between general gates, or with a matrix. */
test_circuit test_volume(uint32_t qubits);
test_circuit test_volume_of_matrices(uint32_t qubits);
/* Steps of a chain's XX, YY and ZZ in ladders, with constant angles. */
test_circuit test_heisenberg(uint32_t qubits);
/* The same with two parameters, one for XX and YY and one for ZZ. */
test_circuit test_heisenberg_sweep(uint32_t qubits);
/* Cycles on a grid: a root of X, Y or W on each qubit, and then fSim on neighbours. */
test_circuit test_rcs(uint32_t qubits);
/* Layers of RX, RY and RZ, each followed by a ring of CX that reaches one further. */
test_circuit test_entangler(uint32_t qubits);
/* The single and double excitations that keep the spin, as ladders of CX. */
test_circuit test_uccsd(uint32_t qubits);
/* Toffoli gates in H, T and CX, between general gates. */
test_circuit test_toffolis(uint32_t qubits);
/* The layers of `hea` with general gates, in RZ and SX. */
test_circuit test_hea_for_hardware(uint32_t qubits);

/* Grover's search for a pattern of parities. It computes those and their products in two more
 * qubits for each that it searches, and uncomputes them. */
test_circuit test_search(uint32_t qubits);
test_circuit test_ghz(uint32_t qubits);

/* Reversible logic on a few qubits in a superposition, of which some is undone. */
test_circuit test_logic(uint64_t *seed, uint32_t qubits, size_t rounds);

/* A random mix of the parts of those, and of runs of constant gates, with some gates out of place.
 */
test_circuit test_patchwork(uint64_t *seed, uint32_t qubits, size_t parts);

#endif
