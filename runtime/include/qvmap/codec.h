/* Lossy compression of real and complex arrays, with a bound on every element's error. The CPU and
 * the GPU write the same bytes. See docs/compression.md. */
#ifndef QVMAP_CODEC_H
#define QVMAP_CODEC_H

#include "qvmap/view.h"

#define QV_CODEC_FORMAT_VERSION 1
#define QV_CODEC_MAX_RANK 64

/* An array whose elements are adjacent, with the last axis varying fastest. Its type is FLOAT64,
 * FLOAT32, COMPLEX128 or COMPLEX64. */
typedef struct qv_dense_type {
  qv_dtype dtype;
  size_t rank;
  int64_t shape[QV_CODEC_MAX_RANK];
} qv_dense_type;

typedef enum qv_bound_kind {
  QV_BOUND_ABSOLUTE,
  /* A fraction of the range: the largest finite value less the smallest. That of a complex array is
   * its real parts' or its imaginary parts', whichever is wider. */
  QV_BOUND_RELATIVE,
} qv_bound_kind;

/* Zero is the default of every field. */
typedef struct qv_compress_options {
  /* The most that an element may change, in modulus if it is complex. With 0 none changes. NaN and
   * the infinities never do. */
  double bound;
  qv_bound_kind bound_kind;
  qv_stream *stream; /* Its earlier work comes first. Default: the context's own. */
  uint64_t reserved[4];
} qv_compress_options;

typedef struct qv_compressed_info {
  qv_dense_type type;
  size_t elements;
  double bound; /* absolute */
  uint32_t format_version;
  uint64_t reserved[4];
} qv_compressed_info;

/* The room with which qv_compress cannot run out: about 0.3% more than the array. It is 0 for a
 * type that qv_compress refuses. */
QV_API size_t qv_compress_capacity(const qv_dense_type *type);

/* Returns when it is done, as the two below do. It runs where the array lies, and `out_compressed`
 * must lie there too: both on the host, or both on one GPU and aligned to 8 bytes. If `capacity` is
 * too little, it fails with QV_CODE_OUT_OF_MEMORY and sets `*out_bytes` to what is needed.
 * `options` may be NULL. */
QV_API QV_MUST_USE qv_status qv_compress(qv_context *context, const qv_dense_type *type,
                                         const void *array, const qv_compress_options *options,
                                         void *out_compressed, size_t capacity, size_t *out_bytes);

/* Reads and checks the header alone. A NULL stream is the context's own. */
QV_API QV_MUST_USE qv_status qv_compressed_describe(qv_context *context, const void *compressed,
                                                    size_t bytes, qv_stream *stream,
                                                    qv_compressed_info *out_info);

/* Writes `count` elements of the flattened array, from `first` on, and reads only the blocks that
 * hold them. `dtype` must be the array's. Damage is QV_CODE_INVALID_ARGUMENT, and leaves the
 * elements undefined. */
QV_API QV_MUST_USE qv_status qv_decompress(qv_context *context, const void *compressed,
                                           size_t bytes, qv_dtype dtype, size_t first, size_t count,
                                           void *out_elements, qv_stream *stream);

#endif
