#include "expect.h"

#include "driver/driver.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

typedef struct qopt_expectation {
  qv_severity severity;
  uint32_t comment_line;
  int64_t line;
  int direction; /* -1 for @above and 1 for @below, until `line` is known */
  bool is_regex, seen;
  char *text;
} expectation;

static const char *const severities[] = {
    [QV_SEVERITY_ERROR] = "error", [QV_SEVERITY_WARNING] = "warning", [QV_SEVERITY_NOTE] = "note"};
static const char marker[] = "expected-";

static void complain(qopt_expectations *all, qv_diagnostic diagnostic, const char *prefix,
                     const char *text) {
  char *message = NULL;
  if (asprintf(&message, "%s %s: %s", prefix, severities[diagnostic.severity], text) < 0)
    message = NULL;
  diagnostic.severity = QV_SEVERITY_ERROR;
  diagnostic.message = message ? message : text;
  qv_diagnostic_print(stderr, &diagnostic);
  free(message);
  all->failed = true;
}

static void complain_of_comment(qopt_expectations *all, const expectation *item, const char *prefix,
                                const char *text) {
  qv_diagnostic diagnostic = {.severity = item->severity,
                              .location = {all->source->name, item->comment_line, 0}};
  diagnostic.source_line =
      qv_source_line(all->source, item->comment_line, &diagnostic.source_line_length);
  complain(all, diagnostic, prefix, text);
}

static bool take(const char **cursor, const char *word) {
  size_t length = strlen(word);
  if (strncmp(*cursor, word, length) != 0) return false;
  *cursor += length;
  *cursor += strspn(*cursor, " \t");
  return true;
}

static void take_place(const char **cursor, expectation *item) {
  if (take(cursor, "@above")) {
    item->direction = -1;
  } else if (take(cursor, "@below")) {
    item->direction = 1;
  } else if (take(cursor, "@unknown")) {
    item->line = 0;
  } else if (take(cursor, "@")) {
    char *end = NULL;
    item->line += (int32_t)strtol(*cursor, &end, 10);
    *cursor = end + strspn(end, " \t");
  }
}

/* `cursor` follows the marker, and `end` is the end of its line. */
static void read_comment(qopt_expectations *all, const char *cursor, const char *end,
                         uint32_t line) {
  expectation item = {.comment_line = line, .line = line};
  while (!take(&cursor, severities[item.severity]))
    if (item.severity++ == QV_SEVERITY_NOTE) return;
  item.is_regex = take(&cursor, "-re");
  take_place(&cursor, &item);
  const char *close = cursor < end ? memrchr(cursor, '}', (size_t)(end - cursor)) : NULL;
  if (strncmp(cursor, "{{", 2) != 0 || !close || close < cursor + 3 || close[-1] != '}') {
    complain_of_comment(all, &item, "malformed expected", "its text goes in {{ and }}");
    return;
  }
  expectation *items = reallocarray(all->items, all->count + 1, sizeof item);
  if (items) all->items = items;
  item.text = items ? strndup(cursor + 2, (size_t)(close - cursor - 3)) : NULL;
  if (item.text)
    all->items[all->count++] = item;
  else
    complain_of_comment(all, &item, "cannot keep the expected", "out of memory");
}

/* @above and @below mean the nearest line that is not itself such a comment. */
static void resolve_direction(qopt_expectations *all, size_t index) {
  expectation *item = &all->items[index];
  if (!item->direction) return;
  for (size_t i = index; i < all->count && all->items[i].comment_line == item->line;
       i += (size_t)item->direction)
    item->line += item->direction;
}

qopt_expectations qopt_expectations_read(const qv_source *source) {
  qopt_expectations all = {.source = source};
  const char *limit = source->text + source->length;
  uint32_t line = 1;
  for (const char *start = source->text; start < limit; line++) {
    const char *end = memchr(start, '\n', (size_t)(limit - start));
    if (!end) end = limit;
    const char *found = memmem(start, (size_t)(end - start), marker, sizeof marker - 1);
    if (found) read_comment(&all, found + sizeof marker - 1, end, line);
    start = end + 1;
  }
  for (size_t i = 0; i < all.count; i++) resolve_direction(&all, i);
  return all;
}

/* Within `text`, each {{...}} is a regular expression and the rest is literal. */
static bool matches_regex(const char *text, const char *message) {
  char *pattern = calloc((2 * strlen(text)) + 1, 1);
  if (!pattern) return false;
  char *out = pattern;
  for (bool literal = true; *text; text++) {
    if (strncmp(text, literal ? "{{" : "}}", 2) == 0) {
      *out++ = literal ? '(' : ')';
      literal = !literal;
      text++;
      continue;
    }
    if (literal && strchr(".[\\()*+?{|^$", *text)) *out++ = '\\';
    *out++ = *text;
  }
  regex_t regex;
  bool compiled = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) == 0;
  bool found = compiled && regexec(&regex, message, 0, NULL, 0) == 0;
  if (compiled) regfree(&regex);
  free(pattern);
  return found;
}

static bool matches(const qopt_expectations *all, const expectation *item,
                    const qv_diagnostic *diagnostic) {
  qv_location place = diagnostic->location;
  bool here = place.file && strcmp(place.file, all->source->name) == 0;
  if (item->seen || item->severity != diagnostic->severity || item->line != (here ? place.line : 0))
    return false;
  return item->is_regex ? matches_regex(item->text, diagnostic->message)
                        : strstr(diagnostic->message, item->text) != NULL;
}

static void report(void *user, const qv_diagnostic *diagnostic) {
  qopt_expectations *all = user;
  for (size_t i = 0; i < all->count; i++) {
    if (!matches(all, &all->items[i], diagnostic)) continue;
    all->items[i].seen = true;
    return;
  }
  complain(all, *diagnostic, "unexpected", diagnostic->message);
}

qv_diagnostic_sink qopt_expectations_sink(qopt_expectations *expectations) {
  return (qv_diagnostic_sink){report, expectations};
}

bool qopt_expectations_finish(qopt_expectations *expectations) {
  for (size_t i = 0; i < expectations->count; i++) {
    expectation *item = &expectations->items[i];
    if (!item->seen) complain_of_comment(expectations, item, "missing expected", item->text);
    free(item->text);
  }
  free(expectations->items);
  return !expectations->failed;
}
