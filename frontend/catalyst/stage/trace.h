/* A function with its control flow unrolled. Each value that an op would compute is a node. Nothing
 * is evaluated until a gate asks for an element, and no IR is made until a circuit needs a node. */
#ifndef QV_CATALYST_STAGE_TRACE_H
#define QV_CATALYST_STAGE_TRACE_H

#include "stage/scalar.h"
#include "support/builder.h"

/* An index into the trace's nodes, or QV_NONE. */
typedef uint32_t qv_node_id;

typedef enum qv_node_kind {
  QV_NODE_OPAQUE,   /* a value of the function that only running it can tell */
  QV_NODE_CONSTANT, /* `constant` */
  QV_NODE_OP,       /* a result of `op` */
  QV_NODE_WHOLE,    /* the scalar `op`, applied to each element of tensors */
  QV_NODE_SELECT,   /* of a condition and two nodes */
  QV_NODE_EQUAL,    /* of two integers */
} qv_node_kind;

typedef struct qv_node {
  uint8_t kind;
  bool is_evaluated; /* of a node with one element, whose `scalar` then holds it */
  uint32_t result;   /* its number among the op's, whose nodes are adjacent */
  /* In the trace's list. An op's operands are followed by its captures. */
  uint32_t first_operand, operand_count;
  /* The i1 that holds where the program would compute this, or QV_NONE if it always would. */
  qv_node_id guard;
  /* Found on first use: what a loop or a branch unrolls to, or an insertion's list of updates. */
  uint32_t derived;
  MlirType type;
  union {
    MlirOperation op;
    MlirAttribute constant;
  };
  /* The op at the function's top level that it came from. Its IR goes before that. */
  MlirOperation anchor;
  MlirValue value; /* its IR, or null while it has none */
  qv_scalar scalar;
} qv_node;

typedef struct qv_element_request {
  qv_node_id node;
  int64_t index;
} qv_element_request;

/* A tensor as the elements that a chain of insertions wrote, over the tensor that it began with. */
typedef struct qv_updates {
  qv_node_id base;
  uint32_t root; /* of a binary tree over the indices, which shares branches with earlier ones */
} qv_updates;

typedef struct qv_update_branch {
  uint32_t children[2];
} qv_update_branch;

typedef struct qv_trace {
  qv_ops *ops;
  qv_fact_table facts;
  qv_formulas formulas;

  QV_ARRAY(qv_node) nodes;
  QV_ARRAY(qv_node_id) operands;
  qv_map node_by_value; /* in a scope */
  uint32_t scope_count;

  /* Each node and each evaluated element is a step. */
  int64_t steps_left;
  /* The real elements of tensors that may still be followed. Only unrolling and gates add to it, so
   * a circuit's arithmetic is linear in those. */
  int64_t sinking_left;
  size_t code_size; /* of the classical IR made so far, in ops on scalars */

  qv_map scalar_by_element;
  QV_ARRAY(qv_scalar) scalars;
  unsigned depth, nesting;
  /* An element that lay too deep. While there is one, evaluation unwinds and remembers nothing. */
  qv_element_request deferred;

  QV_ARRAY(qv_updates) updates;
  QV_ARRAY(qv_update_branch) branches;
  QV_ARRAY(qv_element_request) written;

  qv_map slot_by_value;                  /* in a structured op */
  qv_map whole_by_op, requests_by_whole; /* see whole.c */
} qv_trace;

/* Where ops are unrolled. */
typedef struct qv_scope {
  uint32_t id; /* scopes with different ids do not see each other's values */
  qv_node_id guard;
  MlirOperation anchor;
  /* Takes the tape's ops. NULL in classical code. */
  struct qv_recording *recording;
  int64_t max_trips;
} qv_scope;

/* trace.c */

void qv_trace_init(qv_trace *trace, qv_ops *ops);
void qv_trace_clear(qv_trace *trace);

/* The pointer lasts until a node is added, which evaluating can do. */
static inline qv_node *qv_node_at(const qv_trace *trace, qv_node_id node) {
  return &trace->nodes.items[node];
}
static inline qv_node_id qv_node_operand(const qv_trace *trace, qv_node_id node, size_t index) {
  return trace->operands.items[qv_node_at(trace, node)->first_operand + index];
}
static inline qv_op_facts qv_trace_facts(qv_trace *trace, MlirOperation op) {
  return qv_facts_of(&trace->facts, trace->ops, op);
}

qv_node_id qv_trace_push(qv_trace *trace, qv_node node, size_t count, const qv_node_id *operands);
qv_node_id qv_trace_add_opaque(qv_trace *trace, MlirValue value);
qv_node_id qv_trace_add_integer(qv_trace *trace, qv_scope scope, int64_t number, MlirType type);
qv_node_id qv_trace_add_select(qv_trace *trace, qv_scope scope, qv_node_id condition, qv_node_id a,
                               qv_node_id b);
/* Adds and binds a node for each result, and returns the first. */
qv_node_id qv_trace_add_op(qv_trace *trace, qv_scope scope, MlirOperation op, qv_op_facts facts);

void qv_trace_bind(qv_trace *trace, qv_scope scope, MlirValue value, qv_node_id node);
qv_node_id qv_trace_find(const qv_trace *trace, qv_scope scope, MlirValue value);

typedef struct qv_shape {
  int64_t rank, extents[QV_MAX_RANK];
} qv_shape;

/* How many elements a type has: 1 for a scalar, and -1 if that is dynamic or beyond reason. */
int64_t qv_type_size(MlirType type);
MlirType qv_type_element(MlirType type);

/* These take a type that has a size. An index outside the shape gives -1. */
void qv_shape_read(MlirType type, qv_shape *out_shape);
int64_t qv_shape_index(const qv_shape *shape, const int64_t *at);
void qv_shape_position(const qv_shape *shape, int64_t index, int64_t *out_at);

/* unroll.c */

/* Runs an op whose operands the scope has, and binds its results. False if it has a tape's op that
 * cannot be staged, or an effect. */
bool qv_unroll(qv_trace *trace, qv_scope scope, MlirOperation op);

/* The node that a result of a classical loop or branch comes to, or QV_NONE. */
qv_node_id qv_unroll_result(qv_trace *trace, qv_node_id node);

/* element.c */

/* An element, by its row-major index. An f64, a complex<f64> or an i1 that cannot be followed any
 * further becomes a column of its node, so it is unknown only if the steps have run out. */
qv_scalar qv_trace_evaluate(qv_trace *trace, qv_node_id node, int64_t index);

/* The same, from within an evaluation. */
qv_scalar qv_trace_element(qv_trace *trace, qv_node_id node, int64_t index);

static inline bool qv_is_deferring(const qv_trace *trace) {
  return trace->deferred.node != QV_NONE;
}

/* What qv_trace_element calls, for an op whose result has a size. */
qv_scalar qv_layout_element(qv_trace *trace, qv_node_id node, qv_opcode code, int64_t index);
qv_scalar qv_updated_element(qv_trace *trace, qv_node_id node, int64_t index);
qv_scalar qv_structured_element(qv_trace *trace, qv_node_id node, int64_t index);
qv_scalar qv_whole_element(qv_trace *trace, qv_node_id node, const qv_scalar *operands);

/* layout.c */

/* The place that an extraction or an insertion has in its tensor. One element is a window too. */
typedef struct qv_known_window {
  qv_shape tensor, shape;
  int64_t offsets[QV_MAX_RANK], strides[QV_MAX_RANK];
} qv_known_window;

/* False unless the window is known and lies inside the tensor. */
bool qv_window_evaluate(qv_trace *trace, qv_node_id node, qv_known_window *out_window);

/* The tensor's index for the window's. */
int64_t qv_window_locate(const qv_known_window *window, int64_t index);

/* residual.c */

/* The node's IR, made if need be. Nodes without an anchor go before `user`, a top-level op. */
MlirValue qv_residual(qv_trace *trace, qv_node_id node, MlirOperation user);

#endif
