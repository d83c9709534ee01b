#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct qv_error {
  qv_code code;
  char *message;
  char *file;
  uint32_t line;
  uint32_t column;
  int64_t row;
};

static const struct qv_error out_of_memory = {
    .code = QV_CODE_OUT_OF_MEMORY, .message = "out of memory", .row = -1};

const char *qv_version(void) { return QV_VERSION; }

qv_status qv_status_out_of_memory(void) { return (qv_status)&out_of_memory; }

qv_status qv_status_create(qv_code code, const char *format, ...) {
  qv_status status = malloc(sizeof *status);
  if (!status) return qv_status_out_of_memory();
  *status = (struct qv_error){.code = code, .row = -1};
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&status->message, format, arguments);
  va_end(arguments);
  if (length >= 0) return status;
  free(status);
  return qv_status_out_of_memory();
}

qv_status qv_status_locate(qv_status status, qv_location location, int64_t row) {
  if (!status || status == &out_of_memory) return status;
  /* The location may be the status's own. */
  char *file = location.file ? strdup(location.file) : NULL;
  free(status->file);
  status->file = file;
  status->line = location.line;
  status->column = location.column;
  status->row = row;
  return status;
}

void qv_status_destroy(qv_status status) {
  if (!status || status == &out_of_memory) return;
  free(status->message);
  free(status->file);
  free(status);
}

qv_status qv_status_first(qv_status first, qv_status second) {
  if (first == QV_OK) return second;
  qv_status_destroy(second);
  return first;
}

qv_code qv_status_code(qv_status status) { return status ? status->code : QV_CODE_OK; }

const char *qv_status_message(qv_status status) { return status ? status->message : "ok"; }

qv_location qv_status_location(qv_status status) {
  return status ? (qv_location){status->file, status->line, status->column} : (qv_location){0};
}

int64_t qv_status_row(qv_status status) { return status ? status->row : -1; }

qv_size_text qv_size_format(double bytes) {
  static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++) bytes /= 1024;
  qv_size_text size;
  (void)snprintf(size.text, sizeof size.text, "%.4g %s", bytes, units[unit]);
  return size;
}

qv_size_text qv_duration_format(double seconds) {
  static const struct {
    const char *name;
    double seconds, from;
  } units[] = {{"years", 31557600, 2}, {"days", 86400, 2}, {"hours", 3600, 2},
               {"minutes", 60, 2},     {"s", 1, 1},        {"ms", 1e-3, 1},
               {"us", 1e-6, 0}};
  size_t i = 0;
  while (seconds < units[i].from * units[i].seconds && units[i].from > 0) i++;
  qv_size_text result;
  (void)snprintf(result.text, sizeof result.text, "%.3g %s", seconds / units[i].seconds,
                 units[i].name);
  return result;
}

qv_status qv_status_join(qv_status first, qv_status second) {
  const char *cause = qv_status_message(first), *more = qv_status_message(second);
  if (strcmp(cause, more) == 0) return qv_status_first(first, second);
  qv_status status =
      qv_status_locate(qv_status_create(qv_status_code(first), "%s; %s", cause, more),
                       qv_status_location(first), -1);
  qv_status_destroy(qv_status_first(first, second));
  return status;
}
