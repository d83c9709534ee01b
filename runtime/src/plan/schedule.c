/* Orders the circuit into passes, blocks and groups. */
#include "plan/planner.h"

typedef struct level {
  qv_partitioner *partitioner;
  qv_basis given;
  int rank;
  qv_parts parts;
} level;

enum { TILES, BLOCKS, GROUPS, LEVELS };

typedef struct scheduler {
  qv_planner *planner;
  level levels[LEVELS];
  const qv_basis *bases[LEVELS];
  const qv_stage *stage;
  qv_tasks gates;
  qv_op_list phases;
  QV_ARRAY(size_t) places;
} scheduler;

static void add_task(scheduler *self, const qv_frame_op *gate) {
  QV_PUSH(self->planner->scratch, self->gates,
          (qv_task){.tile = self->bases[TILES],
                    .block = self->bases[BLOCKS],
                    .registers = self->bases[GROUPS],
                    .gate = gate,
                    .stage = self->stage});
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
  for (size_t i = 0; !self->planner->is_backward && i < group.op_count; i += MAX_SORTED)
    sort_by_tables(group.ops + i, QV_MIN(group.op_count - i, MAX_SORTED));
  for (size_t i = 0; i < group.op_count; i++) {
    if (group.ops[i]->primitive != QV_PRIMITIVE_PHASE) {
      add_task(self, group.ops[i]);
      continue;
    }
    QV_PUSH(self->planner->scratch, self->phases, group.ops[i]);
    QV_PUSH(self->planner->scratch, self->places, self->gates.count);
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

static void schedule(scheduler *self, const qv_stage *stage, bool is_last) {
  self->stage = stage;
  self->levels[TILES].rank = qv_tile_rank(self->planner, stage->basis.rank);
  self->gates.count = self->phases.count = self->places.count = 0;
  descend(self, TILES, (qv_part){stage->basis, stage->ops.data, stage->ops.count});
  /* A last task without a gate gives the tables after all gates a place. */
  add_task(self, NULL);
  qv_place_phases(self->planner, &self->gates, &self->phases, self->places.data,
                  !is_last || self->planner->keeps_phases);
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
  self.levels[BLOCKS] =
      (level){.partitioner = qv_partitioner_create(planner, 10 * qubits, QV_MIN(starts, 4)),
              .rank = geometry->block_bits};
  self.levels[GROUPS] =
      (level){.partitioner = qv_partitioner_create(planner, 64, QV_MIN(starts, 8)),
              .rank = qv_set_bits(planner)};
  for (size_t i = 0; i < planner->stages.count; i++)
    schedule(&self, &planner->stages.data[i], i + 1 == planner->stages.count);
}
