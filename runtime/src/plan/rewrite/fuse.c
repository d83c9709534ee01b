/* Multiplies out runs of constant gates on one qubit or two, and writes a product anew where that
 * takes less arithmetic: one rotation for a qubit, and two more for a pair. */
#include "plan/rewrite/rewriter.h"

/* Bounds the rounding in one product. A longer run is cut. */
enum { MAX_RUN = 256 };

/* Ops that nothing else on their qubits comes between, as a chain through the list. */
typedef struct run {
  int positions[2];
  size_t first, last, count;
  double cost;
} run;

typedef struct fuser {
  const qv_rewriter *rewriter;
  qv_wire_ops ops, fused;
  struct link {
    size_t next;
    size_t first_fused, end_fused; /* what takes its place */
    float tail_costs[2];           /* of a gate on two: see find_tail_costs */
    bool is_replaced;
  } *links;
  bool gains;
} fuser;

static bool is_constant(const qv_planner *planner, const qv_wire_op *op) {
  if (op->primitive != QV_PRIMITIVE_MATRIX) return op->angle.value == QV_NO_VALUE;
  for (size_t i = 0; i < (size_t)2 << (2 * op->target_count); i++)
    if (planner->values.data[op->entries[i]].kind != QV_NODE_CONSTANT) return false;
  return true;
}

/* On its targets, where its controls hold. */
static qv_unitary matrix_of(const qv_planner *planner, const qv_wire_op *op) {
  if (op->primitive == QV_PRIMITIVE_FLIP) return (qv_unitary){{{0, 1}, {1, 0}}};
  double c = qv_snap(cos(op->angle.factor)), s = qv_snap(sin(op->angle.factor));
  if (op->primitive == QV_PRIMITIVE_PHASE) return (qv_unitary){{{c + I * s}}};
  if (op->primitive == QV_PRIMITIVE_ROTATE_X) return (qv_unitary){{{c, -I * s}, {-I * s, c}}};
  if (op->primitive == QV_PRIMITIVE_ROTATE_Y) return (qv_unitary){{{c, -s}, {s, c}}};
  qv_unitary u = {0};
  const qv_node *values = planner->values.data;
  for (size_t i = 0, size = QV_BIT(op->target_count); i < size * size; i++)
    u.at[i / size][i % size] =
        values[op->entries[2 * i]].constant + I * values[op->entries[2 * i + 1]].constant;
  return u;
}

static void multiply(const fuser *self, const run *r, const qv_wire_op *op, qv_unitary *u) {
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a tail names only ops that were fused */
  size_t size = r->positions[1] == QV_NO_POSITION ? 2 : 4, terms = QV_BIT(op->target_count);
  uint64_t bits[2] = {0}, all = 0, ones = 0;
  for (uint32_t i = 0; i < qv_wire_width(op); i++) {
    all |= bits[i] = qv_wire_position(self->rewriter, op, i) == r->positions[0] ? 1 : 2;
    if (i >= op->target_count && !op->controls[i - op->target_count].negated) ones |= bits[i];
  }
  qv_unitary gate = matrix_of(self->rewriter->planner, op), old = *u;
  for (size_t base = 0; base < size; base++) {
    if ((base & all) != ones) continue;
    for (size_t i = 0; i < terms * size; i++) {
      size_t row = i / size, column = i % size;
      double complex sum = 0;
      for (size_t k = 0; k < terms; k++)
        sum += gate.at[row][k] * old.at[base | qv_combine(bits, k)][column];
      u->at[base | qv_combine(bits, row)][column] = sum;
    }
  }
}

static void append(fuser *self, run *r, size_t place) {
  *(r->count++ ? &self->links[r->last].next : &r->first) = place;
  r->last = place;
  r->cost += qv_wire_cost(&self->ops.data[place]);
}

static const qv_unitary identity = {{{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}};

/* `u`, and then the ops of a run, on the qubits of `on`. */
static qv_unitary product_of(const fuser *self, const run *r, const run *on, qv_unitary u) {
  for (size_t i = 0, place = r->first; i < r->count; i++, place = self->links[place].next)
    multiply(self, on, &self->ops.data[place], &u);
  return u;
}

static void take_out(fuser *self, const run *r) {
  for (size_t i = 0, place = r->first; i < r->count; i++, place = self->links[place].next)
    self->links[place].is_replaced = true;
}

/* Puts the fused ops from `start` on in the place of the run's last op, if they cost less than
 * `bound`, and else drops them. */
static bool accept(fuser *self, const run *r, size_t start, double bound) {
  if (qv_wires_cost(self->rewriter, self->fused, start) >= bound) {
    self->fused.count = start;
    return false;
  }
  take_out(self, r);
  self->links[r->last].first_fused = start;
  self->links[r->last].end_fused = self->fused.count;
  return self->gains = true;
}

static bool replace(fuser *self, const run *r, double bound) {
  qv_unitary u = product_of(self, r, r, identity);
  size_t start = self->fused.count;
  bool is_exact = r->positions[1] == QV_NO_POSITION
                      ? qv_emit_single(self->rewriter, &self->fused, r->positions[0], &u)
                      : qv_emit_pair(self->rewriter, &self->fused, r->positions, &u);
  return accept(self, r, start, is_exact ? bound : 0);
}

static fuser start_fusing(const qv_rewriter *rewriter, qv_wire_ops ops) {
  return (fuser){.rewriter = rewriter,
                 .ops = ops,
                 .links = QV_NEW_BLOCK(rewriter->planner->scratch, struct link, ops.count)};
}

static qv_wire_ops splice(const fuser *self) {
  qv_arena *arena = self->rewriter->planner->scratch;
  qv_wire_ops out = {.data = QV_NEW_BLOCK(arena, qv_wire_op, self->ops.count + self->fused.count),
                     .capacity = self->ops.count + self->fused.count};
  for (size_t i = 0; i < self->ops.count; i++) {
    if (!self->links[i].is_replaced) out.data[out.count++] = self->ops.data[i];
    for (size_t j = self->links[i].first_fused; j < self->links[i].end_fused; j++)
      if (self->fused.data[j].primitive != QV_PRIMITIVE_END)
        out.data[out.count++] = self->fused.data[j];
  }
  return out;
}

static qv_wire_ops finish_fusing(const fuser *self) {
  qv_wire_ops out = self->gains ? splice(self) : self->ops;
  qv_arena_free_block(self->rewriter->planner->scratch, self->links);
  qv_arena_free_block(self->rewriter->planner->scratch, self->fused.data);
  return out;
}

static void close_single(fuser *self, run *r) {
  if (r->cost > QV_ROTATION_COST) replace(self, r, r->cost);
  r->count = 0;
  r->cost = 0;
}

qv_wire_ops qv_fuse_singles(const qv_rewriter *self, qv_wire_ops ops) {
  fuser f = start_fusing(self, ops);
  run runs[QV_MAX_WIRES];
  for (int i = 0; i < QV_MAX_WIRES; i++) runs[i] = (run){.positions = {i, QV_NO_POSITION}};
  for (size_t place = 0; place < ops.count; place++) {
    const qv_wire_op *op = &ops.data[place];
    bool joins = qv_wire_width(op) == 1 && is_constant(self->planner, op);
    for (uint32_t i = 0; i < qv_wire_width(op); i++) {
      run *r = &runs[qv_wire_position(self, op, i)];
      if (!joins || r->count == MAX_RUN) close_single(&f, r);
      if (joins) append(&f, r, place);
    }
  }
  for (int i = 0; i < QV_MAX_WIRES; i++) close_single(&f, &runs[i]);
  return finish_fusing(&f);
}

/* What a qubit has had since a gate on two: what forks left behind there, and then a run. */
typedef struct tail {
  size_t first_left, end_left; /* among the fused ops */
  run gates;
} tail;

/* A run on two qubits starts and ends with a gate on both. A new product ends with a general gate
 * on each, which later fuses with the tail there, and so saves that tail's cost. Cartan's form does
 * so at its start too, and forks take in what leads up to them. */
typedef struct wire {
  run pair; /* both wires of an open pair point to the lower one's */
  run *open;
  tail tail, lead; /* the second is its tail when the pair opened */
} wire;

static bool replace_by_forks(fuser *self, wire *both[2], const run *r, double bound) {
  qv_unitary u = identity;
  for (int i = 0; i < 2; i++) {
    for (size_t j = both[i]->lead.first_left; j < both[i]->lead.end_left; j++)
      multiply(self, r, &self->fused.data[j], &u);
    u = product_of(self, &both[i]->lead.gates, r, u);
  }
  u = product_of(self, r, r, u);
  size_t start = self->fused.count, ends[3];
  qv_unitary last[2];
  bool is_exact = qv_emit_forks(self->rewriter, &self->fused, r->positions, &u, last);
  for (int i = 0; i <= 2; i++) {
    ends[i] = self->fused.count;
    is_exact = is_exact &&
               (i == 2 || qv_emit_single(self->rewriter, &self->fused, r->positions[i], &last[i]));
  }
  if (!accept(self, r, start, is_exact ? bound : 0)) return false;
  for (int i = 0; i < 2; i++) {
    take_out(self, &both[i]->lead.gates);
    for (size_t j = both[i]->lead.first_left; j < both[i]->lead.end_left; j++)
      self->fused.data[j].primitive = QV_PRIMITIVE_END;
    both[i]->tail.first_left = ends[i];
    both[i]->tail.end_left = ends[i + 1];
  }
  return true;
}

/* For each gate on two qubits, what the constant gates cost that follow on the lower one alone, and
 * on the higher. */
static void find_tail_costs(fuser *self) {
  double costs[QV_MAX_WIRES] = {0};
  for (size_t place = self->ops.count; place-- > 0;) {
    const qv_wire_op *op = &self->ops.data[place];
    uint32_t width = qv_wire_width(op);
    for (uint32_t i = 0; i < width; i++) {
      int position = qv_wire_position(self->rewriter, op, i);
      if (width == 2)
        self->links[place].tail_costs[position > qv_wire_position(self->rewriter, op, 1 - i)] =
            (float)fmin(costs[position], QV_SINGLE_COST);
      bool goes_on = width == 1 && is_constant(self->rewriter->planner, op);
      costs[position] = goes_on ? costs[position] + qv_wire_cost(op) : 0;
    }
  }
}

static double cost_of_tail(const fuser *self, const tail *t) {
  double cost = t->gates.cost;
  for (size_t i = t->first_left; i < t->end_left; i++) cost += qv_wire_cost(&self->fused.data[i]);
  return fmin(cost, QV_SINGLE_COST);
}

static void close_pair(fuser *self, wire *wires, run *r) {
  if (!r) return;
  wire *both[2] = {&wires[r->positions[0]], &wires[r->positions[1]]};
  double saved = r->cost;
  for (int i = 0; i < 2; i++) {
    saved += cost_of_tail(self, &both[i]->lead) + self->links[r->last].tail_costs[i];
    both[i]->open = NULL;
  }
  if (qv_gains_from_forks(self->rewriter->planner)) {
    if (r->cost > QV_ROTATION_COST + QV_PHASE_COST) replace_by_forks(self, both, r, saved);
    return;
  }
  /* The two rotations and the phase that a general product needs between its corners. */
  if (r->cost > 2 * QV_ROTATION_COST + QV_PHASE_COST && replace(self, r, saved))
    both[0]->tail.gates.cost = both[1]->tail.gates.cost = QV_SINGLE_COST;
}

static void extend_pair(fuser *self, wire *wires, int low, int high, size_t place) {
  wire *both[2] = {&wires[low], &wires[high]};
  run *r = &both[0]->pair;
  if (both[0]->open == r && both[1]->open == r && r->count < MAX_RUN) {
    for (int i = 0; i < 2; i++)
      for (size_t n = both[i]->tail.gates.count, at = both[i]->tail.gates.first; n--;
           at = self->links[at].next)
        append(self, r, at);
  } else {
    for (int i = 0; i < 2; i++) close_pair(self, wires, both[i]->open);
    for (int i = 0; i < 2; i++) {
      both[i]->open = r;
      /* A longer one would add too much rounding to the product. */
      both[i]->lead = both[i]->tail.gates.count <= MAX_RUN ? both[i]->tail : (tail){0};
    }
    *r = (run){.positions = {low, high}};
  }
  both[0]->tail = both[1]->tail = (tail){0};
  append(self, r, place);
}

qv_wire_ops qv_fuse_pairs(const qv_rewriter *self, qv_wire_ops ops) {
  fuser f = start_fusing(self, ops);
  wire wires[QV_MAX_WIRES] = {0};
  find_tail_costs(&f);
  for (size_t place = 0; place < ops.count; place++) {
    const qv_wire_op *op = &ops.data[place];
    uint32_t width = qv_wire_width(op);
    if (width == 0) continue;
    int a = qv_wire_position(self, op, 0), b = qv_wire_position(self, op, width - 1);
    if (width > 2 || !is_constant(self->planner, op)) {
      for (uint32_t i = 0; i < width; i++) {
        wire *w = &wires[qv_wire_position(self, op, i)];
        close_pair(&f, wires, w->open);
        w->tail = (tail){0};
      }
    } else if (width == 2) {
      extend_pair(&f, wires, QV_MIN(a, b), QV_MAX(a, b), place);
    } else {
      append(&f, &wires[a].tail.gates, place);
    }
  }
  for (int i = 0; i < QV_MAX_WIRES; i++) close_pair(&f, wires, wires[i].open);
  return finish_fusing(&f);
}
