#include "qaoa.h"

#include "circuit.h"

static void add_edge(cubic_graph *graph, uint32_t a, uint32_t b) {
  graph->edges[graph->edge_count][0] = a;
  graph->edges[graph->edge_count++][1] = b;
}

static cubic_graph ring(uint32_t nodes) {
  cubic_graph graph = {.nodes = nodes};
  for (uint32_t i = 0; i < nodes; i++) add_edge(&graph, i, (i + 1) % nodes);
  return graph;
}

cubic_graph cubic_from_shifts(uint32_t nodes, const int *shifts, size_t count) {
  cubic_graph graph = ring(nodes);
  for (uint32_t i = 0; i < nodes; i++) {
    uint32_t other = (uint32_t)((int)(i + nodes) + shifts[i % count]) % nodes;
    if (i < other) add_edge(&graph, i, other);
  }
  return graph;
}

cubic_graph cubic_at_random(uint32_t nodes, uint64_t seed) {
  cubic_graph graph = ring(nodes);
  uint32_t ends[QAOA_MAX_NODES];
  for (uint32_t i = 0; i < nodes; i++) ends[i] = i;
  test_shuffle(&seed, ends, nodes);
  for (uint32_t i = 0; i + 1 < nodes; i += 2) add_edge(&graph, ends[i], ends[i + 1]);
  return graph;
}

/* Each gate has a value of its own, as a front end may leave them. */
static qv_value angle(qv_program *program, uint32_t parameter, double factor) {
  return test_operation(program, QV_OPERATOR_MUL, test_parameter(program, parameter),
                        test_constant(program, factor));
}

qv_program *qaoa_program(const cubic_graph *graph, uint32_t layers) {
  qv_program *program;
  CHECK_OK(qv_program_create(graph->nodes, graph->nodes, 2 * layers, &program));
  for (uint32_t q = 0; q < graph->nodes; q++)
    CHECK_OK(qv_program_add_gate(program, &(qv_gate){QV_GATE_H, &q, .target_count = 1}));
  for (uint32_t layer = 0; layer < layers; layer++) {
    for (uint32_t i = 0; i < graph->edge_count; i++) {
      qv_value gamma = angle(program, 2 * layer, -1);
      CHECK_OK(qv_program_add_gate(program, &(qv_gate){QV_GATE_RZZ, graph->edges[i], 2,
                                                       .operands = &gamma, .operand_count = 1}));
    }
    for (uint32_t q = 0; q < graph->nodes; q++)
      CHECK_OK(test_rotate(program, QV_GATE_RX, q, angle(program, 2 * layer + 1, 2),
                           (qv_location){"qaoa.qasm", layer + 1, 1}));
  }
  return program;
}

qv_request *request_by(qv_method_kind method) {
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_method(request, method));
  return request;
}

qv_request *qaoa_cut(const cubic_graph *graph, qv_method_kind method, qv_result_kind kind) {
  enum { MAX_EDGES = 3 * QAOA_MAX_NODES / 2 };
  qv_pauli paulis[MAX_EDGES][2];
  qv_observable_term terms[MAX_EDGES + 1] = {{.coefficient.constant = 0.5}};
  for (uint32_t i = 0; i < graph->edge_count; i++) {
    for (size_t end = 0; end < 2; end++) paulis[i][end] = (qv_pauli){graph->edges[i][end], 'Z'};
    terms[i + 1] =
        (qv_observable_term){{.constant = -0.5 / graph->edge_count}, paulis[i], .pauli_count = 2};
  }
  qv_request *request = request_by(method);
  CHECK_OK((kind == QV_RESULT_EXPVAL ? qv_request_add_expval : qv_request_add_variance)(
      request, (qv_observable){terms, graph->edge_count + 1}));
  return request;
}

qv_request *qaoa_amplitude(const cubic_graph *graph, qv_method_kind method) {
  const bool zeros[QAOA_MAX_NODES] = {0};
  qv_request *request = request_by(method);
  CHECK_OK(qv_request_add_amplitude(request, zeros, graph->nodes));
  return request;
}
