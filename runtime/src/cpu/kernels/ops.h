/* Layout: REGISTERS complex vectors in registers; `flip` and `across` are constants when inlined.
 * Bound by: the FMA units, at two operations an amplitude for a rotation and four for the rest. */
#ifndef QV_CPU_KERNELS_OPS_H
#define QV_CPU_KERNELS_OPS_H

#include "cpu/kernels.h"
#include "cpu/kernels/simd.h"

#define REGISTERS (1 << QV_REGISTER_BITS)

/* Over each register k that is not the higher of a pair (k, k ^ flip). */
#define FOR_PAIRS(flip) UNROLL for (int k = 0; k < REGISTERS; k++) if (!(k & (flip) & -(flip)))

typedef struct op_context {
  const qv_op *op;
  const char *slots;
  uint64_t selector;
  int state_bits; /* a constant: 1 if neighbouring registers hold the same vector of two states */
} op_context;

INLINE size_t first_entry(op_context c) { return (c.selector >> c.op->shift) & c.op->mask; }

INLINE const cvec *slot_at(op_context c, size_t entry) {
  return (const cvec *)(c.slots + c.op->table[entry]);
}

INLINE const cvec *slot_of(op_context c, size_t first, int k) {
  return slot_at(c, first ^ c.op->offsets[k >> c.state_bits]);
}

INLINE bool is_active(op_context c, int k) { return c.op->active >> (k >> c.state_bits) & 1; }

INLINE bool test_fails(op_context c) { return (c.selector & c.op->test_mask) != c.op->test_value; }

INLINE cvec partner(cvec v, bool across, ivec pattern) {
  return across ? (cvec){permute(v.re, pattern), permute(v.im, pattern)} : v;
}

/* (a, b) becomes (a + s b, b - t a). With `across`, each partner's lanes are flipped first. */
INLINE void turn(vec *a, vec *b, vec s, vec t, bool across, ivec pattern) {
  vec old_a = across ? permute(*a, pattern) : *a;
  pin(&old_a, b);
  *a = fused(s, across ? permute(*b, pattern) : *b, *a);
  pin(a, b);
  *b = fused(-t, old_a, *b);
}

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
    if (everywhere || is_active(c, k)) v[k] = multiply(v[k], *slot_of(c, entry, k));
  }
}

INLINE void twist(cvec *v, op_context c) {
  UNROLL for (int k = 1; k < REGISTERS; k++) v[k] =
      partner(v[k], true, flip_pattern(c.op->offsets[k]));
}

INLINE void rotate_x(cvec *v, op_context c, bool across, int flip) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  vec t = slot_at(c, 0)->re;
  UNROLL for (int k = 0; k < REGISTERS; k++) turn(&v[k].re, &v[k ^ flip].im, t, t, across, pattern);
}

INLINE void rotate_y_pair(cvec *v, int k, int flip, vec t, bool across, ivec pattern) {
  if (!flip) {
    v[k].re = fused(t, permute(v[k].re, pattern), v[k].re);
    v[k].im = fused(t, permute(v[k].im, pattern), v[k].im);
    return;
  }
  /* The partner's coefficient is minus this one, in the partner's lane. */
  vec other = across ? permute(t, pattern) : t;
  turn(&v[k].re, &v[k ^ flip].re, t, other, across, pattern);
  turn(&v[k].im, &v[k ^ flip].im, t, other, across, pattern);
}

INLINE void rotate_y_halves(cvec *v, op_context c, bool across, int flip) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  vec t = slot_at(c, first_entry(c))->re;
  FOR_PAIRS(flip) rotate_y_pair(v, k, flip, t, across, pattern);
}

INLINE void rotate_y(cvec *v, op_context c, bool across, int flip) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  size_t entry = first_entry(c);
  FOR_PAIRS(flip)
  rotate_y_pair(v, k, flip, slot_of(c, entry, k)->re, across, pattern);
}

/* (a, b) becomes (re(e) a + im(e) b, re(f) b + im(f) a), or with `minus` less im(f) a. */
INLINE void blend_pair(vec *a, vec *b, cvec e, cvec f, bool minus, bool across, ivec pattern) {
  vec from_a = f.im * (across ? permute(*a, pattern) : *a);
  pin(&from_a, a);
  *a *= e.re;
  pin(a, b);
  *a = fused(e.im, across ? permute(*b, pattern) : *b, *a);
  pin(a, b);
  *b = fused(*b, f.re, minus ? -from_a : from_a);
}

INLINE cvec blend_lanes(cvec v, cvec e, ivec pattern) {
  return (cvec){fused(permute(v.re, pattern), e.im, v.re * e.re),
                fused(permute(v.im, pattern), e.im, v.im * e.re)};
}

INLINE void mix(cvec *v, op_context c, bool across, int flip, bool imaginary) {
  if (test_fails(c)) return;
  ivec pattern = flip_pattern(c.op->lane_flip);
  size_t entry = first_entry(c);
  FOR_PAIRS(flip) {
    if (!is_active(c, k)) continue;
    cvec *low = &v[k], *high = &v[k ^ flip], e = *slot_of(c, entry, k);
    if (imaginary) {
      /* Conditions do not read the target, so a partner has the same entry, in its own lane. */
      cvec f = flip ? partner(e, across, pattern) : e;
      blend_pair(&low->re, &high->im, e, f, true, across, pattern);
      if (flip) blend_pair(&high->re, &low->im, f, e, true, across, pattern);
    } else if (flip) {
      cvec f = *slot_of(c, entry, k ^ flip);
      blend_pair(&low->re, &high->re, e, f, false, across, pattern);
      blend_pair(&low->im, &high->im, e, f, false, across, pattern);
    } else {
      *low = blend_lanes(*low, e, pattern);
    }
  }
}

INLINE void mix_y_pair(cvec *v, int k, int flip, cvec e, cvec f, bool across, ivec pattern) {
  if (!flip) {
    v[k] = blend_lanes(v[k], e, pattern);
    return;
  }
  blend_pair(&v[k].re, &v[k ^ flip].re, e, f, true, across, pattern);
  blend_pair(&v[k].im, &v[k ^ flip].im, e, f, true, across, pattern);
}

/* A controlled Y rotation whose active pairs all take one entry. */
INLINE void mix_halves(cvec *v, op_context c, bool across, int flip) {
  if (test_fails(c)) return;
  ivec pattern = flip_pattern(c.op->lane_flip);
  cvec e = *slot_at(c, first_entry(c) ^ c.op->offsets[0]), f = partner(e, across, pattern);
  FOR_PAIRS(flip) {
    if (k & c.state_bits || !is_active(c, k)) continue;
    mix_y_pair(v, k, flip, e, f, across, pattern);
    if (c.state_bits) mix_y_pair(v, k + 1, flip, e, f, across, pattern);
  }
}

INLINE void mix_or_rotate(cvec *v, op_context c, bool across, int flip) {
  ivec pattern = flip_pattern(c.op->lane_flip);
  size_t entry = first_entry(c);
  vec t = slot_at(c, entry ^ c.op->offsets[1])->re;
  if (test_fails(c)) {
    FOR_PAIRS(flip) rotate_y_pair(v, k, flip, t, across, pattern);
    return;
  }
  cvec e = *slot_at(c, entry ^ c.op->offsets[0]), f = partner(e, across, pattern);
  FOR_PAIRS(flip) {
    if (is_active(c, k))
      mix_y_pair(v, k, flip, e, f, across, pattern);
    else
      rotate_y_pair(v, k, flip, t, across, pattern);
  }
}

INLINE void mix_real(cvec *v, op_context c, bool across, int flip) {
  mix(v, c, across, flip, false);
}
INLINE void mix_imag(cvec *v, op_context c, bool across, int flip) {
  mix(v, c, across, flip, true);
}

#endif
