/* From amplitudes to the columns of a result. */
#include "plan/planner.h"

#include <stdlib.h>

/* The measured qubits of the amplitudes that give an outcome; false if none can. */
static bool find_outcome(const qv_planner *planner, const bool *bits, uint64_t *out_index) {
  uint64_t ones = 0, zeros = 0;
  for (size_t i = 0; i < planner->lead->qubit_count; i++) {
    uint32_t qubit = planner->lead->qubits[i];
    if (planner->positions[qubit] >= 0)
      *(bits[i] ? &ones : &zeros) |= QV_BIT(planner->positions[qubit]);
    else if (bits[i] != (planner->qubit_values[qubit] == QV_QUBIT_ONE))
      return false;
  }
  *out_index = ones;
  return !(ones & zeros);
}

static int compare_picks(const void *left, const void *right) {
  const qv_pick *a = left, *b = right;
  return (a->section > b->section) - (a->section < b->section);
}

/* `results` spans the measured part of a vector's index: first the totals, then the sections. */
static void plan_picks(qv_planner *planner, const qv_span *results, qv_readout *readout) {
  const qv_request *request = planner->request;
  qv_pick *picks = QV_NEW(&planner->plan->arena, qv_pick, request->outcome_count);
  for (size_t i = 0; i < request->outcome_count; i++) {
    uint64_t index;
    if (!find_outcome(planner, request->outcome_bits.data + i * request->outcome_width, &index))
      continue;
    uint64_t place = qv_span_coordinates(results, qv_vector_part(planner, index));
    picks[readout->pick_count++] =
        (qv_pick){.section = place >> readout->total_bits,
                  .total = (uint32_t)(place & (QV_BIT(readout->total_bits) - 1)),
                  .lane = qv_lane_part(planner, index),
                  .column = i,
                  .index = index};
  }
  qsort(picks, readout->pick_count, sizeof *picks, compare_picks);
  readout->picks = picks;
  planner->results[readout->result].has_zeros = readout->pick_count < request->outcome_count;
}

/* The positions of a result's qubits. */
static uint64_t measured_by(const qv_planner *planner, const qv_requested *wanted) {
  uint64_t measured = 0;
  for (size_t i = 0; i < wanted->qubit_count; i++)
    if (planner->positions[wanted->qubits[i]] >= 0)
      measured |= QV_BIT(planner->positions[wanted->qubits[i]]);
  return measured;
}

/* Fills in what each position adds to a column's number, and returns the rest of it. */
static uint64_t find_columns(const qv_planner *planner, const qv_requested *wanted,
                             uint64_t *of_position) {
  uint64_t first_column = 0;
  for (size_t bit = 0; bit < wanted->qubit_count; bit++) {
    uint32_t qubit = qv_column_qubit(planner, wanted, bit);
    if (planner->positions[qubit] >= 0)
      of_position[planner->positions[qubit]] |= QV_BIT(bit);
    else if (planner->qubit_values[qubit] == QV_QUBIT_ONE)
      first_column |= QV_BIT(bit);
  }
  return first_column;
}

static int compare_indices(const void *left, const void *right) {
  const qv_pick *a = left, *b = right;
  if (a->index != b->index) return a->index < b->index ? -1 : 1;
  return (a->column > b->column) - (a->column < b->column);
}

void qv_find_seed_columns(qv_planner *planner, const qv_requested *wanted, qv_seed_term *term) {
  const qv_request *request = planner->request;
  term->measured = measured_by(planner, wanted);
  term->has_picks = qv_picks_outcomes(planner);
  if (!term->has_picks) {
    term->first_column = find_columns(planner, wanted, term->bit_columns);
    return;
  }
  qv_pick *picks = QV_NEW(&planner->plan->arena, qv_pick, request->outcome_count);
  for (size_t i = 0; i < request->outcome_count; i++) {
    uint64_t index;
    if (find_outcome(planner, request->outcome_bits.data + i * request->outcome_width, &index))
      picks[term->pick_count++] = (qv_pick){.column = i, .index = index};
  }
  qsort(picks, term->pick_count, sizeof *picks, compare_indices);
  term->picks = picks;
}

static void plan_columns(qv_planner *planner, const qv_span *results, qv_readout *readout) {
  qv_plan *plan = planner->plan;
  const qv_requested *wanted = &planner->wanted[readout->result];
  uint64_t *of_position = readout->bit_columns, of_basis[QV_MAX_DIMENSIONS] = {0};
  readout->first_column = find_columns(planner, wanted, of_position);
  for (size_t lane = 0; lane < QV_BIT(plan->lane_qubits); lane++)
    readout->lane_columns[lane] = qv_combine(of_position, lane);
  for (int i = 0; i < results->rank; i++)
    of_basis[i] = qv_combine(of_position, results->basis[i] << plan->lane_qubits);
  readout->total_column_steps = qv_plan_steps(planner, of_basis, readout->total_bits);
  readout->section_columns =
      qv_arena_copy(&plan->arena, of_basis + readout->total_bits,
                    (size_t)(results->rank - readout->total_bits), sizeof *of_basis);
  int measured = __builtin_popcountll(readout->measured);
  planner->results[readout->result].has_zeros = (size_t)measured < wanted->qubit_count;
  readout->is_straight = measured == plan->lane_qubits + plan->vector_bits;
  for (int i = 0; i < plan->geometry.lane_bits; i++)
    readout->is_straight = readout->is_straight && of_position[i] == QV_BIT(i);
}

static const qv_readout *plan_readout(qv_planner *planner, const qv_requested *wanted,
                                      const qv_tiling *tiling) {
  qv_readout *readout = QV_NEW(&planner->plan->arena, qv_readout, 1);
  readout->result = (size_t)(wanted - planner->wanted);
  readout->of_amplitudes = wanted->kind == QV_RESULT_STATE;
  readout->has_picks = qv_picks_outcomes(planner);
  readout->measured = measured_by(planner, wanted);
  readout->kept_lanes = qv_lane_part(planner, readout->measured);
  uint64_t measured = qv_vector_part(planner, readout->measured);
  const qv_span *all = &tiling->all;
  qv_span tile = *all, results;
  tile.rank = tiling->tile_bits;
  qv_span_sort(&tile);

  /* Split the tile's basis into vectors that change no measured qubit, and the totals. */
  uint64_t walk[QV_MAX_DIMENSIONS] = {0}, totals[QV_MAX_DIMENSIONS] = {0};
  int summed = results.rank = 0;
  for (int i = 0; i < tile.rank; i++) {
    uint64_t vector = tile.basis[i];
    if (qv_span_add(&results, vector & measured))
      totals[results.rank - 1] = vector;
    else
      walk[summed++] =
          vector ^ qv_combine(totals, qv_span_coordinates(&results, vector & measured));
  }
  readout->total_bits = results.rank;
  for (int i = 0; i < tile.rank; i++)
    walk[i] = qv_address(planner, i < summed ? walk[i] : totals[i - summed]);
  readout->steps = qv_plan_steps(planner, walk, tile.rank);

  for (size_t i = (size_t)tile.rank; i < (size_t)all->rank; i++)
    readout->summed_tile_bits += !qv_span_add(&results, all->basis[i] & measured);
  int section_bits = results.rank - readout->total_bits;
  readout->part_bits =
      QV_MIN(readout->summed_tile_bits, QV_MAX(QV_MIN_PART_BITS - section_bits, 0));
  if (readout->has_picks)
    plan_picks(planner, &results, readout);
  else
    plan_columns(planner, &results, readout);
  return readout;
}

void qv_plan_readouts(qv_planner *planner, const qv_tiling *last) {
  planner->passes.data[planner->passes.count - 1].readout =
      plan_readout(planner, planner->lead, last);
  for (size_t i = 0; i < planner->wanted_count; i++) {
    const qv_requested *wanted = &planner->wanted[i];
    if (wanted == planner->lead || qv_is_observable(wanted->kind)) continue;
    qv_tiling tiling;
    qv_tile_around(planner, NULL, (qv_basis){0},
                   qv_vector_part(planner, measured_by(planner, wanted)), &tiling);
    const qv_readout *readout = plan_readout(planner, wanted, &tiling);
    qv_add_plain_pass(planner, &tiling)->readout = readout;
  }
}
