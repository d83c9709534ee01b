/* A chunk's launches. The workspace has the start's norm, the list of buffers, the states between
 * legs, and the records. */
#include "base/error.h"
#include "cuda/engine/builder.h"
#include "cuda/engine/shots.h"

enum { HEAD_ALIGNMENT = 256, SPARE_ROWS = 16 /* that complete the last of the interleaved ones */ };

typedef struct sender {
  const qv_engine *engine;
  const qv_launcher *launcher;
  qv_gpu_call call;
  uint64_t start_record;
  uint64_t handed, handed_rows;
  uint32_t layers;
  size_t job;
} sender;

static uint64_t head_bytes(const qv_engine *engine) {
  uint64_t list = (engine->plan->result_count + engine->max_tables) * sizeof(qv_gpu_buffer);
  return (list / HEAD_ALIGNMENT + 2) * HEAD_ALIGNMENT;
}

static uint64_t fixed_bytes(const qv_engine *engine) {
  return head_bytes(engine) + SPARE_ROWS * qv_handed_bytes(engine);
}

uint64_t qv_engine_workspace_bytes(const qv_engine *engine, size_t rows) {
  if (engine->shots) return qv_shot_engine_workspace_bytes(engine->shots, rows);
  /* A single row starts in its own record. */
  uint64_t records = rows > 1 && engine->start.jobs.count ? rows + 1 : QV_MAX(rows, 1), bytes;
  if (records < rows || __builtin_mul_overflow(records, qv_row_bytes(engine), &bytes) ||
      __builtin_add_overflow(bytes, fixed_bytes(engine), &bytes))
    return UINT64_MAX;
  return bytes;
}

static qv_status launch(sender *self, qv_gpu_kernel kernel, uint64_t blocks, uint32_t threads,
                        uint32_t shared_bytes) {
  return self->launcher->launch(
      self->launcher->user, &(qv_launch){(int)kernel, (uint32_t)blocks, self->layers, threads,
                                         shared_bytes, &self->call, sizeof self->call, self->job});
}

/* Sends the call's buffers to the list if they are all that it holds, or the last. */
static qv_status flush_buffers(sender *self, uint32_t *count) {
  self->call.table_count = *count;
  QV_TRY(launch(self, QV_KERNEL_LIST_BUFFERS, 1, 1U << QV_WARP_BITS, 0));
  self->call.buffer_list += *count * sizeof(qv_gpu_buffer);
  *count = 0;
  return QV_OK;
}

static qv_status set_buffers(sender *self, const qv_chunk *chunk) {
  const qv_plan *plan = self->engine->plan;
  qv_gpu_call *call = &self->call;
  size_t tables = 0;
  for (size_t i = 0; i < chunk->table_count; i++) tables += chunk->tables[i].columns > 0;
  QV_REQUIRE(tables <= self->engine->max_tables,
             "a GPU takes at most %zu tables, and the run has %zu", self->engine->max_tables,
             tables);
  uint64_t list = call->buffer_list = chunk->workspace + HEAD_ALIGNMENT, column = 0;
  uint32_t count = 0;
  for (size_t i = 0; i < plan->result_count + chunk->table_count; i++) {
    const qv_table *table = i < plan->result_count ? NULL : &chunk->tables[i - plan->result_count];
    if (table && table->columns == 0) continue;
    if (count == QV_GPU_CALL_BUFFERS) QV_TRY(flush_buffers(self, &count));
    if (table) {
      uint64_t before = column * (uint64_t)table->column_stride * sizeof(double);
      column += table->columns;
      call->buffers[count++] = (qv_gpu_buffer){(uintptr_t)table->data - before, table->row_stride,
                                               table->column_stride, column};
    } else {
      call->buffers[count++] =
          (qv_gpu_buffer){(uintptr_t)chunk->results[i].data, chunk->results[i].row_stride, 1,
                          plan->results[i].columns};
    }
  }
  bool is_listed = call->buffer_list != list;
  if (is_listed) QV_TRY(flush_buffers(self, &count));
  call->buffer_list = is_listed ? list : 0;
  call->table_count = (uint32_t)tables;
  return QV_OK;
}

static qv_status clear_results(sender *self) {
  enum { ELEMENTS_A_THREAD = 4, MAX_BLOCKS = 1 << 16 };
  const qv_plan *plan = self->engine->plan;
  for (uint32_t i = 0; i < plan->result_count; i++) {
    if (!plan->results[i].has_zeros) continue;
    uint64_t blocks =
        self->call.rows * plan->results[i].columns / ELEMENTS_A_THREAD / QV_GPU_PLAIN_THREADS;
    self->call.reduction.result = i;
    QV_TRY(launch(self, QV_KERNEL_CLEAR, QV_MIN(blocks + 1, MAX_BLOCKS), QV_GPU_PLAIN_THREADS, 0));
  }
  return QV_OK;
}

static uint64_t count_blocks(const qv_job *job, uint64_t rows) {
  if (job->kernel == QV_KERNEL_REDUCE)
    return rows * (((job->reduction.outputs - 1) >> job->shape.row_bits) + 1);
  return (((rows - 1) >> job->shape.row_bits) + 1) << job->shape.tile_number_bits;
}

static qv_gpu_states find_states(const sender *self, const qv_job *job, bool is_saved) {
  qv_gpu_states states = qv_states_of(self->engine, job, is_saved);
  if (is_saved ? job->handed_bits : job->taken_bits)
    states.first =
        self->handed + self->handed_rows * (qv_handed_bytes(self->engine) % states.stride);
  else if (is_saved)
    states.first = self->call.records + job->to;
  else
    states.first = (job->reads_start ? self->start_record : self->call.records) + job->from;
  return states;
}

/* It pays where a multiprocessor gets few blocks, and as far as its cache holds the steps. Forks
 * come with many tables, for which it pays longer. */
static uint32_t bytes_ahead(const sender *self, const qv_job *job) {
  enum { MOST_BYTES = 48 << 10, BLOCKS_WITH_FORKS = 8 };
  const qv_engine *engine = self->engine;
  uint64_t few =
      (uint64_t)engine->card.multiprocessors * (engine->has_forks ? BLOCKS_WITH_FORKS : 1);
  if (count_blocks(job, self->call.rows) * self->layers > few) return 0;
  return QV_MIN(job->end_byte - job->first_byte, MOST_BYTES);
}

static qv_status run_job(sender *self, const qv_job *job, uint64_t round) {
  const qv_engine *engine = self->engine;
  qv_gpu_call *call = &self->call;
  if (job->is_of_one_round && job->adjoint.first_round != round) return QV_OK;
  call->shape = job->shape;
  call->first_step = job->first_step;
  uint32_t ahead = bytes_ahead(self, job);
  call->ahead = job->first_byte;
  call->ahead_end = ahead ? job->first_byte + ahead : 0;
  call->binding = job->binding;
  call->binds_in_place = job->binds_in_place;
  call->reduction = job->reduction;
  call->from = find_states(self, job, false);
  call->to = find_states(self, job, true);
  call->adjoint = job->adjoint;
  call->adjoint.first_round = round;
  call->adjoint.first_own_sum = engine->first_own_sum;
  call->adjoint.sums_per_round = engine->sums_per_round;
  call->adjoint.lambda = call->records + engine->lambda_offset;
  self->job = call->ends_start ? QV_NO_JOB : (size_t)(job - engine->rest.jobs.data);
  return launch(self, job->kernel, count_blocks(job, call->rows),
                1U << (job->shape.row_bits + job->shape.team_bits), job->shared_bytes);
}

static qv_status run_course(sender *self, const qv_course *course, uint64_t records,
                            uint64_t rows) {
  qv_gpu_call *call = &self->call;
  call->records = records;
  call->rows = rows;
  call->ends_start = course == &self->engine->start;
  const qv_job *jobs = course->jobs.data;
  size_t once = course->jobs.count - course->round_jobs;
  for (size_t i = 0; i < once; i++) QV_TRY(run_job(self, &jobs[i], 0));
  uint64_t rounds = course->round_jobs ? self->engine->plan->gradient->round_count : 0;
  for (uint64_t round = 0; round < rounds; round += self->layers) {
    self->layers = (uint32_t)QV_MIN(self->engine->rounds_at_once, rounds - round);
    for (size_t i = once; i < course->jobs.count; i++) QV_TRY(run_job(self, &jobs[i], round));
  }
  self->layers = 1;
  return QV_OK;
}

/* As many as the workspace has records for, and a grid has blocks. */
static uint64_t most_records(const qv_engine *engine, const qv_chunk *chunk) {
  uint64_t most = INT32_MAX;
  for (size_t i = 0; i < engine->rest.jobs.count; i++)
    most = QV_MIN(most, INT32_MAX / count_blocks(&engine->rest.jobs.data[i], 1));
  if (qv_row_bytes(engine) == 0) return most;
  return QV_MIN(most, (chunk->workspace_bytes - fixed_bytes(engine)) / qv_row_bytes(engine));
}

qv_status qv_engine_enqueue(const qv_engine *engine, const qv_chunk *chunk,
                            const qv_launcher *launcher) {
  const qv_plan *plan = engine->plan;
  if (chunk->rows == 0) return QV_OK;
  QV_REQUIRE(chunk->workspace_bytes >= qv_engine_workspace_bytes(engine, 1),
             "the GPU's workspace has no room for a row");
  if (engine->shots) return qv_shot_engine_enqueue(engine->shots, chunk, launcher);
  bool has_start = engine->start.jobs.count > 0;
  sender self = {
      .engine = engine,
      .launcher = launcher,
      .layers = 1,
      .job = QV_NO_JOB,
      .start_record = chunk->workspace + head_bytes(engine),
      .call = {.image = (const char *)(uintptr_t)chunk->image, // NOLINT(performance-no-int-to-ptr)
               .record_bytes = engine->record_bytes,
               .cell_offset = engine->cell_offset,
               .sum_offset = engine->sum_offset,
               .start_norm = has_start ? chunk->workspace : 0,
               .rows = chunk->rows,
               .fault = chunk->fault,
               .first_fault = chunk->first_row * qv_faults_per_row(plan),
               .faults_per_row = qv_faults_per_row(plan),
               .first_use_fault = qv_source_columns(plan),
               .result_count = (uint32_t)plan->result_count,
               .is_f32 = engine->is_f32}};
  QV_TRY(set_buffers(&self, chunk));
  QV_TRY(clear_results(&self));

  uint64_t most = most_records(engine, chunk), records = self.start_record;
  bool keeps_start = has_start && most > 1;
  if (keeps_start) {
    records += engine->record_bytes;
    most--;
  }
  /* Turns of equal size, so that the last is not too small to fill the GPU. */
  uint64_t turns = (chunk->rows - 1) / most + 1, rows = (chunk->rows - 1) / turns + 1;
  self.handed = records;
  self.handed_rows = rows + SPARE_ROWS;
  records += self.handed_rows * qv_handed_bytes(engine);
  for (uint64_t first = 0; first < chunk->rows; first += rows) {
    self.call.first_row = first;
    if (has_start && (first == 0 || !keeps_start))
      QV_TRY(run_course(&self, &engine->start, self.start_record, 1));
    QV_TRY(run_course(&self, &engine->rest, records, QV_MIN(rows, chunk->rows - first)));
  }
  return QV_OK;
}
