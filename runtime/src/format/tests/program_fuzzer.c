/* The round trip of a program. */
#include "format/program_records.h"
#include "format/tests/round_trip.h"

#include <stdlib.h>

qv_status fuzz_rewrite(const uint8_t *data, size_t size, qv_sink *sink) {
  qv_program *program;
  qv_status status = qv_program_deserialize(data, size, &program);
  if (status != QV_OK && program) abort();
  if (status == QV_OK) qv_put_program(sink, program);
  qv_program_destroy(program);
  return status;
}
