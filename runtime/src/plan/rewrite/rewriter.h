/* Rewrites the wire ops into cheaper ones with the same unitary. All that follows sees only the
 * usual primitives, so every device and the derivatives gain alike. */
#ifndef QV_PLAN_REWRITE_REWRITER_H
#define QV_PLAN_REWRITE_REWRITER_H

#include "base/arena_block.h"
#include "plan/planner.h"
#include "plan/rewrite/matrices.h"

/* A sine or an entry this small is a rounded 0. */
#define QV_REWRITE_ROUNDING 2e-15

/* In operations on an amplitude. A phase mostly shares a table with a few others. */
#define QV_ROTATION_COST 2.0
#define QV_PHASE_COST 1.25
#define QV_SINGLE_COST (QV_ROTATION_COST + 2 * QV_PHASE_COST) /* a general gate on one qubit */

enum {
  QV_NO_POSITION = -1,
  QV_MAX_WIRES = 63, /* a form has a bit for each; some may never enter the state */
};

/* Qubits go by their positions here. Until the end, a list may hold phases without a control. */
typedef struct qv_rewriter {
  qv_planner *planner;
  int count;
  uint32_t qubits[QV_MAX_WIRES];
  qv_control controls[QV_MAX_WIRES];
} qv_rewriter;

/* For the qubits that have positions. */
const qv_rewriter *qv_rewriter_create(qv_planner *planner);

static inline uint32_t qv_wire_width(const qv_wire_op *op) {
  return op->target_count + op->control_count;
}

/* Of its targets, and then of its controls. */
static inline int qv_wire_position(const qv_rewriter *self, const qv_wire_op *op, uint32_t i) {
  uint32_t qubit = i < op->target_count ? op->targets[i] : op->controls[i - op->target_count].qubit;
  return self->planner->positions[qubit];
}

/* X and CX, which cost nothing. */
static inline bool qv_wire_is_linear(const qv_wire_op *op) {
  return op->primitive == QV_PRIMITIVE_FLIP && op->control_count <= 1;
}

static inline qv_angle qv_fixed_angle(double angle) { return (qv_angle){QV_NO_VALUE, angle}; }

static inline double qv_controlled_cost(uint32_t controls) {
  return 1 + 2 * QV_ROTATION_COST / (double)QV_BIT(controls);
}

double qv_wire_cost(const qv_wire_op *op);
/* Of the ops from `first` on, with each fork as one rotation where that gains. */
double qv_wires_cost(const qv_rewriter *self, qv_wire_ops ops, size_t first);

/* The control of a flip and the qubit of a phase may be QV_NO_POSITION. Each leaves out what is the
 * identity, and a rotation by a multiple of pi/2 becomes a flip and phases. */
void qv_emit_flip(const qv_rewriter *self, qv_wire_ops *out, int target, int control);
void qv_emit_phase(const qv_rewriter *self, qv_wire_ops *out, int position, qv_angle angle);
void qv_emit_rotation(const qv_rewriter *self, qv_wire_ops *out, qv_primitive primitive, int target,
                      qv_angle angle);

/* Each returns `ops` itself if it finds nothing to gain, and else a block of its own. */
qv_wire_ops qv_rewrite_turns(const qv_rewriter *self, qv_wire_ops ops);
qv_wire_ops qv_fuse_pairs(const qv_rewriter *self, qv_wire_ops ops);
qv_wire_ops qv_fuse_singles(const qv_rewriter *self, qv_wire_ops ops);
qv_wire_ops qv_fuse_varying(const qv_rewriter *self, qv_wire_ops ops);

/* Takes qubits out of the state that the others imply, and returns how many are left. */
size_t qv_drop_implied(const qv_rewriter *rewriter);
/* Whether the resets among the ops, each a QV_PRIMITIVE_END, are all of qubits that are 0. */
bool qv_resets_find_zeros(const qv_rewriter *rewriter, qv_wire_ops ops);

/* False, with nothing written, unless the ops would give the matrix to within rounding. */
bool qv_emit_single(const qv_rewriter *self, qv_wire_ops *out, int position, const qv_unitary *u);
bool qv_emit_pair(const qv_rewriter *self, qv_wire_ops *out, const int positions[2],
                  const qv_unitary *u);

/* As qv_emit_pair, but a gate on each qubit is still to follow, and a failure may leave ops behind.
 */
bool qv_emit_forks(const qv_rewriter *self, qv_wire_ops *out, const int positions[2],
                   const qv_unitary *u, qv_unitary out_last[2]);

#endif
