/* Layout: a tile of psi and the same of lambda in the second cache; the registers take their sets
 * in turns. Bound by: the FMA units, as a forward sweep is. */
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

#define TAP_CASE(kind, function, across, flip)                                                     \
  case QV_OP_CODE(kind, across, flip):                                                             \
    function(v, c, t, across, flip);                                                               \
    continue;

INLINE void run_pair_ops(char *psi, char *lambda, const qv_group *group, uint64_t address,
                         op_context c, tap_context t) {
  cvec v[REGISTERS];
  load_set(v, psi, group, address);
  for (;; c.op++) {
    switch (c.op->code) {
    case QV_OP_CODE(QV_OP_END, 0, 0):
      store_set(v, lambda, group, address);
      return;
    case QV_OP_CODE(QV_OP_SWITCH, 0, 0):
      UNROLL for (int k = 0; k < REGISTERS; k++) {
        uint64_t place = address ^ group->registers[k];
        *(cvec *)(psi + place) = v[k];
        v[k] = *(const cvec *)(lambda + place);
      }
      continue;
    case QV_OP_CODE(QV_OP_SAVE, 0, 0):
      save(v, c, t);
      continue;
    case QV_OP_CODE(QV_OP_TAP_BINS, 0, 0):
      tap_bins(v, c, t);
      continue;
      GATE_CASES
      TAP_CASE(QV_OP_TAP_PHASE, tap_phase, 0, 0)
      CASES(TAP_CASE, QV_OP_TAP_X, tap_x)
      CASES_OF_FLIP(TAP_CASE, QV_OP_TAP_X_SOME, tap_x_some, 0)
      CASES(TAP_CASE, QV_OP_TAP_Y, tap_y)
      CASES_OF_FLIP(TAP_CASE, QV_OP_TAP_Y_SOME, tap_y_some, 0)
      CASES(TAP_CASE, QV_OP_TAP_Y_HALVES, tap_y_halves)
      CASES(TAP_CASE, QV_OP_TAP_SOME_HALVES, tap_some_halves)
    default:
      __builtin_unreachable();
    }
  }
}

static __attribute__((noinline)) void sweep_pair(const qv_tile_work *work, const qv_pair_work *pair,
                                                 const qv_group *group, uint64_t block,
                                                 qv_cursor *saved, fetcher *fetch) {
  qv_cursor cursor = *saved;
  op_context c = {choose_ops(work, pair, group), work->slots, 0};
  cvec saved_sets[QV_MAX_MEETINGS * REGISTERS];
  tap_context t = {saved_sets, pair->bins};
  uint64_t set = block << group->sweep_bits, end = set + QV_BIT(group->sweep_bits);
  do {
    if (fetch) {
      fetch_some(work->state, &fetch[0]);
      fetch_some(pair->lambda, &fetch[1]);
    }
    c.selector = cursor.selector;
    run_pair_ops(work->state, pair->lambda, group, cursor.address, c, t);
    qv_step(&cursor, group->steps, ++set);
  } while (set < end);
  *saved = cursor;
}

static __attribute__((noinline)) void tap_dense(const qv_tile_work *work, const qv_pair_work *pair,
                                                const qv_group *group, uint64_t block,
                                                qv_cursor cursor) {
  const qv_dense *dense = group->dense;
  size_t vectors = (size_t)1 << dense->rank, terms = (size_t)1 << dense->target_count;
  uint64_t set = block << group->sweep_bits, end = set + QV_BIT(group->sweep_bits);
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
                             const qv_group *group, uint64_t block, qv_cursor *cursor) {
  qv_cursor first = *cursor;
  sweep_dense(work, group, block, cursor);
  if (group->dense->taps) tap_dense(work, pair, group, block, first);
  qv_tile_work on_lambda = *work;
  on_lambda.state = pair->lambda;
  sweep_dense(&on_lambda, group, block, &first);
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
  fetcher next_tiles[2], *fetch = start_fetching(work, next_tiles);
  next_tiles[1] = next_tiles[0];
  memset(pair->bins, 0, pass->taps->bin_count * sizeof(vec));
  for (const qv_block *block = pass->blocks; block < pass->blocks + pass->block_count; block++) {
    place_cursors(work, block);
    for (uint64_t b = 0; b < QV_BIT(block->count_bits); b++) {
      for (size_t g = 0; g < block->group_count; g++) {
        if (block->groups[g].dense)
          sweep_dense_pair(work, pair, &block->groups[g], b, &work->cursors[g]);
        else
          sweep_pair(work, pair, &block->groups[g], b, &work->cursors[g], fetch);
      }
    }
  }
  empty_bins(pass->taps, pair);
}

#endif
