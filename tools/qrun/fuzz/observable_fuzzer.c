/* Any bytes, as an observable's file, give either a result that can be requested or exactly one
 * error. The request checks every coefficient and factor that the parser made. */
#include "base/descriptor.h"
#include "fuzz/entry.h"
#include "input/observable.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void load(const char *path, const qv_register *registers, size_t register_count) {
  qv_lowered circuit = {.qubit_registers = registers, .qubit_register_count = register_count};
  qv_request *request = NULL;
  if (qv_program_create(2, 0, 0, &circuit.program) || qv_request_create(&request)) abort();
  int errors = 0;
  bool ok =
      qv_observable_request(request, (qv_observable_flag){path, false}, &circuit, QV_BIT_ORDER_LSB,
                            (qv_diagnostic_sink){qv_fuzz_count_errors, &errors});
  if (errors != !ok) abort();
  qv_request_destroy(request);
  qv_program_destroy(circuit.program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const qv_register declared[] = {{.name = "q", .size = 2, .physical_number = -1}};
  static const qv_register physical[] = {{.name = "$1", .size = 1, .physical_number = 1},
                                         {.name = "$3", .size = 1, .physical_number = 3}};
  int fd = memfd_create("observable", 0);
  if (fd < 0 || !qv_descriptor_write(fd, data, size)) abort();
  char path[32];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  load(path, declared, 1);
  load(path, physical, 2);
  close(fd);
  return 0;
}
