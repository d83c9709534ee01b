/* OpenQASM 2 and 3 in, an MLIR module out. */
#ifndef QV_FRONTEND_QASM_H
#define QV_FRONTEND_QASM_H

#include "frontend/includes.h"
#include "passes/dialect.h"

/* `path` names the text in diagnostics, and includes are sought beside it. The caller owns the
 * module. It is null after an error, which has then gone to `sink`. */
MlirModule qv_qasm_import(MlirContext context, const char *path, const char *text, size_t length,
                          qv_diagnostic_sink sink);

/* The same, with a say in the files that it includes. */
MlirModule qv_qasm_import_noting(MlirContext context, const char *path, const char *text,
                                 size_t length, qv_diagnostic_sink sink, qv_includes includes);

#endif
