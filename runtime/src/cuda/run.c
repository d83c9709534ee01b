/* Deals a run's chunks to the GPUs. Each has a stream for uploads, for kernels and for downloads;
 * all start after the caller's stream, which in turn waits for them. */
#include "base/error.h"
#include "cuda/special.h"

/* The steps that last used a lane's memory. */
typedef struct lane {
  qv_ticket computed, downloaded;
} lane;

/* One GPU's part in a run. */
typedef struct share {
  qv_gpu *gpu;
  CUstream streams[QV_STEP_DOWNLOAD + 1];
  lane lanes[2];
  qv_ticket last;
} share;

typedef struct job {
  qv_cuda_runner *runner;
  const qv_run *run;
  qv_manifest manifest;
  qv_layout layout;
  size_t chunks;
  qv_fault *fault;
  share *shares;
  size_t share_count;
  const void *kernels; /* the second tier's, once they have come */
} job;

/* Where a chunk goes. */
typedef struct seat {
  share *share;
  lane *lane;
  size_t first_row, rows;
  CUdeviceptr shared, tables, results;
} seat;

static qv_route route_of(const job *j, const share *s, qv_step_kind kind) {
  return (qv_route){s->gpu, s->streams[kind], j->fault};
}

static seat seat_of(const job *j, size_t chunk) {
  const qv_layout *layout = &j->layout;
  share *s = &j->shares[chunk % layout->gpus];
  size_t lane_number = chunk / layout->gpus % layout->lanes, first = chunk * layout->chunk_rows;
  CUdeviceptr shared = s->gpu->block + layout->workspace_bytes;
  CUdeviceptr tables =
      shared + layout->shared_bytes + lane_number * (layout->table_bytes + layout->result_bytes);
  return (seat){.share = s,
                .lane = &s->lanes[lane_number],
                .first_row = first,
                .rows = QV_MIN(layout->chunk_rows, j->run->inputs.rows - first),
                .shared = shared,
                .tables = tables,
                .results = tables + layout->table_bytes};
}

static qv_cargo rows_of(qv_cargo cargo, const seat *at) {
  cargo.first_row = at->first_row;
  cargo.rows = at->rows;
  return cargo;
}

static void bind_tables(qv_table *tables, const qv_cargo *cargo, size_t rows, CUdeviceptr address) {
  for (const qv_operand *o = cargo->operands; o < cargo->operands + cargo->count; o++) {
    qv_table *table = &tables[o->index];
    table->data = qv_gpu_pointer(address);
    table->row_stride = table->row_stride ? (ptrdiff_t)(o->row_bytes / sizeof(double)) : 0;
    table->column_stride = table->column_stride != 0;
    address += qv_gpu_align(rows * o->row_bytes);
  }
}

/* Points the runner's tables and results at the chunk's rows, where the GPU has them. */
static void bind(const job *j, const seat *at) {
  const qv_cuda_runner *runner = j->runner;
  const qv_run *run = j->run;
  ptrdiff_t first = (ptrdiff_t)at->first_row;
  for (size_t i = 0; i < run->table_count; i++) {
    qv_table *table = &runner->tables.data[i];
    *table = run->inputs.tables[i];
    if (table->columns) table->data += first * table->row_stride;
  }
  for (size_t i = 0; i < runner->plan->result_count; i++) {
    qv_slice *slice = &runner->results.data[i];
    *slice = run->results[i];
    slice->data = (char *)slice->data + first * slice->row_stride * qv_cuda_element_size(runner, i);
  }
  bind_tables(runner->tables.data, &j->manifest.shared, 1, at->shared);
  bind_tables(runner->tables.data, &j->manifest.tables, at->rows, at->tables);
  const qv_cargo *results = &j->manifest.results;
  CUdeviceptr address = at->results;
  for (const qv_operand *o = results->operands; o < results->operands + results->count; o++) {
    qv_slice *slice = &runner->results.data[o->index];
    slice->data = qv_gpu_pointer(address);
    slice->row_stride = (ptrdiff_t)slice->columns;
    address += qv_gpu_align(at->rows * o->row_bytes);
  }
}

/* Steps on one stream are in order already. */
static qv_status order(const share *s, qv_step_kind first, qv_ticket ticket, qv_step_kind then) {
  if (s->streams[first] == s->streams[then]) return QV_OK;
  qv_gpu_select(s->gpu);
  return qv_step_precede(s->gpu, ticket, s->streams[then]);
}

static qv_status compute_chunk(job *j, size_t chunk) {
  seat at = seat_of(j, chunk);
  share *s = at.share;
  qv_route up = route_of(j, s, QV_STEP_UPLOAD);
  qv_cargo tables = rows_of(j->manifest.tables, &at);
  qv_ticket uploaded = 0;
  if (chunk < j->layout.gpus)
    QV_TRY(qv_cargo_upload(up, &j->manifest.shared, at.shared, &uploaded));
  if (tables.count) QV_TRY(order(s, QV_STEP_COMPUTE, at.lane->computed, QV_STEP_UPLOAD));
  QV_TRY(qv_cargo_upload(up, &tables, at.tables, &uploaded));
  QV_TRY(order(s, QV_STEP_UPLOAD, uploaded, QV_STEP_COMPUTE));
  QV_TRY(order(s, QV_STEP_DOWNLOAD, at.lane->downloaded, QV_STEP_COMPUTE));

  const qv_cuda_runner *runner = j->runner;
  if (qv_cuda_awaits_kernels(runner, j->run)) qv_step_wait(s->gpu, at.lane->computed);
  j->kernels = qv_tier_kernels(&runner->tier);
  bind(j, &at);
  qv_chunk work = {.image = runner->images[s->gpu - runner->device->gpus],
                   .workspace = s->gpu->block,
                   .workspace_bytes = j->layout.workspace_bytes,
                   .first_row = at.first_row,
                   .rows = at.rows,
                   .tables = runner->tables.data,
                   .table_count = j->run->table_count,
                   .results = runner->results.data,
                   .randomness = j->run->randomness,
                   .spare_tables = runner->tables.data + j->run->table_count};
  QV_TRY(qv_cuda_compute(runner, route_of(j, s, QV_STEP_COMPUTE), &work, j->run, j->kernels,
                         &at.lane->computed));
  s->last = at.lane->computed;
  return QV_OK;
}

static qv_status download_chunk(job *j, size_t chunk) {
  seat at = seat_of(j, chunk);
  share *s = at.share;
  qv_cargo results = rows_of(j->manifest.results, &at);
  if (!results.count) return QV_OK;
  QV_TRY(order(s, QV_STEP_COMPUTE, at.lane->computed, QV_STEP_DOWNLOAD));
  QV_TRY(qv_cargo_download(route_of(j, s, QV_STEP_DOWNLOAD), &results, at.results,
                           &at.lane->downloaded));
  s->last = at.lane->downloaded;
  return QV_OK;
}

static qv_status report(const job *j, size_t chunk) {
  const qv_run *run = j->run;
  if (!run->progress) return QV_OK;
  seat at = seat_of(j, chunk);
  qv_step_wait(at.share->gpu, at.lane->computed);
  double fraction = (double)(at.first_row + at.rows) / (double)run->inputs.rows;
  if (fraction == 1 || run->progress(run->progress_user, fraction)) return QV_OK;
  return qv_status_create(QV_CODE_CANCELLED, "the run was cancelled");
}

/* Kernels are queued a round ahead of downloads, which may keep the host busy. Chunks start in
 * order, so after a fault the rest cannot hold an earlier one. */
static qv_status deal_chunks(job *j) {
  size_t lead = j->layout.lanes * j->layout.gpus - 1;
  for (size_t chunk = 0; chunk < j->chunks + lead; chunk++) {
    if (chunk < j->chunks) QV_TRY(compute_chunk(j, chunk));
    if (chunk < lead) continue;
    QV_TRY(download_chunk(j, chunk - lead));
    QV_TRY(report(j, chunk - lead));
    if (j->fault->status && j->fault->call == j->runner->device->calls) break;
  }
  return QV_OK;
}

/* The caller's stream takes what it can, as each step to another costs microseconds. */
static void choose_streams(job *j, share *s) {
  bool is_first = s->gpu == j->runner->device->gpus;
  CUstream compute = is_first ? j->run->stream->native : s->gpu->streams[QV_STEP_COMPUTE];
  s->streams[QV_STEP_UPLOAD] = s->streams[QV_STEP_COMPUTE] = s->streams[QV_STEP_DOWNLOAD] = compute;
  if (j->layout.lanes == 1) return;
  if (j->manifest.tables.count) s->streams[QV_STEP_UPLOAD] = s->gpu->streams[QV_STEP_UPLOAD];
  if (j->manifest.results.count) s->streams[QV_STEP_DOWNLOAD] = s->gpu->streams[QV_STEP_DOWNLOAD];
}

/* Downloads follow kernels, and so need no wait of their own. */
static qv_status branch_out(job *j) {
  qv_gpu *first = j->runner->device->gpus;
  CUstream callers = j->run->stream->native;
  qv_gpu_select(first);
  for (share *s = j->shares; s < j->shares + j->share_count; s++)
    QV_TRY(qv_step_precede(s->gpu, s->gpu->last_run, callers));
  bool has_gate = false;
  for (share *s = j->shares; s < j->shares + j->share_count; s++)
    for (qv_step_kind kind = QV_STEP_UPLOAD; kind <= QV_STEP_COMPUTE; kind++) {
      if (s->streams[kind] == callers) continue;
      if (!has_gate) QV_GPU_TRY(first, "order its work", cuEventRecord(first->gate, callers));
      has_gate = true;
      QV_GPU_TRY(s->gpu, "order its work", cuStreamWaitEvent(s->streams[kind], first->gate, 0));
    }
  return QV_OK;
}

/* A GPU's last step follows all its others. */
static qv_status join(job *j) {
  CUstream callers = j->run->stream->native;
  qv_gpu_select(j->runner->device->gpus);
  for (share *s = j->shares; s < j->shares + j->share_count; s++) {
    s->gpu->last_run = s->last;
    if (s->streams[QV_STEP_DOWNLOAD] != callers) QV_TRY(qv_step_precede(s->gpu, s->last, callers));
  }
  return QV_OK;
}

/* Images come first, as finding room for one may cost a GPU its block. */
static qv_status prepare(job *j) {
  qv_cuda_runner *runner = j->runner;
  qv_cuda_device *device = runner->device;
  qv_gpu *gpus = j->manifest.home ? j->manifest.home : device->gpus;
  for (qv_gpu *gpu = gpus; gpu < gpus + (j->manifest.home ? 1 : device->gpu_count); gpu++)
    QV_TRY(qv_cuda_install(runner, gpu));
  QV_TRY(qv_layout_reserve(runner, j->run, &j->manifest, gpus, &j->layout));
  j->chunks = (j->run->inputs.rows - 1) / j->layout.chunk_rows + 1;
  for (; j->share_count < j->layout.gpus; j->share_count++) {
    share *s = &j->shares[j->share_count];
    *s = (share){.gpu = &gpus[j->share_count]};
    choose_streams(j, s);
    qv_profile *profile = qv_gpu_profile(s->gpu);
    profile->peak_gpu_bytes = QV_MAX(profile->peak_gpu_bytes, s->gpu->held_bytes);
  }
  return QV_OK;
}

static qv_status enqueue(job *j) {
  QV_TRY(prepare(j));
  if (j->manifest.reads_pinned)
    QV_TRY(qv_gpu_drain(j->runner->device->gpus, j->run->stream->native));
  QV_TRY(branch_out(j));
  QV_TRY(deal_chunks(j));
  return join(j);
}

/* What was queued before a failure may still use the caller's buffers. */
static void drain(const job *j) {
  for (share *s = j->shares; s < j->shares + j->share_count; s++)
    for (size_t i = 0; i < QV_LENGTH(s->streams); i++)
      qv_status_destroy(qv_gpu_drain(s->gpu, s->streams[i]));
}

static qv_status run_entered(qv_cuda_runner *runner, const qv_run *run) {
  qv_cuda_device *device = runner->device;
  share shares[QV_MAX_GPUS];
  job j = {.runner = runner, .run = run, .shares = shares};
  QV_TRY(qv_manifest_create(runner, run, &j.manifest));
  QV_TRY(qv_cuda_special_begin_run(runner, run));
  qv_gpu_select(device->gpus);
  bool waits = run->waits || run->progress || j.manifest.results.staged_count;
  qv_fault own = {0};
  j.fault = waits ? &own : &run->stream->fault;
  device->calls++;
  qv_status status = enqueue(&j);
  if (waits) {
    qv_staging_flush(device);
    qv_steps_wait(device, &own);
  }
  if (status || (j.fault->status && j.fault->call == device->calls)) drain(&j);
  qv_tier_end_run(&runner->tier, j.kernels);
  return qv_status_first(status, own.status);
}

qv_status qv_cuda_run(void *opaque, const qv_run *run) {
  qv_cuda_runner *runner = opaque;
  QV_TRY(qv_cuda_enter(runner->device));
  return qv_cuda_leave(runner->device, run_entered(runner, run));
}
