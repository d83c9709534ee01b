/* The codec on a GPU: codec.h's bodies, byte for byte, made and read by one kernel each.
 *
 * Call these between qv_cuda_enter and qv_cuda_leave, with no step open. Each queues a step of its
 * own, which the profile counts, and does not wait. Damage goes to the route's fault. Bodies are
 * aligned to 8 bytes; reals are fastest at 16. */
#ifndef QV_CODEC_GPU_H
#define QV_CODEC_GPU_H

#include "codec/codec.h"
#include "cuda/gpu.h"

/* A body lies at `address`, in `bytes` of room or of that size.
 *
 * With `places`, bodies follow one another in an arena, and the host need not learn their sizes.
 * `address` and `bytes` are then the arena's, and `places` points to two uint64_t that the GPU can
 * reach. The body starts at the offset places[0]. The encoder sets places[1] to its end, rounded up
 * to 16; if that passes `bytes`, the body did not fit and decoding it is a fault. */
typedef struct qv_gpu_body {
  CUdeviceptr address;
  uint64_t bytes;
  CUdeviceptr places;
  uint64_t count; /* of reals, at least 1 */
  qv_precision precision;
} qv_gpu_body;

/* `out_outcome` is 0, or a qv_codec_outcome in the GPU's or pinned memory. */
qv_status qv_gpu_encode(qv_route route, CUdeviceptr reals, qv_codec_bound bound,
                        const qv_gpu_body *body, CUdeviceptr out_outcome);

qv_status qv_gpu_decode(qv_route route, const qv_gpu_body *body, uint64_t first, uint64_t wanted,
                        CUdeviceptr out_reals);

/* The two below wait. The first writes `header` before the body, with the size of both in it;
 * `whole` is the room for both. */
qv_status qv_gpu_encode_after(qv_route route, const void *header, size_t header_bytes,
                              CUdeviceptr reals, qv_codec_bound bound, const qv_gpu_body *whole,
                              size_t *out_bytes);

qv_status qv_gpu_survey(qv_route route, CUdeviceptr reals, uint64_t count, qv_precision precision,
                        qv_codec_range *out_range);

#endif
