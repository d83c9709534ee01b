/* Copies between a caller's rows and a piece of pinned memory. One thread is far slower than the
 * bus, so several share a piece. */
#include "cuda/gpu.h"

#include <stdatomic.h>
#include <string.h>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

enum { TASK_BYTES = 128 << 10, CACHE_LINE = 64, MIN_STREAMED_BYTES = 16 * CACHE_LINE };

typedef struct copy_job {
  const qv_piece *piece;
  bool is_upload;
  bool is_streamed; /* the target will not be read from this core's caches */
  atomic_size_t next;
} copy_job;

/* An ordinary store reads its line first, which takes a third of the memory's bandwidth. */
static void copy_bytes(const copy_job *job, char *to, const char *from, size_t bytes) {
#if defined(__x86_64__)
  if (job->is_streamed && bytes >= MIN_STREAMED_BYTES) {
    size_t head = -(uintptr_t)to % CACHE_LINE, end = bytes - (bytes - head) % CACHE_LINE;
    memcpy(to, from, head);
    for (size_t i = head; i < end; i += sizeof(__m128i))
      _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
    memcpy(to + end, from + end, bytes - end);
    return;
  }
#else
  (void)job;
#endif
  memcpy(to, from, bytes);
}

/* Bytes `begin` to `end` of the operand's packed rows, which are at `packed`. */
static void copy_operand(const copy_job *job, const qv_operand *operand, size_t begin, size_t end,
                         char *packed) {
  bool is_dense = operand->row_stride == (ptrdiff_t)operand->row_bytes && !operand->column_stride;
  size_t first_row = job->piece->cargo.first_row + begin / operand->row_bytes;
  size_t offset = begin % operand->row_bytes;
  for (size_t row = first_row; begin < end; row++, offset = 0) {
    char *own = operand->data + (ptrdiff_t)row * operand->row_stride;
    size_t bytes = is_dense ? end - begin : QV_MIN(end - begin, operand->row_bytes - offset);
    if (operand->column_stride)
      for (size_t i = 0; i < bytes; i += sizeof(double))
        memcpy(packed + i,
               own + (ptrdiff_t)((offset + i) / sizeof(double)) * operand->column_stride,
               sizeof(double));
    else if (job->is_upload)
      copy_bytes(job, packed, own + offset, bytes);
    else
      copy_bytes(job, own + offset, packed, bytes);
    packed += bytes;
    begin += bytes;
  }
}

static void copy_range(const copy_job *job, size_t begin, size_t end) {
  const qv_piece *piece = job->piece;
  size_t start = 0;
  for (size_t i = 0; i < piece->cargo.staged_count && start < end; i++) {
    const qv_operand *operand = &piece->cargo.operands[i];
    size_t bytes = piece->cargo.rows * operand->row_bytes;
    size_t low = QV_MAX(begin, start), high = QV_MIN(end, start + bytes);
    if (low < high)
      copy_operand(job, operand, low - start, high - start, piece->data + (low - piece->begin));
    start += qv_gpu_align(bytes);
  }
}

static void work(void *argument, size_t thread) {
  (void)thread;
  copy_job *job = argument;
  for (size_t begin; (begin = atomic_fetch_add(&job->next, TASK_BYTES)) < job->piece->end;)
    copy_range(job, begin, QV_MIN(begin + TASK_BYTES, job->piece->end));
#if defined(__x86_64__)
  _mm_sfence();
#endif
}

void qv_piece_copy(qv_pool *pool, const qv_piece *piece, qv_step_kind direction) {
  size_t tasks = (piece->end - piece->begin) / TASK_BYTES;
  copy_job job = {piece, direction == QV_STEP_UPLOAD, tasks > 2, piece->begin};
  qv_pool_run(pool, tasks / 2 + 1, work, &job);
}
