/* Has the driver compile the PTX of a plan's jobs. That needs a context, and leaves it alone. */
#include "base/error.h"
#include "cuda/special.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SECTION_TARGET = 2, SECTION_IMAGE = 4, CUBIN_ALIGNMENT = 16 };

static const qv_format order_format = {"QVMAPPTX", "order for a GPU's kernels", 1};

/* The target is there only so that other cards and drivers get other keys. */
void qv_cuda_special_write_order(const void *runner, qv_sink *sink) {
  const qv_cuda_device *device = ((const qv_cuda_runner *)runner)->device;
  qv_gpu_image image = qv_image_of(runner);
  size_t frame = qv_begin_frame(sink, &order_format),
         section = qv_begin_section(sink, SECTION_IMAGE);
  qv_put_number(sink, image.size);
  qv_put_bytes(sink, image.data, image.size);
  qv_end_section(sink, section);
  section = qv_begin_section(sink, SECTION_TARGET);
  qv_put_number(sink, (uint64_t)device->driver.version);
  for (size_t i = 0; i < device->gpu_count; i++)
    qv_put_number(sink, (uint64_t)device->gpus[i].info.compute_capability);
  qv_end_section(sink, section);
  qv_end_frame(sink, frame);
}

typedef struct compiler {
  const qv_holding *held;
  const qv_kernel_order *order;
  qv_gpu_image image;
  atomic_size_t next;   /* of the jobs of each GPU in turn */
  pthread_mutex_t lock; /* of the rest */
  QV_ARRAY(char) code;
  qv_status status;
  bool has_stopped;
} compiler;

/* The first of the GPUs that runs the same machine code as this one. */
static size_t first_alike(const qv_holding *held, size_t gpu) {
  size_t first = 0;
  while (held->gpus[first].capability != held->gpus[gpu].capability) first++;
  return first;
}

static qv_cubin *cubin_of(const compiler *self, size_t gpu, size_t job) {
  return (qv_cubin *)self->code.data + gpu * self->held->job_count + job;
}

static qv_status append(compiler *self, const void *bytes, size_t size) {
  size_t padded = (size / CUBIN_ALIGNMENT + 1) * CUBIN_ALIGNMENT;
  if (!QV_RESERVE(self->code, padded)) return qv_status_out_of_memory();
  memset(self->code.data + self->code.count, 0, padded);
  if (bytes) memcpy(self->code.data + self->code.count, bytes, size);
  self->code.count += padded;
  return QV_OK;
}

static qv_status link_text(compiler *self, size_t gpu, size_t job, CUlinkState link, char *text) {
  const struct qv_held_gpu *own = &self->held->gpus[gpu];
  const char *action = "compile a plan's kernels";
  void *bytes;
  size_t size;
  QV_HELD_TRY(self->held, own, action,
              cuLinkAddData(link, CU_JIT_INPUT_PTX, text, strlen(text) + 1, "plan", 0, NULL, NULL));
  QV_HELD_TRY(self->held, own, action, cuLinkComplete(link, &bytes, &size));
  qv_ptx_block block = qv_ptx_choose_block(self->image, job);
  pthread_mutex_lock(&self->lock);
  *cubin_of(self, gpu, job) = (qv_cubin){self->code.count, size, block.joined, block.shared_bytes};
  qv_status status = append(self, bytes, size);
  pthread_mutex_unlock(&self->lock);
  return status;
}

/* The first line of the driver's log says what it did not take, such as a newer PTX than its own.
 */
static qv_status with_log(qv_status status, const char *log) {
  if (status == QV_OK || !*log) return status;
  qv_status full = qv_status_create(qv_status_code(status), "%s: %.*s", qv_status_message(status),
                                    (int)strcspn(log, "\n"), log);
  qv_status_destroy(status);
  return full;
}

static qv_status compile_job(compiler *self, size_t gpu, size_t job) {
  char log[512] = "", *text;
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, qv_gpu_pointer(sizeof log - 1)};
  CUlinkState link;
  QV_HELD_TRY(self->held, &self->held->gpus[gpu], "be selected",
              cuCtxSetCurrent(self->held->gpus[gpu].context));
  QV_HELD_TRY(self->held, &self->held->gpus[gpu], "start its compiler",
              cuLinkCreate(QV_LENGTH(options), options, values, &link));
  qv_status status = qv_ptx_write(self->image, job, &text);
  if (status == QV_OK) status = with_log(link_text(self, gpu, job, link, text), log);
  free(text);
  (void)self->held->driver.cuLinkDestroy(link);
  return status;
}

static void take_jobs(void *opaque, size_t thread) {
  (void)thread;
  compiler *self = opaque;
  const qv_holding *held = self->held;
  for (size_t i; (i = self->next++) < held->gpu_count * held->job_count;) {
    size_t gpu = i / held->job_count, job = i % held->job_count;
    if (first_alike(held, gpu) < gpu || !qv_ptx_estimate(self->image, job)) continue;
    bool is_abandoned = self->order->is_abandoned(self->order);
    qv_status status = is_abandoned ? QV_OK : compile_job(self, gpu, job);
    if (status == QV_OK && !is_abandoned) continue;
    self->next = held->gpu_count * held->job_count;
    pthread_mutex_lock(&self->lock);
    self->status = qv_status_first(self->status, status);
    self->has_stopped = true;
    pthread_mutex_unlock(&self->lock);
  }
}

static qv_status compile_jobs(compiler *self) {
  const qv_holding *held = self->held;
  QV_TRY(append(self, NULL, held->gpu_count * held->job_count * sizeof(qv_cubin)));
  qv_pool *pool = qv_pool_create(held->threads);
  if (!pool) return qv_status_out_of_memory();
  qv_pool_run(pool, QV_MIN(held->threads, held->job_count), take_jobs, self);
  qv_pool_destroy(pool);
  for (size_t gpu = 0; gpu < held->gpu_count; gpu++)
    for (size_t job = 0; job < held->job_count; job++)
      *cubin_of(self, gpu, job) = *cubin_of(self, first_alike(held, gpu), job);
  return self->status;
}

qv_status qv_cuda_special_compile(void *holding, const qv_kernel_order *order,
                                  qv_kernel_code *out_code) {
  qv_byte_source source = qv_open_frame(&order_format, order->plan, order->plan_size);
  qv_open_section(&source, SECTION_IMAGE);
  size_t size = qv_take_count(&source);
  const uint8_t *bytes = qv_take_bytes(&source, size);
  QV_TRY(source.status);
  char *aligned = malloc(size);
  if (!aligned) return qv_status_out_of_memory();
  compiler self = {.held = holding,
                   .order = order,
                   .image = {memcpy(aligned, bytes, size), size},
                   .lock = PTHREAD_MUTEX_INITIALIZER};
  CUcontext before = NULL;
  (void)self.held->driver.cuCtxGetCurrent(&before);
  qv_status status = compile_jobs(&self);
  (void)self.held->driver.cuCtxSetCurrent(before);
  free(aligned);
  if (status == QV_OK && !self.has_stopped)
    *out_code = (qv_kernel_code){self.code.data, self.code.count, true};
  else
    free(self.code.data);
  return status;
}
