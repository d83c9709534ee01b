/* The generator, as the plugin exports it. */
#include "kernels/child.h"
#include "passes/kernels.h"

#include <string.h>

bool qv_generate_kernels_1(const void *plan, size_t size, qv_kernel_code *out_code_or_message) {
  qv_skip_needless_llvm_passes();
  qv_status status = qv_generate_cpu_kernels(plan, size, out_code_or_message);
  if (status == QV_OK) return true;
  char *message = strdup(qv_status_message(status));
  *out_code_or_message = (qv_kernel_code){.bytes = message, .size = message ? strlen(message) : 0};
  qv_status_destroy(status);
  return false;
}
