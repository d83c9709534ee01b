/* The main function of an embedded circuit called `ansatz`, for ./dev start-bench.
 *
 * Arguments: INPUTS OUTPUTS WARM_CALLS. It reads one row from standard input and writes its
 * probabilities to standard output, and then the seconds of the first call and of a warm one, all
 * as doubles. */
#include "qvmap/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

qv_status ansatz(size_t rows, const double *params, double *out_probs);

enum { MOST_COLUMNS = 1 << 16 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (1e-9 * (double)time.tv_nsec);
}

int main(int argc, char **argv) {
  static double params[MOST_COLUMNS], probs[MOST_COLUMNS];
  if (argc != 4) return 2;
  size_t inputs = strtoul(argv[1], NULL, 10), outputs = strtoul(argv[2], NULL, 10);
  size_t calls = strtoul(argv[3], NULL, 10);
  if (inputs > MOST_COLUMNS || outputs > MOST_COLUMNS ||
      fread(params, sizeof *params, inputs, stdin) != inputs)
    return 2;
  double start = now();
  qv_status status = ansatz(1, params, probs);
  double first = now();
  for (size_t i = 0; i < calls && status == QV_OK; i++) status = ansatz(1, params, probs);
  double seconds[] = {first - start, calls ? (now() - first) / (double)calls : 0};
  if (status != QV_OK) {
    fprintf(stderr, "%s\n", qv_status_message(status));
    return 1;
  }
  fwrite(probs, sizeof *probs, outputs, stdout);
  fwrite(seconds, sizeof seconds, 1, stdout);
  return 0;
}
