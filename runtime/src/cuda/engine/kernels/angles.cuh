/* Layout: one angle in a thread's registers. ptx/angles.c writes the same arithmetic.
 * Bound by: latency, unless several run side by side, for which they have no branch. */
#ifndef QV_CUDA_ENGINE_KERNELS_ANGLES_CUH
#define QV_CUDA_ENGINE_KERNELS_ANGLES_CUH

#include "cuda/engine/angles.h"
#include "cuda/engine/kernels/device.cuh"

OUTLINED cell cis_of_large(double angle) {
  cell cis;
  sincos(angle, &cis.im, &cis.re);
  return cis;
}

template <int COUNT> DEVICE double polynomial(const double (&terms)[COUNT], double x) {
  double sum = terms[0];
  UNROLL for (int i = 1; i < COUNT; i++) sum = fused(sum, x, terms[i]);
  return sum;
}

DEVICE cell cis_of(double angle) {
  if (!(fabs(angle) < QV_GPU_MOST_ANGLE)) return cis_of_large(angle);
  const double parts[] = QV_GPU_QUARTER_PARTS, sines[] = QV_GPU_SINE_TERMS,
               cosines[] = QV_GPU_COSINE_TERMS;
  double rounded = fused(angle, QV_GPU_QUARTERS_PER_RADIAN, QV_GPU_ROUNDER), rest = angle;
  UNROLL for (double part : parts) rest = fused(rounded - QV_GPU_ROUNDER, part, rest);
  double square = rest * rest, cosine = polynomial(cosines, square);
  double sine = fused(polynomial(sines, square), square * rest, rest);
  uint32_t quarters = (uint32_t)__double2loint(rounded);
  return {negate_if((quarters + 1) >> 1, quarters & 1 ? sine : cosine),
          negate_if(quarters >> 1, quarters & 1 ? cosine : sine)};
}

/* To within two roundings, for a divisor far from the ends of the range. */
DEVICE double quotient(double dividend, double divisor) {
  double rough = rough_reciprocal(divisor), error = fused(-divisor, rough, 1.0);
  double first = dividend * rough;
  return fused(first, fused(error, error, error), first);
}

#endif
