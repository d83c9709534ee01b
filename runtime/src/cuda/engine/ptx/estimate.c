/* A kernel's length before it is written, and what follows from it: whether it wins, and its
 * blocks. Past its instruction cache, a multiprocessor fetches an instruction every three or four
 * cycles. */
#include "cuda/engine/ptx/round.h"

/* Instructions. */
enum { ROUND = 40, PART = 600, GROUP = 80, TURN = 36, TABLE = 90, SIGN = 8, SLOT = 4 };
enum { WORD = 10, PRODUCTS = 70, TOTAL = 80, OBSERVABLE = 25 };
enum {
  MAX_WORDS = 3000,
  MAX_OBSERVABLES = 160,
  CACHED = 7000,
  LONGEST_ALONE = 10000,
  LONGEST = 30000
};

static const void *at(qv_gpu_image image, uint64_t offset) { return image.data + offset; }

static size_t estimate_op(qv_gpu_image image, const qv_gpu_op *op, bool is_backward) {
  if (is_backward && op->code == QV_DO_TAP_SIGNS) {
    const qv_gpu_sign *signs = at(image, op->a);
    size_t count = 1;
    while (!(signs[count - 1].flags & QV_SIGN_ENDS_LIST)) count++;
    return TABLE + SIGN * count;
  }
  if (op->code >= QV_DO_CX && op->code < QV_DO_CX_Y) return 0;
  if (op->code <= QV_DO_TABLE_SET) return is_backward ? 2 * TABLE - TURN : TABLE;
  if (is_backward) return op->code >= QV_DO_X && op->code < QV_DO_X_SOME ? 4 * TURN : TABLE;
  if (op->code >= QV_DO_FORK) return 4 * TURN / 3;
  if (op->code >= QV_DO_CY_Y) return 3 * TURN / 2;
  return op->code >= QV_DO_TWO ? 2 * TURN : TURN;
}

static size_t estimate_words(const qv_gpu_word *words, size_t count, uint32_t loads,
                             uint32_t sums) {
  size_t total = 0;
  for (const qv_gpu_word *word = words; word < words + count; word++)
    total += WORD + (word->flags & loads ? PRODUCTS : 0U) + (word->flags & sums ? TOTAL : 0U);
  return total;
}

static size_t estimate_seed(qv_gpu_image image, const qv_gpu_step *step) {
  if (step->count != 1 || step->flags & QV_GROUP_SAVES) return 0;
  const qv_gpu_seed *seed = at(image, step->list);
  size_t total = GROUP;
  for (const qv_gpu_term *term = at(image, seed->terms); term->kind != QV_TERM_END; term++) {
    if ((term->kind != QV_TERM_SET && term->kind != QV_TERM_ADD) || !term->count) return 0;
    total += estimate_words(at(image, term->list), term->count, QV_WORD_ENDS, QV_WORD_ENDS) +
             WORD * (size_t)term->count;
  }
  return total;
}

/* Long sums are better left to the first tier's loops. */
size_t qv_ptx_estimate_step(qv_gpu_image image, const qv_gpu_step *step) {
  size_t total = 0;
  if (step->kind == QV_GPU_STEP_SEED) total = estimate_seed(image, step);
  if (step->kind == QV_GPU_STEP_MEANS)
    total = estimate_words(at(image, step->list), step->count, QV_WORD_STARTS, QV_WORD_ENDS);
  if (step->kind != QV_GPU_STEP_OBSERVABLES) return total <= MAX_WORDS ? total : 0;
  const qv_gpu_observable *list = at(image, step->list);
  for (const qv_gpu_observable *o = list; o < list + step->count; o++) {
    if (o->is_variance) return 0;
    total += OBSERVABLE + 2 * (size_t)o->count;
  }
  return total <= MAX_OBSERVABLES ? total : 0;
}

static uint32_t warps_of(const qv_gpu_job *job) {
  return QV_MAX(1U << (job->shape.row_bits + job->shape.team_bits) >> QV_WARP_BITS, 1);
}

size_t qv_ptx_estimate(qv_gpu_image image, size_t number) {
  const qv_gpu_job *job = qv_job_of(image, number);
  size_t written = job->binds ? ROUND * qv_ptx_count_rounds(image, job) : 0, parts = 0;
  bool has_gates = job->binds;
  for (uint32_t offset = job->first_step; offset && written <= LONGEST;) {
    const qv_gpu_step *step = at(image, offset);
    bool is_backward = step->kind == QV_GPU_STEP_UNDO;
    offset = step->next;
    if (step->kind != QV_GPU_STEP_GROUP && !is_backward) {
      size_t own = qv_ptx_estimate_step(image, step);
      written += own;
      parts += !own && step->kind != QV_GPU_STEP_EXPORT;
      continue;
    }
    has_gates = true;
    written += GROUP + SLOT * (step->group.slot_count >> job->shape.team_bits);
    written += SLOT * (size_t)(step->count >> (job->shape.row_bits + job->shape.team_bits));
    const qv_gpu_op *op = at(image, is_backward ? step->list : step->group.quick_list);
    for (; op->code != QV_DO_END; op++) written += estimate_op(image, op, is_backward);
  }
  /* A part is a little slower when it is called than within the first tier. */
  if (!has_gates || written > LONGEST || written < parts * PART) return 0;
  /* Three such blocks fill a multiprocessor, and as one they would all wait at the same time. */
  bool fetches_alone = job->tile_bytes && !qv_outline_of(image)->is_f32 && warps_of(job) == 4;
  return fetches_alone && written > LONGEST_ALONE ? 0 : written + (parts ? PART : 0);
}

qv_ptx_block qv_ptx_choose_block(qv_gpu_image image, size_t number) {
  enum { RESERVED_BYTES = 1 << 10, LINE_BYTES = 128 };
  const qv_gpu_outline *outline = qv_outline_of(image);
  const qv_gpu_job *job = qv_job_of(image, number);
  /* On a multiprocessor, as in the first tier. */
  uint32_t warps = outline->is_f32 ? 24 : 16, own = warps_of(job);
  if (job->tile_bytes) warps = outline->is_f32 ? 16 : 12;
  if (!job->first_step) warps = 32;
  /* Warps that run together share their fetches, and overlap less of their other work. */
  size_t length = qv_ptx_estimate(image, number);
  uint32_t together = length <= CACHED ? 2 : 8;
  if (own == 1 && (job->tile_bytes || length / 2 <= CACHED)) together = QV_MIN(together, 4);
  /* The short legs around a small stage gain more from the overlap. */
  if (length <= CACHED / 2 && (job->from.woven || job->to.woven)) together = 1;
  if (job->shape.row_bits + job->shape.team_bits < QV_WARP_BITS || !job->first_step) together = 1;

  qv_ptx_block best = {.joined = 1, .shared_bytes = job->shared_bytes};
  uint32_t most_resident = 0;
  for (uint32_t joined = 1; joined <= QV_MAX(together / own, 1); joined++) {
    uint32_t bytes = joined == 1 ? job->shared_bytes
                                 : (job->shared_bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
    uint64_t by_memory =
        (outline->card_shared_bytes + RESERVED_BYTES) / (joined * bytes + RESERVED_BYTES);
    uint32_t resident = (uint32_t)QV_MIN(QV_MAX(warps / own / joined, 1), by_memory);
    most_resident = QV_MAX(most_resident, resident * joined);
    /* Joining may cost an eighth of the warps. */
    if (8 * resident * joined >= 7 * most_resident) best = (qv_ptx_block){joined, bytes, resident};
  }
  return best;
}
