#include "format/tests/round_trip.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* `room` is what the result must fill. */
static qv_sink rewrite(const uint8_t *data, size_t size, size_t room) {
  qv_sink sink = {.data = malloc(room), .capacity = room};
  if (fuzz_rewrite(data, size, &sink) != QV_OK || sink.size != room) abort();
  return sink;
}

static void try_bytes(const uint8_t *data, size_t size) {
  qv_sink measure = {0};
  qv_status status = fuzz_rewrite(data, size, &measure);
  if (status != QV_OK) {
    if (!*qv_status_message(status)) abort();
    qv_status_destroy(status);
    return;
  }
  qv_sink first = rewrite(data, size, measure.size);
  qv_sink second = rewrite(first.data, first.size, first.size);
  if (memcmp(first.data, second.data, first.size) != 0) abort();
  free(first.data);
  free(second.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try_bytes(data, size);
  if (size < QV_HEADER_BYTES + QV_CHECKSUM_BYTES) return 0;
  /* With a right length and checksum, a mutation reaches the sections. */
  qv_sink mended = {.data = malloc(size), .capacity = size};
  qv_put_bytes(&mended, data, size - QV_CHECKSUM_BYTES);
  qv_end_frame(&mended, 0);
  try_bytes(mended.data, size);
  free(mended.data);
  return 0;
}
