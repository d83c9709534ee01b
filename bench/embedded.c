/* Times the first and the warm one-row call of examples/embed/ansatz.qasm. See docs/embedding.md.
 */
#include "qvmap/status.h"

#include <stdio.h>
#include <time.h>

qv_status ansatz(size_t rows, const double *params, double *out_probs);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (1e-9 * (double)time.tv_nsec);
}

int main(void) {
  enum { CALLS = 20000 };
  double params[16], probs[16];
  for (int i = 0; i < 16; i++) params[i] = 0.1 * (i + 1);
  double start = now();
  qv_status status = ansatz(1, params, probs);
  double first = now();
  for (int i = 0; i < CALLS && status == QV_OK; i++) {
    params[i % 16] += 1e-3;
    status = ansatz(1, params, probs);
  }
  if (status != QV_OK) {
    fprintf(stderr, "%s\n", qv_status_message(status));
    return 1;
  }
  printf("first %.3f ms, warm %.3f us\n", 1e3 * (first - start), 1e6 * (now() - first) / CALLS);
  return 0;
}
