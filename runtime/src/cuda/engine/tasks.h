/* The arithmetic from a row's parameters to its cells, as a graph whose tasks run level by level.
 */
#ifndef QV_CUDA_ENGINE_TASKS_H
#define QV_CUDA_ENGINE_TASKS_H

#include "cuda/engine/builder.h"

/* A task's number in the graph. Its operands have lower ones. */
typedef uint32_t qv_term;

typedef struct qv_term_info {
  qv_gpu_task task; /* its operands are terms; `out` is QV_GPU_NONE until it has a cell */
  bool is_input;    /* of column a, for use b */
  bool is_needed;
  uint32_t level, last_level; /* of its readers; 0 unless its cell is only for them */
  const qv_term *list;        /* a growth's */
} qv_term_info;

typedef struct qv_task_graph {
  qv_builder *builder;
  QV_ARRAY(qv_term_info) terms; /* the plan's values come first */
} qv_task_graph;

/* With the plan's values, and the tasks that find those that are not finite. */
qv_task_graph qv_graph_create(qv_builder *builder, bool is_last);

qv_term qv_graph_add(qv_task_graph *graph, qv_gpu_task_kind kind, qv_term a, qv_term b, double x);
qv_term qv_graph_constant(qv_task_graph *graph, double real, double imag);
qv_term qv_graph_growth(qv_task_graph *graph, const qv_term *tangents, uint32_t count);
/* Returns the term of each of the pass's slots. A backward pass has shears for tangents. */
const qv_term *qv_graph_add_formulas(qv_task_graph *graph, size_t number);
qv_term qv_graph_global_phase(qv_task_graph *graph, const qv_global_phase *phase);

static inline bool qv_graph_is_constant(const qv_task_graph *graph, qv_term term) {
  return graph->terms.data[term].task.kind == QV_TASK_CONSTANT;
}

/* Makes sure that the term's value ends up in this cell, or in this slot. */
void qv_graph_put_in_cell(qv_task_graph *graph, qv_term term, uint32_t cell);
void qv_graph_put_in_slot(qv_task_graph *graph, qv_term term, uint32_t slot);

/* Drops what nothing needs, gives the rest cells after the builder's, and writes inputs and tasks.
 */
void qv_graph_write(qv_task_graph *graph, qv_gpu_binding *binding);

#endif
