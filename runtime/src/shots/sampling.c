/* A sampling's life, and the buffers of its rounds. */
#include "base/error.h"
#include "plan/planner.h"
#include "shots/sampler.h"

#include <stdlib.h>

/* The planner's first steps check the request, and find the qubits whose outcome is certain. */
static qv_status outline(qv_sampler *self) {
  qv_plan *front = &self->sampling->front;
  qv_planner planner = {
      .scratch = self->scratch, .plan = front, .program = self->program, .request = self->request};
  QV_TRY(qv_plan_results(&planner, self->memory_limit));
  qv_plan_values(&planner);
  qv_plan_lower(&planner);
  self->wanted = planner.wanted;
  self->known = planner.qubit_values;
  return QV_OK;
}

static qv_status count_columns(qv_sampler *self) {
  qv_plan *front = &self->sampling->front;
  double bytes = 0;
  front->columns = 0;
  for (qv_result *r = front->results; r < front->results + front->result_count; r++) {
    uint64_t repeats = r->kind == QV_RESULT_SAMPLES ? self->request->shots : 1;
    bytes += (double)repeats * (double)r->columns *
             (double)qv_element_size(r->kind, self->request->precision);
    r->columns *= repeats;
    front->columns += r->columns;
  }
  if (bytes <= fmin((double)self->memory_limit, 0x1p60)) return QV_OK;
  return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                          "one row of results of %ju shots takes %s, and the memory limit is %s",
                          (uintmax_t)self->request->shots, qv_size_format(bytes).text,
                          qv_size_format((double)self->memory_limit).text);
}

/* Qubits come in the order of the columns' bits, so that an outcome is often its own column. */
static qv_status make_survey(qv_sampler *self) {
  size_t count = self->sampling->front.result_count;
  bool is_reversed = self->request->bit_order == QV_BIT_ORDER_MSB;
  QV_ARRAY(uint32_t) pinned = {0};
  for (const qv_requested *w = self->wanted; w < self->wanted + count; w++)
    for (size_t i = 0; i < w->qubit_count; i++)
      QV_PUSH(self->scratch, pinned, w->qubits[is_reversed ? w->qubit_count - 1 - i : i]);
  qv_survey_order order = {self->program, self->wanted, count,
                           pinned.data,   pinned.count, self->known};
  return qv_survey_create(&order, &self->sampling->survey);
}

static void finish_front(qv_sampling *sampling, uint32_t parameter_count) {
  qv_plan own = sampling->front, *front = &sampling->front;
  *front = *sampling->plans.data[0];
  front->arena = own.arena;
  front->results = own.results;
  front->result_count = own.result_count;
  front->columns = own.columns;
  front->parameter_count = parameter_count;
  front->rows_agree = false;
  front->sampling = sampling;
}

static qv_status run_steps(qv_sampler *self) {
  QV_TRY(outline(self));
  QV_TRY(count_columns(self));
  QV_TRY(make_survey(self));
  QV_TRY(qv_sampler_plan(self));
  qv_sampler_add_rounds(self);
  if (!self->lacks_plans) finish_front(self->sampling, self->program->parameter_count);
  return QV_OK;
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) qv_status guard_steps(qv_sampler *self, jmp_buf *out_of_memory) {
  if (setjmp(*out_of_memory)) return qv_status_out_of_memory();
  return run_steps(self);
}

/* Without a geometry it makes no plans. */
static qv_status create(const qv_program *program, const qv_request *request,
                        const qv_geometry *geometry, uint64_t memory_limit,
                        qv_sampling **out_sampling) {
  static const qv_geometry host;
  *out_sampling = NULL;
  if (program->is_dynamic)
    return qv_status_create(QV_CODE_UNSUPPORTED, "a dynamic circuit's shots need its branches");
  qv_sampling *sampling = malloc(sizeof *sampling);
  if (!sampling) return qv_status_out_of_memory();
  jmp_buf out_of_memory;
  qv_arena scratch = {.out_of_memory = &out_of_memory};
  *sampling = (qv_sampling){.front = {.arena = scratch, .geometry = geometry ? *geometry : host},
                            .precision = request->precision,
                            .shots = request->shots};
  qv_sampler self = {.scratch = &scratch,
                     .arena = &sampling->front.arena,
                     .sampling = sampling,
                     .program = program,
                     .request = request,
                     .geometry = geometry ? geometry : &host,
                     .memory_limit = memory_limit,
                     .lacks_plans = !geometry};
  qv_status status = guard_steps(&self, &out_of_memory);
  qv_arena_release(&scratch);
  sampling->front.arena.out_of_memory = NULL;
  if (status == QV_OK)
    *out_sampling = sampling;
  else
    qv_sampling_destroy(sampling);
  return status;
}

qv_status qv_sampling_create(const qv_program *program, const qv_request *request,
                             const qv_geometry *geometry, uint64_t memory_limit,
                             qv_plan **out_plan) {
  qv_sampling *sampling;
  qv_status status = create(program, request, geometry, memory_limit, &sampling);
  *out_plan = sampling ? &sampling->front : NULL;
  return status;
}

qv_status qv_sampling_outline(const qv_program *program, const qv_request *request,
                              uint64_t memory_limit, qv_sampling **out_sampling) {
  return create(program, request, NULL, memory_limit, out_sampling);
}

void qv_sampling_destroy(qv_sampling *sampling) {
  if (!sampling) return;
  for (size_t i = 0; i < sampling->plans.count; i++) qv_plan_destroy(sampling->plans.data[i]);
  qv_survey_destroy(sampling->survey);
  qv_arena_release(&sampling->front.arena);
  free(sampling);
}

qv_shot_job qv_sampling_job(const qv_sampling *sampling, qv_randomness randomness) {
  return (qv_shot_job){.tables = qv_survey_tables(sampling->survey),
                       .readings = sampling->readings.data,
                       .masks = sampling->masks.data,
                       .layout = sampling->layout,
                       .shots = sampling->shots,
                       .seed = randomness.seed,
                       .first_row = randomness.first_row,
                       .bits = sampling->survey->qubit_count,
                       .is_f32 = sampling->precision == QV_PRECISION_F32};
}

qv_shot_buffer qv_sampling_buffer(const qv_sampling *sampling, size_t result, qv_slice slice) {
  size_t size = qv_element_size(sampling->front.results[result].kind, sampling->precision);
  return (qv_shot_buffer){.data = slice.data, .row_stride = slice.row_stride * (int64_t)size};
}

void qv_tables_from_row(const qv_table *tables, size_t count, size_t first, size_t rows,
                        qv_table *out_tables) {
  for (size_t i = 0; i < count; i++) {
    out_tables[i] = tables[i];
    out_tables[i].rows = rows;
    if (tables[i].columns) out_tables[i].data += (ptrdiff_t)first * tables[i].row_stride;
  }
}

const qv_table *qv_round_bind(const qv_sampling *sampling, const qv_round *round,
                              const qv_shot_job *job, const double *angles, size_t rows,
                              qv_table *tables, size_t *table_count, qv_slice *out_result) {
  const qv_survey *survey = sampling->survey;
  const qv_record_layout *layout = &job->layout;
  ptrdiff_t stride = (ptrdiff_t)layout->length;
  *out_result = (qv_slice){job->records + round->to, rows, round->columns, stride << job->is_f32};
  if (sampling->state_columns && !round->reads_state) return tables;

  qv_table *own = tables + *table_count, *end = own;
  const double *gates = job->records + layout->values + survey->first_gate_value;
  if (round->reads_state)
    *end++ = (qv_table){job->records + layout->state, rows, sampling->state_columns, stride, 1};
  if (sampling->basis_angles)
    *end++ = (qv_table){angles + round->first_angle, rows, sampling->basis_angles, 0, 1};
  if (survey->gate_values) *end++ = (qv_table){gates, rows, survey->gate_values, stride, 1};
  const qv_table *first = round->reads_state ? own : tables;
  *table_count = (size_t)(end - first);
  return first;
}

qv_status qv_sampling_blame(int64_t row) {
  return qv_status_locate(
      qv_status_create(QV_CODE_INVALID_ARGUMENT,
                       "the state's norm is 0 or not finite, so no shot can be drawn from it"),
      (qv_location){0}, row);
}
