/* Takes the GPU's place in a build without the CUDA toolkit. */
#include "codec/site.h"

const qv_codec_site *const qv_codec_on_gpu = NULL;

qv_pool *qv_codec_pool_beside_gpu(const qv_context *context) {
  (void)context;
  return NULL;
}
