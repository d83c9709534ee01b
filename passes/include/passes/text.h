/* MLIR's textual form: modules in and out, and the words and places of its diagnostics. */
#ifndef QV_PASSES_TEXT_H
#define QV_PASSES_TEXT_H

#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"
#include "qvmap/status.h"

#include <stdio.h>

/* The deepest that brackets of any kind may nest. MLIR's parser recurses on them. */
#define QV_TEXT_MAX_NESTING 200

/* Parses and verifies `text`, whose `length` bytes a NUL must follow. Ops without a location of
 * their own get their place in the file `name`. The caller owns the module. It is null after an
 * error, which has then gone to the context's handlers. */
MlirModule qv_text_parse(MlirContext context, const char *name, const char *text, size_t length);

/* Prints a valid module. */
void qv_text_print(MlirModule module, MlirOpPrintingFlags flags, FILE *stream);

/* The caller frees the message. */
char *qv_text_of_diagnostic(MlirDiagnostic diagnostic);

/* Where a diagnostic points that arose from the file `name` with this text. One that has no place
 * points at the whole file. */
qv_location qv_text_place(MlirLocation location, const char *name, const char *text);

#endif
