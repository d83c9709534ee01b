/* Any bytes, as initial states, give either states of the norm 1 or exactly one error. */
#include "base/descriptor.h"
#include "fuzz/entry.h"
#include "input/states.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void load(const char *path, size_t qubit_count) {
  qv_command command = {.initial_state = path, .normalizes = true};
  int errors = 0;
  qv_states states;
  bool ok = qv_states_open(&states, &command, qubit_count,
                           (qv_diagnostic_sink){qv_fuzz_count_errors, &errors}) &&
            qv_states_check(&states);
  if (errors != !ok) abort();
  for (uint64_t row = 0; ok && row < states.array.rows; row++) {
    double parts[8], square = 0;
    if (!qv_states_fill(&states, row, 1, parts)) abort();
    for (size_t i = 0; i < qv_states_width(&states); i++) square += parts[i] * parts[i];
    if (!(fabs(square - 1) < 1e-12)) abort();
  }
  qv_states_close(&states);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int fd = memfd_create("states", 0);
  if (fd < 0 || !qv_descriptor_write(fd, data, size)) abort();
  char path[32];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  load(path, 1);
  load(path, 2);
  close(fd);
  return 0;
}
