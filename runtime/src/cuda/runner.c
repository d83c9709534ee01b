/* A plan's engine, its image on each GPU, and the launches of one chunk. */
#include "base/error.h"
#include "cuda/special.h"

#include <math.h>
#include <stdlib.h>

/* A lone row reports its progress once its kernels have passed over this much state, which takes
 * some tens of milliseconds, or after this many of them. */
#define REPORT_BYTES 0x1p35
#define REPORT_LAUNCHES 128

qv_status qv_cuda_create_runner(void *opaque, const qv_plan *plan, qv_precision precision,
                                void **out_runner) {
  qv_cuda_device *device = opaque;
  qv_engine *engine;
  QV_TRY(qv_engine_create(plan, &device->card, precision, &engine));
  qv_cuda_runner *runner = malloc(sizeof *runner);
  if (!runner) {
    qv_engine_destroy(engine);
    return qv_status_out_of_memory();
  }
  *runner = (qv_cuda_runner){
      .device = device,
      .plan = plan,
      .engine = engine,
      .info = qv_engine_describe(engine),
      .precision = precision,
  };
  runner->tier = qv_cuda_special_create_tier(runner);
  device->runners++;
  *out_runner = runner;
  return QV_OK;
}

static uint64_t image_bytes(const qv_cuda_runner *runner) {
  return QV_MAX(runner->info.image_bytes, 1);
}

void qv_cuda_destroy_runner(void *opaque) {
  qv_cuda_runner *runner = opaque;
  qv_cuda_device *device = runner->device;
  device->runners--;
  if (qv_cuda_try_enter(device)) {
    /* Steps in flight need the engine, to explain their faults. */
    qv_steps_wait(device, NULL);
    for (size_t i = 0; i < device->gpu_count; i++) {
      qv_gpu_release(&device->gpus[i], image_bytes(runner), &runner->images[i]);
      if (device->runners == 0) qv_gpu_release_block(&device->gpus[i]);
    }
    qv_cuda_leave(device, QV_OK);
  }
  qv_tier_destroy(&runner->tier);
  qv_engine_destroy(runner->engine);
  free(runner->operands.data);
  free(runner->tables.data);
  free(runner->results.data);
  free(runner);
}

qv_status qv_cuda_limit_memory(void *opaque, uint64_t bytes, qv_executable_info *info) {
  const qv_cuda_runner *runner = opaque;
  const qv_cuda_device *device = runner->device;
  if (bytes < device->staging_bytes)
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY, "copies to and from a GPU take %s, and the memory limit leaves %s",
        qv_size_format((double)device->staging_bytes).text, qv_size_format((double)bytes).text);
  uint64_t least = qv_gpu_align(qv_engine_workspace_bytes(runner->engine, 1)) + image_bytes(runner);
  uint64_t limit = device->context->options.gpu_memory_limit;
  if (least > limit)
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY,
        "a state of %d qubits and its coefficients take %s on a GPU, and the limit is %s",
        runner->plan->live_qubits, qv_size_format((double)least).text,
        qv_size_format((double)limit).text);
  info->min_workspace_bytes = info->workspace_bytes = device->staging_bytes;
  info->min_gpu_bytes = least;
  info->row_multiple = runner->info.row_multiple * device->gpu_count;
  return QV_OK;
}

/* It waits for the copy, so that any stream may use the image. */
qv_status qv_cuda_install(qv_cuda_runner *runner, qv_gpu *gpu) {
  CUdeviceptr *image = &runner->images[gpu - runner->device->gpus];
  if (*image) return QV_OK;
  QV_TRY(qv_gpu_hold(gpu, image_bytes(runner), image));
  qv_fault fault = {0};
  qv_route route = {gpu, gpu->streams[QV_STEP_UPLOAD], &fault};
  qv_status status = qv_cuda_copy_bytes(route, QV_STEP_UPLOAD, *image, (char *)runner->info.image,
                                        runner->info.image_bytes, true);
  status = qv_cuda_finish(route, status);
  if (status != QV_OK) qv_gpu_release(gpu, image_bytes(runner), image);
  return status;
}

typedef struct launches {
  const qv_cuda_runner *runner;
  const void *kernels; /* the second tier's, or NULL */
  qv_route route;
  const qv_run *reports_to; /* or NULL */
  size_t total, done, between_reports;
} launches;

/* What is queued cannot be taken back, so the queue runs empty before it gets more. */
static qv_status report_progress(const launches *queue) {
  const qv_run *run = queue->reports_to;
  if (!run || !queue->done || queue->done % queue->between_reports) return QV_OK;
  QV_TRY(qv_gpu_drain(queue->route.gpu, queue->route.stream));
  if (!run->progress(run->progress_user, (double)queue->done / (double)queue->total))
    return qv_status_create(QV_CODE_CANCELLED, "the run was cancelled");
  qv_gpu_select(queue->route.gpu);
  return QV_OK;
}

static qv_status launch_kernel(void *user, const qv_launch *launch) {
  launches *queue = user;
  QV_TRY(report_progress(queue));
  queue->done++;
  const qv_route *route = &queue->route;
  qv_gpu *gpu = route->gpu;
  void *arguments[] = {(void *)launch->argument};
  const qv_cuda_special_kernel *special =
      qv_cuda_special_find(queue->runner, queue->kernels, gpu, launch->job);
  qv_cuda_special_kernel k = special ? *special
                                     : (qv_cuda_special_kernel){NULL, gpu->kernels[launch->kernel],
                                                                1, launch->shared_bytes};
  QV_GPU_TRY(gpu, "launch a kernel",
             cuLaunchKernel(k.function, (launch->blocks - 1) / k.joined + 1, 1, launch->layers,
                            launch->threads, k.joined, 1, k.joined * k.shared_bytes, route->stream,
                            arguments, NULL));
  qv_gpu_profile(gpu)->launches++;
  return QV_OK;
}

static qv_status load_kernel(void *user, const qv_launch *launch) {
  launches *queue = user;
  queue->total++;
  if (qv_cuda_special_find(queue->runner, queue->kernels, queue->route.gpu, launch->job))
    return QV_OK;
  return qv_gpu_load_kernel(queue->route.gpu, launch->kernel);
}

qv_status qv_cuda_compute(const qv_cuda_runner *runner, qv_route route, const qv_chunk *chunk,
                          const qv_run *run, const void *kernels, qv_ticket *out_ticket) {
  launches queue = {.runner = runner, .kernels = kernels, .route = route};
  /* Other runs report between chunks, and must stay ahead of their copies. */
  if (run->progress && run->inputs.rows == 1) {
    double state_bytes = ldexp(2 * sizeof(double), runner->plan->live_qubits);
    queue.reports_to = run;
    queue.between_reports = (size_t)fmin(ceil(REPORT_BYTES / state_bytes), REPORT_LAUNCHES);
  }
  /* A rehearsal loads the kernels, which would count as compute between the step's events. */
  qv_gpu_select(route.gpu);
  QV_TRY(qv_engine_enqueue(runner->engine, chunk, &(qv_launcher){load_kernel, &queue}));
  qv_step *step;
  QV_TRY(qv_step_begin(route, &step));
  step->engine = runner->engine;
  qv_chunk watched = *chunk;
  watched.fault = (uintptr_t)qv_step_fault_word(route.gpu, step);
  QV_TRY(qv_engine_enqueue(runner->engine, &watched, &(qv_launcher){launch_kernel, &queue}));
  qv_gpu_profile(route.gpu)->chunks++;
  return qv_step_end(route, QV_STEP_COMPUTE, out_ticket);
}
