#include "output/result.h"

#include <string.h>

char *qv_result_write_label(const qv_result_shape *shape, size_t column, char *out) {
  size_t count = shape->bit_count;
  if (shape->outcomes) return mempcpy(out, shape->outcomes[column], count);
  while (count--) *out++ = (char)('0' + ((column >> count) & 1));
  return out;
}
