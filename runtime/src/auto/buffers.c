/* Tells a GPU's memory from the host's in a context that has not loaded the driver, or need not. */
#include "auto/auto.h"

#include "base/error.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* CUDA keeps a GPU's addresses mapped without access. Moving no waiter of a futex does nothing but
 * read its word, and is among the cheapest calls that report a fault in place of raising it. */
static bool host_can_read(const void *data) {
  uintptr_t word = (uintptr_t)data / sizeof(uint32_t) * sizeof(uint32_t);
  uint32_t other = 0;
  return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, &other, 0) >= 0 ||
         errno != EFAULT;
}

bool qv_is_beyond_host(const qv_context *context, const void *data) {
  return context->probes_buffers && !qv_is_plainly_on_host(data) && !host_can_read(data);
}

bool qv_context_finds_on_gpu(qv_context *context, const void *data) {
  if (!context->backend->gpu) return qv_is_beyond_host(context, data);
  qv_context_begin_turn(context);
  bool holds = context->backend->gpu->holds(context->device, data);
  qv_context_end_turn(context, QV_OK);
  return holds;
}

qv_status qv_auto_reach(qv_context *context, const void *data, const char *name) {
  QV_REQUIRE(qv_context_chooses(context),
             "%s lies where the CPU cannot read it, as on a GPU; such memory needs a context for "
             "QV_DEVICE_AUTO or QV_DEVICE_CUDA",
             name);
  int number = -1;
  if (context->gpu && qv_cuda_backend->gpu->holds(context->gpu, data)) return QV_OK;
  QV_TRY(qv_cuda_backend->gpu->find_owner(data, &number));
  QV_REQUIRE(number >= 0, "%s lies neither in the host's memory nor in a GPU's", name);
  if (context->gpu) return QV_OK;
  if (context->may_pick_gpu) context->gpus = QV_BIT(number);
  qv_status status = qv_cuda_backend->open_device(context, &context->gpu);
  context->lacks_gpu = status != QV_OK;
  return status;
}

static qv_status look_at(qv_context *context, const void *data, const char *name, qv_run *run) {
  if (!qv_is_beyond_host(context, data)) return QV_OK;
  run->has_gpu_buffers = true;
  return qv_auto_reach(context, data, name);
}

qv_status qv_auto_find_buffers(qv_context *context, size_t result_count, qv_run *run) {
  for (size_t i = 0; i < run->table_count; i++)
    if (run->inputs.tables[i].columns)
      QV_TRY(look_at(context, run->inputs.tables[i].data, "a table", run));
  for (const qv_slice *s = run->results; s < run->results + result_count; s++)
    if (s->columns) QV_TRY(look_at(context, s->data, "an output", run));
  return QV_OK;
}
