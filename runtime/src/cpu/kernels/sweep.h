/* Layout: a tile in the second cache, and a set of it in registers.
 * Bound by: the FMA units, while a group's ops outlast its stores; else by the caches. */
#ifndef QV_CPU_KERNELS_SWEEP_H
#define QV_CPU_KERNELS_SWEEP_H

#include "cpu/kernels/fetch.h"
#include "cpu/kernels/ops.h"

/* A case for each partner that a register can have, among four of them or among all. */
#define CASE(kind, function, across, flip)                                                         \
  case QV_OP_CODE(kind, across, flip):                                                             \
    function(v, c, across, (flip) << c.state_bits);                                                \
    continue;
#define CASES_OF_FLIP(ONE, flip, ...) ONE(__VA_ARGS__, 0, flip) ONE(__VA_ARGS__, 1, flip)
#define LOW_CASES(ONE, ...)                                                                        \
  ONE(__VA_ARGS__, 1, 0)                                                                           \
  CASES_OF_FLIP(ONE, 1, __VA_ARGS__)                                                               \
  CASES_OF_FLIP(ONE, 2, __VA_ARGS__) CASES_OF_FLIP(ONE, 3, __VA_ARGS__)
#if QV_REGISTER_BITS == 3
#define CASES(...)                                                                                 \
  LOW_CASES(CASE, __VA_ARGS__)                                                                     \
  CASES_OF_FLIP(CASE, 4, __VA_ARGS__)                                                              \
  CASES_OF_FLIP(CASE, 5, __VA_ARGS__)                                                              \
  CASES_OF_FLIP(CASE, 6, __VA_ARGS__) CASES_OF_FLIP(CASE, 7, __VA_ARGS__)
#else
#define CASES(...) LOW_CASES(CASE, __VA_ARGS__)
#endif

INLINE void load_set(cvec *v, const char *state, const qv_group *group, uint64_t address) {
  UNROLL for (int k = 0; k < REGISTERS; k++) v[k] =
      *(const cvec *)(state + (address ^ group->registers[k]));
}

INLINE void store_set(const cvec *v, char *state, const qv_group *group, uint64_t address) {
  UNROLL for (int k = 0; k < REGISTERS; k++) * (cvec *)(state + (address ^ group->registers[k])) =
      v[k];
}

INLINE void run_ops(cvec *v, op_context c) {
  for (;; c.op++) {
    switch (c.op->code) {
    case QV_OP_CODE(QV_OP_END, 0, 0):
      return;
    case QV_OP_CODE(QV_OP_RESCALE, 0, 0):
      rescale(v, c);
      continue;
    case QV_OP_CODE(QV_OP_TWIST, 0, 0):
      twist(v, c);
      return;
    case QV_OP_CODE(QV_OP_PHASE, 0, 0):
      phase(v, c, true);
      continue;
    case QV_OP_CODE(QV_OP_PHASE_SOME, 0, 0):
      phase(v, c, false);
      continue;
      CASES(QV_OP_ROTATE_X, rotate_x)
      CASES(QV_OP_ROTATE_Y, rotate_y)
      CASES(QV_OP_ROTATE_Y_HALVES, rotate_y_halves)
      CASES(QV_OP_MIX_REAL, mix_real)
      CASES(QV_OP_MIX_HALVES, mix_halves)
      CASES(QV_OP_MIX_OR_ROTATE, mix_or_rotate)
      CASES(QV_OP_MIX_IMAG, mix_imag)
    default:
      __builtin_unreachable();
    }
  }
}

static __attribute__((noinline)) void sweep(const qv_tile_work *work, const qv_group *group,
                                            qv_cursor cursor, qv_fetcher *fetch) {
  char *state = work->state;
  op_context c = {group->ops, work->slots, 0, 0};
  if (c.op->code == QV_OP_CODE(QV_OP_RESCALE, 0, 0) && slot_at(c, 0)->im[0] == 0) c.op++;
  uint64_t set = 0, end = QV_BIT(group->sweep_bits);
  do {
    cvec v[REGISTERS];
    if (__builtin_expect(group->creates, 0)) {
      /* Pinned, or the compiler would fill the registers before every load too. */
      cvec one = {splat(1), splat(0)};
      pin(&one.re, &one.im);
      UNROLL for (int k = 0; k < REGISTERS; k++) v[k] = one;
    } else {
      load_set(v, state, group, cursor.address);
    }
    if (fetch) fetch_some(NULL, fetch);
    c.selector = cursor.selector;
    run_ops(v, c);
    store_set(v, state, group, cursor.address);
    qv_step(&cursor, group->steps, ++set);
  } while (set < end);
}

static __attribute__((noinline)) void sweep_dense(const qv_tile_work *work, const qv_group *group,
                                                  qv_cursor cursor) {
  const qv_dense *dense = group->dense;
  size_t vectors = (size_t)1 << dense->rank, terms = (size_t)1 << dense->target_count;
  cvec old[1 << QV_MATRIX_MAX_TARGETS];
  uint64_t set = 0, end = QV_BIT(group->sweep_bits);
  for (; set < end; qv_step(&cursor, group->steps, ++set)) {
    if ((cursor.selector & dense->test_mask) != dense->test_value) continue;
    for (size_t i = 0; i < vectors; i++)
      old[i] = *(const cvec *)(work->state + (cursor.address ^ dense->places[i].address));
    for (size_t i = 0; i < vectors; i++) {
      size_t entry = (cursor.selector & dense->mask) ^ dense->places[i].selector;
      cvec sum = {{0}, {0}};
      for (size_t d = 0; d < terms; d++) {
        cvec term = multiply(*(const cvec *)(work->slots + dense->table[entry * terms + d]),
                             partner(old[i ^ dense->flips[d]], dense->lane_flips[d],
                                     flip_pattern(dense->lane_flips[d])));
        sum = (cvec){sum.re + term.re, sum.im + term.im};
      }
      *(cvec *)(work->state + (cursor.address ^ dense->places[i].address)) = sum;
    }
  }
}

/* Steps are running XORs, so a direction is the difference of two. */
INLINE qv_cursor first_set(const qv_tile_work *work, const qv_group *group) {
  qv_cursor cursor = {.address = qv_tile_origin(work->pass, work->moved)};
  for (uint64_t tile = work->tile; tile; tile &= tile - 1) {
    int bit = group->sweep_bits + __builtin_ctzll(tile);
    qv_cursor below = bit ? group->steps[bit - 1] : (qv_cursor){0};
    cursor.address ^= group->steps[bit].address ^ below.address;
    cursor.selector ^= group->steps[bit].selector ^ below.selector;
  }
  return cursor;
}

INLINE bool has_kernel(const qv_tile_work *work, size_t group) {
  if (!work->code || !work->special[group].words) return false;
  const qv_special_group *special = &work->special[group];
  for (uint32_t i = 0; i < special->rescale_count; i++)
    if (((const cvec *)(work->slots + special->rescales[i]))->im[0] != 0) return false;
  return true;
}

INLINE void sweep_special(const qv_tile_work *work, size_t number, const qv_group *group,
                          qv_cursor cursor, qv_sweep_frame *frame) {
  const qv_special_group *special = &work->special[number];
  qv_special_kernel kernel =
      (qv_special_kernel)((const char *)work->code + work->code->offsets[special->kernel]);
  kernel(frame, special->words, group->steps, &cursor, QV_BIT(group->sweep_bits));
}

static void run_tile(const qv_tile_work *work) {
  const qv_pass *pass = work->pass;
  qv_sweep_frame frame = {.state = work->state, .slots = work->slots};
  uint64_t steps[QV_MAX_DIMENSIONS];
  qv_fetcher *fetch = start_fetching(work, REGISTERS, steps, &frame.fetcher);
  for (size_t g = 0; g < pass->group_count; g++) {
    const qv_group *group = &pass->groups[g];
    qv_cursor cursor = first_set(work, group);
    if (has_kernel(work, g))
      sweep_special(work, g, group, cursor, &frame);
    else if (group->dense)
      sweep_dense(work, group, cursor);
    else
      sweep(work, group, cursor, fetch);
  }
}

#endif
