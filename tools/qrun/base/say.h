/* Formats a diagnostic and hands it to a sink. */
#ifndef QV_QRUN_BASE_SAY_H
#define QV_QRUN_BASE_SAY_H

#include "passes/diagnostic.h"

/* Where a diagnostic points. Zero is nowhere; `line` is the text of the location's line, if known.
 */
typedef struct qv_spot {
  qv_location location;
  const char *line;
  size_t line_length;
} qv_spot;

#define QV_NOWHERE ((qv_spot){0})

static inline qv_spot qv_spot_file(const char *path) { return (qv_spot){.location.file = path}; }
static inline qv_spot qv_spot_at(qv_location location) { return (qv_spot){.location = location}; }

/* Drops all that it is told. */
extern const qv_diagnostic_sink qv_silent_sink;

void qv_say(qv_diagnostic_sink sink, qv_severity severity, qv_spot spot, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* True for QV_OK. Any other status is said as an error, and destroyed. */
bool qv_say_status(qv_diagnostic_sink sink, qv_spot spot, qv_status status);

static inline bool qv_say_failed(void) { return false; }

/* Says an error and is false, so that a function can fail in one statement. */
#define QV_SAY_ERROR(sink, spot, ...)                                                              \
  (qv_say(sink, QV_SEVERITY_ERROR, spot, __VA_ARGS__), qv_say_failed())

#endif
