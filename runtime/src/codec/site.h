/* The work of the public calls, where the array lies: on the host's threads, or on a GPU. */
#ifndef QV_CODEC_SITE_H
#define QV_CODEC_SITE_H

#include "backend.h"
#include "codec/codec.h"
#include "codec/header.h"
#include "cpu/pool.h"

/* Its arguments have been checked. */
typedef struct qv_codec_job {
  qv_context *context;
  qv_stream *stream;
  qv_reals reals;
  char *array, *compressed;
  size_t array_bytes, compressed_bytes; /* that may be touched */
  size_t header_bytes;
} qv_codec_job;

/* Each needs the context's turn, waits for its work, and adds it to the profile. */
typedef struct qv_codec_site {
  /* Only the GPU's, for a QV_DEVICE_CUDA context. */
  qv_status (*holds)(qv_context *context, const char *data, bool *out_holds);
  /* Brings the first `header_bytes` to the host. */
  qv_status (*fetch)(const qv_codec_job *job, qv_codec_header *out_header);
  qv_status (*survey)(const qv_codec_job *job, qv_codec_range *out_range);
  /* `*out_bytes` may pass the room that there is. */
  qv_status (*encode)(const qv_codec_job *job, const qv_codec_header *header, qv_codec_bound bound,
                      size_t *out_bytes);
  /* Fills the array, with the reals from `first` on. */
  qv_status (*decode)(const qv_codec_job *job, size_t first);
} qv_codec_site;

extern const qv_codec_site qv_codec_on_host;
extern const qv_codec_site *const qv_codec_on_gpu; /* NULL in a build without the toolkit */

/* The threads of a QV_DEVICE_CUDA context. */
qv_pool *qv_codec_pool_beside_gpu(const qv_context *context);

#endif
