/* Any bytes, as an argument's file, give either a whole array of its type or exactly one error. */
#include "base/descriptor.h"
#include "call/argument.h"
#include "call/array_text.h"
#include "fuzz/entry.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void load(const char *path, qv_dtype dtype, size_t rank) {
  qv_array_type type = {dtype, rank, {-1, -1, -1}};
  qv_function_info function = {.name = "f", .arguments = &type, .argument_count = 1};
  int errors = 0;
  qv_view view;
  qv_storage storage;
  bool ok = qv_argument_load(path, &function, 0,
                             (qv_diagnostic_sink){qv_fuzz_count_errors, &errors}, &view, &storage);
  if (errors != !ok || (ok && (view.dtype != dtype || view.rank != rank))) abort();
  qv_prose text = {0};
  if (ok) qv_array_print(&text, &view);
  free(text.text);
  qv_storage_release(&storage);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int fd = memfd_create("argument", 0);
  if (fd < 0 || !qv_descriptor_write(fd, data, size)) abort();
  char path[32];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  for (size_t rank = 0; rank <= 3; rank++) {
    load(path, (qv_dtype)((size + (size ? data[size - 1] : 0)) % QV_DTYPE_COUNT), rank);
    load(path, QV_DTYPE_COMPLEX128, rank);
  }
  close(fd);
  return 0;
}
