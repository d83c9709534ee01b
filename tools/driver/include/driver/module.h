/* The driver's first step alone, for tools that work on the IR: from a file to a module. */
#ifndef QV_DRIVER_MODULE_H
#define QV_DRIVER_MODULE_H

#include "frontend/includes.h"
#include "mlir-c/Diagnostics.h"
#include "passes/dialect.h"

typedef enum qv_language { QV_LANGUAGE_QASM, QV_LANGUAGE_MLIR } qv_language;

typedef struct qv_source {
  const char *name; /* in diagnostics */
  char *text;       /* a NUL follows its `length` bytes */
  size_t length;
} qv_source;

/* "-" is standard input. The caller frees the text, and keeps `path` for as long as the source.
 * False after an error, which has then gone to `sink`. */
bool qv_source_read(const char *path, qv_diagnostic_sink sink, qv_source *out_source);

/* The text of a line, counted from 1, without its end; NULL if there is no such line. */
const char *qv_source_line(const qv_source *source, uint32_t line, size_t *out_length);

/* False if the name ends in neither .qasm nor .mlir. */
bool qv_language_of_path(const char *path, qv_language *out_language);

/* A context whose diagnostics go to a sink, with their lines from one source. */
typedef struct qv_session {
  MlirContext context;
  const qv_source *source;
  qv_diagnostic_sink sink;
  qv_includes includes; /* may be set before parsing */
  MlirDiagnosticHandlerID handler;
} qv_session;

/* The context points back at `out_session`, which must stay in place until qv_session_end. */
void qv_session_begin(const qv_source *source, qv_diagnostic_sink sink, qv_session *out_session);
void qv_session_end(qv_session *session);

/* The same on a context that outlives the session. */
void qv_session_attach(MlirContext context, const qv_source *source, qv_diagnostic_sink sink,
                       qv_session *out_session);
void qv_session_detach(qv_session *session);

/* The source as a valid module, which the caller owns. Null after an error. */
MlirModule qv_session_parse(qv_session *session, qv_language language);

#endif
