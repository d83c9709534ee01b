/* Starts a context's GPUs, on the caller's thread or behind it, and guards every way in. */
#include "base/error.h"
#include "cuda/gpu.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* This many keep up with the bus, and more were measured to be slower. */
enum { MAX_COPIERS = 8 };

static qv_status choose_gpus(uint64_t wanted, int present, uint64_t *out_gpus) {
  uint64_t all = present >= QV_MAX_GPUS ? UINT64_MAX : QV_BIT(present) - 1;
  *out_gpus = wanted == QV_ALL_GPUS ? all : wanted;
  if (!(*out_gpus & ~all)) return QV_OK;
  return qv_status_create(QV_CODE_UNAVAILABLE,
                          "there is no GPU %d; the CUDA driver finds %d, numbered from 0",
                          __builtin_ctzll(*out_gpus & ~all), present);
}

static uint64_t take_share(const qv_context *context, uint64_t gpus) {
  uint32_t rank = context->options.local_rank, ranks = context->options.local_ranks;
  if (ranks < 2) return gpus;
  uint32_t count = (uint32_t)__builtin_popcountll(gpus);
  uint32_t period = context->may_pick_gpu ? count : QV_MIN(count, ranks);
  uint64_t share = 0;
  for (uint32_t turn = 0; gpus; gpus &= gpus - 1, turn++)
    if (turn % period == rank % period) share |= gpus & -gpus;
  return share;
}

static qv_status open_gpus(qv_cuda_device *device, uint64_t gpus) {
  device->gpus = calloc((size_t)__builtin_popcountll(gpus), sizeof *device->gpus);
  if (!device->gpus) return qv_status_out_of_memory();
  for (; gpus; gpus &= gpus - 1) {
    qv_gpu *gpu = &device->gpus[device->gpu_count++];
    QV_TRY(qv_gpu_open(gpu, device, __builtin_ctzll(gpus)));
    if (gpu == device->gpus) device->card = gpu->card;
    device->card.shared_bytes = QV_MIN(device->card.shared_bytes, gpu->card.shared_bytes);
  }
  return qv_staging_create(device);
}

static qv_status load_and_open(qv_cuda_device *device) {
  int present;
  uint64_t gpus;
  QV_TRY(qv_driver_load(&device->driver, &present));
  QV_TRY(choose_gpus(device->context->gpus, present, &gpus));
  (void)device->driver.cuCtxGetCurrent(&device->callers_context);
  return qv_cuda_leave(device, open_gpus(device, take_share(device->context, gpus)));
}

/* Of the context, it reads only options that no longer change. */
static void *start(void *opaque) {
  qv_cuda_device *device = opaque;
  qv_trace_span span = qv_trace_begin(device->context->options.trace, "start CUDA");
  device->start_status = load_and_open(device);
  device->start_seconds = qv_trace_end(span);
  return NULL;
}

static void count_start(qv_cuda_device *device, double waited) {
  qv_context *context = device->context;
  context->profile.start_seconds += device->start_seconds;
  context->profile.start_wait_seconds += waited;
  if (device->start_status == QV_OK)
    context->stream.native = device->gpus->streams[QV_STEP_COMPUTE];
}

static bool start_behind(qv_cuda_device *device) {
  /* Signals are for the program's own threads. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  device->is_starting = pthread_create(&device->starter, NULL, start, device) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return device->is_starting;
}

static void finish_starting(qv_cuda_device *device) {
  if (!device->is_starting) return;
  qv_trace_span span = qv_trace_begin(device->context->options.trace, "wait for CUDA to start");
  pthread_join(device->starter, NULL);
  device->is_starting = false;
  count_start(device, qv_trace_end(span));
}

qv_status qv_cuda_open_device(qv_context *context, void **out_device) {
  qv_cuda_device *device = calloc(1, sizeof *device);
  if (!device) return qv_status_out_of_memory();
  device->context = context;
  device->process = getpid();
  device->copiers = qv_pool_create(QV_MIN(context->options.threads, MAX_COPIERS));
  qv_status status = device->copiers ? QV_OK : qv_status_out_of_memory();
  bool is_behind =
      context->options.starts_in_background && context->options.device == QV_DEVICE_CUDA;
  if (status == QV_OK && !(is_behind && start_behind(device))) {
    start(device);
    count_start(device, device->start_seconds);
    status = device->start_status;
    device->start_status = QV_OK;
  }
  if (status == QV_OK)
    *out_device = device;
  else
    qv_cuda_close_device(device);
  return status;
}

static void close_gpus(qv_cuda_device *device) {
  finish_starting(device);
  if (!device->gpu_count) return;
  (void)device->driver.cuCtxGetCurrent(&device->callers_context);
  qv_steps_wait(device, NULL);
  if (device->staging) {
    qv_gpu_select(device->gpus);
    (void)device->driver.cuMemFreeHost(device->staging);
  }
  for (size_t i = 0; i < device->gpu_count; i++) qv_gpu_close(&device->gpus[i]);
  (void)device->driver.cuCtxSetCurrent(device->callers_context);
}

void qv_cuda_close_device(void *opaque) {
  qv_cuda_device *device = opaque;
  if (device->process == getpid()) close_gpus(device);
  qv_status_destroy(device->start_status);
  qv_pool_destroy(device->copiers);
  free(device->gpus);
  free(device);
}

qv_status qv_cuda_enter(qv_cuda_device *device) {
  if (device->process != getpid())
    return qv_status_create(QV_CODE_UNAVAILABLE,
                            "CUDA does not work after a fork; start workers as new programs, or "
                            "fork before creating a context");
  finish_starting(device);
  if (device->start_status)
    return qv_status_create(qv_status_code(device->start_status), "%s",
                            qv_status_message(device->start_status));
  QV_GPU_TRY(device->gpus, "be selected", cuCtxGetCurrent(&device->callers_context));
  qv_gpu_select(device->gpus);
  return QV_OK;
}

bool qv_cuda_try_enter(qv_cuda_device *device) {
  qv_status status = qv_cuda_enter(device);
  bool entered = status == QV_OK;
  qv_status_destroy(status);
  return entered;
}

qv_status qv_cuda_leave(qv_cuda_device *device, qv_status status) {
  (void)device->driver.cuCtxSetCurrent(device->callers_context);
  return status;
}
