/* Where the first pass finds a prepared state's amplitudes. */
#include "plan/planner.h"

/* A tile that varies this many of the lowest prepared qubits reads whole cache lines. */
enum { LINE_QUBITS = 4, PLACE_BITS = 32 };

/* The number of the prepared amplitude at an index. With QV_FORM_NOT it is the number itself, and
 * without it what the index adds to one. */
static uint64_t amplitude_at(const qv_planner *planner, uint64_t index) {
  const qv_preparation *preparation = &planner->program->preparation;
  uint64_t amplitude = 0;
  for (uint32_t i = 0; i < preparation->qubit_count; i++) {
    qv_form form = planner->start_values[planner->positions[preparation->qubits[i]]];
    amplitude |= (uint64_t)qv_parity(form & index) << i;
  }
  return amplitude;
}

static uint64_t amplitude_of_vector(const qv_planner *planner, uint64_t vector) {
  return amplitude_at(planner, vector << planner->plan->lane_qubits);
}

/* Through a tile in the order of the table, which is the side that is far away. */
static const qv_cursor *find_steps(qv_planner *planner, const qv_tiling *tiling) {
  qv_span order;
  order.rank = 0;
  for (int i = 0; i < tiling->tile_bits; i++)
    qv_span_add(&order,
                amplitude_of_vector(planner, tiling->all.basis[i]) << PLACE_BITS | QV_BIT(i));
  qv_span_sort(&order);
  qv_cursor *steps = QV_NEW(&planner->plan->arena, qv_cursor, (size_t)order.rank + 1), sum = {0};
  for (int i = 0; i < order.rank; i++) {
    uint64_t place = order.basis[i] & (QV_BIT(PLACE_BITS) - 1);
    sum.address ^= qv_address(planner, qv_combine(tiling->all.basis, place));
    sum.selector ^= order.basis[i] >> PLACE_BITS;
    steps[i] = sum;
  }
  return steps;
}

/* Changes `tiling`, and returns false, if it would take single amplitudes from each cache line. */
static bool suits_the_table(const qv_planner *planner, qv_tiling *tiling) {
  const qv_preparation *preparation = &planner->program->preparation;
  uint64_t flips[QV_MAX_DIMENSIONS];
  bool suits = true;
  for (uint32_t i = 0; i < preparation->qubit_count; i++) {
    int position = planner->positions[preparation->qubits[i]];
    flips[i] = qv_vector_part(planner, planner->start_flips[position]);
    suits = suits && (i >= LINE_QUBITS || qv_tile_holds(tiling, flips[i]));
  }
  if (!suits)
    qv_tile_around(planner, &planner->stages.data[0],
                   (qv_basis){(int)preparation->qubit_count, flips}, 0, tiling);
  return suits;
}

void qv_plan_source(qv_planner *planner) {
  const qv_preparation *preparation = &planner->program->preparation;
  qv_plan *plan = planner->plan;
  qv_tiling tiling;
  qv_tile_of_task(planner, &planner->tasks.data[0], &tiling);
  if (!suits_the_table(planner, &tiling)) qv_add_plain_pass(planner, &tiling);

  int number_bits = tiling.all.rank - tiling.tile_bits;
  uint64_t *of_tiles = QV_NEW(&plan->arena, uint64_t, (size_t)number_bits);
  for (int i = 0; i < number_bits; i++)
    of_tiles[i] = amplitude_of_vector(planner, tiling.all.basis[tiling.tile_bits + i]);
  qv_source source = {.first_column = preparation->first_column,
                      .columns = (size_t)2 << preparation->qubit_count,
                      .location = qv_plan_keep_location(planner, preparation->location),
                      .steps = find_steps(planner, &tiling),
                      .tile_amplitudes = of_tiles};
  for (unsigned lane = 0; lane < QV_MAX_LANES; lane++)
    source.lane_amplitudes[lane] = amplitude_at(planner, qv_lane_part(planner, lane) | QV_FORM_NOT);
  for (int i = 0; i < plan->vector_bits; i++)
    source.bit_amplitudes[i] = amplitude_of_vector(planner, QV_BIT(i));
  plan->source = qv_arena_copy(&plan->arena, &source, 1, sizeof source);
}
