/* Splits delimited text into records and cells. It copies nothing and changes nothing. */
#ifndef QV_QRUN_INPUT_CSV_RECORD_H
#define QV_QRUN_INPUT_CSV_RECORD_H

#include "base/say.h"
#include "input/text_stream.h"

/* Those that a table may have without saying so. */
#define QV_CSV_DELIMITERS ",;\t| "

typedef struct qv_csv_cell {
  const char *start; /* where a diagnostic points */
  const char *text;  /* without padding and outer quotes */
  size_t length;
} qv_csv_cell;

/* Zero is an empty one. It is reused from record to record; the owner frees `cells`. */
typedef struct qv_csv_record {
  const char *begin;
  const char *end;   /* before its line's end */
  const char *next;  /* after it */
  size_t line_count; /* more than one if a quoted cell holds line ends */
  const char *hash;  /* the '#' that it starts with, or NULL; the cells come after it */
  qv_csv_cell *cells;
  size_t count;
  size_t width; /* the count without the empty cells at the end */
  size_t capacity;
} qv_csv_record;

typedef enum qv_csv_split {
  QV_CSV_SPLIT_DONE,
  QV_CSV_SPLIT_NEEDS_TEXT, /* the record may go on beyond the window */
  QV_CSV_SPLIT_OPEN_QUOTE, /* the last cell's quote never closes */
} qv_csv_split;

/* Splits the record at `at`, in the stream's window. A delimiter of ' ' is any run of blanks. */
qv_csv_split qv_csv_record_split(qv_csv_record *record, const qv_text_stream *text, const char *at,
                                 char delimiter);

/* True if the record's '#' starts what a spreadsheet shows in place of a value: "#DIV/0!", "#N/A",
 * "#NAME?" and their translations, or the "####" of a narrow column. */
bool qv_csv_record_starts_with_error(const qv_csv_record *record);

/* The spot of `at`, in a record that starts on line `line`. */
qv_spot qv_csv_record_spot(const qv_csv_record *record, const char *path, uint64_t line,
                           const char *at);

static inline bool qv_csv_is_line_end(char c) { return c == '\n' || c == '\r'; }

/* What follows the line end at `at`; `at` itself at the end of the window. */
static inline const char *qv_csv_after_line_end(const qv_text_stream *text, const char *at) {
  if (at == text->end) return at;
  return at + (at[0] == '\r' && at + 1 < text->end && at[1] == '\n' ? 2 : 1);
}

#endif
