/* Binds and loads tables that are given as bytes, and keeps what is said about them. */
#ifndef QV_QRUN_TESTS_SUPPORT_H
#define QV_QRUN_TESTS_SUPPORT_H

#include "base/prose.h"
#include "passes/diagnostic.h"

/* Adds "line:column: severity: message\n" to `said`. */
qv_diagnostic_sink recording_sink(qv_prose *said);

/* A file in memory with these bytes, and its path. The caller closes it. */
int memory_file(const void *bytes, size_t size, qv_phrase *out_path);

/* A table's bytes, or with a NULL `bytes` a flag such as "--set a=1". All zero ends a list. */
typedef struct source {
  const char *flag;
  const void *bytes;
  size_t size; /* 0 for text */
} source;

typedef struct loaded {
  bool ok;
  uint64_t rows, guessed_rows;
  double *values;
  char *text; /* the rows as "1 2|3 4" */
  char *said;
} loaded;

/* `names` are the inputs, with spaces between them. Their types are float, but "n" is an int, "u" a
 * uint and "on" a bool. Rows are filled `chunk_rows` at a time. */
loaded load_sources(const char *names, const source *sources, size_t chunk_rows);
loaded load_table(const char *names, const void *bytes, size_t size);
void loaded_destroy(loaded *result);

/* Checks the rows (NULL for a failure) and a part of what was said (NULL for silence); destroys. */
void expect_loaded(loaded result, const char *rows, const char *said);

#endif
