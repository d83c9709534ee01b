/* The mock driver's controls, devices, contexts and modules. */
#include "state.h"

#include "cuda/engine/emulator.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SHARED_BYTES = 227 << 10, DEFAULT_SHARED_BYTES = 48 << 10, MAX_KERNELS = 256 };

struct CUmod_st {
  CUcontext context;
  qv_ptx_program *program;
  struct CUfunc_st functions[MAX_KERNELS];
};

mock_state mock;
_Thread_local CUcontext mock_current;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static pid_t initialised_in;
static struct {
  const char *prefix; /* NULL once it has happened */
  int skipped;
  CUresult error;
} failure;

__attribute__((constructor)) void mock_reset(void) {
  const char *gpus = getenv("QVMAP_MOCK_GPUS");
  long count = gpus ? strtol(gpus, NULL, 10) : 1;
  mock.settings = (mock_settings){.gpus = (int)(count < MOCK_MAX_GPUS ? count : MOCK_MAX_GPUS),
                                  .driver_version = CUDA_VERSION,
                                  .capability = 90,
                                  .multiprocessors = 2,
                                  .f64_slowdown = 2,
                                  .memory_bytes = (size_t)1 << 30,
                                  .largest_allocation = SIZE_MAX,
                                  .kernel_seconds = 1e-3,
                                  .bytes_per_second = 1e10};
  mock.counts = (mock_counts){
      .live = mock.counts.live, .queued = mock.counts.queued, .seconds = mock.counts.seconds};
  mock.kernels_before_crash = -1;
  failure.prefix = NULL;
  for (int i = 0; i < MOCK_MAX_GPUS; i++) {
    mock.contexts[i].gpu = i;
    mock.contexts[i].broken = CUDA_SUCCESS;
  }
}

mock_settings *mock_configure(void) { return &mock.settings; }

mock_counts mock_count(void) {
  pthread_mutex_lock(&lock);
  mock_counts counts = mock.counts;
  pthread_mutex_unlock(&lock);
  return counts;
}

static void release(bool *setting) {
  pthread_mutex_lock(&lock);
  *setting = false;
  pthread_cond_broadcast(&released);
  pthread_mutex_unlock(&lock);
}

void mock_release_start(void) { release(&mock.settings.holds_start); }
void mock_release_compiles(void) { release(&mock.settings.holds_compiles); }

void mock_wait_while(const bool *setting) {
  while (*setting) pthread_cond_wait(&released, &lock);
}

void mock_fail(const char *prefix, int skipped, CUresult error) {
  failure.prefix = prefix;
  failure.skipped = skipped;
  failure.error = error;
}

bool mock_has_failed(void) { return !failure.prefix; }

void mock_crash(int skipped) { mock.kernels_before_crash = skipped; }

CUresult mock_enter(const char *name, mock_need need) {
  pthread_mutex_lock(&lock);
  mock.counts.calls++;
  if (need != MOCK_GIVES_BACK && failure.prefix &&
      strncmp(name, failure.prefix, strlen(failure.prefix)) == 0 && failure.skipped-- == 0) {
    failure.prefix = NULL;
    return failure.error;
  }
  if (need != MOCK_ANYTIME && initialised_in != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
  if (need != MOCK_CONTEXT) return CUDA_SUCCESS;
  return mock_current && mock_current->references ? mock_current->broken
                                                  : CUDA_ERROR_INVALID_CONTEXT;
}

void mock_leave(const CUresult *entered) {
  (void)entered;
  pthread_mutex_unlock(&lock);
}

void *mock_create(size_t bytes) {
  void *object = calloc(1, bytes);
  if (!object) abort();
  mock.counts.allocations++;
  mock.counts.live++;
  return object;
}

void mock_drop(void *object) {
  mock.counts.live--;
  free(object);
}

/* The toolkit's header names the parameters in its own style. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CUresult cuGetErrorName(CUresult error, const char **out_name) {
  *out_name = error == CUDA_ERROR_OUT_OF_MEMORY     ? "CUDA_ERROR_OUT_OF_MEMORY"
              : error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                                    : NULL;
  return *out_name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **out_text) {
  static _Thread_local char text[32];
  (void)snprintf(text, sizeof text, "mock error %d", (int)error);
  *out_text = text;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *out_version) {
  *out_version = mock.settings.driver_version;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  MOCK_CALL(MOCK_ANYTIME);
  mock_wait_while(&mock.settings.holds_start);
  mock.counts.inits++;
  if (flags) return CUDA_ERROR_INVALID_VALUE;
  if (mock.settings.gpus <= 0) return CUDA_ERROR_NO_DEVICE;
  if (!initialised_in) initialised_in = getpid();
  return initialised_in == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGetCount(int *out_count) {
  MOCK_CALL(MOCK_INITIALISED);
  *out_count = mock.settings.gpus;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *out_device, int number) {
  MOCK_CALL(MOCK_INITIALISED);
  *out_device = number;
  return number >= 0 && number < mock.settings.gpus ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *out_name, int room, CUdevice device) {
  MOCK_CALL(MOCK_INITIALISED);
  (void)snprintf(out_name, (size_t)room, "Mock GPU %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *out_bytes, CUdevice device) {
  MOCK_CALL(MOCK_INITIALISED);
  (void)device;
  *out_bytes = mock.settings.memory_bytes;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *out_value, CUdevice_attribute attribute, CUdevice device) {
  MOCK_CALL(MOCK_INITIALISED);
  (void)device;
  const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
      [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = mock.settings.capability / 10,
      [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = mock.settings.capability % 10,
      [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = mock.settings.multiprocessors,
      [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = SHARED_BYTES,
      [CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = 1 << 20,
      [CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO] = mock.settings.f64_slowdown};
  *out_value = values[attribute];
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out_context, CUdevice device) {
  MOCK_CALL(MOCK_INITIALISED);
  *out_context = &mock.contexts[device];
  (*out_context)->references++;
  mock.counts.live++;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  MOCK_CALL(MOCK_GIVES_BACK);
  CUcontext context = &mock.contexts[device];
  mock.counts.live--;
  if (--context->references == 0) mock_drop_legacy_stream(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *out_context) {
  MOCK_CALL(MOCK_GIVES_BACK);
  *out_context = mock_current;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  MOCK_CALL(MOCK_GIVES_BACK);
  mock_current = context;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *out_module, const void *image) {
  MOCK_CALL(MOCK_CONTEXT);
  if (!image) return CUDA_ERROR_INVALID_IMAGE;
  bool is_ptx = strncmp(image, "//", 2) == 0;
  qv_ptx_program *program = is_ptx ? qv_emulator_read_ptx(image) : NULL;
  if (is_ptx && !program) return CUDA_ERROR_INVALID_PTX;
  *out_module = mock_create(sizeof **out_module);
  (*out_module)->program = program;
  (*out_module)->context = mock_current;
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  MOCK_CALL(MOCK_GIVES_BACK);
  mock_finish_context(module->context);
  qv_emulator_drop_ptx(module->program);
  mock_drop(module);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *out_function, CUmodule module, const char *name) {
  MOCK_CALL(MOCK_CONTEXT);
  int kernel = qv_emulator_find(name);
  if (kernel < 0 || kernel >= MAX_KERNELS) return CUDA_ERROR_NOT_FOUND;
  *out_function = &module->functions[kernel];
  **out_function =
      (struct CUfunc_st){module->context, kernel, DEFAULT_SHARED_BYTES, module->program};
  mock.counts.kernel_loads++;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  MOCK_CALL(MOCK_CONTEXT);
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > SHARED_BYTES)
    return CUDA_ERROR_INVALID_VALUE;
  function->shared_bytes = value;
  return CUDA_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
