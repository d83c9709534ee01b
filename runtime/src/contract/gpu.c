/* Runs launches on a context's first GPU. The cargo and the arena lie in the block that the GPU's
 * runs share. */
#include "base/error.h"
#include "contract/cublas.h"
#include "cuda/module.h"

#include <stdlib.h>

#define REPORT_SECONDS 0.05

/* Enough blocks to even out tiles of unequal work. */
enum { BLOCKS_PER_MULTIPROCESSOR = 32 };

extern const char qv_fatbin_contract[];
static const qv_module_kernel kernels[] = {
    [QV_PRECISION_F64] = {qv_fatbin_contract, "qv_contract_f64"},
    [QV_PRECISION_F32] = {qv_fatbin_contract, "qv_contract_f32"}};

typedef struct state {
  qv_fault fault;
  qv_route route;
  CUdeviceptr image;
  qv_cublas *cublas;
  bool has_sought_cublas;
  double compute_seconds; /* the profile's, before the convoy */
  double queued_seconds;  /* since the last report */
} state;

static uint64_t image_bytes(const qv_contractor *c) { return c->image.count * sizeof(uint64_t); }

static qv_status install(qv_contractor *c, state *s) {
  qv_gpu *gpu = s->route.gpu;
  qv_step_wait(gpu, gpu->last_run);
  QV_TRY(qv_gpu_prepare(gpu, &kernels[c->options.precision]));
  if (s->image) return QV_OK;
  QV_TRY(qv_gpu_hold(gpu, image_bytes(c), &s->image));
  qv_status status =
      qv_cuda_finish(s->route, qv_cuda_copy_bytes(s->route, QV_STEP_UPLOAD, s->image,
                                                  (char *)c->image.data, image_bytes(c), true));
  if (status != QV_OK) qv_gpu_release(gpu, image_bytes(c), &s->image);
  return status;
}

static qv_status enter(qv_contractor *c) {
  qv_cuda_device *device = c->options.context->gpu;
  if (!c->state) {
    c->state = calloc(1, sizeof(state));
    if (!c->state) return qv_status_out_of_memory();
    device->runners++;
  }
  state *s = c->state;
  QV_TRY(qv_cuda_enter(device));
  s->route = (qv_route){device->gpus, device->gpus->streams[QV_STEP_COMPUTE], &s->fault};
  s->queued_seconds = 0;
  device->calls++;
  qv_status status = install(c, s);
  return status == QV_OK ? QV_OK : qv_cuda_leave(device, status);
}

static qv_status leave(qv_contractor *c, qv_status status) {
  const state *s = c->state;
  return qv_cuda_leave(s->route.gpu->device, qv_cuda_finish(s->route, status));
}

static bool has_library(qv_contractor *c) {
  state *s = c->state;
  if (!s->has_sought_cublas) {
    qv_trace_span span = qv_trace_begin(c->options.context->options.trace, "load cuBLAS");
    s->cublas = qv_cublas_open(s->route.stream);
    qv_gpu_profile(s->route.gpu)->load_seconds += qv_trace_end(span);
    qv_gpu_select(s->route.gpu);
  }
  s->has_sought_cublas = true;
  return s->cublas != NULL;
}

static qv_status reserve(qv_contractor *c, uint64_t arena_bytes, qv_tile_memory *out_memory) {
  const state *s = c->state;
  qv_gpu *gpu = s->route.gpu;
  uint64_t cargo_bytes = qv_gpu_align(c->cargo.count), bytes = cargo_bytes + arena_bytes;
  if (bytes > gpu->block_bytes) {
    qv_gpu_release_block(gpu);
    QV_TRY(qv_gpu_hold(gpu, bytes, &gpu->block));
    gpu->block_bytes = bytes;
  }
  qv_profile *profile = qv_gpu_profile(gpu);
  profile->peak_gpu_bytes = QV_MAX(profile->peak_gpu_bytes, gpu->held_bytes);
  *out_memory = (qv_tile_memory){s->image, gpu->block, gpu->block + cargo_bytes};
  return QV_OK;
}

/* It opens the step that holds the convoy's launches. */
static qv_status send(qv_contractor *c, size_t end) {
  state *s = c->state;
  qv_gpu *gpu = s->route.gpu;
  s->compute_seconds = qv_gpu_profile(gpu)->compute_seconds;
  QV_TRY(qv_cuda_copy_bytes(s->route, QV_STEP_UPLOAD, gpu->block, c->cargo.data, end, true));
  qv_gpu_profile(gpu)->chunks++;
  qv_step *step;
  return qv_step_begin(s->route, &step);
}

/* What is queued cannot be taken back, so the queue runs empty before it gets more. */
static qv_status report(qv_contractor *c, state *s) {
  if (!c->run->progress || s->queued_seconds < REPORT_SECONDS) return QV_OK;
  s->queued_seconds = 0;
  QV_TRY(qv_gpu_drain(s->route.gpu, s->route.stream));
  return qv_contractor_report(c, 0);
}

static qv_status run_launch(qv_contractor *c, const qv_tile_launch *launch) {
  state *s = c->state;
  qv_gpu *gpu = s->route.gpu;
  QV_TRY(report(c, s));
  qv_gpu_select(gpu); /* a callback may have used CUDA */
  s->queued_seconds += c->device->launch_seconds +
                       launch->cycles / c->device->cycles_per_second / gpu->card.multiprocessors;
  if (launch->product) return qv_cublas_multiply(s->cublas, launch, c->options.precision);
  uint64_t most = (uint64_t)gpu->card.multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
  qv_gpu_grid grid = {(uint32_t)QV_MIN(launch->wave.task_count, most), 1U << QV_TILE_THREAD_BITS,
                      (uint32_t)launch->tile_bytes};
  return qv_gpu_launch(s->route, &kernels[c->options.precision], grid, &launch->wave);
}

static qv_status fetch(qv_contractor *c, size_t begin, double *out_seconds) {
  state *s = c->state;
  qv_gpu *gpu = s->route.gpu;
  QV_TRY(qv_step_end(s->route, QV_STEP_COMPUTE, &gpu->last_run));
  QV_TRY(qv_cuda_finish(s->route,
                        qv_cuda_copy_bytes(s->route, QV_STEP_DOWNLOAD, gpu->block + begin,
                                           c->cargo.data + begin, c->cargo.count - begin, true)));
  *out_seconds = qv_gpu_profile(gpu)->compute_seconds - s->compute_seconds;
  s->queued_seconds = 0;
  return QV_OK;
}

static void close_state(qv_contractor *c) {
  state *s = c->state;
  qv_cuda_device *device = c->options.context->gpu;
  device->runners--;
  if (qv_cuda_try_enter(device)) {
    qv_cublas_close(s->cublas);
    qv_gpu_release(device->gpus, image_bytes(c), &s->image);
    for (size_t i = 0; i < device->gpu_count && !device->runners; i++)
      qv_gpu_release_block(&device->gpus[i]);
    qv_cuda_leave(device, QV_OK);
  }
  free(s);
}

static const qv_tile_device calls = {
    .cycles_per_second = 1.7e9,
    .launch_seconds = 6e-6,
    .arena_bytes = 256 << 20,
    .cargo_bytes = 16 << 20,
    .enter = enter,
    .leave = leave,
    .has_library = has_library,
    .reserve = reserve,
    .send = send,
    .launch = run_launch,
    .fetch = fetch,
    .close = close_state,
};

const qv_tile_device *const qv_gpu_tile_device = &calls;
