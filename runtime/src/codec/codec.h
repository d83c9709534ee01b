/* The codec beneath the public calls, for one thread and one run of reals. Nothing here allocates,
 * locks or needs the context's turn. A complex number is two reals, each within the bound.
 *
 * A body is a compressed run without a header: its reader must know the count and the precision. It
 * is cut into blocks, each of which decodes alone. docs/compression.md has the format. */
#ifndef QV_CODEC_CODEC_H
#define QV_CODEC_CODEC_H

#include "codec/types.h"
#include "qvmap/profile.h"
#include "qvmap/request.h"

/* The kernels for one instruction set and precision. All write the same bytes. */
typedef struct qv_codec qv_codec;

/* Any context has one, a GPU's too. */
const qv_codec *qv_codec_of(const qv_context *context, qv_precision precision);

/* No body of `count` reals is larger. It is a multiple of 8. */
size_t qv_codec_capacity(size_t count, qv_precision precision);

/* The size of a body that decodes to zeros, and of no other. */
static inline size_t qv_codec_bytes_of_zeros(size_t count) {
  return (count + QV_CODEC_BLOCK - 1) / QV_CODEC_BLOCK * sizeof(uint64_t);
}

/* If the outcome's bytes pass `capacity`, they are what it needs, and the body is of no use. Bytes
 * beyond the body, but within `capacity`, may be overwritten. */
qv_codec_outcome qv_codec_encode(const qv_codec *codec, const void *reals, size_t count,
                                 qv_codec_bound bound, void *out_body, size_t capacity);

/* Writes `wanted` reals, from number `first` of the body's `count` on. Whole blocks are fastest. It
 * allocates only a status, for damage. */
qv_status qv_codec_decode(const qv_codec *codec, const void *body, size_t bytes, size_t count,
                          size_t first, size_t wanted, void *out_reals);

qv_codec_range qv_codec_survey(const qv_codec *codec, const void *reals, size_t count);

static inline qv_status qv_codec_blame(uint64_t block) {
  return qv_status_create(QV_CODE_INVALID_ARGUMENT, "the compressed array is damaged in block %llu",
                          (unsigned long long)block);
}

/* Adds one call to totals: a thread's own, or in the context's turn the profile's. */
static inline void qv_codec_count(qv_codec_totals *totals, uint64_t array_bytes,
                                  uint64_t compressed_bytes, double seconds) {
  totals->calls++;
  totals->array_bytes += array_bytes;
  totals->compressed_bytes += compressed_bytes;
  totals->seconds += seconds;
}

static inline void qv_codec_add_totals(qv_codec_totals *totals, const qv_codec_totals *more) {
  totals->calls += more->calls;
  totals->array_bytes += more->array_bytes;
  totals->compressed_bytes += more->compressed_bytes;
  totals->seconds += more->seconds;
}

#endif
