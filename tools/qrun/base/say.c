#include "base/say.h"

#include "base/prose.h"

#include <stdlib.h>

static void ignore(void *user, const qv_diagnostic *diagnostic) {
  (void)user;
  (void)diagnostic;
}

const qv_diagnostic_sink qv_silent_sink = {.report = ignore};

void qv_say(qv_diagnostic_sink sink, qv_severity severity, qv_spot spot, const char *format, ...) {
  qv_prose message = {0};
  va_list arguments;
  va_start(arguments, format);
  qv_prose_add_va(&message, format, arguments);
  va_end(arguments);
  sink.report(sink.user, &(qv_diagnostic){.severity = severity,
                                          .location = spot.location,
                                          .message = message.text,
                                          .source_line = spot.line,
                                          .source_line_length = spot.line_length});
  free(message.text);
}

bool qv_say_status(qv_diagnostic_sink sink, qv_spot spot, qv_status status) {
  if (status == QV_OK) return true;
  qv_say(sink, QV_SEVERITY_ERROR, spot, "%s", qv_status_message(status));
  qv_status_destroy(status);
  return false;
}
