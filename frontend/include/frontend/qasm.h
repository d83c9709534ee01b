/* OpenQASM 2 and 3 in, an MLIR module out. */
#ifndef QV_FRONTEND_QASM_H
#define QV_FRONTEND_QASM_H

#include "passes/dialect.h"

/* `path` names the text in diagnostics, and includes are sought beside it. The caller owns the
 * module. It is null after an error, which has then gone to `sink`. */
MlirModule qv_qasm_import(MlirContext context, const char *path, const char *text, size_t length,
                          qv_diagnostic_sink sink);

/* The same, and after a success it gives `on_include` the path of each file that was included. */
MlirModule qv_qasm_import_noting(MlirContext context, const char *path, const char *text,
                                 size_t length, qv_diagnostic_sink sink,
                                 void (*on_include)(void *user, const char *path), void *user);

#endif
