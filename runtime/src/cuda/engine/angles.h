/* The constants of a sine and a cosine without branches, which both tiers compute alike: the angle
 * less its nearest multiple of pi/2 goes through Taylor's series. */
#ifndef QV_CUDA_ENGINE_ANGLES_H
#define QV_CUDA_ENGINE_ANGLES_H

/* Larger angles are left to the toolkit's sincos. */
#define QV_GPU_MOST_ANGLE 0x1p20

#define QV_GPU_QUARTERS_PER_RADIAN 0x1.45f306dc9c883p-1
/* Adding it rounds to an integer, and leaves that in the sum's lowest bits. */
#define QV_GPU_ROUNDER 0x1.8p52

/* They add up to -pi/2. The first two have 33 bits, so that their multiples are exact. */
#define QV_GPU_QUARTER_PARTS {-0x1.921fb544p0, -0x1.0b4611a6p-34, -0x1.3198a2e037073p-69}

/* From the highest power down: of sin(r) to r^3, and of cos(r) to 1. */
#define QV_GPU_SINE_TERMS                                                                          \
  {-1.0 / 1307674368000, 1.0 / 6227020800, -1.0 / 39916800, 1.0 / 362880,                          \
   -1.0 / 5040,          1.0 / 120,        -1.0 / 6}
#define QV_GPU_COSINE_TERMS                                                                        \
  {1.0 / 20922789888000,                                                                           \
   -1.0 / 87178291200,                                                                             \
   1.0 / 479001600,                                                                                \
   -1.0 / 3628800,                                                                                 \
   1.0 / 40320,                                                                                    \
   -1.0 / 720,                                                                                     \
   1.0 / 24,                                                                                       \
   -1.0 / 2,                                                                                       \
   1}

#endif
