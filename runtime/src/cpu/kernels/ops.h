/* Layout: REGISTERS complex vectors in registers; `flip` and `across` are constants when inlined.
 * Bound by: the FMA units, at two operations an amplitude for a rotation and four for the rest. */
#ifndef QV_CPU_KERNELS_OPS_H
#define QV_CPU_KERNELS_OPS_H

#include "cpu/kernels.h"
#include "cpu/kernels/simd.h"

#define REGISTERS (1 << QV_REGISTER_BITS)

/* Over each register k that is not the higher of a pair (k, k ^ flip). */
#define FOR_PAIRS(k, flip) UNROLL for (int k = 0; k < REGISTERS; k++) if (!((k) & (flip) & -(flip)))

typedef struct op_context {
  const qv_op *op;
  const char *slots;
  uint64_t selector;
} op_context;

INLINE size_t first_entry(op_context c) { return (c.selector >> c.op->shift) & c.op->mask; }

INLINE const cvec *slot_at(op_context c, size_t entry) {
  return (const cvec *)(c.slots + c.op->table[entry]);
}

INLINE bool test_fails(op_context c) { return (c.selector & c.op->test_mask) != c.op->test_value; }

INLINE cvec partner(cvec v, bool across, ivec pattern) {
  return across ? (cvec){permute(v.re, pattern), permute(v.im, pattern)} : v;
}

INLINE cvec turn_x(cvec v, vec t, cvec p) { return (cvec){v.re + t * p.im, v.im - t * p.re}; }
INLINE cvec turn_y(cvec v, vec t, cvec p) { return (cvec){v.re + t * p.re, v.im + t * p.im}; }

INLINE void rescale(cvec *v, op_context c) {
  const cvec *slot = slot_at(c, 0);
  if (slot->im[0] == 0) return;
  UNROLL for (int k = 0; k < REGISTERS; k++) v[k] =
      (cvec){v[k].re * slot->re * slot->re, v[k].im * slot->re * slot->re};
}

INLINE void phase(cvec *v, op_context c, bool everywhere) {
  if (!everywhere && test_fails(c)) return;
  size_t entry = first_entry(c);
  UNROLL for (int k = 0; k < REGISTERS; k++) {
    if (everywhere || c.op->active >> k & 1)
      v[k] = multiply(v[k], *slot_at(c, entry ^ c.op->offsets[k]));
  }
}

INLINE void rotate_x(cvec *v, op_context c, bool across, int flip) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  vec t = slot_at(c, 0)->re;
  FOR_PAIRS(k, flip) {
    cvec low = v[k], high = v[k ^ flip];
    v[k] = turn_x(low, t, partner(high, across, pattern));
    if (flip) v[k ^ flip] = turn_x(high, t, partner(low, across, pattern));
  }
}

INLINE void rotate_y_pair(cvec *v, int k, int flip, vec t, bool across, ivec pattern) {
  cvec low = v[k], high = v[k ^ flip];
  v[k] = turn_y(low, t, partner(high, across, pattern));
  /* The partner's coefficient is minus this one, in the partner's lane. */
  if (flip)
    v[k ^ flip] = turn_y(high, -(across ? permute(t, pattern) : t), partner(low, across, pattern));
}

INLINE void rotate_y_halves(cvec *v, op_context c, bool across, int flip) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  vec t = slot_at(c, first_entry(c))->re;
  FOR_PAIRS(k, flip) rotate_y_pair(v, k, flip, t, across, pattern);
}

INLINE void rotate_y(cvec *v, op_context c, bool across, int flip) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  size_t entry = first_entry(c);
  FOR_PAIRS(k, flip)
  rotate_y_pair(v, k, flip, slot_at(c, entry ^ c.op->offsets[k])->re, across, pattern);
}

INLINE cvec mixed(cvec v, cvec e, cvec p, bool imaginary) {
  cvec kept = {v.re * e.re, v.im * e.re};
  return imaginary ? turn_x(kept, e.im, p) : turn_y(kept, e.im, p);
}

INLINE void mix(cvec *v, op_context c, bool across, int flip, bool imaginary) {
  if (test_fails(c)) return;
  ivec pattern = flip_pattern(c.op->lane_flip);
  size_t entry = first_entry(c);
  FOR_PAIRS(k, flip) {
    if (!(c.op->active >> k & 1)) continue;
    cvec low = v[k], high = v[k ^ flip];
    v[k] = mixed(low, *slot_at(c, entry ^ c.op->offsets[k]), partner(high, across, pattern),
                 imaginary);
    if (flip)
      v[k ^ flip] = mixed(high, *slot_at(c, entry ^ c.op->offsets[k ^ flip]),
                          partner(low, across, pattern), imaginary);
  }
}

INLINE void mix_real(cvec *v, op_context c, bool across, int flip) {
  mix(v, c, across, flip, false);
}
INLINE void mix_imag(cvec *v, op_context c, bool across, int flip) {
  mix(v, c, across, flip, true);
}

#endif
