/* Layout: a set of lambda in registers, the same set of psi saved in the first cache, and bins in
 * the state's precision. Bound by: the FMA units, at two or three operations an amplitude. */
#ifndef QV_CPU_KERNELS_TAPS_H
#define QV_CPU_KERNELS_TAPS_H

#include "cpu/kernels/ops.h"

typedef struct tap_context {
  cvec *saved; /* REGISTERS for each meeting */
  vec *bins;
} tap_context;

INLINE cvec *saved_set(op_context c, tap_context t) {
  return t.saved + (size_t)c.op->meeting * REGISTERS;
}

/* The two parts of conj(a) b. */
INLINE vec real_product(cvec a, cvec b) { return a.re * b.re + a.im * b.im; }
INLINE vec imag_product(cvec a, cvec b) { return a.re * b.im - a.im * b.re; }

INLINE void save(const cvec *v, op_context c, tap_context t) {
  cvec *psi = saved_set(c, t);
  UNROLL for (int k = 0; k < REGISTERS; k++) psi[k] = v[k];
}

/* Adds the products of register k and its partner, which has the same weight about X and the
 * opposite one about Y. That holds across flipped lanes, which are qubits: only their sum counts,
 * so the partner's product goes into the lane of k. */
INLINE vec add_pair(vec sum, const cvec *v, const cvec *psi, int k, int flip, bool about_y,
                    bool across, ivec pattern) {
  cvec p = partner(psi[k ^ flip], across, pattern);
  sum += v[k].re * (about_y ? p.re : p.im);
  sum = about_y ? sum + v[k].im * p.im : sum - v[k].im * p.re;
  if (!flip) return sum;
  cvec high = partner(v[k ^ flip], across, pattern);
  return about_y ? sum - high.re * psi[k].re - high.im * psi[k].im
                 : sum + high.re * psi[k].im - high.im * psi[k].re;
}

/* Adding to it is exact, so the compiler leaves the addition out. */
INLINE vec no_sum(void) { return splat((real)-0.0); }

/* One chain of additions for each pair, which is short enough to overlap with the next op. */
INLINE vec add_up(const vec *sums, int flip) {
  vec halves[2] = {no_sum(), no_sum()};
  int count = 0;
  FOR_PAIRS(flip) halves[count++ % 2] += sums[k];
  return halves[0] + halves[1];
}

INLINE void tap_x(const cvec *v, op_context c, tap_context t, bool across, int flip) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  const cvec *psi = saved_set(c, t);
  vec sums[REGISTERS];
  FOR_PAIRS(flip)
  sums[k] = add_pair(k ? no_sum() : t.bins[c.op->bin], v, psi, k, flip, false, across, pattern);
  t.bins[c.op->bin] = add_up(sums, flip);
}

INLINE void tap_pairs(const cvec *v, op_context c, tap_context t, bool across, int flip,
                      bool about_y) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  const cvec *psi = saved_set(c, t);
  size_t entry = first_entry(c);
  vec sums[2] = {t.bins[c.op->bin], no_sum()};
  FOR_PAIRS(flip) {
    sums[__builtin_parity((unsigned)k)] +=
        add_pair(no_sum(), v, psi, k, flip, about_y, across, pattern) *
        slot_at(c, entry ^ c.op->offsets[k])->re;
  }
  t.bins[c.op->bin] = sums[0] + sums[1];
}

/* Partners are in memory, so one copy of this serves every flip. */
INLINE void tap_some(const cvec *v, op_context c, tap_context t, bool across, bool about_y) {
  if (test_fails(c)) return;
  ivec pattern = flip_pattern(c.op->lane_flip);
  const cvec *psi = saved_set(c, t);
  size_t entry = first_entry(c);
  vec sum = t.bins[c.op->bin];
  UNROLL for (int k = 0; k < REGISTERS; k++) {
    if (!(c.op->active >> k & 1)) continue;
    cvec p = partner(psi[k ^ c.op->flip], across, pattern);
    sum += (about_y ? real_product(v[k], p) : imag_product(v[k], p)) *
           slot_at(c, entry ^ c.op->offsets[k])->re;
  }
  t.bins[c.op->bin] = sum;
}

INLINE void tap_halves(const cvec *v, op_context c, tap_context t, bool across, int flip,
                       bool everywhere) {
  if (!everywhere && test_fails(c)) return;
  ivec pattern = flip_pattern(c.op->lane_flip);
  const cvec *psi = saved_set(c, t);
  vec sums[REGISTERS], sum = no_sum();
  FOR_PAIRS(flip) {
    if (everywhere || c.op->active >> k & 1) {
      sums[k] = add_pair(no_sum(), v, psi, k, flip, true, across, pattern);
      if (!everywhere) sum += sums[k];
    }
  }
  size_t entry = first_entry(c) ^ (everywhere ? 0 : c.op->offsets[0]);
  t.bins[c.op->bin] += (everywhere ? add_up(sums, flip) : sum) * slot_at(c, entry)->re;
}

INLINE void tap_y(const cvec *v, op_context c, tap_context t, bool across, int flip) {
  tap_pairs(v, c, t, across, flip, true);
}
INLINE void tap_phase(const cvec *v, op_context c, tap_context t, bool across, int flip) {
  tap_pairs(v, c, t, across, flip, false);
}
INLINE void tap_x_some(const cvec *v, op_context c, tap_context t, bool across, int flip) {
  (void)flip;
  tap_some(v, c, t, across, false);
}
INLINE void tap_y_some(const cvec *v, op_context c, tap_context t, bool across, int flip) {
  (void)flip;
  tap_some(v, c, t, across, true);
}
INLINE void tap_y_halves(const cvec *v, op_context c, tap_context t, bool across, int flip) {
  tap_halves(v, c, t, across, flip, true);
}
INLINE void tap_some_halves(const cvec *v, op_context c, tap_context t, bool across, int flip) {
  tap_halves(v, c, t, across, flip, false);
}

INLINE void tap_bins(const cvec *v, op_context c, tap_context t) {
  const cvec *psi = saved_set(c, t);
  size_t entry = first_entry(c);
  vec *bins = t.bins + c.op->bin;
  UNROLL for (int k = 0; k < REGISTERS; k++) {
    vec *bin = &bins[entry ^ c.op->offsets[k]];
    *bin = *bin + v[k].re * psi[k].im - v[k].im * psi[k].re;
  }
}

#endif
