#include "run/device.h"

qv_run_device qv_run_device_start(qv_context_options options, qv_run_profile *profile) {
  options.trace = profile->trace;
  options.starts_in_background = options.device == QV_DEVICE_CUDA;
  qv_run_device device = {.options = options, .profile = profile};
  /* A failure comes again when the context is needed, after any fault of the program itself. */
  if (options.starts_in_background) qv_status_destroy(qv_run_device_open(&device));
  return device;
}

qv_status qv_run_device_open(qv_run_device *device) {
  if (device->context) return QV_OK;
  qv_status status = qv_context_create(&device->options, &device->context);
  device->profile->context = qv_context_describe(device->context);
  return status;
}

qv_status qv_run_device_reopen(qv_run_device *device, qv_context_options options) {
  qv_context_options before = device->options;
  device->options = options;
  if (options.device == before.device && options.memory_limit == before.memory_limit &&
      options.communicator == before.communicator)
    return qv_run_device_open(device);
  /* While the old context holds a GPU, the new one need not start it again. */
  qv_context *old = device->context;
  device->context = NULL;
  qv_status status = qv_run_device_open(device);
  if (status == QV_OK) status = qv_context_wait_until_started(device->context);
  qv_context_destroy(old);
  return status;
}

qv_status qv_run_device_set_aside(qv_run_device *device, uint64_t bytes) {
  /* A GPU's states are not in the host's memory, and starting it again would be slow. */
  if (device->options.device == QV_DEVICE_CUDA) return QV_OK;
  qv_context_options in_force = qv_context_describe(device->context);
  device->options.memory_limit = in_force.memory_limit - bytes;
  device->options.gpu_memory_limit = in_force.gpu_memory_limit;
  qv_context_destroy(device->context);
  device->context = NULL;
  return qv_run_device_open(device);
}

void qv_run_device_close(qv_run_device *device) {
  if (!device->context) return;
  qv_run_profile_take_totals(device->profile, device->context);
  qv_context_destroy(device->context);
  device->context = NULL;
}
