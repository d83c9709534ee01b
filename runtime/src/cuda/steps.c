/* Keeps track of the work in flight. A step's first event follows all that the step waits for, so
 * the time to its second is the step's own. */
#include "base/error.h"
#include "codec/codec.h"
#include "cuda/gpu.h"

#include <stdio.h>

/* The driver gives times as floats, which lose microseconds after some seconds. */
#define ANCHOR_LIFE_SECONDS 1.0

static const char *const step_names[] = {
    [QV_STEP_UPLOAD] = "upload",     [QV_STEP_COMPUTE] = "compute",
    [QV_STEP_DOWNLOAD] = "download", [QV_STEP_DEVICE_COPY] = "copy",
    [QV_STEP_COMPRESS] = "compress", [QV_STEP_DECOMPRESS] = "decompress",
    [QV_STEP_SURVEY] = "survey"};

static qv_trace *trace_of(const qv_gpu *gpu) { return gpu->device->context->options.trace; }

/* NULL once it is settled. */
static qv_step *find_pending(qv_gpu *gpu, qv_ticket ticket) {
  qv_step *step = &gpu->steps[ticket % QV_MAX_STEPS];
  return ticket >= gpu->oldest && step->fault ? step : NULL;
}

uint64_t *qv_step_fault_word(const qv_gpu *gpu, const qv_step *step) {
  return &gpu->fault_words[2 * (step - gpu->steps)];
}

/* GPUs finish in any order, so a later report may name an earlier row. */
static void report(const qv_step *step, uint64_t word, qv_status status) {
  qv_fault *fault = step->fault;
  if (fault->status &&
      (fault->call == step->call ? fault->word <= word : fault->call < step->call)) {
    qv_status_destroy(status);
    return;
  }
  qv_status_destroy(fault->status);
  *fault = (qv_fault){status, step->call, word};
}

static void add_to_trace(const qv_gpu *gpu, const qv_step *step, double seconds) {
  float milliseconds;
  if (!trace_of(gpu) ||
      gpu->driver->cuEventElapsedTime(&milliseconds, gpu->anchor, step->begin) != CUDA_SUCCESS)
    return;
  char track[32];
  (void)snprintf(track, sizeof track, "GPU %d %s", gpu->info.number, step_names[step->kind]);
  double start = gpu->anchor_time + 1e-3 * milliseconds;
  qv_trace_add(trace_of(gpu), track, step_names[step->kind], start, start + seconds);
}

static void account(const qv_gpu *gpu, const qv_step *step) {
  qv_profile *profile = qv_gpu_profile(gpu);
  float milliseconds = 0;
  (void)gpu->driver->cuEventElapsedTime(&milliseconds, step->begin, step->end);
  double seconds = 1e-3 * milliseconds;
  add_to_trace(gpu, step, seconds);
  if (step->kind == QV_STEP_COMPUTE) {
    profile->compute_seconds += seconds;
    uint64_t word = *qv_step_fault_word(gpu, step);
    if (word != QV_NO_FAULT) report(step, word, qv_engine_blame(step->engine, word));
  } else if (step->kind == QV_STEP_COMPRESS || step->kind == QV_STEP_DECOMPRESS) {
    const uint64_t *words = qv_step_fault_word(gpu, step);
    qv_codec_count(step->kind == QV_STEP_COMPRESS ? &profile->compress : &profile->decompress,
                   step->bytes, words[1], seconds);
    if (words[0] != QV_NO_FAULT) report(step, words[0], qv_codec_blame(words[0]));
  } else if (step->kind == QV_STEP_SURVEY) {
    profile->compress.seconds += seconds;
  } else if (step->kind != QV_STEP_DEVICE_COPY) {
    qv_traffic *traffic = step->kind == QV_STEP_UPLOAD ? &profile->upload : &profile->download;
    traffic->copies++;
    traffic->bytes += step->bytes;
    traffic->seconds += seconds;
  }
}

static void settle(qv_gpu *gpu, qv_step *step, CUresult outcome) {
  if (outcome == CUDA_SUCCESS)
    account(gpu, step);
  else
    report(step, 0, qv_gpu_status(gpu, outcome, "finish its work"));
  step->fault = NULL;
  while (gpu->oldest < gpu->next && !find_pending(gpu, gpu->oldest)) gpu->oldest++;
}

void qv_step_wait(qv_gpu *gpu, qv_ticket ticket) {
  qv_step *step = find_pending(gpu, ticket);
  if (!step) return;
  CUresult outcome = gpu->driver->cuEventQuery(step->end);
  if (outcome == CUDA_ERROR_NOT_READY) {
    qv_trace_span span = qv_trace_begin(trace_of(gpu), "wait");
    outcome = gpu->driver->cuEventSynchronize(step->end);
    qv_gpu_profile(gpu)->wait_seconds += qv_trace_end(span);
  }
  settle(gpu, step, outcome);
}

void qv_steps_wait(qv_cuda_device *device, const qv_fault *fault) {
  for (qv_gpu *gpu = device->gpus; gpu < device->gpus + device->gpu_count; gpu++)
    for (qv_ticket ticket = gpu->oldest; ticket < gpu->next; ticket++)
      if (!fault || gpu->steps[ticket % QV_MAX_STEPS].fault == fault) qv_step_wait(gpu, ticket);
}

void qv_steps_collect(qv_cuda_device *device) {
  for (qv_gpu *gpu = device->gpus; gpu < device->gpus + device->gpu_count; gpu++)
    for (qv_ticket ticket = gpu->oldest; ticket < gpu->next; ticket++) {
      qv_step *step = find_pending(gpu, ticket);
      CUresult outcome = step ? gpu->driver->cuEventQuery(step->end) : CUDA_ERROR_NOT_READY;
      if (outcome != CUDA_ERROR_NOT_READY) settle(gpu, step, outcome);
    }
}

qv_status qv_gpu_drain(qv_gpu *gpu, CUstream stream) {
  qv_gpu_select(gpu);
  qv_trace_span span = qv_trace_begin(trace_of(gpu), "wait");
  CUresult result = gpu->driver->cuStreamSynchronize(stream);
  qv_gpu_profile(gpu)->wait_seconds += qv_trace_end(span);
  return qv_gpu_status(gpu, result, "finish its work");
}

/* Ties the GPU's clock to the host's. Only between steps, as each is placed after the anchor. */
static qv_status renew_anchor(qv_gpu *gpu) {
  if (gpu->oldest < gpu->next ||
      (gpu->anchor_time && qv_trace_now() < gpu->anchor_time + ANCHOR_LIFE_SECONDS))
    return QV_OK;
  CUstream idle = gpu->streams[QV_STEP_DOWNLOAD];
  QV_GPU_TRY(gpu, "read its clock", cuEventRecord(gpu->anchor, idle));
  QV_GPU_TRY(gpu, "read its clock", cuEventSynchronize(gpu->anchor));
  gpu->anchor_time = qv_trace_now();
  return QV_OK;
}

qv_status qv_step_begin(qv_route route, qv_step **out_step) {
  qv_gpu *gpu = route.gpu;
  qv_gpu_select(gpu);
  if (gpu->next - gpu->oldest == QV_MAX_STEPS) qv_step_wait(gpu, gpu->oldest);
  if (trace_of(gpu)) QV_TRY(renew_anchor(gpu));
  qv_step *step = *out_step = &gpu->steps[gpu->next % QV_MAX_STEPS];
  *qv_step_fault_word(gpu, step) = QV_NO_FAULT;
  return qv_gpu_status(gpu, gpu->driver->cuEventRecord(step->begin, route.stream), "take work");
}

qv_status qv_step_end(qv_route route, qv_step_kind kind, qv_ticket *out_ticket) {
  qv_gpu *gpu = route.gpu;
  qv_step *step = &gpu->steps[gpu->next % QV_MAX_STEPS];
  QV_GPU_TRY(gpu, "take work", cuEventRecord(step->end, route.stream));
  step->kind = kind;
  step->fault = route.fault;
  step->call = gpu->device->calls;
  *out_ticket = gpu->next++;
  return QV_OK;
}

qv_status qv_step_precede(qv_gpu *gpu, qv_ticket ticket, CUstream stream) {
  const qv_step *step = find_pending(gpu, ticket);
  if (step) QV_GPU_TRY(gpu, "order its work", cuStreamWaitEvent(stream, step->end, 0));
  return QV_OK;
}
