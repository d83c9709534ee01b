/* The way from a user's file to a program: front end, pipeline, lowering. */
#ifndef QV_DRIVER_DRIVER_H
#define QV_DRIVER_DRIVER_H

#include "compiled/function.h"
#include "driver/cache.h"
#include "driver/module.h"
#include "passes/diagnostic.h"
#include "passes/dialect.h"
#include "passes/lower.h"
#include "qvmap/program.h"

#include <stdio.h>

/* A circuit for a table or else a function on arrays, and what compiling it took. */
typedef struct qv_compiled {
  qv_lowered *circuit;
  qv_function *function;
  double parse_seconds;
  double compile_seconds;
  size_t compiles;   /* runs of the pipeline */
  size_t cache_hits; /* runs that the cache saved */
} qv_compiled;

/* Compiles OpenQASM, or MLIR if the name ends in .mlir; "-" is OpenQASM on standard input. NULL
 * after an error, which has then gone to `sink`. */
qv_compiled *qv_driver_compile_file(const char *path, qv_diagnostic_sink sink);

/* Zero is the default of every field. */
typedef struct qv_compile_options {
  /* The function to run. Default: the only public one. */
  const char *entry;
  /* Yield a function even for a module that is one circuit with named inputs, batched over a table.
   */
  bool wants_function;
  /* Names of passes, ours or MLIR's, with commas between them, to run in place of the pipeline. */
  const char *passes;
  /* Default: none. */
  const qv_cache *cache;
  /* That of the runs to come. It is part of the cache's key. */
  qv_precision precision;
  /* Compiling a file also notes that file itself, first. */
  qv_includes includes;
} qv_compile_options;

/* The same, with options. */
qv_compiled *qv_driver_compile_file_with(const char *path, const qv_compile_options *options,
                                         qv_diagnostic_sink sink);

/* The same for a source in memory. `options` may be NULL. */
qv_compiled *qv_driver_compile_source(const qv_source *source, qv_language language,
                                      const qv_compile_options *options, qv_diagnostic_sink sink);

/* Puts a whole circuit into the builder. It returns false only after it has reported an error. */
typedef bool (*qv_circuit_author)(void *user, qv_circuit_builder *builder);

/* The same for a circuit that has no text. Diagnostics call it `name`. */
qv_compiled *qv_driver_compile_built(const char *name, qv_circuit_author author, void *user,
                                     qv_diagnostic_sink sink);

/* Bytes that decide all that an author builds, so that a hit need not call it. */
typedef struct qv_record {
  const MlirStringRef *parts;
  size_t part_count; /* 0 if there are none such */
} qv_record;

/* The same, with the options `cache` and `precision`. */
qv_compiled *qv_driver_compile_built_with(const char *name, qv_circuit_author author, void *user,
                                          qv_record record, const qv_compile_options *options,
                                          qv_diagnostic_sink sink);

/* Frees the program and the names too. Accepts NULL. */
void qv_compiled_destroy(qv_compiled *compiled);

/* Prints "file:line:column: error: cause", then the source line and a caret. A diagnostic without
 * its source line gets it from the file, if that can be read. */
void qv_diagnostic_print(FILE *stream, const qv_diagnostic *diagnostic);

#endif
