#include "pieces/shots.h"

#include "base/error.h"
#include "cpu/inputs.h"

#include <stdlib.h>

/* An urn is kept whole if it takes no more than about a piece does. */
#define URN_SHARE (1.0 / 32)

static uint64_t count_cells(const qv_piece_shots *shots) {
  uint64_t drawing = 3 * QV_BIT(shots->top_bits) + 2 * shots->sampling->shots;
  return shots->record_cells + 2 * shots->sampling->front.result_count +
         (shots->draws ? drawing : 0);
}

qv_status qv_piece_shots_create(qv_piece_shots *shots, qv_journey_order *order) {
  QV_TRY(
      qv_sampling_outline(order->program, order->request, (uint64_t)order->room, &shots->sampling));
  const qv_sampling *sampling = shots->sampling;
  int bits = (int)sampling->survey->qubit_count;
  shots->draws = order->piece_bits ? bits > order->piece_bits
                                   : ldexp(2 * sizeof(double), bits) > order->room * URN_SHARE;
  shots->record_cells = shots->draws ? sampling->layout.urn : sampling->layout.length;
  double bytes = (double)count_cells(shots) * sizeof(double);
  for (size_t i = 0; i < sampling->front.result_count; i++) {
    const qv_result *result = &sampling->front.results[i];
    bytes += (double)result->columns * (double)qv_element_size(result->kind, sampling->precision);
  }
  if (bytes > order->room)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                            "%ju shots of a state in pieces take %s with their results",
                            (uintmax_t)sampling->shots, qv_size_format(bytes).text);
  order->room -= bytes;
  order->for_shots = true;
  order->draws = shots->draws;
  return QV_OK;
}

qv_status qv_piece_shots_plan(qv_piece_shots *shots, const qv_journey_order *order, size_t plan,
                              qv_journey *out_journey) {
  size_t basis = 0;
  while (shots->sampling->rounds.data[basis + 1].plan != plan) basis++;
  const qv_survey *survey = shots->sampling->survey;
  qv_requested probs = {.kind = QV_RESULT_PROBS,
                        .has_qubits = true,
                        .qubits = survey->qubits,
                        .qubit_count = survey->qubit_count};
  const qv_request request = {.precision = order->request->precision,
                              .results = {&probs, 1, 1},
                              .checked = order->request->results.data,
                              .checked_count = order->request->results.count};
  qv_program *program = NULL;
  qv_status status = qv_sampling_write_basis(shots->sampling, order->program, basis, &program);
  qv_journey_order own = *order;
  own.program = program;
  own.request = &request;
  if (status == QV_OK) status = qv_journey_create(&own, out_journey);
  qv_program_destroy(program);
  shots->top_bits = QV_MAX(shots->top_bits, out_journey->qubits - out_journey->piece_bits);
  shots->bytes = count_cells(shots) * sizeof(double);
  return status;
}

void qv_piece_shots_destroy(qv_piece_shots *shots) {
  qv_sampling_destroy(shots->sampling);
  free(shots->record);
  free(shots->buffers);
  free(shots->tables.data);
}

qv_status qv_piece_shots_reserve(qv_piece_shots *shots, const qv_run *run) {
  if (!shots->record) shots->record = malloc(shots->bytes);
  if (!shots->buffers)
    shots->buffers = calloc(shots->sampling->front.result_count, sizeof *shots->buffers);
  if (!shots->record || !shots->buffers || !QV_RESIZE(shots->tables, run->table_count + 2))
    return qv_status_out_of_memory();
  const qv_survey *survey = shots->sampling->survey;
  for (size_t i = 0; i < run->table_count; i++) shots->tables.data[i] = run->inputs.tables[i];
  shots->tables.data[run->table_count + 1] =
      (qv_table){shots->record + shots->sampling->layout.values + survey->first_gate_value,
                 run->inputs.rows, survey->gate_values, 0, 1};
  return QV_OK;
}

typedef struct shooter {
  const qv_piece_shots *shots;
  qv_travel travel;
  qv_shot_job job;
  qv_drawing drawing;
} shooter;

static void tally_drawn(const shooter *self, const qv_shot_step *step) {
  const qv_shot_job *job = &self->job;
  size_t plan = self->shots->sampling->rounds.data[step->basis + 1].plan;
  const qv_seed_term *outcomes = &self->travel.journey[plan].outcomes;
  for (uint64_t first = 0; first < job->shots; first += QV_URN_HANDFUL) {
    qv_handful handful = {0};
    uint32_t count = (uint32_t)QV_MIN(job->shots - first, QV_URN_HANDFUL);
    for (uint32_t i = 0; i < count; i++) {
      handful.outcomes[i] = outcomes->first_column ^
                            qv_combine(outcomes->bit_columns, self->drawing.indices[first + i]);
      handful.shots[i] = 1;
    }
    for (uint32_t i = 0; i < step->reading_count; i++)
      qv_read_handful(job, &job->readings[i], 0, &handful, first, count);
    for (uint32_t i = 0; i < step->tally_count; i++) {
      const qv_basis_tally *tally = &job->tables.tallies[step->first_tally + i];
      qv_tally_add(&job->tables, tally, job->records + job->layout.values, &handful,
                   job->records + job->layout.sums + tally->sum);
    }
  }
}

static bool needs_urn(qv_shot_step_kind kind) {
  return kind == QV_SHOT_WIDEN || kind == QV_SHOT_SUM || kind == QV_SHOT_DEAL ||
         kind == QV_SHOT_TALLY || kind == QV_SHOT_FOLD;
}

static qv_status run_step(const shooter *self, const qv_shot_step *step) {
  const qv_shot_job *job = &self->job;
  if (self->shots->draws && needs_urn(step->kind)) {
    if (step->kind == QV_SHOT_TALLY) tally_drawn(self, step);
    return QV_OK;
  }
  if (step->kind == QV_SHOT_VALUES)
    qv_sampling_fill_values(self->shots->sampling, &self->travel.inputs, self->travel.row,
                            job->records + job->layout.values);
  if (step->kind == QV_SHOT_DEAL) qv_deal_step_run(job, step, 0, 0, step->items);
  if (step->kind == QV_SHOT_TALLY) qv_tally_step_run(job, step, 0, 0, step->items);
  if (qv_plain_step_run(job, step, 0, 0, step->items)) return QV_OK;
  return qv_sampling_blame((int64_t)self->travel.row);
}

static qv_status simulate(shooter *self, const qv_round *round, size_t basis) {
  const qv_sampling *sampling = self->shots->sampling;
  qv_travel travel = self->travel;
  travel.journey += round->plan;
  travel.done += travel.span * (double)basis;
  self->shots->tables.data[travel.run->table_count] =
      (qv_table){sampling->angles ? sampling->angles + round->first_angle : NULL,
                 travel.inputs.rows, sampling->basis_angles, 0, 1};
  const qv_slice leaves = {.data = self->job.records + (self->shots->draws ? 0 : round->to)};
  travel.results = &leaves;
  self->drawing.draws = qv_draws_of(self->job.seed, self->job.first_row, basis);
  QV_TRY(self->shots->draws ? qv_drawing_run(&travel, &self->drawing) : qv_travel_run(&travel));
  if (travel.drift > 0) self->travel.drift = fmax(self->travel.drift, travel.drift / travel.norm);
  return QV_OK;
}

/* No outcome gives the tally more. */
static double weigh(const qv_shot_job *job, const qv_basis_tally *tally) {
  const qv_tally_tables *tables = &job->tables;
  const double *values = job->records + job->layout.values;
  double total = 0;
  for (uint32_t t = tally->first_term; t < tally->first_term + tally->term_count; t++) {
    const qv_term *term = &tables->terms[t];
    double weight = fabs(qv_weight_of(term->weight, values));
    for (uint32_t use = term->first_use; use < term->first_use + term->use_count; use++) {
      const qv_factor *factor = &tables->factors[tables->uses[use]];
      const double *eigenvalues =
          (factor->varies ? values : tables->constants) + factor->eigenvalues;
      double largest = 0;
      for (size_t i = 0; i < QV_BIT(factor->qubit_count); i++)
        largest = fmax(largest, fabs(eigenvalues[i]));
      weight *= largest;
    }
    total += weight;
  }
  return total;
}

/* The shots come from a distribution that is within a total variation of the relative drift, for
 * the choice of a piece and again for the choice within it. */
static double bound_error(const shooter *self) {
  const qv_sampling *sampling = self->shots->sampling;
  double variation = (self->shots->draws ? 2 : 1) * self->travel.drift, error = 0;
  double *weights = self->job.records + self->shots->record_cells;
  memset(weights, 0, 2 * sampling->front.result_count * sizeof *weights);
  for (size_t i = 0; i < sampling->survey->tallies.count; i++) {
    const qv_basis_tally *tally = &sampling->survey->tallies.data[i];
    double weight = weigh(&self->job, tally);
    weights[tally->sum] += weight;
    if (tally->squares) weights[tally->sum + 1] += weight * weight;
  }
  for (size_t i = 0; i < sampling->front.result_count; i++) {
    qv_result_kind kind = sampling->front.results[i].kind;
    double mean = weights[2 * i], square = weights[2 * i + 1];
    double range = kind == QV_RESULT_EXPVAL     ? 2 * mean
                   : kind == QV_RESULT_VARIANCE ? 2 * square + 4 * mean * mean
                                                : 1;
    error = fmax(error, range * variation);
  }
  return error;
}

static qv_drawing lay_out_drawing(const qv_piece_shots *shots) {
  const qv_sampling *sampling = shots->sampling;
  qv_drawing drawing = {.shots = sampling->shots};
  drawing.top = shots->record + shots->record_cells + 2 * sampling->front.result_count;
  drawing.firsts = (uint64_t *)(drawing.top + 2 * QV_BIT(shots->top_bits));
  drawing.nexts = drawing.firsts + QV_BIT(shots->top_bits);
  drawing.indices = drawing.nexts + sampling->shots;
  return drawing;
}

qv_status qv_piece_shots_run(qv_piece_shots *shots, qv_travel travel, double *out_error) {
  const qv_sampling *sampling = shots->sampling;
  shooter self = {shots, travel, .job = qv_sampling_job(sampling, travel.run->randomness)};
  if (shots->draws) self.drawing = lay_out_drawing(shots);
  self.travel.inputs.tables = shots->tables.data;
  self.travel.span /= (double)sampling->survey->bases.count;
  self.job.first_row += travel.row;
  self.job.records = shots->record;
  self.job.results = shots->buffers;
  for (size_t i = 0; i < sampling->front.result_count; i++) {
    shots->buffers[i] = qv_sampling_buffer(sampling, i, travel.run->results[i]);
    shots->buffers[i].data = qv_shot_row(shots->buffers[i], travel.row);
  }
  /* The first round has no simulation, and each later one is a basis. */
  for (size_t i = 0; i < sampling->rounds.count; i++) {
    const qv_round *round = &sampling->rounds.data[i];
    if (i > 0) QV_TRY(simulate(&self, round, i - 1));
    for (size_t step = 0; step < round->step_count; step++)
      QV_TRY(run_step(&self, &sampling->steps.data[round->first_step + step]));
  }
  *out_error = bound_error(&self);
  return QV_OK;
}
