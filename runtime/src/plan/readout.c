/* From amplitudes to the columns of a result. */
#include "base/error.h"
#include "plan/planner.h"

#include <stdlib.h>

/* Enough parts for all threads, where the sections alone are too few. */
enum { MIN_PART_BITS = 6 };

static qv_status use_requested_qubits(qv_planner *planner) {
  const qv_request *request = planner->request;
  uint32_t qubit_count = planner->program->qubit_count;
  bool *seen = QV_NEW(planner->scratch, bool, qubit_count);
  for (size_t i = 0; i < request->qubits.count; i++) {
    uint32_t qubit = request->qubits.data[i];
    QV_REQUIRE(qubit < qubit_count, "the request names qubit %u; the program has %u", qubit,
               qubit_count);
    QV_REQUIRE(!seen[qubit], "the request names qubit %u twice", qubit);
    seen[qubit] = true;
  }
  planner->result_qubits = request->qubits.data;
  planner->plan->readout.result_bits = request->qubits.count;
  return QV_OK;
}

static void use_measured_qubits(qv_planner *planner) {
  const qv_program *program = planner->program;
  uint32_t *qubits =
      QV_NEW(planner->scratch, uint32_t, QV_MAX(program->qubit_count, program->bit_count));
  uint32_t count = 0;
  for (uint32_t bit = 0; bit < program->bit_count; bit++)
    if (program->bit_sources[bit]) qubits[count++] = program->bit_sources[bit] - 1;
  if (count == 0)
    for (; count < program->qubit_count; count++) qubits[count] = count;
  planner->result_qubits = qubits;
  planner->plan->readout.result_bits = count;
}

qv_status qv_plan_results(qv_planner *planner, uint64_t memory_limit) {
  const qv_request *request = planner->request;
  qv_readout *readout = &planner->plan->readout;
  if (request->has_qubits)
    QV_TRY(use_requested_qubits(planner));
  else
    use_measured_qubits(planner);
  readout->has_picks = request->outcome_count > 0;
  QV_REQUIRE(!readout->has_picks || request->outcome_width == readout->result_bits,
             "an outcome has %zu bits, and the result has %zu", request->outcome_width,
             readout->result_bits);
  if (!readout->has_picks && readout->result_bits > QV_MAX_DIMENSIONS)
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY,
        "one row of 2^%zu probabilities takes 2^%zu bytes, and the memory limit "
        "is %s",
        readout->result_bits,
        readout->result_bits + (request->precision == QV_PRECISION_F32 ? 2 : 3),
        qv_size_format((double)memory_limit).text);
  readout->columns = readout->has_picks ? request->outcome_count : QV_BIT(readout->result_bits);
  return QV_OK;
}

static int measured_vector_bits(const qv_planner *planner) {
  return QV_MAX(planner->measured_qubits - planner->plan->lane_qubits, 0);
}

void qv_span_all_tiles(const qv_planner *planner, const qv_task *task, qv_span *out_span) {
  const qv_basis *stage = &task->stage->basis;
  out_span->rank = 0;
  qv_span_extend(out_span, task->tile->vectors, task->tile->rank, task->tile->rank);
  /* The whole state's basis is the bits of an index, so this takes the unmeasured ones first. */
  for (int i = 0; i < stage->rank; i++)
    qv_span_add(out_span, stage->vectors[(measured_vector_bits(planner) + i) % stage->rank]);
}

/* The measured qubits of the amplitudes that give an outcome; false if none can. */
static bool find_outcome(const qv_planner *planner, const bool *bits, uint64_t *out_index) {
  uint64_t ones = 0, zeros = 0;
  for (size_t i = 0; i < planner->plan->readout.result_bits; i++) {
    uint32_t qubit = planner->result_qubits[i];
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
static void plan_picks(qv_planner *planner, const qv_span *results) {
  const qv_request *request = planner->request;
  qv_readout *readout = &planner->plan->readout;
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
                  .column = i};
  }
  qsort(picks, readout->pick_count, sizeof *picks, compare_picks);
  readout->picks = picks;
  readout->has_zeros = readout->pick_count < request->outcome_count;
}

static void plan_columns(qv_planner *planner, const qv_span *results) {
  qv_plan *plan = planner->plan;
  qv_readout *readout = &plan->readout;
  uint64_t of_position[QV_MAX_DIMENSIONS] = {0}, of_basis[QV_MAX_DIMENSIONS] = {0};
  for (size_t i = 0; i < readout->result_bits; i++) {
    uint32_t qubit = planner->result_qubits[i];
    if (planner->positions[qubit] >= 0)
      of_position[planner->positions[qubit]] |= QV_BIT(qv_column_bit(planner, i));
    else if (planner->qubit_values[qubit] == QV_QUBIT_ONE)
      readout->first_column |= QV_BIT(qv_column_bit(planner, i));
  }
  for (size_t lane = 0; lane < QV_BIT(readout->kept_lane_bits); lane++)
    readout->lane_columns[lane] = qv_combine(of_position, lane);
  for (int i = 0; i < results->rank; i++)
    of_basis[i] = qv_combine(of_position, results->basis[i] << plan->lane_qubits);
  readout->total_column_steps = qv_plan_steps(planner, of_basis, readout->total_bits);
  readout->section_columns =
      qv_arena_copy(&plan->arena, of_basis + readout->total_bits,
                    (size_t)(results->rank - readout->total_bits), sizeof *of_basis);
  readout->has_zeros = (size_t)planner->measured_qubits < readout->result_bits;
  readout->is_straight = !readout->has_zeros &&
                         planner->measured_qubits == plan->lane_qubits + plan->vector_bits &&
                         planner->measured_qubits >= plan->geometry.lane_bits;
}

void qv_plan_readout(qv_planner *planner, const qv_task *last) {
  qv_plan *plan = planner->plan;
  qv_readout *readout = &plan->readout;
  uint64_t measured = QV_BIT(measured_vector_bits(planner)) - 1;
  qv_span all, tile, results;
  qv_span_all_tiles(planner, last, &all);
  tile = all;
  tile.rank = last->tile->rank;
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

  for (size_t i = (size_t)tile.rank; i < (size_t)all.rank; i++)
    readout->summed_tile_bits += !qv_span_add(&results, all.basis[i] & measured);
  int section_bits = results.rank - readout->total_bits;
  readout->part_bits = QV_MIN(readout->summed_tile_bits, QV_MAX(MIN_PART_BITS - section_bits, 0));
  readout->kept_lane_bits = QV_MIN(planner->measured_qubits, plan->lane_qubits);
  if (readout->has_picks)
    plan_picks(planner, &results);
  else
    plan_columns(planner, &results);
}
