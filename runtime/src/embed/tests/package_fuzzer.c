/* The round trip of an object file's package. */
#include "embed/package.h"
#include "format/tests/round_trip.h"

#include <stdlib.h>

qv_status fuzz_rewrite(const uint8_t *data, size_t size, qv_sink *sink) {
  qv_package package;
  qv_status status = qv_package_read(data, size, &package);
  if (status != QV_OK && (package.image || package.program)) abort();
  if (status == QV_OK) qv_put_package(sink, &package);
  qv_package_clear(&package);
  return status;
}
