/* Plans the backward passes as a circuit of their own. The same steps as for the forward passes
 * find its frame and its stages, which are then cut short, turned round and scheduled. */
#include "plan/planner.h"

static size_t count_entries(uint32_t targets) { return (size_t)2 << (2 * targets); }

/* Gives a matrix's entries to its taps, and takes those of its inverse. */
static void invert_matrix(qv_planner *planner, qv_wire_op *op) {
  size_t size = (size_t)1 << op->target_count, count = count_entries(op->target_count);
  uint32_t *inverse = QV_NEW(planner->scratch, uint32_t, count);
  uint32_t *tapped = QV_NEW(planner->scratch, uint32_t, count);
  for (size_t i = 0; i < count; i++) {
    size_t row = i / 2 / size, column = i / 2 % size;
    qv_scaled entry = qv_scaled_of_value(planner, op->entries[i]);
    inverse[2 * (column * size + row) + i % 2] =
        qv_value_of(planner, qv_scaled_times(entry, i % 2 ? -1 : 1));
    tapped[i] = qv_tap_value(planner, op->entries[i]) ? op->entries[i] : QV_NO_VALUE;
    op->taps |= tapped[i] != QV_NO_VALUE;
  }
  op->entries = inverse;
  op->tapped = op->taps ? tapped : NULL;
}

void qv_plan_inverses(qv_planner *planner) {
  planner->sweeps_back = planner->gradient->reaches_source;
  for (size_t i = 0; i < planner->wire_ops.count; i++) {
    qv_wire_op op = planner->wire_ops.data[i];
    op.angle.factor *= -1;
    if (op.primitive == QV_PRIMITIVE_MATRIX)
      invert_matrix(planner, &op);
    else
      op.taps = qv_tap_value(planner, op.angle.value);
    planner->sweeps_back |= op.taps;
    QV_PUSH(planner->scratch, planner->inverses, op);
  }
  for (size_t i = 0; i < planner->omitted_angles.count; i++)
    planner->sweeps_back |= qv_tap_value(planner, planner->omitted_angles.data[i].value);
}

static bool meets(const qv_span *span, const uint64_t *vectors, uint32_t count) {
  for (int i = 0; i < span->rank; i++)
    for (uint32_t j = 0; j < count; j++)
      if (qv_parity(span->basis[i] & vectors[j])) return true;
  return false;
}

/* An op must be undone if it conflicts with an earlier one that is tapped, or must be undone. */
static void mark_needless_undos(qv_planner *planner) {
  qv_span flips, reads;
  flips.rank = reads.rank = 0;
  for (size_t i = 0; i < planner->row_ops.count; i++) {
    qv_frame_op *op = qv_arena_copy(planner->scratch, planner->row_ops.data[i], 1, sizeof *op);
    planner->row_ops.data[i] = op;
    /* A matrix is tapped between its two undos. */
    op->stays = !op->tapped && !meets(&flips, op->forms, op->read_count) &&
                !meets(&reads, op->flips, op->target_count);
    if (op->stays && !op->taps) continue;
    for (uint32_t j = 0; j < op->target_count; j++) qv_span_add(&flips, op->flips[j]);
    for (uint32_t j = 0; j < op->read_count; j++) qv_span_add(&reads, op->forms[j] & ~QV_FORM_NOT);
  }
}

/* The index at which all qubits have their first values. */
static uint64_t first_index(const qv_planner *planner) {
  uint64_t index = 0;
  for (int i = 0; i < planner->plan->lane_qubits + planner->plan->vector_bits; i++)
    if (planner->start_values[i] & QV_FORM_NOT) index ^= planner->start_flips[i];
  return index;
}

static const qv_frame_op *move_origin(qv_planner *planner, qv_frame_op op, uint64_t origin) {
  size_t count = op.condition_count + op.target_count;
  qv_form *forms = qv_arena_copy(planner->scratch, op.forms, count, sizeof *forms);
  for (size_t i = 0; i < count; i++) forms[i] ^= qv_parity(forms[i] & origin) ? QV_FORM_NOT : 0;
  op.forms = forms;
  return qv_arena_copy(planner->scratch, &op, 1, sizeof op);
}

/* Before the state shrinks, all of a stage must be undone, to leave nothing outside the next. */
static qv_stage turn_round(qv_planner *planner, const qv_stage *stage, bool shrinks) {
  qv_span span;
  span.rank = 0;
  qv_span_extend(&span, stage->basis.vectors, stage->basis.rank, stage->basis.rank);
  qv_stage turned = {.basis = stage->basis,
                     .origin = qv_span_reduce(&span, qv_vector_part(planner, first_index(planner)))
                               << planner->plan->lane_qubits};
  for (size_t i = stage->ops.count; i-- > 0;) {
    qv_frame_op op = *stage->ops.data[i];
    op.stays &= !shrinks;
    if (op.taps || !op.stays)
      QV_PUSH(planner->scratch, turned.ops, move_origin(planner, op, turned.origin));
  }
  return turned;
}

static bool has_work(const qv_stage *stage) {
  for (size_t i = 0; i < stage->ops.count; i++)
    if (stage->ops.data[i]->taps || !stage->ops.data[i]->stays) return true;
  return false;
}

/* A phase on all amplitudes commutes with every gate, so the smallest stage taps it. */
static void tap_global_phases(qv_planner *planner, qv_stage *stage) {
  for (size_t i = 0; i < planner->omitted_angles.count; i++) {
    qv_angle angle = planner->omitted_angles.data[i];
    if (!qv_tap_value(planner, angle.value)) continue;
    qv_frame_op op = {.primitive = QV_PRIMITIVE_PHASE,
                      .angle = qv_scaled_times(angle, -1),
                      .taps = true,
                      .stays = true};
    QV_PUSH(planner->scratch, stage->ops, qv_arena_copy(planner->scratch, &op, 1, sizeof op));
  }
}

void qv_plan_backward_stages(qv_planner *planner) {
  qv_plan_stages(planner);
  size_t count = planner->stages.count, first = 0;
  while (first + 1 < count && !has_work(&planner->stages.data[first])) first++;
  const qv_stage *stages = QV_KEEP(planner->scratch, planner->stages);
  planner->stages.count = 0;
  for (size_t i = count; i-- > first;) {
    qv_stage turned = turn_round(planner, &stages[i], i > first);
    if (i == first) tap_global_phases(planner, &turned);
    QV_PUSH(planner->scratch, planner->stages, turned);
  }
}

/* What the order of a stage's gates decides, in operations on an amplitude. */
static double cost_of(const qv_task *tasks, size_t count) {
  enum { TABLE_COST = 14, GROUP_COST = 9, PASS_COST = 12 };
  double cost = 0;
  const qv_task *last = NULL;
  for (const qv_task *task = tasks; task < tasks + count; task++) {
    if (!task->gate && !task->phase_count) continue;
    if (task->phase_count) cost += TABLE_COST;
    if (!last || task->registers != last->registers) cost += GROUP_COST;
    if (!last || task->tile != last->tile) cost += PASS_COST;
    last = task;
  }
  return cost;
}

static void locate_source(qv_planner *planner) {
  const qv_preparation *preparation = &planner->program->preparation;
  planner->gradient->source_origin = first_index(planner);
  for (uint32_t i = 0; i < preparation->qubit_count; i++)
    planner->gradient->source_flips[i] =
        planner->start_flips[planner->positions[preparation->qubits[i]]];
}

void qv_plan_backward(qv_planner *forward) {
  qv_planner *planner = qv_arena_copy(forward->scratch, forward, 1, sizeof *forward);
  qv_plan *plan = planner->plan;
  planner->is_backward = true;
  planner->wire_ops = forward->inverses;
  planner->shared_ops = planner->row_ops = (qv_op_list){0};
  planner->stages = (qv_stages){0};
  planner->tasks = (qv_tasks){0};
  planner->passes = (qv_passes){0};
  /* It shrinks in place, whatever the memory. */
  if (planner->max_stage_bits) planner->max_stage_bits = plan->vector_bits;
  qv_plan_frame(planner);
  if (planner->gradient->reaches_source)
    locate_source(planner);
  else
    mark_needless_undos(planner);
  if (plan->geometry.lists_actions) {
    qv_plan_launches(planner);
    qv_plan_undos(planner);
  } else {
    qv_plan_backward_stages(planner);
    if (planner->row_ops.count < QV_SHORT_CIRCUIT)
      qv_schedule_from_either_end(planner, cost_of);
    else
      qv_plan_schedule(planner);
    qv_plan_encode(planner);
  }
  planner->gradient->passes = QV_KEEP(&plan->arena, planner->passes);
  planner->gradient->pass_count = planner->passes.count;
  if (plan->geometry.lists_actions) return;
  qv_tiling first;
  qv_tile_of_task(planner, planner->tasks.data, &first);
  qv_sort_tile(&first);
  qv_encode_seeds(forward, &first);
}
