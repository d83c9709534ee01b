/* Any bytes are refused with a message, or decode to the same reals on every instruction set. */
#include "codec/header.h"
#include "codec/kernels.h"

#include <stdlib.h>

/* NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static qv_context *context_for(const char *instruction_set) {
  qv_context *context;
  qv_context_options options = {
      .device = QV_DEVICE_CPU, .threads = 1, .instruction_set = instruction_set};
  if (qv_context_create(&options, &context) != QV_OK) abort();
  return context;
}

static bool succeeds(qv_status status) {
  if (status == QV_OK) return true;
  if (!*qv_status_message(status)) abort();
  qv_status_destroy(status);
  return false;
}

/* With right checks, a mutation reaches the blocks' fields. */
static void mend_index(qv_context *context, char *index, size_t bytes, size_t reals) {
  size_t blocks = qv_block_count(reals), words = (bytes - 8 * blocks) / 4;
  uint64_t start = 0, end;
  for (size_t block = 0; block < blocks; block++, start = end) {
    memcpy(&end, index + 8 * block, sizeof end);
    end &= QV_END_MASK;
    if (end < start || end > words) return;
    uint32_t sum = qv_codec_of(context, QV_PRECISION_F64)
                       ->sum(index + 8 * blocks + 4 * start, (uint32_t)(end - start));
    memcpy(index + 8 * block, &(uint64_t){qv_index_entry(block, sum, end)}, sizeof end);
  }
}

/* Arithmetic on a forged NaN may give either operand's bits. */
static bool are_alike(const char *a, const char *b, qv_reals reals) {
  if (memcmp(a, b, reals.count * reals.real_bytes) == 0) return true;
  for (size_t i = 0; i < reals.count; i++) {
    bool is_f32 = reals.precision == QV_PRECISION_F32;
    double x = is_f32 ? ((const float *)a)[i] : ((const double *)a)[i];
    double y = is_f32 ? ((const float *)b)[i] : ((const double *)b)[i];
    if (x != y && !(__builtin_isnan(x) && __builtin_isnan(y))) return false;
  }
  return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static qv_context *contexts[2];
  if (!contexts[0]) contexts[0] = context_for("portable"), contexts[1] = context_for(NULL);
  qv_compressed_info info;
  qv_reals reals;
  if (!succeeds(qv_compressed_describe(contexts[0], data, size, NULL, &info))) return 0;
  if (!succeeds(qv_reals_of(&info.type, &reals))) abort();
  size_t header_bytes = qv_header_bytes(info.type.rank);
  char *roomy = calloc(size + QV_BLOCK_SLACK, 1), *mended = malloc(size), *out[2];
  memcpy(roomy, data, size);
  mend_index(contexts[0], roomy + header_bytes, size - header_bytes, reals.count);
  memcpy(mended, roomy, size);
  bool is_read[2];
  for (int i = 0; i < 2; i++) {
    out[i] = malloc(reals.count * reals.real_bytes + !reals.count);
    is_read[i] = succeeds(
        qv_decompress(contexts[i], mended, size, info.type.dtype, 0, info.elements, out[i], NULL));
  }
  if (is_read[0] != is_read[1] || (is_read[0] && !are_alike(out[0], out[1], reals))) abort();
  free(out[0]), free(out[1]), free(mended), free(roomy);
  return 0;
}
