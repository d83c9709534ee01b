/* The planner from end to end. */
#include "base/error.h"
#include "plan/planner.h"

#include <math.h>
#include <stdlib.h>

enum { ONE_ROW_QUBITS = 5 }; /* from here, one row is quicker with qubits in the lanes */

/* Where no row differs from the first, only that one runs, and the other lanes would idle. */
static bool may_have_rows_in_lanes(const qv_planner *planner) {
  const qv_plan *plan = planner->plan;
  const qv_geometry *geometry = &plan->geometry;
  bool has_one_row = plan->input_count == 0 && !qv_is_prepared(planner);
  if (has_one_row && plan->live_qubits >= ONE_ROW_QUBITS) return false;
  return plan->live_qubits <= QV_MIN(geometry->max_row_qubits, geometry->whole_bits);
}

static bool is_mostly_constant(const qv_wire_ops *ops) {
  size_t count = 0, varying = 0;
  for (size_t i = 0; i < ops->count; i++) {
    const qv_wire_op *op = &ops->data[i];
    if (op->primitive == QV_PRIMITIVE_FLIP) continue;
    count++;
    varying += op->primitive == QV_PRIMITIVE_MATRIX || op->angle.value != QV_NO_VALUE;
  }
  return 4 * varying < count;
}

/* With qubits in the lanes, a row takes from a third of a full batch's time at 6 qubits down to
 * little more than its share at 11; with few coefficients of its own, about half of that. From 9
 * qubits on it also pays that such rows spread over more threads than their few batches would. */
static uint64_t count_few_rows(const qv_planner *planner) {
  enum { FULL_VECTOR_QUBITS = 9 };
  const qv_plan *plan = planner->plan;
  if (plan->live_qubits < ONE_ROW_QUBITS || plan->geometry.lists_actions) return 0;
  int qubits = plan->live_qubits + is_mostly_constant(&planner->wire_ops);
  uint64_t many = QV_BIT(plan->geometry.lane_bits + qubits) >> FULL_VECTOR_QUBITS;
  return QV_MAX(many, (uint64_t)qubits - ONE_ROW_QUBITS + 2) - 1;
}

static void choose_lanes(qv_planner *planner) {
  qv_plan *plan = planner->plan;
  uint64_t rows = plan->geometry.batch_rows;
  bool has_rows = may_have_rows_in_lanes(planner);
  if (has_rows) plan->few_rows = count_few_rows(planner);
  plan->lane_qubits = has_rows && (!rows || rows > plan->few_rows) ? 0 : plan->geometry.lane_bits;
}

static qv_status shape_state(qv_planner *planner, size_t qubits, uint64_t memory_limit) {
  qv_plan *plan = planner->plan;
  const qv_geometry *geometry = &plan->geometry;
  int amplitude_bits = geometry->vector_byte_bits - geometry->lane_bits;
  if (qubits > QV_MAX_DIMENSIONS)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                            "a state of %zu qubits takes 2^%zu bytes, and the memory limit is %s",
                            qubits, qubits + (size_t)amplitude_bits,
                            qv_size_format((double)memory_limit).text);
  double bytes = ldexp(1, (int)qubits + amplitude_bits);
  if (bytes > (double)memory_limit)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                            "a state of %zu qubits takes %s, and the memory limit is %s", qubits,
                            qv_size_format(bytes).text, qv_size_format((double)memory_limit).text);
  plan->live_qubits = (int)qubits;
  choose_lanes(planner);
  plan->vector_bits = QV_MAX(plan->live_qubits - plan->lane_qubits, geometry->register_bits);
  return QV_OK;
}

/* A device that takes actions keeps a stage's state beside the next one's, which needs room. */
static int max_stage_bits(const qv_plan *plan, uint64_t memory_limit) {
  enum { SPARE_STATES = 4 };
  if (plan->vector_bits <= plan->geometry.min_stage_bits + 1) return 0;
  bool is_tight = ldexp(SPARE_STATES, plan->vector_bits + plan->geometry.vector_byte_bits) >
                  (double)memory_limit;
  return plan->geometry.lists_actions && is_tight ? plan->vector_bits - 4 : plan->vector_bits;
}

static void write_passes(qv_planner *planner) {
  qv_plan *plan = planner->plan;
  if (qv_is_prepared(planner)) qv_plan_source(planner);
  if (plan->geometry.lists_actions)
    qv_plan_actions(planner);
  else
    qv_plan_encode(planner);
  qv_tiling last;
  qv_tile_of_task(planner, &planner->tasks.data[planner->tasks.count - 1], &last);
  bool reads_out = planner->lead && !planner->request->omits_values;
  if (reads_out) qv_plan_readouts(planner, &last);
  qv_plan_measurements(planner, reads_out ? NULL : &last);
  qv_plan_global_phase(planner);
  plan->passes = QV_KEEP(&plan->arena, planner->passes);
  plan->pass_count = planner->passes.count;
}

static qv_status prepare_derivatives(qv_planner *planner) {
  qv_plan_partials(planner);
  qv_find_tapped_values(planner);
  qv_plan_inverses(planner);
  QV_TRY(qv_plan_seeds(planner));
  qv_plan_chain(planner);
  /* The backward passes undo every phase that pruning has left, so all of those must be applied. */
  planner->keeps_phases |= planner->sweeps_back;
  return QV_OK;
}

static void make_room_for_pairs(qv_geometry *geometry) {
  if (!geometry->pair_bits) return;
  geometry->whole_bits = QV_MIN(geometry->whole_bits, geometry->pair_bits);
  geometry->tile_bits = QV_MIN(geometry->tile_bits, geometry->pair_bits);
}

static qv_status run_steps(qv_planner *planner, uint64_t memory_limit) {
  qv_plan *plan = planner->plan;
  QV_TRY(qv_plan_results(planner, memory_limit));
  if (planner->gradient) make_room_for_pairs(&plan->geometry);
  qv_plan_values(planner);
  qv_plan_lower(planner);
  QV_TRY(shape_state(planner, qv_plan_rewrite(planner, qv_plan_prune(planner)), memory_limit));
  QV_TRY(qv_plan_paulis(planner));
  if (planner->gradient) QV_TRY(prepare_derivatives(planner));
  plan->values = QV_KEEP(&plan->arena, planner->values);
  plan->value_count = planner->values.count;
  qv_plan_share(planner);
  qv_plan_frame(planner);
  qv_plan_forks(planner);
  planner->max_stage_bits = max_stage_bits(plan, memory_limit);
  qv_plan_stages(planner);
  if (plan->geometry.lists_actions) qv_narrow_tiles(planner);
  qv_plan_schedule(planner);
  qv_plan_layout(planner);
  write_passes(planner);
  if (planner->sweeps_back) qv_plan_backward(planner);
  return QV_OK;
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) qv_status guard_steps(qv_planner *planner, jmp_buf *out_of_memory,
                                                       uint64_t memory_limit) {
  if (setjmp(*out_of_memory)) return qv_status_out_of_memory();
  return run_steps(planner, memory_limit);
}

qv_status qv_plan_create(const qv_program *program, const qv_request *request,
                         const qv_geometry *geometry, uint64_t memory_limit, qv_plan **out_plan) {
  *out_plan = NULL;
  if (program->is_dynamic)
    return qv_status_create(QV_CODE_UNSUPPORTED, "the planner takes no measurement before the end "
                                                 "of a circuit, no reset and no condition");
  qv_plan *plan = malloc(sizeof *plan);
  if (!plan) return qv_status_out_of_memory();
  jmp_buf out_of_memory;
  qv_arena scratch = {.out_of_memory = &out_of_memory};
  *plan = (qv_plan){.arena = scratch,
                    .geometry = *geometry,
                    .parameter_count = program->parameter_count,
                    .first_norm = 1,
                    .phase = {.real = 1}};
  qv_planner planner = {.scratch = &scratch, .plan = plan, .program = program, .request = request};
  qv_status status = guard_steps(&planner, &out_of_memory, memory_limit);
  qv_arena_release(&scratch);
  plan->arena.out_of_memory = NULL;
  if (status == QV_OK)
    *out_plan = plan;
  else
    qv_plan_destroy(plan);
  return status;
}

static double operations_of(const qv_plan *plan, const qv_pass *passes, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += ldexp(passes[i].operations, passes[i].state_bits - plan->vector_bits);
  return sum;
}

double qv_gradient_operations(const qv_plan *plan) {
  const qv_gradient *gradient = plan->gradient;
  if (!gradient) return 0;
  double sum = 0, backward = operations_of(plan, gradient->passes, gradient->pass_count);
  for (const qv_seed *seed = gradient->seeds; seed < gradient->seeds + gradient->seed_count; seed++)
    if (seed->term_count)
      sum += (double)seed->round_count *
             (operations_of(plan, seed->passes, qv_seed_passes(seed)) + backward);
  return sum;
}

void qv_plan_destroy(qv_plan *plan) {
  if (!plan) return;
  qv_arena_release(&plan->arena);
  free(plan);
}
