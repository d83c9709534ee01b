/* What one instruction set does to one block, and the runs of blocks that threads share out. */
#ifndef QV_CODEC_KERNELS_H
#define QV_CODEC_KERNELS_H

#include "codec/block.h"
#include "codec/codec.h"

/* The kernels move whole vectors, and so reach this far beyond a block's words. */
enum { QV_BLOCK_SLACK = 256, QV_BLOCK_ROOM = 4 * QV_MAX_BLOCK_WORDS + QV_BLOCK_SLACK };

/* No pointer need be aligned. `count` is at most a block. */
struct qv_codec {
  size_t real_bytes;
  /* Returns the words written. Unless `squared_error` is NULL, it adds the block's. */
  uint32_t (*encode)(const char *reals, uint32_t count, qv_codec_bound bound, char *out_block,
                     double *squared_error);
  /* It may write a whole block, whatever the count. False if the words are no block. */
  bool (*decode)(const char *block, uint32_t words, uint32_t count, char *out_reals);
  uint32_t (*sum)(const char *block, uint32_t words);
  qv_codec_range (*survey)(const char *reals, uint32_t count);
};

extern const qv_codec qv_codec_portable_f64, qv_codec_portable_f32, qv_codec_avx2_f64,
    qv_codec_avx2_f32, qv_codec_avx512_f64, qv_codec_avx512_f32;

/* Some blocks of a body, from `first_block` on, whose words go to `words`. */
typedef struct qv_block_run {
  const char *reals; /* the whole body's */
  size_t count, first_block, blocks;
  qv_codec_bound bound;
  char *entries, *words;
  size_t capacity; /* of `words`, in bytes; 0 if both are NULL, to measure only */
} qv_block_run;

/* Returns the words needed. The entries' ends count from the run's start. */
uint64_t qv_codec_encode_run(const qv_codec *codec, const qv_block_run *run, double *squared_error);

/* As qv_codec_decode, with the number of the first damaged block, or UINT64_MAX, for a status. */
uint64_t qv_codec_decode_run(const qv_codec *codec, const char *body, size_t bytes, size_t count,
                             size_t first, size_t wanted, char *out_reals);

static inline qv_codec_range qv_empty_range(void) {
  return (qv_codec_range){{DBL_MAX, DBL_MAX}, {-DBL_MAX, -DBL_MAX}};
}

static inline void qv_range_widen(qv_codec_range *range, qv_codec_range more) {
  for (int i = 0; i < 2; i++) {
    range->low[i] = more.low[i] < range->low[i] ? more.low[i] : range->low[i];
    range->high[i] = qv_larger(more.high[i], range->high[i]);
  }
}

#endif
