/* MaxCut by QAOA on 3-regular graphs, which may be too large for the reference simulator. */
#ifndef QV_TENSOR_TESTS_QAOA_H
#define QV_TENSOR_TESTS_QAOA_H

#include "helpers.h"

enum { QAOA_MAX_NODES = 300 };

typedef struct cubic_graph {
  uint32_t nodes, edge_count;
  uint32_t edges[3 * QAOA_MAX_NODES / 2][2];
} cubic_graph;

/* A ring in which node i also meets node i + shifts[i % count]: the graph's LCF notation. */
cubic_graph cubic_from_shifts(uint32_t nodes, const int *shifts, size_t count);
/* A ring with random chords, which may double its edges. */
cubic_graph cubic_at_random(uint32_t nodes, uint64_t seed);

/* Its parameters are each layer's gamma and beta. */
qv_program *qaoa_program(const cubic_graph *graph, uint32_t layers);

qv_request *request_by(qv_method_kind method);
/* The share of the edges that are cut. */
qv_request *qaoa_cut(const cubic_graph *graph, qv_method_kind method, qv_result_kind kind);
/* The amplitude of all zeros. */
qv_request *qaoa_amplitude(const cubic_graph *graph, qv_method_kind method);

#endif
