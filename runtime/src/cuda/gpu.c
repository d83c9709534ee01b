/* Opens one GPU: its primary context, which other CUDA libraries share, its streams and events, and
 * the module whose kernels load as runs need them. */
#include "cuda/gpu.h"

#include "base/error.h"
#include "cuda/module.h"

enum { OLDEST_CAPABILITY = 80 };

static qv_status describe(qv_gpu *gpu) {
  const char *action = "describe itself";
  qv_gpu_info *info = &gpu->info;
  int major, minor, shared_bytes, cache_bytes;
  const struct {
    CUdevice_attribute attribute;
    int *value;
  } wanted[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &info->multiprocessors},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &shared_bytes},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &cache_bytes},
      {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, &gpu->f64_slowdown},
  };
  size_t memory_bytes;
  QV_GPU_TRY(gpu, action, cuDeviceGet(&gpu->handle, info->number));
  QV_GPU_TRY(gpu, action, cuDeviceGetName(info->name, sizeof info->name, gpu->handle));
  QV_GPU_TRY(gpu, action, cuDeviceTotalMem(&memory_bytes, gpu->handle));
  for (size_t i = 0; i < QV_LENGTH(wanted); i++)
    QV_GPU_TRY(gpu, action,
               cuDeviceGetAttribute(wanted[i].value, wanted[i].attribute, gpu->handle));
  info->compute_capability = 10 * major + minor;
  info->driver_version = gpu->driver->version;
  info->memory_bytes = memory_bytes;
  gpu->card = (qv_card){.multiprocessors = info->multiprocessors,
                        .shared_bytes = (size_t)shared_bytes,
                        .cache_bytes = (size_t)cache_bytes};
  if (info->compute_capability >= OLDEST_CAPABILITY) return QV_OK;
  return qv_status_create(QV_CODE_UNAVAILABLE,
                          "GPU %d (%s) is sm_%d, and the kernels need sm_%d or later; use the CPU",
                          info->number, info->name, info->compute_capability, OLDEST_CAPABILITY);
}

static qv_status create_events(qv_gpu *gpu) {
  const char *action = "create an event";
  QV_GPU_TRY(gpu, action, cuEventCreate(&gpu->gate, CU_EVENT_DISABLE_TIMING));
  QV_GPU_TRY(gpu, action, cuEventCreate(&gpu->anchor, CU_EVENT_DEFAULT));
  for (qv_step *step = gpu->steps; step < gpu->steps + QV_MAX_STEPS; step++) {
    QV_GPU_TRY(gpu, action, cuEventCreate(&step->begin, CU_EVENT_DEFAULT));
    QV_GPU_TRY(gpu, action, cuEventCreate(&step->end, CU_EVENT_DEFAULT));
  }
  return QV_OK;
}

qv_status qv_gpu_open(qv_gpu *gpu, qv_cuda_device *device, int number) {
  *gpu = (qv_gpu){
      .device = device, .driver = &device->driver, .info.number = number, .oldest = 1, .next = 1};
  QV_TRY(describe(gpu));
  CUcontext context;
  QV_GPU_TRY(gpu, "start", cuDevicePrimaryCtxRetain(&context, gpu->handle));
  gpu->context = context;
  QV_GPU_TRY(gpu, "start", cuCtxSetCurrent(context));
  QV_GPU_TRY(gpu, "load the kernels", cuModuleLoadData(&gpu->module, qv_engine_fatbin()));
  /* Runs follow the legacy default stream, on which other libraries fill their arrays. */
  for (qv_step_kind kind = QV_STEP_UPLOAD; kind <= QV_STEP_DOWNLOAD; kind++)
    QV_GPU_TRY(gpu, "create a stream",
               cuStreamCreate(&gpu->streams[kind], kind == QV_STEP_COMPUTE
                                                       ? CU_STREAM_DEFAULT
                                                       : CU_STREAM_NON_BLOCKING));
  /* A kernel touches its word only at a fault, so a good run needs no copy to learn that it was. */
  QV_GPU_TRY(gpu, "pin memory",
             cuMemHostAlloc((void **)&gpu->fault_words, QV_MAX_STEPS * sizeof(uint64_t[2]),
                            CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
  return create_events(gpu);
}

static void destroy_event(const qv_gpu *gpu, CUevent event) {
  if (event) (void)gpu->driver->cuEventDestroy(event);
}

void qv_gpu_close(qv_gpu *gpu) {
  const qv_driver *driver = gpu->driver;
  if (!gpu->context) return;
  qv_gpu_select(gpu);
  qv_gpu_release_block(gpu);
  for (qv_step *step = gpu->steps; step < gpu->steps + QV_MAX_STEPS; step++) {
    destroy_event(gpu, step->begin);
    destroy_event(gpu, step->end);
  }
  destroy_event(gpu, gpu->gate);
  destroy_event(gpu, gpu->anchor);
  for (size_t i = 0; i < QV_LENGTH(gpu->streams); i++)
    if (gpu->streams[i]) (void)driver->cuStreamDestroy(gpu->streams[i]);
  if (gpu->fault_words) (void)driver->cuMemFreeHost(gpu->fault_words);
  if (gpu->codec_board) (void)driver->cuMemFree(gpu->codec_board);
  qv_gpu_unload_modules(gpu);
  if (gpu->module) (void)driver->cuModuleUnload(gpu->module);
  (void)driver->cuDevicePrimaryCtxRelease(gpu->handle);
}

qv_status qv_gpu_find_kernel(qv_gpu *gpu, CUmodule module, const char *name,
                             CUfunction *out_function) {
  const char *action = "load a kernel";
  CUfunction function;
  QV_GPU_TRY(gpu, action, cuModuleGetFunction(&function, module, name));
  QV_GPU_TRY(gpu, action,
             cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                (int)gpu->card.shared_bytes));
  *out_function = function;
  qv_gpu_profile(gpu)->kernel_loads++;
  return QV_OK;
}

qv_status qv_gpu_load_kernel(qv_gpu *gpu, int kernel) {
  if (gpu->kernels[kernel]) return QV_OK;
  qv_trace_span span = qv_trace_begin(gpu->device->context->options.trace, "load a kernel");
  qv_status status =
      qv_gpu_find_kernel(gpu, gpu->module, qv_engine_kernel_name(kernel), &gpu->kernels[kernel]);
  qv_gpu_profile(gpu)->load_seconds += qv_trace_end(span);
  return status;
}
