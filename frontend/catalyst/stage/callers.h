/* The calls of a module's functions, and the constants that they pass. */
#ifndef QV_CATALYST_STAGE_CALLERS_H
#define QV_CATALYST_STAGE_CALLERS_H

#include "dialect/ops.h"
#include "quantum.h"

typedef struct qv_callers {
  qv_op_list calls;
  /* It is public, or something other than func.call names it, so it may get any arguments. */
  bool has_others;
} qv_callers;

typedef struct qv_call_graph {
  qv_map by_name;
  QV_ARRAY(qv_callers) callers;
  /* What is known of the arguments of functions that pass them on. */
  qv_map by_argument;
  QV_ARRAY(MlirAttribute) constants;
} qv_call_graph;

qv_call_graph qv_call_graph_build(MlirOperation module);
void qv_call_graph_clear(qv_call_graph *graph);

/* The list belongs to the graph. */
qv_callers qv_callers_of(const qv_call_graph *graph, MlirOperation function);

/* The constant that a value always is, or null. */
MlirAttribute qv_call_graph_constant(qv_call_graph *graph, MlirValue value);

#endif
