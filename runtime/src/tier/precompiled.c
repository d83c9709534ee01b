#include "tier/precompiled.h"

#include <stdlib.h>
#include <string.h>

void qv_put_precompiled_entry(qv_sink *sink, const void *plan, size_t plan_size,
                              qv_kernel_code code) {
  qv_put_number(sink, plan_size);
  qv_put_bytes(sink, plan, plan_size);
  qv_put_number(sink, code.size);
  qv_put_bytes(sink, code.bytes, code.size);
}

void qv_precompiled_find(qv_precompiled precompiled, const void *plan, size_t plan_size,
                         qv_kernel_code *out_code) {
  static const qv_format format = {.noun = "list of kernels"};
  if (!precompiled.size) return;
  const uint8_t *end = precompiled.bytes + precompiled.size;
  qv_byte_source source = {.format = &format,
                           .start = precompiled.bytes,
                           .at = precompiled.bytes,
                           .end = end,
                           .frame_end = end};
  while (source.at != end) {
    size_t own_size = qv_take_count(&source);
    const uint8_t *own = qv_take_bytes(&source, own_size);
    size_t size = qv_take_count(&source);
    const uint8_t *code = qv_take_bytes(&source, size);
    if (!code || !size || own_size != plan_size || memcmp(own, plan, plan_size) != 0) continue;
    void *copy = malloc(size);
    if (copy) *out_code = (qv_kernel_code){memcpy(copy, code, size), size, false};
    break;
  }
  qv_status_destroy(source.status);
}
