/* Multiplies out runs of gates on one qubit whose angles depend on the row. The product's Euler
 * angles become values of the plan, which costs each row a few sines and saves it a rotation. */
#include "plan/rewrite/rewriter.h"

enum { MAX_RUN = 32, PARTS = 4 };

/* The matrix at[0] - i (at[1] X + at[2] Y + at[3] Z). */
typedef struct quaternion {
  qv_scaled at[PARTS];
} quaternion;

typedef struct run {
  size_t places[MAX_RUN], count, rotations;
  double cost;
  bool is_entangled; /* until then its gates go into the product state, for nothing */
} run;

static qv_scaled add_product(qv_planner *planner, qv_scaled sum, qv_scaled a, qv_scaled b) {
  if (a.factor == 0 || b.factor == 0) return sum;
  return qv_scaled_sum(planner, sum, qv_scaled_product(planner, a, b));
}

/* `q`, and then exp(-i angle P) for the Pauli matrix of part `axis`. */
static quaternion turned(qv_planner *planner, quaternion q, int axis, qv_angle angle) {
  qv_scaled c = qv_scaled_operation(planner, QV_OPERATOR_COS, angle, angle);
  qv_scaled s = qv_scaled_operation(planner, QV_OPERATOR_SIN, angle, angle);
  quaternion product;
  for (int i = 0; i < PARTS; i++) {
    int other = i ^ axis;
    double sign = other == 0 || other == axis % 3 + 1 ? 1 : -1;
    qv_scaled kept = add_product(planner, qv_fixed_angle(0), c, q.at[i]);
    product.at[i] = add_product(planner, kept, qv_scaled_times(s, sign), q.at[other]);
  }
  return product;
}

/* Writes the global phase that the op has beside its rotation. */
static quaternion follow(const qv_rewriter *self, qv_wire_ops *out, quaternion q, qv_wire_op op) {
  if (op.primitive == QV_PRIMITIVE_PHASE) {
    qv_angle half = qv_scaled_times(op.angle, 0.5);
    qv_emit_phase(self, out, QV_NO_POSITION, half);
    return turned(self->planner, q, 3, qv_scaled_times(half, op.controls[0].negated ? -1 : 1));
  }
  if (op.primitive == QV_PRIMITIVE_FLIP) {
    op.angle = qv_fixed_angle(M_PI_2);
    qv_emit_phase(self, out, QV_NO_POSITION, op.angle);
  }
  return turned(self->planner, q, op.primitive == QV_PRIMITIVE_ROTATE_Y ? 2 : 1, op.angle);
}

static qv_scaled length(qv_planner *planner, qv_scaled x, qv_scaled y) {
  qv_scaled square = add_product(planner, add_product(planner, qv_fixed_angle(0), x, x), y, y);
  return qv_scaled_operation(planner, QV_OPERATOR_SQRT, square, square);
}

static void emit_euler(const qv_rewriter *self, qv_wire_ops *out, int position, quaternion q) {
  qv_planner *planner = self->planner;
  /* Minus the phases of the first column's entries. */
  qv_angle upper = qv_scaled_operation(planner, QV_OPERATOR_ATAN2, q.at[3], q.at[0]);
  qv_angle lower = qv_scaled_operation(planner, QV_OPERATOR_ATAN2, q.at[1], q.at[2]);
  qv_scaled cosine = length(planner, q.at[0], q.at[3]), sine = length(planner, q.at[1], q.at[2]);
  qv_emit_phase(self, out, QV_NO_POSITION, qv_scaled_times(upper, -1));
  qv_emit_phase(self, out, position, qv_scaled_sum(planner, upper, lower));
  qv_emit_rotation(self, out, QV_PRIMITIVE_ROTATE_Y, position,
                   qv_scaled_operation(planner, QV_OPERATOR_ATAN2, sine, cosine));
  qv_emit_phase(self, out, position, qv_scaled_sum(planner, upper, qv_scaled_times(lower, -1)));
}

/* A run that gains is struck out of `out`, and its product is appended. */
static bool close_run(const qv_rewriter *self, qv_wire_ops *out, int position, run *r) {
  bool gains = r->is_entangled && r->rotations > 1 && r->cost > QV_SINGLE_COST;
  quaternion q = {{qv_fixed_angle(1), qv_fixed_angle(0), qv_fixed_angle(0), qv_fixed_angle(0)}};
  for (size_t i = 0; gains && i < r->count; i++) {
    q = follow(self, out, q, out->data[r->places[i]]);
    out->data[r->places[i]].primitive = QV_PRIMITIVE_END;
  }
  if (gains) emit_euler(self, out, position, q);
  r->count = r->rotations = 0;
  r->cost = 0;
  return gains;
}

/* The angles have no derivative where a product is diagonal, and a GPU finds them for each tile. */
static bool repays_the_sines(const qv_rewriter *self) {
  const qv_geometry *geometry = &self->planner->plan->geometry;
  double saved = ldexp(QV_ROTATION_COST, self->count - geometry->lane_bits);
  return !self->planner->gradient && !geometry->lists_actions &&
         saved > 4 * geometry->pass_operations;
}

qv_wire_ops qv_fuse_varying(const qv_rewriter *self, qv_wire_ops ops) {
  if (!repays_the_sines(self)) return ops;
  qv_arena *arena = self->planner->scratch;
  run *runs = QV_NEW(arena, run, (size_t)self->count);
  for (int i = 0; i < self->count; i++) runs[i].is_entangled = qv_is_prepared(self->planner);
  qv_wire_ops out = {.data = QV_NEW_BLOCK(arena, qv_wire_op, ops.count), .capacity = ops.count};
  bool gains = false;
  for (const qv_wire_op *op = ops.data; op != ops.data + ops.count; op++) {
    bool joins = qv_wire_width(op) == 1 && op->primitive != QV_PRIMITIVE_MATRIX;
    for (uint32_t i = 0; i < qv_wire_width(op); i++) {
      int position = qv_wire_position(self, op, i);
      run *r = &runs[position];
      if (!joins || r->count == MAX_RUN) gains |= close_run(self, &out, position, r);
      r->is_entangled |= !joins;
      if (!joins) continue;
      r->places[r->count++] = out.count;
      r->rotations += op->target_count && !qv_wire_is_linear(op);
      r->cost += qv_wire_cost(op);
    }
    QV_PUSH(arena, out, *op);
  }
  for (int i = 0; i < self->count; i++) gains |= close_run(self, &out, i, &runs[i]);
  size_t kept = 0;
  for (size_t i = 0; i < out.count; i++)
    if (out.data[i].primitive != QV_PRIMITIVE_END) out.data[kept++] = out.data[i];
  out.count = kept;
  if (!gains) qv_arena_free_block(arena, out.data);
  return gains ? out : ops;
}
