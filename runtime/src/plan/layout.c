/* Where each vector of a state lives. Strides that are powers of two would crowd a tile into a few
 * cache sets, so higher bits of an index are XORed into the bits that choose the set. */
#include "base/memo.h"
#include "plan/planner.h"

#include <math.h>
#include <string.h>

enum { TRIALS = 24, SAMPLED_TASKS = 1024 };

/* How many times as crowded as they need be the sets are, less one. */
static uint64_t crowding(const uint64_t *addresses, const qv_basis *basis, int set_bits) {
  qv_span sets;
  sets.rank = 0;
  for (int i = 0; i < basis->rank; i++)
    qv_span_add(&sets, qv_combine(addresses, basis->vectors[i]) & (QV_BIT(set_bits) - 1));
  return (uint64_t)ldexp(1, QV_MIN(basis->rank, set_bits) - sets.rank) - 1;
}

static uint64_t cost(const qv_planner *planner, const uint64_t *addresses) {
  const qv_geometry *geometry = &planner->plan->geometry;
  const qv_basis *tile = NULL, *registers = NULL;
  uint64_t total = 0, of_tile = 0, of_registers = 0;
  for (size_t i = 0; i < QV_MIN(planner->tasks.count, SAMPLED_TASKS); i++) {
    const qv_task *task = &planner->tasks.data[i];
    if (task->tile != tile) of_tile = crowding(addresses, task->tile, geometry->second_set_bits);
    if (task->registers != registers)
      of_registers = crowding(addresses, task->registers, geometry->first_set_bits);
    tile = task->tile;
    registers = task->registers;
    total += of_tile + of_registers;
  }
  return total;
}

void qv_plan_layout(qv_planner *planner) {
  const qv_geometry *geometry = &planner->plan->geometry;
  int bits = planner->plan->vector_bits;
  uint64_t best = UINT64_MAX;
  for (uint64_t trial = 0; trial < TRIALS && best > 0; trial++) {
    uint64_t addresses[QV_MAX_DIMENSIONS] = {0};
    for (int i = 0; i < bits; i++) {
      /* Only lower bits are disturbed, which keeps it one to one, and runs together. */
      uint64_t mask =
          i < geometry->first_set_bits ? 0 : QV_BIT(QV_MIN(i, geometry->second_set_bits)) - 1;
      addresses[i] = QV_BIT(i) | (qv_scramble(trial * 64 + (uint64_t)i) & mask);
    }
    uint64_t crowded = cost(planner, addresses);
    if (crowded >= best) continue;
    best = crowded;
    memcpy(planner->plan->addresses, addresses, sizeof addresses);
  }
  for (int i = 0; i < bits; i++) planner->plan->addresses[i] <<= geometry->vector_byte_bits;
}

const uint64_t *qv_plan_steps(qv_planner *planner, const uint64_t *vectors, int count) {
  uint64_t *steps = QV_NEW(&planner->plan->arena, uint64_t, (size_t)count + 1);
  for (int i = 0; i < count; i++) steps[i] = vectors[i] ^ (i ? steps[i - 1] : 0);
  return steps;
}
