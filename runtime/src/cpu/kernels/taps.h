/* Layout: a set of one state in registers, the same set of the other in the first cache, and bins
 * in the state's precision. Bound by: the FMA units, at two or three operations an amplitude. */
#ifndef QV_CPU_KERNELS_TAPS_H
#define QV_CPU_KERNELS_TAPS_H

#include "cpu/kernels/ops.h"

typedef struct pair_context {
  const char *other;
  const uint64_t *registers;
  uint64_t address;
  vec *bins;
} pair_context;

INLINE cvec other_at(pair_context p, int k) {
  return *(const cvec *)(p.other + (p.address ^ p.registers[k]));
}

/* The two parts of conj(a) b. */
INLINE vec real_product(cvec a, cvec b) { return a.re * b.re + a.im * b.im; }
INLINE vec imag_product(cvec a, cvec b) { return a.re * b.im - a.im * b.re; }

INLINE void tap_x(const cvec *v, op_context c, pair_context p, bool across, int flip) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  vec plus = p.bins[c.op->bin], minus = {0};
  UNROLL for (int k = 0; k < REGISTERS; k++) {
    cvec o = partner(other_at(p, k ^ flip), across, pattern);
    plus += v[k].re * o.im;
    minus = k ? minus + v[k].im * o.re : v[k].im * o.re;
  }
  p.bins[c.op->bin] = plus - minus;
}

/* The higher register of a pair has the opposite weight, in its partner's lane. Where lanes are
 * flipped they are qubits, and only their sum counts, so its product goes into that lane. */
INLINE void tap_halves(const cvec *v, op_context c, pair_context p, bool across, int flip) {
  if (test_fails(c)) return;
  ivec pattern = flip_pattern(c.op->lane_flip);
  vec re = {0}, im = {0};
  FOR_PAIRS(flip) {
    if (!(c.op->active >> k & 1)) continue;
    cvec high = partner(other_at(p, k ^ flip), across, pattern);
    re += v[k].re * high.re;
    im += v[k].im * high.im;
    if (!flip) continue;
    cvec own = partner(v[k ^ flip], across, pattern), low = other_at(p, k);
    re -= own.re * low.re;
    im -= own.im * low.im;
  }
  p.bins[c.op->bin] += (re + im) * slot_at(c, first_entry(c) ^ c.op->offsets[0])->re;
}

INLINE void tap_weighted(const cvec *v, op_context c, pair_context p, bool across, int flip,
                         bool imaginary) {
  if (test_fails(c)) return;
  ivec pattern = flip_pattern(c.op->lane_flip);
  size_t entry = first_entry(c);
  vec sum = p.bins[c.op->bin];
  UNROLL for (int k = 0; k < REGISTERS; k++) {
    if (!(c.op->active >> k & 1)) continue;
    cvec o = partner(other_at(p, k ^ flip), across, pattern);
    sum += (imaginary ? imag_product(v[k], o) : real_product(v[k], o)) *
           slot_at(c, entry ^ c.op->offsets[k])->re;
  }
  p.bins[c.op->bin] = sum;
}

INLINE void tap_real(const cvec *v, op_context c, pair_context p, bool across, int flip) {
  tap_weighted(v, c, p, across, flip, false);
}
INLINE void tap_imag(const cvec *v, op_context c, pair_context p, bool across, int flip) {
  tap_weighted(v, c, p, across, flip, true);
}

INLINE void tap_bins(const cvec *v, op_context c, pair_context p) {
  size_t entry = first_entry(c);
  vec *bins = p.bins + c.op->bin;
  UNROLL for (int k = 0; k < REGISTERS; k++) {
    cvec o = other_at(p, k);
    vec *bin = &bins[entry ^ c.op->offsets[k]];
    *bin = *bin + v[k].re * o.im - v[k].im * o.re;
  }
}

#endif
