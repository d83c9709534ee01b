/* Starts on a small state and grows it. Until a gate reaches a qubit, the state is the same for
 * both of its values, so the gates that need only some of the qubits run first, on those alone. */
#include "plan/planner.h"

/* Ops looked at. By then nearly every circuit has reached all its qubits. */
enum { HORIZON = 1536 };

typedef struct grower {
  qv_planner *planner;
  const qv_op_list *ops;
  size_t count;    /* of the ops within the horizon */
  uint64_t *cones; /* the starting qubits that each of them needs, itself or through earlier ops */
  int qubits;
  uint64_t reached[QV_MAX_DIMENSIONS + 1]; /* by their number; 0 for a number that is passed over */
} grower;

static uint64_t qubits_flipped(const grower *self, uint64_t flip) {
  uint64_t qubits = 0;
  for (int i = 0; i < self->qubits; i++)
    qubits |= (uint64_t)qv_parity(self->planner->start_values[i] & flip) << i;
  return qubits;
}

static uint64_t qubits_read(const grower *self, qv_form form) {
  uint64_t qubits = 0;
  for (int i = 0; i < self->qubits; i++)
    qubits |= (uint64_t)qv_parity(form & self->planner->start_flips[i]) << i;
  return qubits;
}

static void find_cones(grower *self) {
  const qv_frame_op *const *ops = self->ops->data;
  uint64_t all = QV_BIT(self->qubits) - 1;
  for (size_t i = 0; i < self->count; i++) {
    uint64_t cone = 0;
    for (uint32_t j = 0; j < ops[i]->target_count; j++)
      cone |= qubits_flipped(self, ops[i]->flips[j]);
    for (uint32_t j = 0; j < ops[i]->read_count; j++) cone |= qubits_read(self, ops[i]->forms[j]);
    for (size_t j = i; j-- > 0 && cone != all;)
      if (self->cones[j] & ~cone && qv_ops_conflict(ops[i], ops[j])) cone |= self->cones[j];
    self->cones[i] = cone;
  }
}

/* From the qubits that lanes, runs and a prepared state take, always towards the gate that lacks
 * the fewest. */
static void order_qubits(grower *self) {
  const qv_plan *plan = self->planner->plan;
  const qv_preparation *preparation = &self->planner->program->preparation;
  uint64_t reached = 0;
  for (uint32_t i = 0; i < preparation->qubit_count; i++)
    reached |= QV_BIT(self->planner->positions[preparation->qubits[i]]);
  for (int i = 0; i < QV_MIN(plan->lane_qubits + plan->geometry.run_bits, self->qubits); i++)
    reached |= qubits_flipped(self, QV_BIT(i));
  /* To shrink past a gate is to undo it. If no tap needs that, it repays only on a lone qubit. */
  for (size_t i = 0; i < self->ops->count; i++) {
    uint64_t cone = i < self->count ? self->cones[i] : QV_BIT(self->qubits) - 1;
    if (self->ops->data[i]->stays && !self->ops->data[i]->taps && cone & (cone - 1))
      reached |= cone;
  }
  for (uint64_t fewest = 1; fewest; reached |= fewest) {
    self->reached[__builtin_popcountll(reached)] = reached;
    fewest = 0;
    for (size_t i = 0; i < self->count; i++) {
      uint64_t lack = self->cones[i] & ~reached;
      if (lack && self->ops->data[i]->primitive != QV_PRIMITIVE_PHASE &&
          (!fewest || __builtin_popcountll(lack) < __builtin_popcountll(fewest)))
        fewest = lack;
    }
  }
}

/* A stage of less than a warp gains only in a launch of its own, where a warp has more rows. */
static bool may_have_launch(const grower *self, int size, int next_size) {
  const qv_planner *planner = self->planner;
  const qv_geometry *geometry = &planner->plan->geometry;
  int least = geometry->launch_stage_bits;
  return least && size >= least && size <= geometry->min_stage_bits && next_size == self->qubits &&
         next_size > least + 1 && !planner->gradient && !planner->shared_ops.count;
}

/* Whether the gates on `size` qubits save more in a stage than its pass and its copies cost. */
static bool repays_a_stage(const grower *self, int size, int next_size) {
  const qv_plan *plan = self->planner->plan;
  int bits = size - plan->lane_qubits;
  bool is_usual = bits <= self->planner->max_stage_bits &&
                  bits >= QV_MAX(plan->geometry.register_bits, plan->geometry.min_stage_bits);
  if (!self->reached[size] || !(is_usual || may_have_launch(self, size, next_size))) return false;
  double gates = 0;
  for (size_t i = 0; i < self->count; i++)
    gates += self->ops->data[i]->primitive != QV_PRIMITIVE_PHASE &&
             !(self->cones[i] & ~self->reached[size]);
  /* A backward pass runs each gate on two states, and taps it. */
  if (self->planner->is_backward) gates *= 3;
  double small = (double)QV_BIT(bits);
  double large = (double)QV_BIT(next_size - plan->lane_qubits);
  if (!is_usual) return gates * (large - small) > 12 * large + 32 * small;
  /* A stage of several tiles moves its state through memory. */
  double distance = bits > plan->geometry.whole_bits ? 3 : 1;
  return 3 * gates * (large - small) >
         distance * (4 * large + 12 * small) + plan->geometry.pass_operations;
}

/* On a GPU each backward stage is a launch that moves two states, however few its gates. This finds
 * the sizes that cost least in all, counted in gates on an amplitude. */
static int choose_launches(const grower *self, uint64_t *sets) {
  const double pass_gates = self->planner->stage_cost, phase_gates = 0.3, launch_share = 0.4;
  const qv_geometry *geometry = &self->planner->plan->geometry;
  double launch = launch_share * (double)QV_BIT(self->qubits) + geometry->pass_operations / 10;
  double gates[QV_MAX_DIMENSIONS + 1] = {0}, costs[QV_MAX_DIMENSIONS + 1] = {0};
  int below[QV_MAX_DIMENSIONS + 1] = {0}, count = 1;
  int least = QV_MAX(QV_MAX(geometry->register_bits, geometry->min_stage_bits), 1);
  for (int size = least; size <= self->qubits; size++) {
    uint64_t set = size < self->qubits ? self->reached[size] : sets[0];
    for (size_t i = 0; i < self->count; i++)
      if (!(self->cones[i] & ~set))
        gates[size] += self->ops->data[i]->primitive == QV_PRIMITIVE_PHASE ? phase_gates : 1;
    double amplitudes = (double)QV_BIT(size);
    costs[size] = amplitudes * (gates[size] + pass_gates) + launch;
    for (int next = least; next < size && next <= self->planner->max_stage_bits; next++) {
      double cost = amplitudes * (gates[size] - gates[next] + pass_gates) + launch + costs[next];
      if (!self->reached[next] || cost >= costs[size]) continue;
      costs[size] = cost;
      below[size] = next;
    }
  }
  for (int size = below[self->qubits]; size; size = below[size])
    sets[count++] = self->reached[size];
  return count;
}

static qv_basis basis_of(const grower *self, uint64_t qubits) {
  qv_span span;
  span.rank = 0;
  for (int i = 0; i < self->qubits; i++)
    if (qubits >> i & 1)
      qv_span_add(&span, qv_vector_part(self->planner, self->planner->start_flips[i]));
  qv_span_sort(&span);
  return (qv_basis){span.rank, qv_arena_copy(self->planner->scratch, span.basis, (size_t)span.rank,
                                             sizeof *span.basis)};
}

/* A stage of the ops that need `qubits` and not only `before`; it hands its state on to `after`. */
static void add_stage(grower *self, uint64_t before, uint64_t qubits, uint64_t after, bool shared) {
  qv_planner *planner = self->planner;
  uint64_t all = QV_BIT(self->qubits) - 1;
  qv_stage stage = {.basis = basis_of(self, qubits), .shared = shared};
  for (size_t i = 0; i < self->ops->count; i++) {
    uint64_t cone = i < self->count ? self->cones[i] : all;
    if (cone & ~before && !(cone & ~qubits))
      QV_PUSH(planner->scratch, stage.ops, self->ops->data[i]);
  }
  for (int i = 0; i < self->qubits; i++)
    if ((after & ~qubits) >> i & 1) stage.spreads[stage.spread_count++] = planner->start_flips[i];
  QV_PUSH(planner->scratch, planner->stages, stage);
}

void qv_plan_stages(qv_planner *planner) {
  bool sharing = planner->shared_ops.count > 0;
  grower self = {.planner = planner,
                 .ops = sharing ? &planner->shared_ops : &planner->row_ops,
                 .qubits = planner->plan->lane_qubits + planner->plan->vector_bits};
  self.count = QV_MIN(self.ops->count, HORIZON);
  self.cones = QV_NEW(planner->scratch, uint64_t, self.count);
  find_cones(&self);
  order_qubits(&self);

  /* Largest first, and then an empty set before the smallest. */
  uint64_t all = QV_BIT(self.qubits) - 1, sets[QV_MAX_DIMENSIONS + 2] = {all};
  bool has_launches = planner->stage_cost > 0;
  int count = has_launches ? choose_launches(&self, sets) : 1;
  for (int size = self.qubits - 1; size > 0 && !has_launches; size--)
    if (repays_a_stage(&self, size, __builtin_popcountll(sets[count - 1])))
      sets[count++] = self.reached[size];
  for (int i = count; i-- > 0;)
    add_stage(&self, sets[i + 1], sets[i], i ? sets[i - 1] : all, sharing);
  if (sharing)
    QV_PUSH(planner->scratch, planner->stages,
            (qv_stage){.basis = basis_of(&self, all), .ops = planner->row_ops});
}
