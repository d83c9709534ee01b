/* Any bytes are refused with a message, or are a program that is stored and read again the same. */
#include "format/program_records.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static qv_sink store(qv_program *program) {
  qv_sink measure = {0};
  qv_put_program(&measure, program);
  qv_sink sink = {.data = malloc(measure.size), .capacity = measure.size};
  qv_put_program(&sink, program);
  qv_program_destroy(program);
  return sink;
}

static void try_bytes(const uint8_t *data, size_t size) {
  qv_program *program;
  qv_status status = qv_program_deserialize(data, size, &program);
  if (status != QV_OK) {
    if (program || !*qv_status_message(status)) abort();
    qv_status_destroy(status);
    return;
  }
  qv_sink first = store(program);
  if (qv_program_deserialize(first.data, first.size, &program) != QV_OK) abort();
  qv_sink second = store(program);
  if (first.size != second.size || memcmp(first.data, second.data, first.size) != 0) abort();
  free(first.data);
  free(second.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try_bytes(data, size);
  if (size < QV_HEADER_BYTES + QV_CHECKSUM_BYTES) return 0;
  /* With a right length and checksum, a mutation reaches the records. */
  qv_sink mended = {.data = malloc(size), .capacity = size};
  qv_put_bytes(&mended, data, size - QV_CHECKSUM_BYTES);
  qv_end_frame(&mended, 0);
  try_bytes(mended.data, size);
  free(mended.data);
  return 0;
}
