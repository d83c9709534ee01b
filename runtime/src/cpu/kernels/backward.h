/* Layout: a tile of psi and the same of lambda in the second cache; the registers hold a set of
 * each, or take them in turns. Bound by: the FMA units, as a forward sweep is. */
#ifndef QV_CPU_KERNELS_BACKWARD_H
#define QV_CPU_KERNELS_BACKWARD_H

#include "cpu/kernels/sweep.h"
#include "cpu/kernels/taps.h"

static void copy_tile(const qv_tile_work *work, const char *from, const qv_norms *factors) {
  const qv_pass *pass = work->pass;
  vec factor = narrow(*(const wide *)factors->lanes);
  uint64_t address = qv_tile_origin(pass, work->tile);
  char *to = work->state;
  for (uint64_t next = 1, count = QV_BIT(pass->tile_bits); next <= count; next++) {
    cvec v = *(const cvec *)(from + address);
    *(cvec *)(to + address) = (cvec){v.re * factor, v.im * factor};
    address ^= pass->tile_steps[__builtin_ctzll(next)];
  }
}

INLINE const qv_op *choose_ops(const qv_tile_work *work, const qv_pair_work *pair,
                               const qv_group *group) {
  for (uint32_t i = group->first_rescale; pair->rescales && i < group->end_rescale; i++)
    if (((const cvec *)work->slots)[work->pass->rescales[i].slot].im[0] != 0)
      return group->rescaling_ops;
  return group->ops;
}

/* Where the registers hold both states, a tap is most often followed by its gate. Going straight on
 * saves a jump. */
#define IS_NEXT(kind, across, flip) (HOLDS_BOTH && c.op[1].code == QV_OP_CODE(kind, across, flip))

#define TAPPED_CASE(tap_kind, tap, kind, gate, across, flip)                                       \
  case QV_OP_CODE(tap_kind, across, flip):                                                         \
    tap(c, t, across, flip);                                                                       \
    if (!IS_NEXT(kind, across, flip)) continue;                                                    \
    c.op++;                                                                                        \
    gate(v, c, across, (flip) << HOLDS_BOTH);                                                      \
    continue;                                                                                      \
    CASE(kind, gate, across, flip)

#define TAP_CASE(kind, across, flip, call)                                                         \
  case QV_OP_CODE(kind, across, flip):                                                             \
    (call);                                                                                        \
    continue;

INLINE void run_pair_ops(char *psi, char *lambda, const uint64_t *places, op_context c,
                         tap_context t) {
  cvec v[REGISTERS];
  t.registers = v;
  FOR_SET {
    v[k << HOLDS_BOTH] = *(const cvec *)(psi + places[k]);
    if (HOLDS_BOTH) v[k << HOLDS_BOTH | 1] = *(const cvec *)(lambda + places[k]);
  }
  for (;; c.op++) {
    switch (c.op->code) {
    case QV_OP_CODE(QV_OP_END, 0, 0):
      FOR_SET {
        if (HOLDS_BOTH) *(cvec *)(psi + places[k]) = psi_at(c, t, k);
        *(cvec *)(lambda + places[k]) = lambda_at(t, k);
      }
      return;
#if QV_REGISTER_BITS == QV_BACKWARD_SET_BITS
    case QV_OP_CODE(QV_OP_SWITCH, 0, 0):
      FOR_SET {
        *(cvec *)(psi + places[k]) = v[k];
        v[k] = *(const cvec *)(lambda + places[k]);
      }
      continue;
    case QV_OP_CODE(QV_OP_SAVE, 0, 0):
      save(c, t);
      continue;
#endif
    case QV_OP_CODE(QV_OP_RESCALE, 0, 0):
      rescale(v, c);
      continue;
    case QV_OP_CODE(QV_OP_TAP_PHASE, 0, 0):
      tap_weighted(c, t, false, 0, false);
      continue;
    case QV_OP_CODE(QV_OP_PHASE, 0, 0):
      phase(v, c, true);
      continue;
    case QV_OP_CODE(QV_OP_PHASE_SOME, 0, 0):
      phase(v, c, false);
      continue;
      LOW_CASES(TAPPED_CASE, QV_OP_TAP_X, tap_x, QV_OP_ROTATE_X, rotate_x)
      LOW_CASES(TAPPED_CASE, QV_OP_TAP_Y, tap_y, QV_OP_ROTATE_Y, rotate_y)
      LOW_CASES(TAPPED_CASE, QV_OP_TAP_Y_HALVES, tap_y_halves, QV_OP_ROTATE_Y_HALVES,
                rotate_y_halves)
      LOW_CASES(TAPPED_CASE, QV_OP_TAP_SOME_HALVES, tap_some_halves, QV_OP_MIX_HALVES, mix_halves)
      LOW_CASES(CASE, QV_OP_MIX_REAL, mix_real)
      LOW_CASES(CASE, QV_OP_MIX_IMAG, mix_imag)
      TAP_CASE(QV_OP_TAP_BINS, 0, 0, tap_bins(c, t))
      TAP_CASE(QV_OP_TAP_X_TWINS, 0, 1, tap_x_twins(c, t, 1))
      TAP_CASE(QV_OP_TAP_X_TWINS, 0, 2, tap_x_twins(c, t, 2))
      TAP_CASE(QV_OP_TAP_X_TWINS, 0, 3, tap_x_twins(c, t, 3))
      TAP_CASE(QV_OP_TAP_X_SOME, 0, 0, tap_some(c, t, false, false))
      TAP_CASE(QV_OP_TAP_X_SOME, 1, 0, tap_some(c, t, true, false))
      TAP_CASE(QV_OP_TAP_Y_SOME, 0, 0, tap_some(c, t, false, true))
      TAP_CASE(QV_OP_TAP_Y_SOME, 1, 0, tap_some(c, t, true, true))
    default:
      __builtin_unreachable();
    }
  }
}

static __attribute__((noinline)) void sweep_pair(const qv_tile_work *work, const qv_pair_work *pair,
                                                 const qv_group *group, qv_cursor cursor,
                                                 qv_fetcher *fetch) {
  char *psi = work->state, *lambda = pair->lambda;
  op_context c = {choose_ops(work, pair, group), work->slots, 0, HOLDS_BOTH};
  cvec saved_sets[(HOLDS_BOTH ? 1 : QV_MAX_MEETINGS) * SET_SIZE];
  tap_context t = {.saved = saved_sets, .bins = pair->bins};
  uint64_t set = 0, end = QV_BIT(group->sweep_bits);
  do {
    if (fetch) fetch_some(lambda, fetch);
    uint64_t places[SET_SIZE] = {cursor.address};
    FOR_SET if (k) places[k] = cursor.address ^ group->registers[k];
    c.selector = cursor.selector;
    run_pair_ops(psi, lambda, places, c, t);
    const qv_cursor *step = &group->steps[__builtin_ctzll(++set)];
    cursor.address = scalar(cursor.address ^ step->address);
    cursor.selector = scalar(cursor.selector) ^ step->selector;
  } while (set < end);
}

static __attribute__((noinline)) void tap_dense(const qv_tile_work *work, const qv_pair_work *pair,
                                                const qv_group *group, qv_cursor cursor) {
  const qv_dense *dense = group->dense;
  size_t vectors = (size_t)1 << dense->rank, terms = (size_t)1 << dense->target_count;
  uint64_t set = 0, end = QV_BIT(group->sweep_bits);
  for (; set < end; qv_step(&cursor, group->steps, ++set)) {
    if ((cursor.selector & dense->test_mask) != dense->test_value) continue;
    for (size_t i = 0; i < vectors; i++) {
      size_t entry = (cursor.selector & dense->mask) ^ dense->places[i].selector;
      vec *bins = (vec *)pair->bins + dense->bin + 2 * entry * terms;
      cvec lambda = *(const cvec *)(pair->lambda + (cursor.address ^ dense->places[i].address));
      for (size_t d = 0; d < terms; d++) {
        uint64_t address = cursor.address ^ dense->places[i ^ dense->flips[d]].address;
        cvec psi = partner(*(const cvec *)(work->state + address), dense->lane_flips[d],
                           flip_pattern(dense->lane_flips[d]));
        bins[2 * d] += real_product(psi, lambda);
        bins[2 * d + 1] += imag_product(psi, lambda);
      }
    }
  }
}

static void sweep_dense_pair(const qv_tile_work *work, const qv_pair_work *pair,
                             const qv_group *group, qv_cursor cursor) {
  sweep_dense(work, group, cursor);
  if (group->dense->taps) tap_dense(work, pair, group, cursor);
  qv_tile_work on_lambda = *work;
  on_lambda.state = pair->lambda;
  sweep_dense(&on_lambda, group, cursor);
}

static void empty_bins(const qv_taps *taps, const qv_pair_work *pair) {
  vec *bins = (vec *)pair->bins;
  for (const qv_fold *f = taps->folds; f < taps->folds + taps->fold_count; f++) {
    for (vec *low = bins + f->first, *high = low + f->half, *end = high; low < end; low++, high++) {
      vec a = *low, b = *high;
      *low = a + b;
      *high = a - b;
    }
  }
  wide *sums = (wide *)pair->sums;
  const wide *scales = (const wide *)pair->scales;
  for (const qv_tap_word *w = taps->words, *end = w + taps->word_count; w < end; w++) {
    wide share = widen(bins[w->bin]) * scales[w->step];
    if (pair->lanes_are_qubits) {
      share = negate_where((int64_t)w->negated_lanes >> wide_lane_numbers(), share);
      share = (wide)((wide_bits)share & -((int64_t)w->lanes >> wide_lane_numbers() & 1));
    }
    sums[w->sum] += share * w->factor;
  }
}

static void run_pair_tile(const qv_tile_work *work, const qv_pair_work *pair) {
  const qv_pass *pass = work->pass;
  qv_sweep_frame frame = {
      .state = work->state, .lambda = pair->lambda, .slots = work->slots, .bins = pair->bins};
  uint64_t steps[QV_MAX_DIMENSIONS];
  qv_fetcher *fetch = start_fetching(work, SET_SIZE, steps, &frame.fetcher);
  memset(pair->bins, 0, pass->taps->bin_count * sizeof(vec));
  for (size_t g = 0; g < pass->group_count; g++) {
    const qv_group *group = &pass->groups[g];
    qv_cursor cursor = first_set(work, group);
    if (has_kernel(work, g) && choose_ops(work, pair, group) == group->ops)
      sweep_special(work, g, group, cursor, &frame);
    else if (group->dense)
      sweep_dense_pair(work, pair, group, cursor);
    else
      sweep_pair(work, pair, group, cursor, fetch);
  }
  empty_bins(pass->taps, pair);
}

#endif
