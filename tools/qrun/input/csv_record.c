#include "input/csv_record.h"

#include "base/heap.h"

#include <ctype.h>
#include <string.h>

/* No-break, thin and zero-width spaces, direction marks and stray byte-order marks, as text gets
 * them when it is pasted or joined. */
static const char *const wide_blanks[] = {"\xc2\xa0",     "\xe2\x80\x89", "\xe2\x80\x8b",
                                          "\xe2\x80\x8e", "\xe2\x80\xaf", "\xe3\x80\x80",
                                          "\xef\xbb\xbf"};

/* The size of the blank at `at`, or 0. */
static size_t blank_size(const char *at, const char *end) {
  if (at == end) return 0;
  if (*at == ' ' || *at == '\t' || *at == '\x1a') return 1; /* DOS ends a file with 0x1a */
  if ((unsigned char)*at < 0x80) return 0;
  for (size_t i = 0; i < sizeof wide_blanks / sizeof *wide_blanks; i++) {
    size_t size = strlen(wide_blanks[i]);
    if ((size_t)(end - at) >= size && memcmp(at, wide_blanks[i], size) == 0) return size;
  }
  return 0;
}

static const char *skip_blanks(const char *at, const char *end, char delimiter) {
  for (size_t size; (size = blank_size(at, end)) != 0; at += size)
    if (*at == '\t' && delimiter == '\t') break;
  return at;
}

static const char *drop_blanks(const char *begin, const char *end) {
  for (size_t size = 1; size <= 3 && size <= (size_t)(end - begin); size++) {
    if (blank_size(end - size, end) != size) continue;
    end -= size;
    size = 0;
  }
  return end;
}

static bool ends_cell(char c, char delimiter) {
  return c == delimiter || qv_csv_is_line_end(c) || (delimiter == ' ' && c == '\t');
}

static void set_text(qv_csv_cell *cell, const char *begin, const char *end) {
  cell->text = skip_blanks(begin, end, ' ');
  cell->length = (size_t)(drop_blanks(cell->text, end) - cell->text);
}

static const char *find_closing_quote(const char *at, const char *end) {
  while ((at = memchr(at, '"', (size_t)(end - at))) != NULL && at + 1 < end && at[1] == '"')
    at += 2;
  return at;
}

static size_t count_line_ends(const char *at, const char *end) {
  size_t count = 0;
  for (; at < end; at++) count += *at == '\n' || (*at == '\r' && at[1] != '\n');
  return count;
}

/* Returns the delimiter or line end after the cell, or NULL if its quote stays open. */
static const char *split_cell(qv_csv_record *record, qv_csv_cell *cell, const char *end,
                              char delimiter) {
  const char *at = cell->start;
  const char *quote = *at == '"' ? find_closing_quote(at + 1, end) : NULL;
  if (*at == '"' && !quote && !record->hash) return NULL;
  if (quote) {
    size_t line_ends = count_line_ends(at, quote);
    at = delimiter == ' ' ? quote + 1 : skip_blanks(quote + 1, end, delimiter);
    if (ends_cell(*at, delimiter)) {
      record->line_count += line_ends;
      set_text(cell, cell->start + 1, quote);
      return at;
    }
    /* The quote that was found opens a later cell, and the rows between would be lost. */
    if (line_ends) return NULL;
  }
  while (!ends_cell(*at, delimiter)) at++;
  set_text(cell, cell->start, at);
  return at;
}

qv_csv_split qv_csv_record_split(qv_csv_record *record, const qv_text_stream *text, const char *at,
                                 char delimiter) {
  *record = (qv_csv_record){
      .begin = at, .line_count = 1, .cells = record->cells, .capacity = record->capacity};
  const char *end = text->end;
  at = skip_blanks(at, end, delimiter);
  if (*at == '#') {
    record->hash = at;
    while (*at == '#') at++;
    /* A quote in a comment reaches no further than its line. */
    for (end = at; !qv_csv_is_line_end(*end);) end++;
  }
  for (;; at++) {
    at = skip_blanks(at, end, delimiter);
    if (delimiter == ' ' && record->count && qv_csv_is_line_end(*at)) break;
    record->cells =
        qv_heap_reserve(record->cells, &record->capacity, record->count + 1, sizeof(qv_csv_cell));
    qv_csv_cell *cell = &record->cells[record->count++];
    *cell = (qv_csv_cell){.start = at, .text = at};
    at = split_cell(record, cell, end, delimiter);
    if (!at) {
      record->end = record->next = text->end;
      bool may_close = !text->is_complete && !find_closing_quote(cell->start + 1, end);
      return may_close ? QV_CSV_SPLIT_NEEDS_TEXT : QV_CSV_SPLIT_OPEN_QUOTE;
    }
    if (cell->length) record->width = record->count;
    if (qv_csv_is_line_end(*at)) break;
  }
  record->end = at;
  record->next = qv_csv_after_line_end(text, at);
  /* A CR at the window's end may be half of a CRLF. */
  bool may_go_on = record->next == text->end && !text->is_complete;
  return may_go_on ? QV_CSV_SPLIT_NEEDS_TEXT : QV_CSV_SPLIT_DONE;
}

bool qv_csv_record_starts_with_error(const qv_csv_record *record) {
  const qv_csv_cell *cell = &record->cells[0];
  if (!record->hash || cell->start[-1] != '#') return false;
  if (cell->length == 0) return record->width > 0;
  for (size_t i = 0; i < cell->length; i++)
    if (islower((unsigned char)cell->text[i]) || cell->text[i] == ' ') return false;
  char last = cell->text[cell->length - 1];
  return last == '!' || last == '?' || (cell->length <= 3 && cell->text[0] == 'N');
}

qv_spot qv_csv_record_spot(const qv_csv_record *record, const char *path, uint64_t line,
                           const char *at) {
  const char *begin = at;
  while (begin > record->begin && !qv_csv_is_line_end(begin[-1])) begin--;
  const char *end = at;
  while (!qv_csv_is_line_end(*end)) end++;
  uint32_t column = 1;
  for (const char *c = begin; c < at; c++) column += ((unsigned char)*c & 0xc0) != 0x80;
  line += count_line_ends(record->begin, begin);
  return (qv_spot){.location = {path, line < UINT32_MAX ? (uint32_t)line : UINT32_MAX, column},
                   .line = begin,
                   .line_length = (size_t)(end - begin)};
}
