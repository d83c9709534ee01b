/* Circuits and rows at the edges of the planner's decompositions, and just beside them. */
#ifndef QV_TESTS_EDGES_H
#define QV_TESTS_EDGES_H

#include "circuit.h"

/* A multiple of pi / 2, often off by 1e-2 to 1e-16, and at times any angle or a huge one. */
double test_edge_angle(uint64_t *seed);

/* Constant gates on pairs, in and near the classes of the identity, CX, iSWAP and SWAP. Runs of
 * rotations by the row's parameters stand between them. */
test_circuit test_edge_circuit(uint64_t *seed, uint32_t qubits, size_t pairs);

#endif
