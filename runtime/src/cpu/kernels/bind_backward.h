/* Layout: as in bind.h; norms, scales and adjoints have a double for each lane.
 * Bound by: the tangents, and a division for each rotation. */
#ifndef QV_CPU_KERNELS_BIND_BACKWARD_H
#define QV_CPU_KERNELS_BIND_BACKWARD_H

#include "cpu/kernels/bind.h"

/* Of the squared norm that rotations give both states, and so of their products. A lane above the
 * first is rescaled at once. One above the second waits for a step at which all lanes look. */
#if QV_REAL_BYTES == 8
#define MAX_PAIR_NORM 0x1p256
#define HIGH_PAIR_NORM 0x1p192
#else
#define MAX_PAIR_NORM 0x1p60
#define HIGH_PAIR_NORM 0x1p16
#endif

/* Takes the lanes above `limit` back to about 1, by a power of two. */
INLINE void rescale_pair(wide *norms, double limit, cvec *slot) {
  enum { BIAS = 1023, FRACTION_BITS = 52 };
  wide_bits exponent = ((((wide_bits)*norms >> FRACTION_BITS) - BIAS) >> 2) & (*norms > limit);
  wide factor = (wide)((BIAS - exponent) << FRACTION_BITS), square = factor * factor;
  *norms *= square * square;
  *slot = (cvec){narrow(factor), splat(1)};
}

static bool bind_pair(const qv_pass *pass, const qv_coefficients *work, qv_norms *out_norms,
                      const qv_norms *tap_scale, double *out_scales) {
  enum { STEPS_A_LOOK = 16 };
  cvec *slots = (cvec *)work->slots;
  fill_slots(pass, work);
  wide norms = *(wide *)out_norms->lanes, scale = *(const wide *)tap_scale->lanes;
  wide *scales = (wide *)out_scales;
  bool rescales = false;
  scales[0] = scale / norms;
  for (size_t step = 0; step < pass->rescale_count; step++) {
    const qv_rescale *r = &pass->rescales[step];
    wide tangent = widen(slots[r->tangents[0]].re);
    norms *= 1.0 + tangent * tangent;
    double limit = step % STEPS_A_LOOK ? MAX_PAIR_NORM : HIGH_PAIR_NORM;
    slots[r->slot].im = splat(0);
    if (any_above(norms, limit)) {
      rescale_pair(&norms, limit, &slots[r->slot]);
      rescales = true;
    }
    scales[step + 1] = scale / norms;
  }
  *(wide *)out_norms->lanes = norms;
  return rescales;
}

static void follow_edges(const qv_gradient *gradient, const double *value_lanes,
                         double *adjoint_lanes) {
  const wide *values = (const wide *)value_lanes;
  wide *adjoints = (wide *)adjoint_lanes;
  for (const qv_edge *e = gradient->edges; e < gradient->edges + gradient->edge_count; e++) {
    wide from = adjoints[e->from], share = from * e->slope.factor;
    if (e->slope.value != QV_NO_VALUE) share *= values[e->slope.value];
    adjoints[e->to] += (wide)((wide_bits)share & (from != 0.0));
  }
}

#endif
