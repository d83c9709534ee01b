/* What goes before a body in a compressed array. docs/compression.md describes it. */
#ifndef QV_CODEC_HEADER_H
#define QV_CODEC_HEADER_H

#include "codec/block.h"
#include "qvmap/codec.h"

typedef struct qv_codec_header {
  char magic[8];
  uint32_t version;
  uint32_t checksum; /* from `dtype` on. `bytes` is checked against the size itself. */
  uint64_t bytes;
  uint32_t dtype, rank;
  double bound;
  int64_t shape[QV_CODEC_MAX_RANK]; /* only `rank` are kept */
} qv_codec_header;

static inline size_t qv_header_bytes(size_t rank) {
  return offsetof(qv_codec_header, shape) + rank * sizeof(int64_t);
}

/* An array as the codec sees it. */
typedef struct qv_reals {
  qv_precision precision;
  size_t real_bytes, per_element, count;
} qv_reals;

/* Fails for a type that the codec does not take. */
qv_status qv_reals_of(const qv_dense_type *type, qv_reals *out_reals);

/* All but its `bytes`. */
qv_codec_header qv_header_create(const qv_dense_type *type, double bound);

/* `header` holds the first of the compressed array's `bytes`, and zeros if those are too few. */
qv_status qv_header_read(const qv_codec_header *header, size_t bytes, qv_compressed_info *out_info,
                         qv_reals *out_reals);

#endif
