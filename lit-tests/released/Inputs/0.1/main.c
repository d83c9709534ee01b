#include "results.h"
#include "ring.h"

#include <stdio.h>

/* The object's own kernels run only where they are this library's. */
static bool print_ring(qv_jit jit) {
  qv_context *context;
  qv_context_options options = {.device = QV_DEVICE_CPU, .instruction_set = "avx2", .jit = jit};
  if (qv_context_create(&options, &context)) return false;
  qv_embedded_use_context(ring_embedded(), context);
  double probs[2][RING_OUTPUTS];
  if (ring(2, (double[]){0.3, 1.1}, probs[0])) return false;
  printf("%s: %.9f %.9f\n", ring_input_names[0], probs[0][1], probs[1][1]);
  qv_embedded_release(ring_embedded());
  qv_context_destroy(context);
  return true;
}

int main(void) {
  double all[9];
  if (!print_ring(QV_JIT_OFF) || !print_ring(QV_JIT_ON) || results(&(double){2.25}, all)) return 1;
  for (int i = 0; i < 9; i++) printf("%.9f%c", all[i], i < 8 ? ' ' : '\n');
  qv_embedded_release(results_embedded());
}
