/* Any bytes give either one error or a valid module. */
#include "import.h"
#include "passes/verify.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A context keeps every name and constant that it has seen, so it is renewed now and then. */
enum { RUNS_PER_CONTEXT = 2000 };

static void count_errors(void *user, const qv_diagnostic *diagnostic) {
  *(size_t *)user += diagnostic->severity == QV_SEVERITY_ERROR;
  if (diagnostic->message[0] == 0) abort();
  if (diagnostic->location.line > 0 &&
      memchr(diagnostic->source_line, '\n', diagnostic->source_line_length))
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static MlirContext context;
  static size_t runs;
  if (runs++ % RUNS_PER_CONTEXT == 0) {
    if (!mlirContextIsNull(context)) mlirContextDestroy(context);
    context = qv_dialect_context_create();
  }
  size_t errors = 0;
  qv_qasm_options options = {.reads_files = false, .steps = 5000, .trusted_bytes = 4096};
  MlirModule module = qv_qasm_import_with(context, "", (const char *)data, size,
                                          (qv_diagnostic_sink){count_errors, &errors}, options);
  if (errors != (mlirModuleIsNull(module) ? 1 : 0)) abort();
  if (mlirModuleIsNull(module)) return 0;
  if (!mlirOperationVerify(mlirModuleGetOperation(module)) || !qv_verify(module)) abort();
  mlirModuleDestroy(module);
  return 0;
}
