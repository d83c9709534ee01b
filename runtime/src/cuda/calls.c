/* The caller's own streams, events and buffers. All of them belong to the first GPU. */
#include "base/error.h"
#include "cuda/gpu.h"

#include <string.h>

/* Returns from the function with the status of one call on the first GPU. */
#define RETURN_CALL(device, action, call)                                                          \
  do {                                                                                             \
    QV_TRY(qv_cuda_enter(device));                                                                 \
    return qv_cuda_leave((device), qv_gpu_status((device)->gpus, (device)->driver.call, action));  \
  } while (0)

static qv_status start(void *opaque) {
  QV_TRY(qv_cuda_enter(opaque));
  return qv_cuda_leave(opaque, QV_OK);
}

static bool describe(const void *opaque, size_t index, qv_gpu_info *out_info) {
  const qv_cuda_device *device = opaque;
  if (index < device->gpu_count) *out_info = device->gpus[index].info;
  return index < device->gpu_count;
}

static qv_gpu_traits traits(const void *opaque) {
  const qv_cuda_device *device = opaque;
  qv_gpu_traits sum = {.memory_bytes = UINT64_MAX, .f64_slowdown = 1};
  for (const qv_gpu *gpu = device->gpus; gpu < device->gpus + device->gpu_count; gpu++) {
    sum.multiprocessors += gpu->info.multiprocessors;
    sum.f64_slowdown = QV_MAX(sum.f64_slowdown, gpu->f64_slowdown);
    sum.memory_bytes = QV_MIN(sum.memory_bytes, gpu->info.memory_bytes);
  }
  return sum;
}

static qv_status allocate(void *opaque, qv_memory_kind kind, size_t bytes, void **out_data) {
  qv_cuda_device *device = opaque;
  if (kind == QV_MEMORY_PINNED)
    RETURN_CALL(device, "pin that much memory",
                cuMemHostAlloc(out_data, bytes, CU_MEMHOSTALLOC_PORTABLE));
  QV_TRY(qv_cuda_enter(device));
  CUdeviceptr address = 0;
  qv_status status = qv_gpu_allocate(device->gpus, bytes, &address);
  *out_data = qv_gpu_pointer(address);
  return qv_cuda_leave(device, status);
}

static void release(void *opaque, qv_memory_kind kind, void *data) {
  qv_cuda_device *device = opaque;
  if (!qv_cuda_try_enter(device)) return;
  qv_steps_wait(device, NULL);
  (void)(kind == QV_MEMORY_PINNED ? device->driver.cuMemFreeHost(data)
                                  : device->driver.cuMemFree((uintptr_t)data));
  qv_cuda_leave(device, QV_OK);
}

static bool holds(void *opaque, const void *data) {
  if (!qv_cuda_try_enter(opaque)) return false;
  qv_place place = QV_PLACE_ORDINARY;
  int gpu;
  qv_status_destroy(qv_cuda_leave(opaque, qv_cuda_locate(opaque, data, 1, &place, &gpu)));
  return place == QV_PLACE_DEVICE;
}

static qv_status copy_on_device(qv_route route, char *to, const char *from, size_t bytes) {
  qv_step *step;
  qv_ticket ticket;
  QV_TRY(qv_step_begin(route, &step));
  QV_GPU_TRY(route.gpu, "copy", cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, route.stream));
  return qv_step_end(route, QV_STEP_DEVICE_COPY, &ticket);
}

static qv_status copy_entered(qv_cuda_device *device, char *to, const char *from, size_t bytes,
                              qv_stream *stream, bool waits) {
  qv_place target, source;
  int gpu;
  QV_TRY(qv_cuda_locate(device, to, bytes, &target, &gpu));
  QV_TRY(qv_cuda_locate(device, from, bytes, &source, &gpu));
  if (target != QV_PLACE_DEVICE && source != QV_PLACE_DEVICE) {
    QV_TRY(qv_gpu_drain(device->gpus, stream->native));
    memmove(to, from, bytes);
    return QV_OK;
  }
  qv_fault own = {0};
  waits = waits || target == QV_PLACE_ORDINARY;
  qv_route route = {device->gpus, stream->native, waits ? &own : &stream->fault};
  device->calls++;
  qv_status status;
  if (target == source)
    status = copy_on_device(route, to, from, bytes);
  else if (target == QV_PLACE_DEVICE)
    status = qv_cuda_copy_bytes(route, QV_STEP_UPLOAD, (uintptr_t)to, (char *)from, bytes,
                                source == QV_PLACE_ORDINARY);
  else
    status = qv_cuda_copy_bytes(route, QV_STEP_DOWNLOAD, (uintptr_t)from, to, bytes,
                                target == QV_PLACE_ORDINARY);
  route.fault = &own;
  return waits || status ? qv_cuda_finish(route, status) : QV_OK;
}

static qv_status copy(void *opaque, void *to, const void *from, size_t bytes, qv_stream *stream,
                      bool waits) {
  QV_TRY(qv_cuda_enter(opaque));
  return qv_cuda_leave(opaque, copy_entered(opaque, to, from, bytes, stream, waits));
}

static qv_status check_stream(const qv_gpu *gpu, CUstream stream) {
  CUcontext context;
  QV_GPU_TRY(gpu, "use that stream", cuStreamGetCtx(stream, &context));
  QV_REQUIRE(context == gpu->context, "the stream is not of the primary context of GPU %d",
             gpu->info.number);
  /* Another thread that waited for it would wait for its own. */
  QV_REQUIRE(stream != CU_STREAM_PER_THREAD,
             "CUDA's per-thread default stream differs between threads; create a stream");
  return QV_OK;
}

static qv_status open_stream(void *opaque, qv_stream *stream) {
  qv_cuda_device *device = opaque;
  if (!stream->is_borrowed)
    RETURN_CALL(device, "create a stream",
                cuStreamCreate((CUstream *)&stream->native, CU_STREAM_DEFAULT));
  QV_TRY(qv_cuda_enter(device));
  return qv_cuda_leave(device, check_stream(device->gpus, stream->native));
}

static void close_stream(void *opaque, qv_stream *stream) {
  qv_cuda_device *device = opaque;
  if (!qv_cuda_try_enter(device)) return;
  qv_steps_wait(device, &stream->fault);
  if (!stream->is_borrowed) (void)device->driver.cuStreamDestroy(stream->native);
  qv_cuda_leave(device, QV_OK);
}

static qv_status open_event(void *opaque, void **out_event) {
  qv_cuda_device *device = opaque;
  RETURN_CALL(device, "create an event", cuEventCreate((CUevent *)out_event, CU_EVENT_DEFAULT));
}

static void close_event(void *opaque, void *event) {
  qv_cuda_device *device = opaque;
  if (!qv_cuda_try_enter(device)) return;
  (void)device->driver.cuEventDestroy(event);
  qv_cuda_leave(device, QV_OK);
}

static qv_status record(void *opaque, void *event, void *stream) {
  qv_cuda_device *device = opaque;
  RETURN_CALL(device, "record an event", cuEventRecord(event, stream));
}

static qv_status wait_for(void *opaque, void *stream, void *event) {
  qv_cuda_device *device = opaque;
  RETURN_CALL(device, "order its work", cuStreamWaitEvent(stream, event, 0));
}

static qv_status query(void *opaque, void *event, bool *out_happened) {
  qv_cuda_device *device = opaque;
  QV_TRY(qv_cuda_enter(device));
  CUresult result = device->driver.cuEventQuery(event);
  *out_happened = result == CUDA_SUCCESS;
  if (result == CUDA_ERROR_NOT_READY) result = CUDA_SUCCESS;
  return qv_cuda_leave(device, qv_gpu_status(device->gpus, result, "finish its work"));
}

static qv_status milliseconds_between(void *opaque, void *first, void *second, float *out) {
  qv_cuda_device *device = opaque;
  RETURN_CALL(device, "time two events", cuEventElapsedTime(out, first, second));
}

static qv_status block(const void *opaque, void *stream, void *event) {
  const qv_cuda_device *device = opaque;
  const qv_driver *driver = &device->driver;
  CUcontext callers;
  QV_GPU_TRY(device->gpus, "be selected", cuCtxGetCurrent(&callers));
  qv_gpu_select(device->gpus);
  CUresult result = event ? driver->cuEventSynchronize(event) : driver->cuStreamSynchronize(stream);
  (void)driver->cuCtxSetCurrent(callers);
  return qv_gpu_status(device->gpus, result, "finish its work");
}

static void collect(void *opaque, bool waits) {
  qv_cuda_device *device = opaque;
  if (device->is_starting || !qv_cuda_try_enter(device)) return;
  if (waits)
    qv_steps_wait(device, NULL);
  else
    qv_steps_collect(device);
  qv_cuda_leave(device, QV_OK);
}

static const qv_gpu_calls calls = {
    .may_be_present = qv_driver_may_be_present,
    .find_owner = qv_cuda_find_owner,
    .start = start,
    .describe = describe,
    .traits = traits,
    .allocate = allocate,
    .release = release,
    .holds = holds,
    .copy = copy,
    .open_stream = open_stream,
    .close_stream = close_stream,
    .open_event = open_event,
    .close_event = close_event,
    .record = record,
    .wait_for = wait_for,
    .query = query,
    .milliseconds_between = milliseconds_between,
    .block = block,
    .collect = collect,
};

static qv_geometry geometry(const void *opaque, qv_precision precision) {
  return qv_engine_geometry(&((const qv_cuda_device *)opaque)->card, precision);
}

static const qv_backend backend = {
    .device = QV_DEVICE_CUDA,
    .open_device = qv_cuda_open_device,
    .close_device = qv_cuda_close_device,
    .geometry = geometry,
    .create_runner = qv_cuda_create_runner,
    .destroy_runner = qv_cuda_destroy_runner,
    .limit_memory = qv_cuda_limit_memory,
    .run = qv_cuda_run,
    .gpu = &calls,
};

const qv_backend *const qv_cuda_backend = &backend;
