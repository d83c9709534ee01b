/* The import, with the settings that tests and the fuzzer change. */
#ifndef QV_QASM_IMPORT_H
#define QV_QASM_IMPORT_H

#include "frontend/qasm.h"

typedef struct qv_qasm_options {
  bool reads_files; /* if not, only the built-in libraries can be included */
  int64_t steps;
  /* A circuit that grows past this is only counted at first, and built once it is known to fit. */
  size_t trusted_bytes;
  /* More for each byte of text, so that a circuit whose gates are written out is read once. */
  size_t trusted_per_byte;
  size_t *readings; /* optional: counts the times that the text is read */
  qv_includes includes;
} qv_qasm_options;

qv_qasm_options qv_qasm_default_options(void);

MlirModule qv_qasm_import_with(MlirContext context, const char *path, const char *text,
                               size_t length, qv_diagnostic_sink sink, qv_qasm_options options);

#endif
