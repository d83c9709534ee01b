/* Device memory. Runs take turns, so each GPU has one block for all of them, which only grows. This
 * cuts a run into chunks that fit it. */
#include "base/error.h"
#include "cuda/gpu.h"

#include <math.h>

enum { MIN_CHUNK_BYTES = 1 << 20, MAX_CHUNK_BYTES = 128 << 20 };

/* The bus's bytes a second, and what each pass of a chunk loses while the GPU fills and drains. */
#define BUS_BYTES 50e9
#define PASS_SECONDS 25e-6

/* Between two reports of progress. */
#define REPORT_SECONDS 0.05

/* Of the free memory, this part is left to the driver, which loads kernels into it. */
#define SPARE_SHARE (1.0 / 64)

static qv_status out_of_memory(const qv_gpu *gpu, uint64_t bytes) {
  size_t free_bytes = 0, total;
  (void)gpu->driver->cuMemGetInfo(&free_bytes, &total);
  return qv_status_create(QV_CODE_OUT_OF_MEMORY, "GPU %d has no room for %s; %s of its %s are free",
                          gpu->info.number, qv_size_format((double)bytes).text,
                          qv_size_format((double)free_bytes).text,
                          qv_size_format((double)gpu->info.memory_bytes).text);
}

qv_status qv_gpu_allocate(qv_gpu *gpu, uint64_t bytes, CUdeviceptr *out_address) {
  CUdeviceptr address;
  qv_gpu_select(gpu);
  CUresult result = gpu->driver->cuMemAlloc(&address, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY && gpu->block) {
    qv_gpu_release_block(gpu);
    result = gpu->driver->cuMemAlloc(&address, bytes);
  }
  if (result == CUDA_SUCCESS) *out_address = address;
  return result == CUDA_ERROR_OUT_OF_MEMORY ? out_of_memory(gpu, bytes)
                                            : qv_gpu_status(gpu, result, "allocate memory");
}

qv_status qv_gpu_hold(qv_gpu *gpu, uint64_t bytes, CUdeviceptr *out_address) {
  qv_profile *profile = qv_gpu_profile(gpu);
  qv_trace_span span = qv_trace_begin(gpu->device->context->options.trace, "allocate");
  qv_status status = qv_gpu_allocate(gpu, bytes, out_address);
  qv_trace_end(span);
  QV_TRY(status);
  gpu->held_bytes += bytes;
  profile->allocations++;
  return QV_OK;
}

void qv_gpu_release(qv_gpu *gpu, uint64_t bytes, CUdeviceptr *address) {
  if (!*address) return;
  qv_step_wait(gpu, gpu->last_run);
  qv_gpu_select(gpu);
  (void)gpu->driver->cuMemFree(*address);
  gpu->held_bytes -= bytes;
  *address = 0;
}

void qv_gpu_release_block(qv_gpu *gpu) {
  qv_gpu_release(gpu, gpu->block_bytes, &gpu->block);
  gpu->block_bytes = 0;
}

typedef struct fitting {
  const qv_cuda_runner *runner;
  const qv_manifest *manifest;
  size_t rows, gpus; /* at most */
  size_t chunk_rows, rows_in_flight, lanes;
} fitting;

static size_t divide_up(size_t a, size_t b) { return a / b + (a % b != 0); }

static size_t crossing_row_bytes(const qv_manifest *manifest) {
  size_t bytes = 0;
  for (size_t i = 0; i < manifest->tables.count; i++)
    bytes += manifest->tables.operands[i].row_bytes;
  for (size_t i = 0; i < manifest->results.count; i++)
    bytes += manifest->results.operands[i].row_bytes;
  return bytes;
}

/* One chunk's copies overlap nothing, and every chunk loses some time. This balances the two. */
static size_t best_chunk_count(const qv_plan *plan, double bytes) {
  return (size_t)sqrt(bytes / BUS_BYTES / (PASS_SECONDS * (double)plan->pass_count)) + 1;
}

static size_t wanted_chunk_rows(const fitting *f, bool reports) {
  const qv_engine_info *info = &f->runner->info;
  size_t share = divide_up(f->rows, f->gpus), rows = share;
  size_t row_bytes = crossing_row_bytes(f->manifest);
  if (row_bytes) {
    size_t chunks = best_chunk_count(f->runner->plan, (double)share * (double)row_bytes);
    rows = QV_MAX(divide_up(share, chunks), MIN_CHUNK_BYTES / row_bytes);
    rows = QV_MIN(QV_MIN(rows, share), MAX_CHUNK_BYTES / row_bytes);
  }
  if (reports) rows = (size_t)fmin((double)rows, REPORT_SECONDS / info->row_seconds);
  return QV_MIN(divide_up(QV_MAX(rows, 1), info->row_multiple) * info->row_multiple, f->rows);
}

static qv_layout layout_of(const fitting *f) {
  size_t chunks = divide_up(f->rows, f->chunk_rows), gpus = QV_MIN(f->gpus, chunks);
  uint64_t workspace =
      qv_engine_workspace_bytes(f->runner->engine, QV_MIN(f->rows_in_flight, f->chunk_rows));
  return (qv_layout){.chunk_rows = f->chunk_rows,
                     .gpus = gpus,
                     .lanes = chunks > gpus ? f->lanes : 1,
                     .workspace_bytes = qv_gpu_align(QV_MIN(workspace, UINT64_MAX / 2)),
                     .shared_bytes = qv_cargo_bytes(&f->manifest->shared, 1),
                     .table_bytes = qv_cargo_bytes(&f->manifest->tables, f->chunk_rows),
                     .result_bytes = qv_cargo_bytes(&f->manifest->results, f->chunk_rows)};
}

static double lane_bytes(const qv_layout *layout) {
  return (double)layout->lanes * ((double)layout->table_bytes + (double)layout->result_bytes);
}

static double total_bytes(const qv_layout *layout) {
  return (double)layout->workspace_bytes + (double)layout->shared_bytes + lane_bytes(layout);
}

static size_t halve(size_t rows, size_t multiple) {
  return rows / 2 >= multiple ? rows / 2 / multiple * multiple : rows / 2;
}

/* Takes from the larger part, and gives up the overlap last. False if nothing is left to give. */
static bool shrink(fitting *f) {
  qv_layout layout = layout_of(f);
  size_t multiple = f->runner->info.row_multiple;
  f->rows_in_flight = QV_MIN(f->rows_in_flight, f->chunk_rows);
  if (f->rows_in_flight > 1 && (double)layout.workspace_bytes > lane_bytes(&layout))
    f->rows_in_flight = halve(f->rows_in_flight, multiple);
  else if (f->chunk_rows > 1 && lane_bytes(&layout) > 0)
    f->chunk_rows = halve(f->chunk_rows, multiple);
  else if (layout.lanes > 1)
    f->lanes = 1;
  else
    return false;
  return true;
}

static bool fit(fitting *f, double bytes, qv_layout *out_layout) {
  for (*out_layout = layout_of(f); total_bytes(out_layout) > bytes; *out_layout = layout_of(f))
    if (!shrink(f)) return false;
  return true;
}

/* If even the least layout passes what is free, asking for it gives the error. */
static qv_status fit_free_memory(fitting *f, qv_gpu *gpu, qv_layout *layout) {
  if (total_bytes(layout) <= (double)gpu->block_bytes) return QV_OK;
  size_t free_bytes, total;
  qv_gpu_select(gpu);
  QV_GPU_TRY(gpu, "say what memory is free", cuMemGetInfo(&free_bytes, &total));
  gpu->room = (double)(free_bytes + gpu->block_bytes);
  double usable = gpu->room * (1 - SPARE_SHARE);
  /* Asking again is of no use until more is free. */
  if (gpu->block && usable <= gpu->refused_room) usable = 0;
  (void)fit(f, fmax(usable, (double)gpu->block_bytes), layout);
  return QV_OK;
}

/* Another process may have taken what was free, or it may lie in parts. */
static qv_status grow_block(fitting *f, qv_gpu *gpu, qv_layout *layout) {
  if (total_bytes(layout) > (double)gpu->block_bytes) gpu->refused_room = 0;
  while (total_bytes(layout) > (double)gpu->block_bytes) {
    uint64_t bytes = (uint64_t)total_bytes(layout);
    qv_gpu_release_block(gpu);
    qv_status status = qv_gpu_hold(gpu, bytes, &gpu->block);
    if (status == QV_OK) {
      gpu->block_bytes = bytes;
      break;
    }
    if (qv_status_code(status) != QV_CODE_OUT_OF_MEMORY) return status;
    (void)fit(f, (double)bytes / 2, layout);
    if (total_bytes(layout) >= (double)bytes) return status;
    gpu->refused_room = gpu->room;
    qv_status_destroy(status);
  }
  return QV_OK;
}

qv_status qv_layout_reserve(const qv_cuda_runner *runner, const qv_run *run,
                            const qv_manifest *manifest, qv_gpu *gpus, qv_layout *out_layout) {
  fitting f = {.runner = runner,
               .manifest = manifest,
               .rows = run->inputs.rows,
               .gpus = manifest->home ? 1 : runner->device->gpu_count,
               .rows_in_flight = runner->info.rows_in_flight,
               .lanes = runner->device->context->options.synchronous ? 1 : 2};
  f.chunk_rows = wanted_chunk_rows(&f, run->progress || qv_cuda_awaits_kernels(runner, run));
  double limit = (double)runner->device->context->options.gpu_memory_limit;
  double image_bytes = (double)runner->info.image_bytes;
  if (!fit(&f, limit - image_bytes, out_layout))
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY, "one row with its results takes %s on a GPU, and the limit is %s",
        qv_size_format(total_bytes(out_layout) + image_bytes).text, qv_size_format(limit).text);
  /* Smaller chunks may bring in more GPUs, whose blocks the loop then reaches too. */
  for (size_t i = 0; i < out_layout->gpus; i++) {
    QV_TRY(fit_free_memory(&f, &gpus[i], out_layout));
    QV_TRY(grow_block(&f, &gpus[i], out_layout));
  }
  return QV_OK;
}
