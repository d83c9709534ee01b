/* A kernel's length before it is written. That decides how long it takes to compile, and whether it
 * stays in the instruction cache. */
#include "cuda/engine/ptx/round.h"

enum { ROUND = 40, PART = 600, GROUP = 80, TURN = 36, TABLE = 90, SIGN = 8, SLOT = 4 };

static size_t estimate_op(qv_gpu_image image, const qv_gpu_op *op, bool is_backward) {
  if (is_backward && op->code == QV_DO_TAP_SIGNS) {
    const qv_gpu_sign *signs = (const qv_gpu_sign *)(image.data + op->a);
    size_t count = 1;
    while (!(signs[count - 1].flags & QV_SIGN_ENDS_LIST)) count++;
    return TABLE + SIGN * count;
  }
  if (op->code >= QV_DO_CX && op->code < QV_DO_CX_Y) return 0;
  if (is_backward) return 4 * (size_t)TURN;
  return op->code <= QV_DO_TABLE_SET ? TABLE : op->code >= QV_DO_TWO ? 2 * TURN : TURN;
}

/* Long sums are better left to the first tier's loops. */
size_t qv_ptx_estimate_step(qv_gpu_image image, const qv_gpu_step *step) {
  enum {
    MAX_MEANS = 3000,
    MAX_OBSERVABLES = 160,
    PRODUCTS = 70,
    WORD = 10,
    TOTAL = 80,
    OBSERVABLE = 25
  };
  size_t total = 0;
  if (step->kind == QV_GPU_STEP_MEANS) {
    const qv_gpu_word *words = (const qv_gpu_word *)(image.data + step->list);
    for (size_t i = 0; i < step->count; i++)
      total += WORD + (words[i].flags & QV_WORD_STARTS ? PRODUCTS : 0U) +
               (words[i].flags & QV_WORD_ENDS ? TOTAL : 0U);
    return total <= MAX_MEANS ? total : 0;
  }
  const qv_gpu_observable *list = (const qv_gpu_observable *)(image.data + step->list);
  for (size_t i = 0; step->kind == QV_GPU_STEP_OBSERVABLES && i < step->count; i++)
    total += list[i].is_variance ? MAX_OBSERVABLES + 1 : OBSERVABLE + 2 * (size_t)list[i].count;
  return total <= MAX_OBSERVABLES ? total : 0;
}

size_t qv_ptx_estimate(qv_gpu_image image, size_t number) {
  size_t most = 30000;
  const qv_gpu_job *job = qv_job_of(image, number);
  size_t total = job->binds ? ROUND * qv_ptx_count_rounds(image, job) : 0;
  if (job->binds && job->first_step && !total) total = PART;
  bool has_groups = false;
  for (uint32_t offset = job->first_step; offset && total <= most;) {
    const qv_gpu_step *step = (const qv_gpu_step *)(image.data + offset);
    bool is_backward = step->kind == QV_GPU_STEP_UNDO;
    offset = step->next;
    if (step->kind != QV_GPU_STEP_GROUP && !is_backward) {
      size_t own = qv_ptx_estimate_step(image, step);
      total += own ? own : PART;
      continue;
    }
    has_groups = true;
    total += GROUP + SLOT * (step->group.slot_count >> job->shape.team_bits);
    const qv_gpu_op *op =
        (const qv_gpu_op *)(image.data + (is_backward ? step->list : step->group.quick_list));
    for (; op->code != QV_DO_END; op++) total += estimate_op(image, op, is_backward);
  }
  return total <= most && (has_groups || job->binds) ? total : 0;
}

qv_ptx_block qv_ptx_choose_block(qv_gpu_image image, size_t number) {
  enum { RESERVED_BYTES = 1 << 10, LINE_BYTES = 128 };
  const qv_gpu_outline *outline = qv_outline_of(image);
  const qv_gpu_job *job = qv_job_of(image, number);
  uint32_t bits = job->shape.row_bits + job->shape.team_bits,
           own_warps = QV_MAX(1U << bits >> QV_WARP_BITS, 1);
  /* As many as the first tier has. */
  uint32_t warps = outline->is_f32 ? 24 : 16;
  if (job->tile_bytes) warps = outline->is_f32 ? 16 : 12;
  if (!job->first_step) warps = 32;
  uint32_t most = bits < QV_WARP_BITS || !job->first_step ? 1 : QV_MAX(1 / own_warps, 1);
  qv_ptx_block best = {.shared_bytes =
                           (job->shared_bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES,
                       .joined = 1,
                       .resident = 1};
  for (uint32_t joined = 1; joined <= most; joined++) {
    uint64_t by_memory = (outline->card_shared_bytes + RESERVED_BYTES) /
                         (joined * best.shared_bytes + RESERVED_BYTES);
    uint32_t resident = (uint32_t)QV_MIN(warps / own_warps / joined, by_memory);
    if (resident * joined * 8 < best.resident * best.joined * 7) continue;
    best.joined = joined;
    best.resident = resident;
  }
  return best;
}
