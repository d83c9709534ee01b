#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool qv_array_reserve(void *data_pointer, size_t *capacity, size_t count, size_t extra,
                      size_t element_size) {
  size_t needed;
  if (__builtin_add_overflow(count, extra, &needed)) return false;
  if (needed <= *capacity && *capacity > 0) return true;
  size_t grown = QV_MAX(needed, 2 * *capacity + 8);
  void *data;
  memcpy((void *)&data, data_pointer, sizeof data);
  data = reallocarray(data, grown, element_size);
  if (!data) return false;
  memcpy(data_pointer, (void *)&data, sizeof data);
  *capacity = grown;
  return true;
}
