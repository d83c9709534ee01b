/* A worker's passes take turns in one room for slots, so each batch would compute their constant
 * ones again. Where that is a part of the time, a pass gets a shelf: room of its own. */
#include "cpu/job.h"

#include <stdlib.h>

/* Of the second-level cache. Slots come no sooner from memory than from their formulas. */
enum { MAX_CACHES = 4 };

static bool repays_a_shelf(const qv_pass *pass) {
  const double least_share = 0.02;
  return 4 * pass->shared_formula_count > pass->formula_count &&
         QV_FORMULA_OPERATIONS * (double)pass->shared_formula_count >
             least_share * qv_pass_operations(pass);
}

bool qv_cpu_plan_shelves(qv_cpu_runner *runner) {
  const qv_plan *plan = runner->plan;
  size_t count = qv_count_passes(plan), passes_with_slots = 0;
  for (size_t i = 0; i < count; i++)
    passes_with_slots += qv_pass_use_at(runner, i).pass->formula_count > 0;
  if (passes_with_slots < 2) return true;
  runner->shelves = calloc(count, sizeof *runner->shelves);
  if (!runner->shelves) return false;
  size_t end = (count / sizeof(qv_slot_room) + 1) * sizeof(qv_slot_room);
  for (size_t i = plan->shared_pass_count; i < count; i++) {
    const qv_pass *pass = qv_pass_use_at(runner, i).pass;
    size_t bytes = pass->slot_count << runner->kernels->vector_byte_bits;
    if (!repays_a_shelf(pass) || end + bytes > MAX_CACHES * runner->device->second_cache_bytes)
      continue;
    runner->shelves[i] = end;
    runner->shelves_bytes = end += bytes;
  }
  return true;
}

qv_coefficients qv_take_slots(const qv_cpu_runner *runner, qv_worker *worker, const qv_seat *seat,
                              const qv_pass *pass) {
  qv_coefficients work = {.values = seat->values, .rows = seat->batch.rows, .slots = worker->room};
  size_t index = qv_pass_index(runner->plan, pass);
  if (worker->shelves && runner->shelves[index]) {
    work.slots = worker->shelves + runner->shelves[index];
    work.has_shared = worker->shelves[index];
    worker->shelves[index] = 1;
  } else {
    work.has_shared = worker->pass_in_room == pass;
    worker->pass_in_room = pass;
  }
  worker->slots = work.slots;
  return work;
}
