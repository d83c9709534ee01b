/* Reads a source file whole, and finds its lines. */
#include "driver/module.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Ends a read of a device or a pipe that never does. */
#define MAX_SOURCE_BYTES ((size_t)1 << 30)

/* Returns 0 or an errno. */
static int read_all(FILE *file, qv_source *source) {
  for (size_t capacity = 1 << 16; capacity <= MAX_SOURCE_BYTES; capacity *= 2) {
    char *text = realloc(source->text, capacity + 1);
    if (!text) return ENOMEM;
    source->text = text;
    source->length += fread(text + source->length, 1, capacity - source->length, file);
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): fread returns at most its count */
    text[source->length] = '\0';
    if (ferror(file)) return errno ? errno : EIO;
    if (feof(file)) return 0;
  }
  return EFBIG;
}

bool qv_source_read(const char *path, qv_diagnostic_sink sink, qv_source *out_source) {
  bool is_stdin = strcmp(path, "-") == 0;
  *out_source = (qv_source){.name = is_stdin ? "<stdin>" : path};
  FILE *file = is_stdin ? stdin : fopen(path, "rbe");
  int error = file ? read_all(file, out_source) : errno;
  if (file && !is_stdin) fclose(file);
  if (file && !error) return true;

  char message[256];
  snprintf(message, sizeof message, "cannot read the file: %s",
           error == EFBIG ? "a source must be under 1 GiB" : strerror(error));
  sink.report(sink.user, &(qv_diagnostic){.location.file = out_source->name, .message = message});
  free(out_source->text);
  *out_source = (qv_source){0};
  return false;
}

const char *qv_source_line(const qv_source *source, uint32_t line, size_t *out_length) {
  const char *start = source->text;
  const char *limit = start + source->length;
  if (!line) return NULL;
  for (; line > 1; line--) {
    start = memchr(start, '\n', (size_t)(limit - start));
    if (!start) return NULL;
    start++;
  }
  const char *end = memchr(start, '\n', (size_t)(limit - start));
  if (!end) end = limit;
  if (end > start && end[-1] == '\r') end--;
  *out_length = (size_t)(end - start);
  return start;
}

bool qv_language_of_path(const char *path, qv_language *out_language) {
  const char *extension = strrchr(path, '.');
  if (extension && strcasecmp(extension, ".mlir") == 0)
    *out_language = QV_LANGUAGE_MLIR;
  else if (extension && strcasecmp(extension, ".qasm") == 0)
    *out_language = QV_LANGUAGE_QASM;
  else
    return false;
  return true;
}
