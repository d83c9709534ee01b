/* Makes networks of a program: light cones, and the tensors of their gates. */
#ifndef QV_TENSOR_NETWORK_LOOM_H
#define QV_TENSOR_NETWORK_LOOM_H

#include "plan/planner.h"
#include "tensor/network/stock.h"
#include "tensor/order/order.h"

/* A gate, or a factor of an observable. */
typedef struct qv_loom_op {
  uint32_t factor; /* without the controls */
  const uint32_t *targets;
  const qv_control *controls;
  uint32_t target_count, control_count;
  /* For each target: the Pauli that commutes with it there, or '-'. */
  char axes[QV_MATRIX_MAX_TARGETS];
  bool turns;        /* the factor is what it is in the eigenbases of those Paulis */
  uint32_t *earlier; /* for each target and then each control: the op before it there, plus 1 */
} qv_loom_op;

/* What a slot holds: an index, or one of these. */
#define QV_SLOT_ZERO (UINT32_MAX - 1)
#define QV_SLOT_ONE UINT32_MAX

static inline bool qv_slot_is_fixed(uint32_t slot) { return slot >= QV_SLOT_ZERO; }

typedef struct qv_loom_wire {
  uint32_t last_op; /* plus 1 */
  bool is_touched;
  /* In the cone: the Pauli that commutes there with the operator so far, '-' for none, or 0 where
   * the operator is the identity. */
  char axis;
  /* In the weave: its present value, in the eigenbasis of that Pauli. */
  uint32_t slot;
  char basis;
} qv_loom_wire;

typedef struct qv_loom_leaf {
  uint32_t factor;
  bool is_conjugate;
  size_t first_slot;
} qv_loom_leaf;

/* All but `stock` and `ops` is of the network being made. It lies in the planner's scratch. */
typedef struct qv_loom {
  qv_planner *planner;
  qv_stock *stock;
  qv_memo memo;
  QV_ARRAY(bool) varies; /* for each of the planner's values */
  qv_loom_op *ops;
  qv_loom_wire *wires;
  QV_ARRAY(uint32_t) touched; /* wires */
  uint64_t *pending;          /* a bit for each op */
  QV_ARRAY(uint32_t) cone;    /* its ops, from the last to the first */
  QV_ARRAY(qv_loom_leaf) leaves;
  QV_ARRAY(uint32_t) slots;
  QV_ARRAY(uint32_t) meanings; /* of each index: itself, or the value that it is fixed at */
  double effort;               /* in seconds */
} qv_loom;

typedef struct qv_network {
  qv_outline outline;
  const uint32_t *patterns; /* of each tensor */
} qv_network;

/* ops.c */
qv_loom qv_loom_create(qv_planner *planner, qv_stock *stock);
uint32_t qv_loom_add_factor(qv_loom *loom, qv_factor factor);
/* A term's factors, with the coefficient left out. Returns how many. */
size_t qv_loom_read_term(qv_loom *loom, const qv_observable_term *term, qv_loom_op **out_ops);
qv_scaled qv_loom_read_real(qv_loom *loom, qv_real real);

/* cone.c. A network starts with a reset, and with what it observes or else with all gates. */
void qv_loom_reset(qv_loom *loom);
qv_loom_wire *qv_loom_touch(qv_loom *loom, uint32_t qubit);
void qv_loom_observe(qv_loom *loom, uint32_t qubit, char axis);
void qv_loom_find_cone(qv_loom *loom);
void qv_loom_take_all_gates(qv_loom *loom);

/* weave.c. The first makes the state of the cone, and leaves each wire in the Z basis. */
void qv_loom_weave(qv_loom *loom);
/* Applies these ops to that state, and closes it with its conjugate. The wires stay as they were,
 * if the ops are diagonal. False if the whole is 0. */
bool qv_loom_close(qv_loom *loom, const qv_loom_op *ops, size_t count);
/* The leaves so far, with the indices fixed that `meanings` fixes, and at least two. `outputs` are
 * open indices. */
qv_network qv_loom_finish(qv_loom *loom, const uint32_t *outputs, uint32_t output_count,
                          qv_arena *arena);

/* likeness.c. Equal networks, whatever the numbers of their tensors and indices, have equal
 * sketches. Networks with equal portraits are equal, and equal ones nearly always have those. */
qv_digest qv_network_sketch(qv_loom *loom, const qv_network *network, qv_arena *scratch);
qv_digest qv_network_portrait(qv_loom *loom, const qv_network *network, qv_arena *scratch);

#endif
