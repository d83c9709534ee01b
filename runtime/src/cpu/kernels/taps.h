/* Layout: a set of lambda in registers, the same set of psi beside it or saved in the first cache,
 * and bins in the state's precision. Bound by: the FMA units, at two or three operations an
 * amplitude. */
#ifndef QV_CPU_KERNELS_TAPS_H
#define QV_CPU_KERNELS_TAPS_H

#include "cpu/kernels/ops.h"

enum {
  SET_SIZE = 1 << QV_BACKWARD_SET_BITS,
  HOLDS_BOTH = QV_REGISTER_BITS > QV_BACKWARD_SET_BITS,
};

#define FOR_SET UNROLL for (int k = 0; k < SET_SIZE; k++)
#define FOR_SET_PAIRS(flip) FOR_SET if (!(k & (flip) & -(flip)))

typedef struct tap_context {
  const cvec *registers;
  cvec *saved; /* a set for each meeting */
  vec *bins;
} tap_context;

INLINE cvec *saved_set(op_context c, tap_context t) {
  return t.saved + (size_t)c.op->meeting * SET_SIZE;
}

INLINE cvec psi_at(op_context c, tap_context t, int k) {
  return HOLDS_BOTH ? t.registers[k << HOLDS_BOTH] : saved_set(c, t)[k];
}

INLINE cvec lambda_at(tap_context t, int k) { return t.registers[k << HOLDS_BOTH | HOLDS_BOTH]; }

INLINE vec weight_at(op_context c, size_t first, int k) {
  return slot_at(c, first ^ c.op->offsets[k])->re;
}

/* The two parts of conj(a) b. */
INLINE vec real_product(cvec a, cvec b) { return fused(a.im, b.im, a.re * b.re); }
INLINE vec imag_product(cvec a, cvec b) { return fused(-a.im, b.re, a.re * b.im); }

INLINE void save(op_context c, tap_context t) {
  cvec *psi = saved_set(c, t);
  FOR_SET psi[k] = t.registers[k];
}

/* Adds the products of vector k and its partner, which has the same weight about X and the opposite
 * one about Y. That holds across flipped lanes, which are qubits: only their sum counts, so the
 * partner's product goes into the lane of k. */
INLINE vec add_pair(vec sum, op_context c, tap_context t, int k, bool across, int flip,
                    bool about_y) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  cvec v = lambda_at(t, k), p = partner(psi_at(c, t, k ^ flip), across, pattern);
  sum = fused(v.re, about_y ? p.re : p.im, sum);
  sum = about_y ? fused(v.im, p.im, sum) : fused(-v.im, p.re, sum);
  if (!flip) return sum;
  v = partner(lambda_at(t, k ^ flip), across, pattern);
  p = psi_at(c, t, k);
  return about_y ? fused(-v.im, p.im, fused(-v.re, p.re, sum))
                 : fused(-v.im, p.re, fused(v.re, p.im, sum));
}

/* Adding to it is exact, so the compiler leaves the addition out. */
INLINE vec no_sum(void) { return splat((real)-0.0); }

/* Two chains of additions, which are short enough to overlap with the next op. */
INLINE vec add_pairs(vec first, op_context c, tap_context t, bool across, int flip, bool about_y) {
  vec sums[2] = {first, no_sum()};
  int count = 0;
  FOR_SET_PAIRS(flip) {
    sums[count % 2] = add_pair(sums[count % 2], c, t, k, across, flip, about_y);
    count++;
  }
  return sums[0] + sums[1];
}

INLINE void tap_x(op_context c, tap_context t, bool across, int flip) {
  t.bins[c.op->bin] = add_pairs(t.bins[c.op->bin], c, t, across, flip, false);
}

INLINE cvec plus(cvec a, cvec b) { return (cvec){a.re + b.re, a.im + b.im}; }

/* Vectors k and k ^ flip have the same two partners, so the sum of all products has factors. */
INLINE void tap_x_twins(op_context c, tap_context t, int flip) {
  int other = flip == 1 ? 2 : 1;
  t.bins[c.op->bin] += imag_product(plus(lambda_at(t, 0), lambda_at(t, flip)),
                                    plus(psi_at(c, t, other), psi_at(c, t, other ^ flip))) +
                       imag_product(plus(lambda_at(t, other), lambda_at(t, other ^ flip)),
                                    plus(psi_at(c, t, 0), psi_at(c, t, flip)));
}

INLINE void tap_weighted(op_context c, tap_context t, bool across, int flip, bool about_y) {
  size_t entry = first_entry(c);
  vec sum = t.bins[c.op->bin];
  FOR_SET_PAIRS(flip)
  sum = fused(add_pair(no_sum(), c, t, k, across, flip, about_y), weight_at(c, entry, k), sum);
  t.bins[c.op->bin] = sum;
}

INLINE void tap_y(op_context c, tap_context t, bool across, int flip) {
  tap_weighted(c, t, across, flip, true);
}

/* These are rare, so one copy serves every flip, and finds the partners in memory. */
INLINE void tap_some(op_context c, tap_context t, bool across, bool about_y) {
  if (test_fails(c)) return;
  if (HOLDS_BOTH) FOR_SET saved_set(c, t)[k] = psi_at(c, t, k);
  ivec pattern = flip_pattern(c.op->lane_flip);
  size_t entry = first_entry(c);
  vec sum = t.bins[c.op->bin];
  FOR_SET {
    if (!(c.op->active >> k & 1)) continue;
    cvec v = lambda_at(t, k), p = partner(saved_set(c, t)[k ^ c.op->flip], across, pattern);
    sum = fused(about_y ? real_product(v, p) : imag_product(v, p), weight_at(c, entry, k), sum);
  }
  t.bins[c.op->bin] = sum;
}

INLINE void tap_y_halves(op_context c, tap_context t, bool across, int flip) {
  vec *bin = &t.bins[c.op->bin + first_entry(c)];
  *bin = add_pairs(*bin, c, t, across, flip, true);
}

INLINE void tap_some_halves(op_context c, tap_context t, bool across, int flip) {
  if (test_fails(c)) return;
  vec *bin = &t.bins[c.op->bin + first_entry(c)], sum = *bin;
  FOR_SET_PAIRS(flip) {
    if (c.op->active >> k & 1) sum = add_pair(sum, c, t, k, across, flip, true);
  }
  *bin = sum;
}

INLINE void tap_bins(op_context c, tap_context t) {
  size_t entry = first_entry(c);
  vec *bins = t.bins + c.op->bin;
  FOR_SET {
    vec *bin = &bins[entry ^ c.op->offsets[k]];
    *bin = add_pair(*bin, c, t, k, false, 0, false);
  }
}

#endif
