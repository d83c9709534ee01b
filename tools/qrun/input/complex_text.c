/* The text form of a qv_complex_array: a row on each line, under titles and a header or not. */
#include "base/heap.h"
#include "call/literal.h"
#include "input/complex_array.h"
#include "input/csv_number.h"
#include "input/csv_record.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_LINE_BYTES = 64 << 20, MAX_CELL_BYTES = 200 };

typedef struct reader {
  qv_complex_array *array;
  qv_text_stream text;
  qv_csv_record record;
  uint64_t line;
  char delimiter; /* of the rows, once the first is read */
  size_t width;   /* likewise */
  bool has_pairs; /* a real part and an imaginary part take a cell each, from `first_cell` on */
  size_t first_cell;
} reader;

static qv_spot spot_of(const reader *r, const char *at) {
  return qv_csv_record_spot(&r->record, r->array->path, r->line, at);
}

/* Brings the whole of the next line into the window, and what follows its end. */
static bool fetch_line(reader *r, size_t *out_length) {
  const qv_complex_array *array = r->array;
  for (size_t length = 0; length <= MAX_LINE_BYTES;) {
    while (!qv_csv_is_line_end(r->text.at[length])) length++;
    *out_length = length;
    if (r->text.is_complete || (size_t)(r->text.end - r->text.at) > length + 1) return true;
    if (!qv_text_stream_extend(&r->text)) return qv_complex_array_fail_to_read(array);
  }
  return QV_SAY_ERROR(array->sink, qv_spot_file(array->path),
                      "a line is longer than %s; use a .npy file",
                      qv_phrase_bytes(MAX_LINE_BYTES).text);
}

/* A complex number may stand in parentheses, as Python prints it, and end in i. */
static bool read_number(const qv_csv_cell *cell, char delimiter, double out_parts[2]) {
  out_parts[1] = 0;
  qv_csv_number form = qv_csv_number_read(cell->text, cell->length, &out_parts[0]);
  if (form != QV_CSV_NUMBER_NONE)
    return form != QV_CSV_NUMBER_COMMA_OR_THOUSANDS || delimiter == ';';
  if (cell->length == 0 || cell->length > MAX_CELL_BYTES) return false;
  char word[MAX_CELL_BYTES + 1];
  size_t length = 0;
  size_t margin = cell->text[0] == '(' && cell->text[cell->length - 1] == ')';
  for (size_t i = margin; i + margin < cell->length; i++)
    if (cell->text[i] != ' ') word[length++] = cell->text[i];
  if (length == 0 || (word[length - 1] != 'j' && word[length - 1] != 'i')) return false;
  memcpy(word + length - 1, "j", sizeof "j");
  qv_number number;
  if (!qv_literal_read(word, &number)) return false;
  out_parts[0] = (double)number.real;
  out_parts[1] = (double)number.imaginary;
  return true;
}

static char find_delimiter(const char *line, size_t length) {
  /* In a header of kets, a bar parts nothing. */
  const char *delimiters = length && *line == '|' && line[length - 1] == '>' ? ";\t," : ";\t|,";
  for (const char *delimiter = delimiters; *delimiter; delimiter++)
    if (memchr(line, *delimiter, length)) return *delimiter;
  return ' ';
}

/* 00,01,10,11 */
static bool lists_outcomes(const qv_csv_record *record) {
  size_t bits = record->cells[0].length;
  if (bits < 2 || bits > 30 || record->width != (size_t)1 << bits) return false;
  bool has_padding = false;
  for (const qv_csv_cell *cell = record->cells; cell < record->cells + record->width; cell++) {
    if (cell->length != bits || strspn(cell->text, "01") < bits) return false;
    has_padding |= cell->text[0] == '0';
  }
  return has_padding;
}

/* True for a line of words, which may be the header that --state writes. */
static bool take_heading(reader *r, char delimiter) {
  const qv_csv_record *record = &r->record;
  if (lists_outcomes(record)) return true;
  double parts[2];
  /* Any sentence splits at its spaces, and a title often holds a number. */
  for (size_t i = 0; i < (delimiter == ' ' ? 1 : record->width); i++)
    if (read_number(&record->cells[i], ';', parts)) return false;
  for (size_t i = 0; i < record->width; i++) {
    const qv_csv_cell *cell = &record->cells[i];
    /* A faulty number is no word, and its row must not be lost. */
    if (i == 0 && cell->length && strchr("0123456789+-.([", cell->text[0])) return false;
    if (r->has_pairs || cell->length < 4 ||
        (memcmp(cell->text, "re(", 3) != 0 && memcmp(cell->text, "im(", 3) != 0))
      continue;
    r->has_pairs = true;
    r->first_cell = i;
  }
  return true;
}

static bool fail_on_order(const reader *r, const qv_csv_cell *cell) {
  return QV_SAY_ERROR(r->array->sink, spot_of(r, cell->start),
                      "column '%s' is out of place; the amplitudes come last, in the order that "
                      "--state writes them",
                      qv_phrase_excerpt(cell->text, cell->length).text);
}

/* Columns that someone has moved would otherwise give another state. */
static bool check_pair_names(const reader *r) {
  for (size_t i = r->first_cell; i < r->record.width; i++) {
    const qv_csv_cell *cell = &r->record.cells[i];
    size_t part = i - r->first_cell;
    bool fits = cell->length > 4 && memcmp(cell->text, part % 2 ? "im(" : "re(", 3) == 0 &&
                strtoull(cell->text + 3, NULL, 2) == part / 2;
    if (!fits) return fail_on_order(r, cell);
  }
  return true;
}

static size_t length_before_digits(const qv_csv_cell *cell) {
  size_t length = 0;
  while (length < cell->length && !strchr("0123456789", cell->text[length])) length++;
  return length;
}

/* Likewise for names such as a0,a1 or |00>,|01>, which a sort by text leaves as a1,a10,a2. */
static bool check_numbered_names(const reader *r) {
  const qv_csv_cell *cells = r->record.cells, *end = cells + r->record.width;
  size_t stem = length_before_digits(cells);
  for (const qv_csv_cell *cell = cells; cell < end; cell++)
    if (cell->length == stem || length_before_digits(cell) != stem ||
        memcmp(cell->text, cells->text, stem) != 0)
      return true;
  for (const qv_csv_cell *cell = cells + 1; cell < end; cell++)
    if (strtold(cell->text + stem, NULL) < strtold(cell[-1].text + stem, NULL))
      return fail_on_order(r, cell);
  return true;
}

/* Whether the cell is the first two or more letters of the word. */
static bool abbreviates(const qv_csv_cell *cell, const char *word) {
  return cell->length >= 2 && strncasecmp(cell->text, word, cell->length) == 0;
}

/* Under "real,imag", each line is one amplitude. */
static bool check_heading(reader *r) {
  if (r->has_pairs) return check_pair_names(r);
  const qv_csv_cell *cells = r->record.cells;
  if (r->record.width == 2) {
    if (abbreviates(&cells[0], "imaginary")) return fail_on_order(r, cells);
    r->has_pairs = abbreviates(&cells[0], "real") && abbreviates(&cells[1], "imaginary");
  }
  return check_numbered_names(r);
}

/* With --normalize, nothing else would show that these labels are no state. */
static void warn_of_pandas_header(const reader *r) {
  for (size_t i = 0; i < r->record.width; i++) {
    const qv_csv_cell *cell = &r->record.cells[i];
    double value = 0;
    if (qv_csv_number_read(cell->text, cell->length, &value) != QV_CSV_NUMBER_PLAIN ||
        value != (double)i)
      return;
  }
  if (r->record.width > 2)
    qv_say(r->array->sink, QV_SEVERITY_WARNING, spot_of(r, r->record.begin),
           "this row is read as a state; if it is the header of pandas, write with header=False");
}

static bool take_row(reader *r) {
  const qv_csv_record *record = &r->record;
  qv_complex_array *array = r->array;
  if (record->width != r->width)
    return QV_SAY_ERROR(array->sink, spot_of(r, record->begin),
                        "this row has %s, but the first has %zu",
                        qv_phrase_count(record->width, "cell").text, r->width);
  for (size_t i = r->first_cell; i < record->width; i++) {
    const qv_csv_cell *cell = &record->cells[i];
    double parts[2];
    if (!read_number(cell, r->delimiter, parts) || (r->has_pairs && parts[1] != 0))
      return QV_SAY_ERROR(array->sink, spot_of(r, cell->start),
                          "'%s' is not an amplitude; write it like 0.5 or 0.5-0.5j",
                          qv_phrase_excerpt(cell->text, cell->length).text);
    if (!qv_spool_append(&array->elements.bytes, parts,
                         r->has_pairs ? sizeof *parts : sizeof parts))
      return qv_complex_array_fail_to_keep(array);
  }
  array->rows++;
  return true;
}

static bool begin_rows(reader *r, char delimiter) {
  r->delimiter = delimiter;
  r->width = r->record.width;
  warn_of_pandas_header(r);
  if (r->width <= r->first_cell || (r->has_pairs && (r->width - r->first_cell) % 2))
    return QV_SAY_ERROR(r->array->sink, spot_of(r, r->record.begin),
                        "this row does not have a real and an imaginary part for each amplitude");
  r->array->columns = (r->width - r->first_cell) / (r->has_pairs ? 2 : 1);
  return true;
}

static bool take_line(reader *r, size_t length) {
  const qv_complex_array *array = r->array;
  if (memchr(r->text.at, '\0', length))
    return QV_SAY_ERROR(array->sink, qv_spot_file(array->path),
                        "the file is neither text nor .npy: it holds a NUL byte");
  char delimiter = (char)(r->delimiter ? r->delimiter : find_delimiter(r->text.at, length));
  /* No amplitude has a line's end in it, so a record sees only its own line. */
  qv_text_stream line = {.at = r->text.at, .end = r->text.at + length, .is_complete = true};
  qv_csv_split split = qv_csv_record_split(&r->record, &line, line.at, delimiter);
  if (r->record.hash && !qv_csv_record_starts_with_error(&r->record)) return true;
  if (split != QV_CSV_SPLIT_DONE)
    return QV_SAY_ERROR(array->sink, qv_spot_at((qv_location){array->path, (uint32_t)r->line, 1}),
                        "a quote in this line is never closed");
  if (r->record.width == 0) return true;
  if (!r->delimiter && !r->record.hash && take_heading(r, delimiter)) return check_heading(r);
  return (r->delimiter || begin_rows(r, delimiter)) && take_row(r);
}

bool qv_complex_array_open_text(qv_complex_array *array, const qv_file_start *start,
                                qv_diagnostic_sink sink) {
  *array = (qv_complex_array){.path = start->path,
                              .sink = sink,
                              .elements = {.dtype = {'f', sizeof(double), false}, .columns = 2}};
  reader r = {.array = array, .text = qv_text_stream_create(start->fd, start->bytes, start->size)};
  bool ok = true;
  for (r.line = 1; ok && !(r.text.is_complete && r.text.at == r.text.end); r.line++) {
    size_t length = 0;
    ok = fetch_line(&r, &length) && take_line(&r, length);
    if (ok) r.text.at = qv_csv_after_line_end(&r.text, r.text.at + length);
  }
  array->elements.rows = array->rows * array->columns;
  free(r.record.cells);
  qv_text_stream_destroy(&r.text);
  return ok;
}
