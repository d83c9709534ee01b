/* A located message on its way from a front end or a pass to the user. */
#ifndef QV_PASSES_DIAGNOSTIC_H
#define QV_PASSES_DIAGNOSTIC_H

#include "qvmap/status.h"

typedef enum qv_severity { QV_SEVERITY_ERROR, QV_SEVERITY_WARNING, QV_SEVERITY_NOTE } qv_severity;

/* Its strings live only during the call that reports it. */
typedef struct qv_diagnostic {
  qv_severity severity;
  qv_location location; /* the column counts code points; a line of 0 means the whole file */
  const char *message;
  /* The text of that line, without its end; NULL if the reporter does not have it. */
  const char *source_line;
  size_t source_line_length;
} qv_diagnostic;

typedef struct qv_diagnostic_sink {
  void (*report)(void *user, const qv_diagnostic *diagnostic);
  void *user;
} qv_diagnostic_sink;

#endif
