/* The image has the plans' images and the sampling's tables. The workspace has a word for the
 * faults that the first plan has already met, the list of buffers, the plans' workspace, and the
 * records.
 */
#include "cuda/engine/shots.h"

#include "base/error.h"
#include "cuda/engine/builder.h"
#include "cuda/engine/shot_call.h"
#include "shots/sampling.h"

#include <stdlib.h>

enum { ALIGNMENT = 256, MAX_BLOCKS = 1 << 20 };

typedef struct simulator {
  qv_engine *engine;
  size_t image, rows_in_flight;
} simulator;

struct qv_shot_engine {
  const qv_sampling *sampling;
  int multiprocessors;
  simulator *simulators; /* for each plan */
  QV_ARRAY(char) image;
  bool lacks_memory;
  size_t tallies, terms, uses, factors, weights, constants, estimates; /* offsets in the image */
  size_t readings, masks, angles, nodes;
  size_t max_tables;
};

static uint64_t align(uint64_t bytes) { return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

/* With NULL for `data`, the bytes are zeros. */
static size_t append(qv_shot_engine *self, const void *data, size_t bytes) {
  size_t offset = self->image.count;
  self->lacks_memory |= !QV_RESERVE(self->image, align(bytes));
  if (self->lacks_memory || bytes == 0) return 0;
  memset(self->image.data + offset, 0, align(bytes));
  if (data) memcpy(self->image.data + offset, data, bytes);
  self->image.count += align(bytes);
  return offset;
}

#define APPEND(self, array) append(self, (array).data, (array).count * sizeof *(array).data)

static void append_tables(qv_shot_engine *self) {
  const qv_sampling *sampling = self->sampling;
  const qv_survey *survey = sampling->survey;
  self->tallies = APPEND(self, survey->tallies);
  self->terms = APPEND(self, survey->terms);
  self->uses = APPEND(self, survey->uses);
  self->factors = APPEND(self, survey->factors);
  self->weights = APPEND(self, survey->weights);
  self->constants = APPEND(self, survey->constants);
  self->estimates = APPEND(self, survey->estimates);
  self->readings = APPEND(self, sampling->readings);
  self->masks = APPEND(self, sampling->masks);
  self->angles = append(self, sampling->angles, sampling->angle_count * sizeof(double));
  self->nodes = append(self, NULL, survey->nodes.count * sizeof(qv_shot_node));
  for (size_t i = 0; i < survey->nodes.count && !self->lacks_memory; i++) {
    qv_node node = survey->nodes.data[i];
    uint32_t operation = node.kind == QV_NODE_OPERATION  ? node.op
                         : node.kind == QV_NODE_CONSTANT ? QV_SHOT_CONSTANT
                                                         : QV_SHOT_PARAMETER;
    ((qv_shot_node *)(self->image.data + self->nodes))[i] =
        (qv_shot_node){node.constant, operation, node.a, node.b};
  }
}

static qv_status build(qv_shot_engine *self, const qv_card *card) {
  const qv_sampling *sampling = self->sampling;
  self->simulators = calloc(sampling->plans.count, sizeof *self->simulators);
  if (!self->simulators) return qv_status_out_of_memory();
  for (size_t i = 0; i < sampling->plans.count; i++) {
    simulator *own = &self->simulators[i];
    QV_TRY(qv_engine_create(sampling->plans.data[i], card, sampling->precision, &own->engine));
    qv_engine_info info = qv_engine_describe(own->engine);
    own->image = append(self, info.image, info.image_bytes);
    own->rows_in_flight = info.rows_in_flight;
  }
  append_tables(self);
  return self->lacks_memory ? qv_status_out_of_memory() : QV_OK;
}

qv_status qv_shot_engine_create(const qv_plan *plan, const qv_card *card, qv_engine **out_engine) {
  qv_engine *engine = calloc(1, sizeof *engine);
  if (engine) engine->shots = malloc(sizeof *engine->shots);
  if (!engine || !engine->shots) {
    free(engine);
    return qv_status_out_of_memory();
  }
  *engine->shots =
      (qv_shot_engine){.sampling = plan->sampling,
                       .multiprocessors = card->multiprocessors,
                       .max_tables = QV_MIN(plan->parameter_count, QV_MAX_LISTED_TABLES)};
  qv_status status = build(engine->shots, card);
  if (status == QV_OK)
    *out_engine = engine;
  else
    qv_engine_destroy(engine);
  return status;
}

void qv_shot_engine_destroy(qv_shot_engine *engine) {
  for (size_t i = 0; engine->simulators && i < engine->sampling->plans.count; i++)
    qv_engine_destroy(engine->simulators[i].engine);
  free(engine->simulators);
  free(engine->image.data);
  free(engine);
}

static uint64_t record_bytes(const qv_shot_engine *self) {
  return self->sampling->layout.length * sizeof(double);
}

qv_engine_info qv_shot_engine_describe(const qv_shot_engine *engine) {
  /* A multiprocessor does the steps of about two cores, and is busy with this much of their time.
   */
  enum { CORES = 2, BUSY_NANOSECONDS = 400000, AMPLE_BYTES = 1 << 30 };
  const qv_sampling *sampling = engine->sampling;
  qv_engine_info info = qv_engine_describe(engine->simulators->engine);
  double steps = sampling->step_nanoseconds / engine->multiprocessors;
  info.image = engine->image.data;
  info.image_bytes = engine->image.count;
  info.row_multiple = (size_t)fmin((double)info.row_multiple, BUSY_NANOSECONDS / steps + 1);
  info.rows_in_flight = QV_MAX(AMPLE_BYTES / record_bytes(engine), 1);
  info.row_seconds = 1e-9 * steps / CORES;
  for (size_t i = 0; i < sampling->rounds.count; i++) {
    size_t plan = sampling->rounds.data[i].plan;
    if (plan != QV_NO_PLAN)
      info.row_seconds += qv_engine_describe(engine->simulators[plan].engine).row_seconds;
  }
  return info;
}

static uint64_t head_bytes(const qv_shot_engine *self) {
  size_t buffers = self->sampling->front.result_count + self->max_tables;
  return ALIGNMENT + align(buffers * sizeof(qv_shot_buffer));
}

static uint64_t simulation_bytes(const qv_shot_engine *self, size_t rows) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < self->sampling->plans.count; i++) {
    const simulator *own = &self->simulators[i];
    bytes =
        QV_MAX(bytes, qv_engine_workspace_bytes(own->engine, QV_MIN(rows, own->rows_in_flight)));
  }
  return align(QV_MIN(bytes, UINT64_MAX / 2));
}

uint64_t qv_shot_engine_workspace_bytes(const qv_shot_engine *engine, size_t rows) {
  uint64_t bytes;
  if (__builtin_mul_overflow(QV_MAX(rows, 1), record_bytes(engine), &bytes) ||
      __builtin_add_overflow(bytes, head_bytes(engine) + simulation_bytes(engine, rows), &bytes))
    return UINT64_MAX;
  return bytes;
}

typedef struct sender {
  const qv_shot_engine *engine;
  const qv_chunk *chunk;
  const qv_launcher *launcher;
  qv_shot_argument argument;
  qv_chunk simulation;
  size_t first_row; /* of those in flight, in the chunk */
} sender;

static void *at(uint64_t address) {
  return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): the device's */
}

static qv_status launch(sender *self, qv_gpu_kernel kernel) {
  const qv_shot_call *call = &self->argument.own;
  uint64_t items = call->rows * call->step.items;
  return self->launcher->launch(
      self->launcher->user,
      &(qv_launch){.kernel = (int)kernel,
                   .job = QV_NO_JOB,
                   .blocks = (uint32_t)QV_MIN((items - 1) / QV_SHOT_THREADS + 1, MAX_BLOCKS),
                   .layers = 1,
                   .threads = items <= 1U << QV_WARP_BITS ? 1U << QV_WARP_BITS : QV_SHOT_THREADS,
                   .argument = &self->argument,
                   .argument_bytes = sizeof self->argument});
}

static qv_status flush_buffers(sender *self) {
  qv_shot_call *call = &self->argument.own;
  if (call->step.items) QV_TRY(launch(self, QV_KERNEL_SHOT_PLAIN));
  call->list += call->step.items;
  call->step.items = 0;
  return QV_OK;
}

static qv_status list_buffer(sender *self, qv_shot_buffer buffer) {
  qv_shot_call *call = &self->argument.own;
  buffer.data = qv_shot_row(buffer, self->first_row);
  call->buffers[call->step.items++] = buffer;
  return call->step.items == QV_SHOT_CALL_BUFFERS ? flush_buffers(self) : QV_OK;
}

/* Only the survey's values read tables from the list. */
static qv_status list_buffers(sender *self) {
  const qv_sampling *sampling = self->engine->sampling;
  const qv_chunk *chunk = self->chunk;
  qv_shot_call *call = &self->argument.own;
  call->list = at(chunk->workspace + ALIGNMENT);
  call->rows = 1;
  call->step.items = 0;
  for (size_t i = 0; i < sampling->front.result_count; i++)
    QV_TRY(list_buffer(self, qv_sampling_buffer(sampling, i, chunk->results[i])));
  uint64_t column = 0, tables = 0;
  for (size_t i = 0; i < chunk->table_count && sampling->survey->inputs.count; i++) {
    const qv_table *table = &chunk->tables[i];
    if (table->columns == 0) continue;
    QV_REQUIRE(++tables <= self->engine->max_tables, "a GPU takes at most %zu tables",
               self->engine->max_tables);
    column += table->columns;
    int64_t size = sizeof(double);
    QV_TRY(list_buffer(self, (qv_shot_buffer){(char *)table->data, table->row_stride * size,
                                              table->column_stride * size, column}));
  }
  QV_TRY(flush_buffers(self));
  call->list = NULL;
  return QV_OK;
}

static qv_status simulate(sender *self, const qv_round *round) {
  const qv_chunk *chunk = self->chunk;
  const simulator *own = &self->engine->simulators[round->plan];
  qv_chunk work = self->simulation;
  qv_slice result;
  work.image = chunk->image + own->image;
  work.fault = round->plan == 0 ? chunk->fault : chunk->workspace;
  work.table_count = chunk->table_count;
  work.tables = qv_round_bind(self->engine->sampling, round, &self->argument.own.job,
                              at(chunk->image + self->engine->angles), work.rows,
                              chunk->spare_tables, &work.table_count, &result);
  work.results = &result;
  return qv_engine_enqueue(own->engine, &work, self->launcher);
}

static qv_gpu_kernel kernel_for(const qv_shot_step *step) {
  if (step->kind == QV_SHOT_TALLY) return QV_KERNEL_SHOT_TALLY;
  return step->kind == QV_SHOT_DEAL || step->kind == QV_SHOT_VALUES ? QV_KERNEL_SHOT_ARITHMETIC
                                                                    : QV_KERNEL_SHOT_PLAIN;
}

static qv_status send_rows(sender *self, size_t rows) {
  const qv_sampling *sampling = self->engine->sampling;
  const qv_chunk *chunk = self->chunk;
  qv_shot_call *call = &self->argument.own;
  QV_TRY(list_buffers(self));
  qv_tables_from_row(chunk->tables, chunk->table_count, self->first_row, rows, chunk->spare_tables);
  call->rows = self->simulation.rows = rows;
  self->simulation.first_row = chunk->first_row + self->first_row;
  call->first_fault = QV_UNSOUND_FAULT + self->simulation.first_row;
  call->job.first_row = chunk->randomness.first_row + self->simulation.first_row;
  for (size_t i = 0; i < sampling->rounds.count; i++) {
    const qv_round *round = &sampling->rounds.data[i];
    if (round->plan != QV_NO_PLAN) QV_TRY(simulate(self, round));
    for (size_t j = 0; j < round->step_count; j++) {
      call->step = sampling->steps.data[round->first_step + j];
      QV_TRY(launch(self, kernel_for(&call->step)));
    }
  }
  return QV_OK;
}

static qv_shot_call call_for(const qv_shot_engine *self, const qv_chunk *chunk, uint64_t records) {
  const qv_survey *survey = self->sampling->survey;
  uint64_t image = chunk->image;
  qv_shot_job job = qv_sampling_job(self->sampling, chunk->randomness);
  job.tables = (qv_tally_tables){at(image + self->tallies),  at(image + self->terms),
                                 at(image + self->uses),     at(image + self->factors),
                                 at(image + self->weights),  at(image + self->constants),
                                 at(image + self->estimates)};
  job.readings = at(image + self->readings);
  job.masks = at(image + self->masks);
  job.results = at(chunk->workspace + ALIGNMENT);
  job.records = at(records);
  job.shares_rows = true;
  return (qv_shot_call){.job = job,
                        .fault = at(chunk->fault),
                        .nodes = at(image + self->nodes),
                        .node_count = (uint32_t)survey->nodes.count,
                        .factor_count = (uint32_t)survey->factors.count,
                        .tables = job.results + self->sampling->front.result_count};
}

static size_t most_rows(const qv_shot_engine *self, const qv_chunk *chunk) {
  size_t low = 1;
  for (size_t high = chunk->rows; low < high;) {
    size_t middle = high - (high - low) / 2;
    if (qv_shot_engine_workspace_bytes(self, middle) <= chunk->workspace_bytes)
      low = middle;
    else
      high = middle - 1;
  }
  return QV_MAX(low, 1);
}

qv_status qv_shot_engine_enqueue(const qv_shot_engine *engine, const qv_chunk *chunk,
                                 const qv_launcher *launcher) {
  /* Turns of equal size, so that the last is not too small to fill the GPU. */
  size_t turns = (chunk->rows - 1) / most_rows(engine, chunk) + 1;
  size_t rows = (chunk->rows - 1) / turns + 1;
  sender self = {.engine = engine,
                 .chunk = chunk,
                 .launcher = launcher,
                 .argument.bytes = {0},
                 .simulation = {.workspace = chunk->workspace + head_bytes(engine),
                                .workspace_bytes = simulation_bytes(engine, rows)}};
  self.argument.own =
      call_for(engine, chunk, self.simulation.workspace + self.simulation.workspace_bytes);
  for (; self.first_row < chunk->rows; self.first_row += rows)
    QV_TRY(send_rows(&self, QV_MIN(rows, chunk->rows - self.first_row)));
  return QV_OK;
}

qv_status qv_shot_engine_blame(const qv_shot_engine *engine, uint64_t fault) {
  return fault < QV_UNSOUND_FAULT ? qv_engine_blame(engine->simulators->engine, fault)
                                  : qv_sampling_blame((int64_t)(fault - QV_UNSOUND_FAULT));
}
