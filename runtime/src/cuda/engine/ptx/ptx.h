/* The second tier's PTX: a kernel for each job of an image, which gives the same bits from the same
 * launch as the first tier's. The image is all that it depends on. docs/jit.md has the method. */
#ifndef QV_CUDA_ENGINE_PTX_PTX_H
#define QV_CUDA_ENGINE_PTX_PTX_H

#include "cuda/engine/image.h"
#include "qvmap/status.h"

/* The one kernel in a job's module. */
#define QV_PTX_KERNEL "qv_special"

/* One of the launches that each row takes. */
typedef struct qv_gpu_job {
  qv_gpu_shape shape;
  uint32_t shared_bytes, first_step, binds, binds_in_place;
  uint32_t tap_count, tile_bytes;
  qv_gpu_states from, to; /* but for their `first` */
  uint64_t first_part;
  qv_gpu_binding binding;
} qv_gpu_job;

/* An image ends with this: what its launches' arguments have in common. */
typedef struct qv_gpu_outline {
  uint32_t jobs, job_count, result_count;
  uint32_t is_f32, has_start, unused;
  uint64_t card_shared_bytes, record_bytes, cell_offset, sum_offset, sums_per_round;
} qv_gpu_outline;

_Static_assert(sizeof(qv_gpu_outline) % 16 == 0, "the image adds no padding after it");

typedef struct qv_gpu_image {
  const char *data; /* aligned to 16 bytes */
  size_t size;
} qv_gpu_image;

static inline const qv_gpu_outline *qv_outline_of(qv_gpu_image image) {
  return (const qv_gpu_outline *)(image.data + image.size) - 1;
}

static inline const qv_gpu_job *qv_job_of(qv_gpu_image image, size_t job) {
  return (const qv_gpu_job *)(image.data + qv_outline_of(image)->jobs) + job;
}

/* About how many instructions a job's kernel has, or 0 if it is better left to the first tier. */
size_t qv_ptx_estimate(qv_gpu_image image, size_t number);

/* A block of a job's kernel does the work of several of the first tier's, one for each y. Its
 * barriers keep their warps together, so that they share each fetch of an instruction. */
typedef struct qv_ptx_block {
  uint32_t joined, shared_bytes; /* for each of those */
  uint32_t resident; /* on a multiprocessor; it has all the registers that this leaves */
} qv_ptx_block;

qv_ptx_block qv_ptx_choose_block(qv_gpu_image image, size_t number);

/* Pure. The caller frees the text. */
qv_status qv_ptx_write(qv_gpu_image image, size_t number, char **out_text);

#endif
