/* Apart from context.c, so that the way of an OpenQASM circuit links none of this. */
#include "passes/dialect.h"

#include "mlir-c/RegisterEverything.h"

#include <pthread.h>

void qv_dialect_add_upstream(MlirContext context) {
  static pthread_once_t passes_registered = PTHREAD_ONCE_INIT;
  pthread_once(&passes_registered, mlirRegisterAllPasses);
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);
  /* An op can be built only once its dialect is loaded. */
  static const char *const built[] = {"bufferization", "complex", "index", "linalg", "memref"};
  for (size_t i = 0; i < sizeof built / sizeof *built; i++)
    mlirContextGetOrLoadDialect(context, mlirStringRefCreateFromCString(built[i]));
}
