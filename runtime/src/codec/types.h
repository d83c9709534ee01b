/* What the codec's callers, its CPU kernels and its GPU kernels all name. */
#ifndef QV_CODEC_TYPES_H
#define QV_CODEC_TYPES_H

#include <stdint.h>

enum { QV_CODEC_BLOCK = 1024 }; /* reals */

/* A real changes by at most the larger of `absolute`, and `of_block` times the largest magnitude in
 * its block. The second needs no knowledge of the array's scale. Neither is negative. */
typedef struct qv_codec_bound {
  double absolute, of_block;
} qv_codec_bound;

typedef struct qv_codec_outcome {
  uint64_t bytes;       /* a multiple of 4 */
  double squared_error; /* between the reals and what they decode to, summed */
} qv_codec_outcome;

/* Of the finite reals at even places, and at odd ones. Without any, low is above high. */
typedef struct qv_codec_range {
  double low[2], high[2];
} qv_codec_range;

#endif
