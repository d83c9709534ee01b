/* The way from a user's file to a program: front end, pipeline, lowering. */
#ifndef QV_DRIVER_DRIVER_H
#define QV_DRIVER_DRIVER_H

#include "passes/diagnostic.h"
#include "passes/dialect.h"
#include "passes/lower.h"
#include "qvmap/program.h"

#include <stdio.h>

/* A program with the names that its source gave, and what compiling it took. */
typedef struct qv_compiled {
  qv_lowered *circuit;
  double parse_seconds;
  double compile_seconds;
  size_t compiles; /* runs of the pipeline */
} qv_compiled;

/* Compiles OpenQASM, or MLIR if the name ends in .mlir; "-" is OpenQASM on standard input. NULL
 * after an error, which has then gone to `sink`. */
qv_compiled *qv_driver_compile_file(const char *path, qv_diagnostic_sink sink);

/* Frees the program and the names too. Accepts NULL. */
void qv_compiled_destroy(qv_compiled *compiled);

/* Prints "file:line:column: error: cause", then the source line and a caret. A diagnostic without
 * its source line gets it from the file, if that can be read. */
void qv_diagnostic_print(FILE *stream, const qv_diagnostic *diagnostic);

#endif
