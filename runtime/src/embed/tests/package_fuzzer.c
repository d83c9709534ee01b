/* Any bytes are refused with a message, or are a package that is stored and read again the same. */
#include "embed/package.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static qv_sink store(qv_package *package) {
  qv_sink measure = {0};
  qv_put_package(&measure, package);
  qv_sink sink = {.data = malloc(measure.size), .capacity = measure.size};
  qv_put_package(&sink, package);
  qv_package_clear(package);
  return sink;
}

static void try_bytes(const uint8_t *data, size_t size) {
  qv_package package;
  qv_status status = qv_package_read(data, size, &package);
  if (status != QV_OK) {
    if (package.image || package.program || !*qv_status_message(status)) abort();
    qv_status_destroy(status);
    return;
  }
  qv_sink first = store(&package);
  if (qv_package_read(first.data, first.size, &package) != QV_OK) abort();
  qv_sink second = store(&package);
  if (first.size != second.size || memcmp(first.data, second.data, first.size) != 0) abort();
  free(first.data);
  free(second.data);
}

/* With a right length and checksum, a mutation reaches the tables. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < QV_HEADER_BYTES + QV_CHECKSUM_BYTES) return 0;
  qv_sink mended = {.data = malloc(size), .capacity = size};
  qv_put_bytes(&mended, data, size - QV_CHECKSUM_BYTES);
  qv_end_frame(&mended, 0);
  try_bytes(mended.data, size);
  free(mended.data);
  return 0;
}
