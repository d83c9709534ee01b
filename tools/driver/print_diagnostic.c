/* Shows a diagnostic so that the caret lines up, and no byte of a file can steer the terminal. */
#include "driver/driver.h"

#include "driver/module.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <wchar.h>

enum {
  WINDOW = 100, /* the most code points shown of a line */
  CONTEXT = 60, /* of which this many precede the caret, where the line is cut */
  TAB_STOP = 4,
};

#define INVALID UINT32_MAX

typedef struct glyph {
  char text[16];
  int width;
} glyph;

/* Reads a code point and moves past it. A byte that starts none is INVALID. */
static uint32_t decode(const char **cursor, const char *end) {
  static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
  const unsigned char *bytes = (const unsigned char *)(*cursor)++;
  if (bytes[0] < 0x80) return bytes[0];
  int more = (bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
  if (!more || bytes[0] >= 0xf8 || end - *cursor < more) return INVALID;
  uint32_t code = bytes[0] & (0x3fU >> more);
  for (int i = 1; i <= more; i++) {
    if ((bytes[i] & 0xc0) != 0x80) return INVALID;
    code = (code << 6) | (bytes[i] & 0x3fU);
  }
  if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return INVALID;
  *cursor += more;
  return code;
}

/* Controls, and the invisible marks that break a line or turn its direction. */
static bool needs_escape(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x200b && code <= 0x200f) ||
         (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) || code == 0xfeff;
}

/* `at` is the terminal's column, from 0, for a tab to reach its stop. */
static glyph next_glyph(const char **cursor, const char *end, int at) {
  const char *start = *cursor;
  uint32_t code = decode(cursor, end);
  glyph shown = {{0}, 0};
  if (code == '\t') {
    shown.width = TAB_STOP - (at % TAB_STOP);
    memset(shown.text, ' ', (size_t)shown.width);
  } else if (code == INVALID) {
    shown.width = snprintf(shown.text, sizeof shown.text, "<%02X>", (unsigned char)*start);
  } else if (needs_escape(code)) {
    shown.width = snprintf(shown.text, sizeof shown.text, "<U+%04X>", code);
  } else {
    memcpy(shown.text, start, (size_t)(*cursor - start));
    int width = wcwidth((wchar_t)code);
    shown.width = width < 0 ? 1 : width;
  }
  return shown;
}

static void print_escaped(FILE *stream, const char *text) {
  for (const char *end = text + strlen(text); text < end;)
    fputs(next_glyph(&text, end, 0).text, stream);
}

static void print_line(FILE *stream, const char *text, size_t length, qv_location location) {
  const char *end = text + length;
  if (location.line == 1 && length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
  size_t count = 0;
  for (const char *cursor = text; cursor < end; count++) decode(&cursor, end);
  size_t caret = location.column ? location.column - 1 : 0;
  if (caret > count) caret = count;
  size_t first = count > WINDOW && caret > CONTEXT ? caret - CONTEXT : 0;
  for (size_t i = 0; i < first; i++) decode(&text, end);

  int at = first ? fprintf(stream, "...") : 0;
  int caret_at = at;
  for (size_t i = first; i < first + WINDOW && text < end; i++) {
    glyph shown = next_glyph(&text, end, at);
    fputs(shown.text, stream);
    at += shown.width;
    if (i < caret) caret_at = at;
  }
  fputs(text < end ? "...\n" : "\n", stream);
  if (location.column) fprintf(stream, "%*s^\n", caret_at, "");
}

/* The file may be a table of any size, so only one line is held at a time. */
static void print_line_of_file(FILE *stream, qv_location location) {
  struct stat status;
  /* A second read of a pipe or a device could wait, or take someone else's data. */
  if (stat(location.file, &status) != 0 || !S_ISREG(status.st_mode)) return;
  FILE *file = fopen(location.file, "rbe");
  if (!file) return;
  qv_source line = {0};
  size_t capacity = 0;
  ssize_t got = 0;
  for (uint32_t i = 0; i < location.line && got >= 0; i++)
    got = getline(&line.text, &capacity, file);
  if (got > 0) {
    line.length = (size_t)got;
    size_t length = 0;
    const char *text = qv_source_line(&line, 1, &length);
    print_line(stream, text, length, location);
  }
  free(line.text);
  fclose(file);
}

void qv_diagnostic_print(FILE *stream, const qv_diagnostic *diagnostic) {
  static const char *const severities[] = {[QV_SEVERITY_ERROR] = "error",
                                           [QV_SEVERITY_WARNING] = "warning",
                                           [QV_SEVERITY_NOTE] = "note"};
  /* Sources are UTF-8 whatever the process's locale, and wcwidth must agree. */
  locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  locale_t previous = uselocale(utf8);
  qv_location location = diagnostic->location;
  if (location.file) {
    print_escaped(stream, location.file);
    if (location.line) fprintf(stream, ":%u", location.line);
    if (location.line && location.column) fprintf(stream, ":%u", location.column);
    fputs(": ", stream);
  }
  fprintf(stream, "%s: ", severities[diagnostic->severity]);
  print_escaped(stream, diagnostic->message);
  fputc('\n', stream);
  if (diagnostic->source_line)
    print_line(stream, diagnostic->source_line, diagnostic->source_line_length, location);
  else if (location.file && location.line)
    print_line_of_file(stream, location);
  uselocale(previous);
  if (utf8) freelocale(utf8);
}
