/* Results that need no arithmetic: zeros, and copies of the first row. They are written in long
 * runs, on all threads, so that only the memory bounds them. */
#include "cpu/job.h"

#include <string.h>

enum {
  PATTERN_BYTES = 256 << 10, /* of whole rows, copied again and again from the second cache */
  CLAIM_BYTES = 1 << 20,     /* the least that repays a thread */
};

/* Units of `length` bytes, `stride` apart, that take `total` bytes: the last may be short. */
typedef struct fill {
  const qv_kernels *kernels;
  char *first;
  ptrdiff_t stride;
  size_t length, total, workers;
  const char *pattern; /* a unit's bytes, or NULL for zeros */
  bool streams;
  atomic_size_t next;
} fill;

static void fill_range(const fill *f, size_t first, size_t end) {
  char *unit = f->first + (ptrdiff_t)(first / f->length) * f->stride;
  size_t offset = first % f->length;
  for (size_t left = end - first;; unit += f->stride, offset = 0) {
    size_t bytes = QV_MIN(f->length - offset, left);
    const char *from = f->pattern ? f->pattern + offset : NULL;
    if (f->streams)
      f->kernels->stream(unit + offset, from, bytes);
    else if (from)
      memcpy(unit + offset, from, bytes);
    else
      memset(unit + offset, 0, bytes);
    left -= bytes;
    if (left == 0) return;
  }
}

static void work_on_fill(void *argument, size_t number) {
  (void)number;
  fill *f = argument;
  size_t claim = QV_MAX(f->total / (16 * f->workers) / CLAIM_BYTES, 1) * CLAIM_BYTES;
  for (size_t first; (first = atomic_fetch_add(&f->next, claim)) < f->total;)
    fill_range(f, first, QV_MIN(first + claim, f->total));
  qv_finish_streaming();
}

static void run_fill(const qv_cpu_runner *runner, fill *f) {
  enum { MIN_STREAMED_UNIT = 4096 }; /* a unit's ends go through the caches */
  f->kernels = runner->kernels;
  f->workers = QV_MIN(runner->device->threads, f->total / CLAIM_BYTES + 1);
  f->streams = f->total > QV_STREAMING_BYTES && f->length >= MIN_STREAMED_UNIT;
  qv_pool_run(runner->device->pool, f->workers, work_on_fill, f);
}

void qv_cpu_clear_all(const qv_cpu_runner *runner, const qv_slice *out) {
  size_t row_bytes = out->columns * runner->element_size, total = out->rows * row_bytes;
  bool is_packed = out->row_stride == (ptrdiff_t)out->columns || out->rows == 1;
  run_fill(runner, &(fill){.first = out->data,
                           .stride = out->row_stride * (ptrdiff_t)runner->element_size,
                           .length = is_packed ? total : row_bytes,
                           .total = total});
}

void qv_cpu_clear_rows(const qv_destination *to, size_t row_bytes) {
  if (to->row_bytes == (ptrdiff_t)row_bytes) {
    memset(to->first_row, 0, to->rows * row_bytes);
    return;
  }
  for (size_t row = 0; row < to->rows; row++)
    memset(to->first_row + (ptrdiff_t)row * to->row_bytes, 0, row_bytes);
}

void qv_cpu_repeat_first_row(const qv_cpu_runner *runner, const qv_slice *out) {
  char *data = out->data;
  size_t length = out->columns * runner->element_size, total = out->rows * length;
  ptrdiff_t stride = out->row_stride * (ptrdiff_t)runner->element_size;
  /* Packed rows double in place, until they make a unit that is long enough to copy fast. */
  for (; stride == (ptrdiff_t)length && length < PATTERN_BYTES && 2 * length <= total;
       length *= 2) {
    memcpy(data + length, data, length);
    stride *= 2;
  }
  run_fill(runner, &(fill){.first = data + stride,
                           .stride = stride,
                           .length = length,
                           .total = total - length,
                           .pattern = data});
}
