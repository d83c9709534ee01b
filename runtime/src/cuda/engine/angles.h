/* The constants of a sine and a cosine without branches, which both tiers compute alike: the angle
 * less its nearest multiple of pi/2 goes through two polynomials. */
#ifndef QV_CUDA_ENGINE_ANGLES_H
#define QV_CUDA_ENGINE_ANGLES_H

/* Larger angles are left to the toolkit's sincos. */
#define QV_GPU_MOST_ANGLE 0x1p20

#define QV_GPU_QUARTERS_PER_RADIAN 0x1.45f306dc9c883p-1
/* Adding it rounds to an integer, and leaves that in the sum's lowest bits. */
#define QV_GPU_ROUNDER 0x1.8p52

/* They add up to -pi/2 within 4e-27. The first has 33 bits, so that its multiples are exact. */
#define QV_GPU_QUARTER_PARTS {-0x1.921fb544p0, -0x1.0b4611a626331p-34}

/* From the highest power down: of sin(r) to r^3, and of cos(r) to 1. They interpolate at
 * Chebyshev's nodes in r^2, and are within 1e-17 up to pi/4. */
#define QV_GPU_SINE_TERMS                                                                          \
  {0x1.5e0af186af739p-33,  -0x1.ae600a926c89ap-26, 0x1.71de37961e4c6p-19,                          \
   -0x1.a01a019e8357dp-13, 0x1.1111111110bb1p-7,   -0x1.5555555555555p-3}
#define QV_GPU_COSINE_TERMS                                                                        \
  {-0x1.8ff9a50ab914fp-37,                                                                         \
   0x1.1eea7ed58e4c6p-29,                                                                          \
   -0x1.27e4f8e43de29p-22,                                                                         \
   0x1.a01a019de0bd9p-16,                                                                          \
   -0x1.6c16c16c15d75p-10,                                                                         \
   0x1.5555555555551p-5,                                                                           \
   -0.5,                                                                                           \
   1}

#endif
