/* Loads the driver, and says in plain words why that or a later call failed. */
#include "cuda/driver.h"

#include "base/array.h"
#include "base/error.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A driver runs the code of any toolkit of its own major version. */
enum { NEEDED_VERSION = CUDA_VERSION / 1000 * 1000 };

#define QUOTED(name) #name
#define SYMBOL(name) {QUOTED(name), offsetof(qv_driver, name)},

static const struct {
  const char *name;
  size_t offset;
} symbols[] = {QV_DRIVER_FUNCTIONS(SYMBOL)};

static const char *chosen_path(void) {
  const char *path = secure_getenv("QVMAP_CUDA_DRIVER");
  return path && *path ? path : NULL;
}

bool qv_driver_may_be_present(void) {
  /* The second is how Windows lends a GPU to Linux. */
  return chosen_path() || access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

/* Returns the name of the first that is missing. */
static const char *find_symbols(void *library, qv_driver *driver) {
  for (size_t i = 0; i < QV_LENGTH(symbols); i++) {
    void *function = dlsym(library, symbols[i].name);
    if (!function) return symbols[i].name;
    memcpy((char *)driver + symbols[i].offset, (void *)&function, sizeof function);
  }
  return NULL;
}

static qv_status open_library(qv_driver *driver) {
  const char *path = chosen_path() ? chosen_path() : "libcuda.so.1";
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library)
    return qv_status_create(QV_CODE_UNAVAILABLE,
                            "CUDA needs NVIDIA's driver, which did not load (%s); use the CPU",
                            dlerror());
  const char *missing = find_symbols(library, driver);
  dlclose(library);
  if (driver->cuDriverGetVersion && driver->cuDriverGetVersion(&driver->version) == CUDA_SUCCESS &&
      driver->version < NEEDED_VERSION)
    return qv_status_create(QV_CODE_UNAVAILABLE,
                            "NVIDIA's driver is too old: it supports CUDA %d.%d, and this build "
                            "needs %d.0; update it, or build with an older toolkit",
                            driver->version / 1000, driver->version % 1000 / 10,
                            NEEDED_VERSION / 1000);
  if (!missing) return QV_OK;
  return qv_status_create(QV_CODE_UNAVAILABLE, "'%s' is too old, or is no CUDA driver: it lacks %s",
                          path, missing);
}

qv_status qv_driver_load(qv_driver *out_driver, int *out_gpu_count) {
  QV_TRY(open_library(out_driver));
  CUresult result = out_driver->cuInit(0);
  if (result == CUDA_SUCCESS) result = out_driver->cuDeviceGetCount(out_gpu_count);
  if (result == CUDA_SUCCESS && *out_gpu_count > 0) return QV_OK;
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_NO_DEVICE)
    return qv_status_create(QV_CODE_UNAVAILABLE, "the CUDA driver finds no GPU%s; use the CPU",
                            getenv("CUDA_VISIBLE_DEVICES") ? " among CUDA_VISIBLE_DEVICES" : "");
  if (result == CUDA_ERROR_NOT_INITIALIZED)
    return qv_status_create(QV_CODE_UNAVAILABLE,
                            "the CUDA driver does not start, as in a process that was forked "
                            "after its parent had used CUDA");
  return qv_driver_status(out_driver, result, -1, "start");
}

/* After these, every call in the GPU's context fails. */
static bool is_lasting(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_FAILED ||
         result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ILLEGAL_INSTRUCTION ||
         result == CUDA_ERROR_MISALIGNED_ADDRESS || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
         result == CUDA_ERROR_ASSERT;
}

static qv_code code_of(CUresult result) {
  switch (result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
    return QV_CODE_OUT_OF_MEMORY;
  case CUDA_ERROR_NO_BINARY_FOR_GPU:
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
  case CUDA_ERROR_DEVICE_UNAVAILABLE:
    return QV_CODE_UNAVAILABLE;
  default:
    return QV_CODE_DEVICE;
  }
}

qv_status qv_driver_status(const qv_driver *driver, CUresult result, int gpu, const char *action) {
  if (result == CUDA_SUCCESS) return QV_OK;
  const char *name = NULL, *meaning = NULL;
  (void)driver->cuGetErrorName(result, &name);
  (void)driver->cuGetErrorString(result, &meaning);
  char subject[32] = "the CUDA driver";
  if (gpu >= 0) (void)snprintf(subject, sizeof subject, "GPU %d", gpu);
  return qv_status_create(gpu < 0 ? QV_CODE_UNAVAILABLE : code_of(result),
                          "%s could not %s: %s (%s)%s", subject, action,
                          meaning ? meaning : "an unknown error", name ? name : "no name",
                          is_lasting(result) ? "; CUDA lets only a new process use it again" : "");
}
