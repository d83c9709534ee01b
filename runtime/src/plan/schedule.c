/* Orders the circuit into passes and groups. */
#include "plan/planner.h"

typedef struct level {
  qv_partitioner *partitioner;
  qv_basis given;
  int rank;
  qv_parts parts;
} level;

enum { TILES, GROUPS, LEVELS };

/* A stage's gates in their order, and its phases with the gates that they stood before. */
typedef struct draft {
  qv_tasks *gates;
  qv_op_list phases;
  QV_ARRAY(size_t) places;
} draft;

typedef struct scheduler {
  qv_planner *planner;
  level levels[LEVELS];
  const qv_basis *bases[LEVELS];
  const qv_stage *stage;
  draft *draft;
} scheduler;

static void add_task(scheduler *self, const qv_frame_op *gate) {
  QV_PUSH(self->planner->scratch, *self->draft->gates,
          (qv_task){.tile = self->bases[TILES],
                    .registers = self->bases[GROUPS],
                    .gate = gate,
                    .stage = self->stage});
}

static void add_phase(scheduler *self, const qv_frame_op *phase) {
  QV_PUSH(self->planner->scratch, self->draft->phases, phase);
  QV_PUSH(self->planner->scratch, self->draft->places, self->draft->gates->count);
}

enum { MAX_SORTED = 96 };

/* Runs every gate that needs no new table before the next table, which then takes more phases. */
static void sort_by_tables(const qv_frame_op **ops, size_t count) {
  /* Odd for phases. An op is never below one that it must follow. */
  unsigned levels[MAX_SORTED];
  for (size_t i = 0; i < count; i++) {
    const qv_frame_op *op = ops[i];
    size_t place = i;
    while (place > 0 && !qv_ops_conflict(op, ops[place - 1])) place--;
    unsigned own = place ? levels[place - 1] : 0;
    own += own % 2 != (op->primitive == QV_PRIMITIVE_PHASE);
    for (place = i; place > 0 && levels[place - 1] > own; place--) {
      ops[place] = ops[place - 1];
      levels[place] = levels[place - 1];
    }
    ops[place] = op;
    levels[place] = own;
  }
}

static void add_group(scheduler *self, qv_part group) {
  const qv_geometry *geometry = &self->planner->plan->geometry;
  /* Carrying saves an operation on each vector. On the CPU it takes three more coefficients. */
  if (!self->planner->is_backward &&
      (geometry->lists_actions ||
       (double)QV_BIT(self->stage->basis.rank) > geometry->pass_operations / 10))
    qv_carry_rotations(self->planner, &group);
  for (size_t i = 0; !self->planner->is_backward && i < group.op_count; i += MAX_SORTED)
    sort_by_tables(group.ops + i, QV_MIN(group.op_count - i, MAX_SORTED));
  for (size_t i = 0; i < group.op_count; i++) {
    const qv_frame_op *op = group.ops[i];
    if (op->forks) add_phase(self, qv_shrinking_of(self->planner, op));
    if (op->primitive == QV_PRIMITIVE_PHASE)
      add_phase(self, op);
    else
      add_task(self, op);
  }
}

static void descend(scheduler *self, int depth, qv_part whole) {
  if (depth == LEVELS) {
    add_group(self, whole);
    return;
  }
  level *at = &self->levels[depth];
  /* Registers are always searched for: their basis decides which form each op takes. */
  if (depth != GROUPS && whole.basis.rank <= at->rank) {
    at->parts.count = 0;
    QV_PUSH(self->planner->scratch, at->parts, whole);
  } else {
    qv_partition(at->partitioner, whole, at->given, at->rank, &at->parts);
  }
  for (size_t i = 0; i < at->parts.count; i++) {
    qv_part part = at->parts.data[i];
    self->bases[depth] = qv_arena_copy(self->planner->scratch, &part.basis, 1, sizeof part.basis);
    descend(self, depth + 1, part);
  }
}

static void schedule(scheduler *self, const qv_stage *stage, draft *out_draft) {
  self->draft = out_draft;
  self->stage = stage;
  self->levels[TILES].rank = qv_tile_rank(self->planner, stage->basis.rank);
  descend(self, TILES, (qv_part){stage->basis, stage->ops.data, stage->ops.count});
  /* A last task without a gate gives the tables after all gates a place. */
  add_task(self, NULL);
}

void qv_plan_schedule(qv_planner *planner) {
  const qv_geometry *geometry = &planner->plan->geometry;
  int bits = planner->plan->vector_bits;
  uint64_t *units = QV_NEW(planner->scratch, uint64_t, (size_t)bits);
  for (int i = 0; i < bits; i++) units[i] = QV_BIT(i);

  /* On a long circuit the search should take less than a row does, so it widens with the state. */
  enum { LARGE_STATE_BITS = 14 };
  size_t qubits = (size_t)bits + (size_t)planner->plan->lane_qubits;
  size_t starts = planner->shared_ops.count + planner->row_ops.count < QV_SHORT_CIRCUIT
                      ? QV_MAX_DIMENSIONS
                      : 1 + (QV_BIT(planner->plan->vector_bits) >> LARGE_STATE_BITS);
  scheduler self = {.planner = planner};
  self.levels[TILES] = (level){.partitioner = qv_partitioner_create(planner, 24 * qubits, starts),
                               .given = {geometry->run_bits, units}};
  self.levels[GROUPS] =
      (level){.partitioner = qv_partitioner_create(planner, 64, QV_MIN(starts, 8)),
              .rank = qv_set_bits(planner)};
  size_t count = planner->stages.count;
  qv_tasks *gates = QV_NEW(planner->scratch, qv_tasks, count);
  draft *drafts = QV_NEW(planner->scratch, draft, count);
  for (size_t i = 0; i < count; i++) {
    drafts[i].gates = &gates[i];
    schedule(&self, &planner->stages.data[i], &drafts[i]);
  }
  qv_choose_twists(planner, gates);
  for (size_t i = 0; i < count; i++)
    qv_place_phases(planner, &gates[i], &drafts[i].phases, drafts[i].places.data,
                    i + 1 < count || planner->keeps_phases);
  qv_apply_twists(planner);
}
