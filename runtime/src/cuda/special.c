/* A runner's tier: what its kernels would cost and save, and their modules on each GPU. */
#include "cuda/special.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* Fitted to the workloads on an H100 and its host. */
#define MODULE_SECONDS 0.04
#define INSTRUCTION_SECONDS 130e-6
#define RECALL_SECONDS 0.01

enum { MAX_THREADS = 8 };

/* The tier's kernels are one of these for each GPU and then each job. */
typedef qv_cuda_special_kernel kernel;

static size_t count_threads(const qv_cuda_runner *runner) {
  return QV_MIN(runner->device->context->options.threads, MAX_THREADS);
}

static void release(void *holding) {
  qv_holding *held = holding;
  for (size_t i = 0; i < held->gpu_count && held->process == getpid(); i++)
    (void)held->driver.cuDevicePrimaryCtxRelease(held->gpus[i].handle);
  free(held);
}

static void *hold(void *owner) {
  const qv_cuda_runner *runner = owner;
  const qv_cuda_device *device = runner->device;
  qv_holding *held = malloc(sizeof *held + device->gpu_count * sizeof *held->gpus);
  if (!held) return NULL;
  *held = (qv_holding){.driver = device->driver,
                       .process = device->process,
                       .threads = count_threads(runner),
                       .job_count = qv_outline_of(qv_image_of(runner))->job_count,
                       .shared_bytes = (int)device->card.shared_bytes};
  for (; held->gpu_count < device->gpu_count; held->gpu_count++) {
    const qv_gpu *gpu = &device->gpus[held->gpu_count];
    struct qv_held_gpu *own = &held->gpus[held->gpu_count];
    *own = (struct qv_held_gpu){gpu->info.number, gpu->info.compute_capability, gpu->handle, NULL};
    if (held->driver.cuDevicePrimaryCtxRetain(&own->context, own->handle) == CUDA_SUCCESS) continue;
    release(held);
    return NULL;
  }
  return held;
}

static void unload(void *holding, void *kernels) {
  const qv_holding *held = holding;
  const kernel *list = kernels;
  CUcontext before;
  if (held->process == getpid() && held->driver.cuCtxGetCurrent(&before) == CUDA_SUCCESS) {
    for (size_t i = 0; i < held->gpu_count * held->job_count; i++) {
      if (!list[i].module) continue;
      (void)held->driver.cuCtxSetCurrent(held->gpus[i / held->job_count].context);
      (void)held->driver.cuModuleUnload(list[i].module);
    }
    (void)held->driver.cuCtxSetCurrent(before);
  }
  free(kernels);
}

static qv_status load_each(const qv_holding *held, const char *code, size_t size, kernel *kernels) {
  const char *action = "load a plan's kernels",
             *damaged = "the code of a plan's kernels is damaged";
  size_t count = held->gpu_count * held->job_count;
  QV_REQUIRE(size / sizeof(qv_cubin) >= count, "%s", damaged);
  for (size_t i = 0; i < count; i++) {
    const struct qv_held_gpu *gpu = &held->gpus[i / held->job_count];
    qv_cubin cubin = ((const qv_cubin *)code)[i];
    if (!cubin.size) continue;
    QV_REQUIRE(cubin.offset <= size && cubin.size <= size - cubin.offset, "%s", damaged);
    CUmodule module;
    QV_HELD_TRY(held, gpu, action, cuCtxSetCurrent(gpu->context));
    QV_HELD_TRY(held, gpu, action, cuModuleLoadData(&module, code + cubin.offset));
    kernels[i] = (kernel){module, NULL, cubin.joined, cubin.shared_bytes};
    QV_HELD_TRY(held, gpu, action,
                cuModuleGetFunction(&kernels[i].function, module, QV_PTX_KERNEL));
    QV_HELD_TRY(held, gpu, action,
                cuFuncSetAttribute(kernels[i].function,
                                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   held->shared_bytes));
  }
  return QV_OK;
}

static qv_status load(void *holding, const void *code, size_t size, void **out_kernels) {
  const qv_holding *held = holding;
  kernel *kernels = calloc(held->gpu_count * held->job_count, sizeof *kernels);
  if (!kernels) return qv_status_out_of_memory();
  CUcontext before = NULL;
  (void)held->driver.cuCtxGetCurrent(&before);
  qv_status status = load_each(held, code, size, kernels);
  (void)held->driver.cuCtxSetCurrent(before);
  if (status == QV_OK)
    *out_kernels = kernels;
  else
    unload(holding, kernels);
  return status;
}

static const qv_tier_calls calls = {.write_plan = qv_cuda_special_write_order,
                                    .hold = hold,
                                    .release = release,
                                    .compile = qv_cuda_special_compile,
                                    .load = load,
                                    .unload = unload,
                                    .loads_slowly = true};

qv_tier qv_cuda_special_create_tier(qv_cuda_runner *runner) {
  qv_tier tier = qv_tier_create(runner->device->context, &calls, runner);
  size_t jobs = runner->plan->sampling ? 0 : qv_outline_of(qv_image_of(runner))->job_count;
  double total = 0, longest = 0;
  for (size_t job = 0; job < jobs && qv_tier_is_open(&tier); job++) {
    size_t instructions = qv_ptx_estimate(qv_image_of(runner), job);
    double seconds = instructions ? MODULE_SECONDS + INSTRUCTION_SECONDS * (double)instructions : 0;
    total += seconds;
    longest = fmax(longest, seconds);
  }
  runner->compile_seconds = fmax(longest, total / (double)count_threads(runner));
  if (total == 0) tier.stage = QV_TIER_SETTLED;
  return tier;
}

/* A compile takes nothing from the GPU, so it pays if it ends before the work does: all of a row's
 * time counts. The engine's estimate is low for tiny states, and for a batch that leaves room. */
static double row_seconds(const qv_cuda_runner *runner, const qv_run *run) {
  double factor = runner->plan->live_qubits < 6 ? 5 : 1.5;
  double room = (double)runner->info.row_multiple /
                (double)QV_MAX(QV_MAX(run->inputs.rows, run->rows_to_come), 1);
  return runner->info.row_seconds * factor * fmax(room, 1 / (double)runner->device->gpu_count);
}

qv_status qv_cuda_special_begin_run(qv_cuda_runner *runner, const qv_run *run) {
  qv_tier *tier = &runner->tier;
  if (!qv_tier_is_open(tier)) return QV_OK;
  double recall = tier->source.supply ? RECALL_SECONDS : runner->compile_seconds;
  return qv_tier_begin_run(tier, run,
                           (qv_tier_costs){.saved_per_row = row_seconds(runner, run),
                                           .compile = runner->compile_seconds,
                                           .recall = recall});
}

const qv_cuda_special_kernel *qv_cuda_special_find(const qv_cuda_runner *runner,
                                                   const void *kernels, const qv_gpu *gpu,
                                                   size_t job) {
  if (!kernels || job == QV_NO_JOB) return NULL;
  size_t jobs = qv_outline_of(qv_image_of(runner))->job_count;
  const kernel *found = (const kernel *)kernels + (size_t)(gpu - runner->device->gpus) * jobs + job;
  return found->function ? found : NULL;
}
