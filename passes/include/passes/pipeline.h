/* The passes, as one table in the order in which the pipeline runs them. */
#ifndef QV_PASSES_PIPELINE_H
#define QV_PASSES_PIPELINE_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#include <stddef.h>

/* The name under which all of the table runs. */
#define QV_PIPELINE_NAME "qv-lower-vmap"

typedef struct qv_pass {
  const char *name;
  const char *summary;
  /* Takes a verified builtin.module. Returns false only after it has reported an error. */
  bool (*run)(MlirOperation module);
} qv_pass;

/* NULL past the end of the table. */
const qv_pass *qv_pipeline_pass(size_t index);

/* All passes but the last, and the last, which one circuit batched over a table does not need. Each
 * takes a verified module. Errors go to the context's handlers. */
bool qv_pipeline_run_on_tensors(MlirModule module);
bool qv_pipeline_bufferize(MlirModule module);

/* Adds the pass of that name to a manager of modules, or every pass for QV_PIPELINE_NAME. Each then
 * checks what it leaves with qv_verify. False if nothing has that name. */
bool qv_pipeline_add(MlirOpPassManager manager, MlirStringRef name);

/* Adds a list of our passes and MLIR's, with commas between them, which may nest in
 * builtin.module(...) and func.func(...). False with the part of `text` that is no pass. */
bool qv_pipeline_add_text(MlirOpPassManager manager, const char *text, MlirStringRef *out_unknown);

#endif
