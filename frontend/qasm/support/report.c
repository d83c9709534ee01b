#include "support/report.h"

#include "support/source.h"

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_BYTES = 1024, INNER_CALLS_SHOWN = 4 };

qv_location qv_qasm_locate(const qv_qasm_unit *unit, qv_qasm_place place) {
  const char *path =
      place.source < unit->sources.count ? unit->sources.items[place.source]->path : NULL;
  return (qv_location){path, place.line, place.column};
}

static void send(qv_qasm_unit *unit, qv_severity severity, qv_qasm_place place,
                 const char *message) {
  qv_diagnostic diagnostic = {
      .severity = severity, .location = qv_qasm_locate(unit, place), .message = message};
  if (place.line > 0)
    diagnostic.source_line = qv_qasm_source_line(unit->sources.items[place.source], place.line,
                                                 &diagnostic.source_line_length);
  if (unit->sink.report) unit->sink.report(unit->sink.user, &diagnostic);
}

__attribute__((format(printf, 4, 0))) static void
send_formatted(qv_qasm_unit *unit, qv_severity severity, qv_qasm_place place, const char *format,
               va_list arguments) {
  char message[MESSAGE_BYTES];
  (void)vsnprintf(message, sizeof message, format, arguments);
  send(unit, severity, place, message);
}

/* The innermost calls and the outermost: a runaway recursion has thousands between them. */
static void send_calls(qv_qasm_unit *unit) {
  size_t seen = 0;
  for (const qv_qasm_call_site *call = unit->calls; call; call = call->outer, seen++) {
    if (seen >= INNER_CALLS_SHOWN && call->outer) continue;
    char message[MESSAGE_BYTES];
    if (seen > INNER_CALLS_SHOWN)
      (void)snprintf(message, sizeof message, "in %s '%s', by way of %zu more", call->what,
                     call->name, seen - INNER_CALLS_SHOWN);
    else
      (void)snprintf(message, sizeof message, "in %s '%s'", call->what, call->name);
    send(unit, QV_SEVERITY_NOTE, call->place, message);
  }
}

void qv_qasm_fail(qv_qasm_unit *unit, qv_qasm_place place, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  send_formatted(unit, QV_SEVERITY_ERROR, place, format, arguments);
  va_end(arguments);
  send_calls(unit);
  longjmp(unit->exit, OUTCOME_FAILED);
}

void qv_qasm_fail_with_note(qv_qasm_unit *unit, qv_qasm_place place, qv_qasm_place note_place,
                            const char *note, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  send_formatted(unit, QV_SEVERITY_ERROR, place, format, arguments);
  va_end(arguments);
  send(unit, QV_SEVERITY_NOTE, note_place, note);
  send_calls(unit);
  longjmp(unit->exit, OUTCOME_FAILED);
}

void qv_qasm_warn(qv_qasm_unit *unit, qv_qasm_place place, const char *format, ...) {
  if (unit->mute_warnings) return;
  for (size_t i = 0; i < unit->warning_count; i++)
    if (qv_qasm_same_place(unit->warned[i], place)) return;
  if (unit->warning_count == QV_QASM_MAX_WARNINGS) {
    send(unit, QV_SEVERITY_NOTE, place, "further warnings are left out");
    unit->mute_warnings = true;
    return;
  }
  unit->warned[unit->warning_count++] = place;
  va_list arguments;
  va_start(arguments, format);
  send_formatted(unit, QV_SEVERITY_WARNING, place, format, arguments);
  va_end(arguments);
}
