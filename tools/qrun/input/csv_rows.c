/* Parses and checks the rows of a text table. A row of plain numbers takes a short way that knows
 * no diagnostics; any other row, and so every fault, takes the general one. */
#include "base/decimal.h"
#include "base/heap.h"
#include "input/csv_number.h"
#include "input/csv_state.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const qv_input *input_of_cell(const qv_csv_reader *reader, size_t cell) {
  const qv_table_file *table = reader->table;
  if (cell < reader->first_cell) return NULL;
  size_t input = table->column_inputs[cell - reader->first_cell];
  return input == QV_NO_INPUT ? NULL : &table->inputs->list[input];
}

static size_t count_used_columns(const qv_table_file *table) {
  size_t used = 0;
  for (size_t c = 0; c < table->column_count; c++) used += table->column_inputs[c] != QV_NO_INPUT;
  return used;
}

/* The label of a row that a spreadsheet's user has added under the data. */
static bool is_summary_label(const char *text, size_t length) {
  static const char *const labels[] = {"total", "totals", "grand total", "sum", "mean", "average"};
  if (length && text[length - 1] == ':') length--;
  for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
    if (strlen(labels[i]) == length && strncasecmp(text, labels[i], length) == 0) return true;
  return false;
}

/* Returns the start of the next row, or NULL if this one is not plain. */
static const char *read_plain_row(const qv_csv_reader *reader, double *out_values) {
  const char *at = reader->text.at;
  const char *end = reader->text.end;
  char delimiter = reader->delimiter;
  for (size_t cell = 0; cell < reader->min_cells; cell++) {
    if (cell > 0 && *at++ != delimiter) return NULL;
    while (*at == ' ') at++;
    const qv_input *input = input_of_cell(reader, cell);
    if (input) {
      at = qv_decimal_read(at, end, out_values);
      if (!at || !isfinite(*out_values)) return NULL;
      if (!qv_input_is_real(input) && qv_input_requirement(input, *out_values)) return NULL;
      out_values++;
    } else {
      if (!isalnum((unsigned char)*at) && *at != '-') return NULL;
      const char *text = at;
      while (*at != delimiter && *at != '\t' && !qv_csv_is_line_end(*at)) at++;
      if (isalpha((unsigned char)*text) && is_summary_label(text, (size_t)(at - text))) return NULL;
    }
  }
  if (!qv_csv_is_line_end(*at) || end - at < 2) return NULL;
  return qv_csv_after_line_end(&reader->text, at);
}

static bool fail_on_empty_cell(const qv_csv_reader *reader, const qv_input *input, const char *at) {
  const qv_table_file *table = reader->table;
  size_t used = count_used_columns(table);
  qv_prose names = {0};
  for (size_t c = 0, listed = 0; c < table->column_count; c++)
    if (table->column_inputs[c] != QV_NO_INPUT)
      qv_prose_add_item(&names, listed++, used, table->inputs->list[table->column_inputs[c]].name);
  qv_say(table->sink, QV_SEVERITY_ERROR, qv_csv_reader_spot(reader, at),
         "'%s' is empty; each row needs %s", input->name, names.text);
  free(names.text);
  return false;
}

/* Under two decimal marks, one of them may group thousands, and nothing tells which. */
static bool check_decimal_mark(qv_csv_reader *reader, const qv_csv_cell *cell, qv_csv_number form) {
  if (form == QV_CSV_NUMBER_PLAIN || form == QV_CSV_NUMBER_TRUTH) return true;
  bool is_point = form == QV_CSV_NUMBER_POINT;
  qv_csv_witness *same = is_point ? &reader->point : &reader->comma;
  const qv_csv_witness *other = is_point ? &reader->comma : &reader->point;
  reader->comma_is_certain |= form == QV_CSV_NUMBER_COMMA;
  if (same->line) return true;
  qv_spot spot = qv_csv_reader_spot(reader, cell->start);
  *same = (qv_csv_witness){spot.location.line, spot.location.column,
                           qv_phrase_excerpt(cell->text, cell->length)};
  if (!other->line) return true;
  return QV_SAY_ERROR(reader->table->sink, spot,
                      "'%s' has a %s, but '%s' on line %" PRIu64
                      " has a %s; use one decimal mark and no thousands separators",
                      same->text.text, is_point ? "point" : "comma", other->text.text, other->line,
                      is_point ? "comma" : "point");
}

static bool read_cell(qv_csv_reader *reader, const qv_csv_cell *cell, const qv_input *input,
                      double *out_value) {
  qv_diagnostic_sink sink = reader->table->sink;
  if (cell->length == 0) return fail_on_empty_cell(reader, input, cell->start);
  qv_csv_number form = qv_csv_number_read(cell->text, cell->length, out_value);
  if (form == QV_CSV_NUMBER_NONE || (form == QV_CSV_NUMBER_TRUTH && input->type != QV_INPUT_BOOL)) {
    const char *advice = qv_csv_number_advice(cell->text, cell->length);
    return QV_SAY_ERROR(sink, qv_csv_reader_spot(reader, cell->start),
                        "'%s' is '%s', which is not a number; %s", input->name,
                        qv_phrase_excerpt(cell->text, cell->length).text,
                        advice ? advice : "write it like 0.25, -1e-3 or pi/2");
  }
  const char *requirement = qv_input_requirement(input, *out_value);
  if (requirement)
    return QV_SAY_ERROR(sink, qv_csv_reader_spot(reader, cell->start), "'%s' is %s; it must be %s",
                        input->name, qv_phrase_excerpt(cell->text, cell->length).text, requirement);
  return check_decimal_mark(reader, cell, form);
}

static bool has_only_integers(const qv_csv_record *row) {
  for (size_t i = 0; i < row->width; i++) {
    double value = 0;
    if (qv_csv_number_read(row->cells[i].text, row->cells[i].length, &value) != QV_CSV_NUMBER_PLAIN)
      return false;
  }
  return true;
}

static bool check_width(qv_csv_reader *reader) {
  const qv_csv_record *row = &reader->record;
  qv_diagnostic_sink sink = reader->table->sink;
  const char *model = reader->table->has_names ? "the header" : "the first row";
  if (row->count < reader->min_cells) {
    const qv_input *missing = input_of_cell(reader, row->count);
    return QV_SAY_ERROR(
        sink, qv_csv_reader_spot(reader, row->end), "this row has %s, but %s has %zu%s%s%s",
        qv_phrase_count(row->count, "cell").text, model, reader->min_cells, missing ? "; '" : "",
        missing ? missing->name : "", missing ? "' is missing" : "");
  }
  if (row->width > reader->max_cells) {
    bool may_be_decimal = reader->delimiter == ',' && has_only_integers(row);
    return QV_SAY_ERROR(sink, qv_csv_reader_spot(reader, row->cells[reader->max_cells].start),
                        "this row has %zu cells, but %s has %zu%s", row->width, model,
                        reader->min_cells,
                        may_be_decimal ? "; if its commas are decimal marks, write points, or "
                                         "separate cells with ';' under a first line 'sep=;'"
                                       : "");
  }
  if (row->width > reader->min_cells && !reader->warned_of_unnamed) {
    reader->warned_of_unnamed = true;
    qv_say(sink, QV_SEVERITY_WARNING, qv_csv_reader_spot(reader, row->cells[row->width - 1].start),
           "unused column: column %zu has no name", row->width);
  }
  return true;
}

/* A line that starts with '#' is a comment unless it has the shape of a row and the '#' is part of
 * its first cell: an error that a spreadsheet left there, or a label such as "#12". */
static bool is_comment(qv_csv_reader *reader) {
  qv_csv_record *row = &reader->record;
  qv_csv_cell *first = &row->cells[0];
  if (row->count < reader->min_cells || row->width > reader->max_cells || row->width == 0 ||
      isblank((unsigned char)first->start[-1]))
    return true;
  if (input_of_cell(reader, 0)) {
    if (!qv_csv_record_starts_with_error(row)) return true;
  } else if (!reader->warned_of_hash) {
    reader->warned_of_hash = true;
    qv_say(reader->table->sink, QV_SEVERITY_WARNING, qv_csv_reader_spot(reader, row->hash),
           "this line is read as a row whose label starts with '#'; a comment starts with '# '");
  }
  *first = (qv_csv_cell){row->hash, row->hash, (size_t)(first->text + first->length - row->hash)};
  return false;
}

/* Tables that were joined keep their '#' headers, and one in another order would be misbound. */
static bool check_is_not_another_header(qv_csv_reader *reader) {
  const qv_table_file *table = reader->table;
  qv_csv_record comment = {0};
  bool differs = false;
  for (const char *d = QV_CSV_DELIMITERS; *d && !differs; d++) {
    qv_csv_record_split(&comment, &reader->text, reader->record.begin, *d);
    if (comment.width != table->column_count) continue;
    size_t names = 0;
    for (size_t c = 0; c < comment.width; c++) {
      size_t input = qv_inputs_find(table->inputs, comment.cells[c].text, comment.cells[c].length);
      names += input != QV_NO_INPUT;
      differs |= input != table->column_inputs[c];
    }
    differs &= names == table->rows.columns - 1;
  }
  free(comment.cells);
  return !differs ||
         QV_SAY_ERROR(table->sink, qv_csv_reader_spot(reader, reader->record.hash),
                      "this header names other columns than the rows above it have; give the "
                      "whole table one order");
}

/* pandas writes the missing value of a lone column as "", to tell it from a blank line. */
static bool is_blank(const qv_csv_reader *reader) {
  const qv_csv_record *row = &reader->record;
  return row->width == 0 && !(reader->max_cells == 1 && *row->cells[0].start == '"');
}

/* True if a blank record may be a row whose values are missing: ",," or, under a lone column, an
 * empty line. The CR CR LF that Python writes on Windows is one line end, and not that. */
static bool has_empty_cells(const qv_csv_reader *reader) {
  const qv_csv_record *row = &reader->record;
  if (reader->max_cells > 1) return row->count > 1;
  bool follows_cr = row->begin == reader->text.buffer || row->begin[-1] == '\r';
  return !(follows_cr && row->next - row->end == 2);
}

/* Spreadsheets leave empty rows under the data, but one within it shifts the rows of the result. */
static void warn_of_empty_row(qv_csv_reader *reader) {
  reader->warned_of_empty = true;
  uint32_t line = reader->empty_line < UINT32_MAX ? (uint32_t)reader->empty_line : UINT32_MAX;
  qv_say(reader->table->sink, QV_SEVERITY_WARNING,
         qv_spot_at((qv_location){reader->table->path, line, 1}),
         "this row is empty; the result has no row for it, or for any other such row");
}

static bool split_row(qv_csv_reader *reader) {
  qv_csv_record *row = &reader->record;
  const qv_text_stream *text = &reader->text;
  for (;;) {
    qv_csv_split split = qv_csv_record_split(row, text, text->at, reader->delimiter);
    if (split == QV_CSV_SPLIT_DONE) return true;
    if (split == QV_CSV_SPLIT_OPEN_QUOTE)
      return QV_SAY_ERROR(reader->table->sink,
                          qv_csv_reader_spot(reader, row->cells[row->count - 1].start),
                          "this quote is never closed");
    if ((size_t)(text->end - text->at) > QV_CSV_MAX_RECORD_BYTES)
      return QV_SAY_ERROR(reader->table->sink, qv_csv_reader_spot(reader, text->at),
                          "this row is longer than %s; close its quote, or use a .npy table",
                          qv_phrase_bytes(QV_CSV_MAX_RECORD_BYTES).text);
    if (!qv_csv_reader_extend(reader)) return false;
  }
}

static void check_label(qv_csv_reader *reader, const qv_csv_cell *cell) {
  if (reader->warned_of_summary || !is_summary_label(cell->text, cell->length)) return;
  reader->warned_of_summary = true;
  qv_say(reader->table->sink, QV_SEVERITY_WARNING, qv_csv_reader_spot(reader, cell->start),
         "the row labelled '%.*s' is run like any other; delete it if it sums up the others",
         (int)cell->length, cell->text);
}

static bool store_row(qv_csv_reader *reader, double *values) {
  qv_stored_array *rows = &reader->table->rows;
  if (reader->empty_line && !reader->warned_of_empty) warn_of_empty_row(reader);
  values[rows->columns - 1] = (double)reader->line;
  rows->rows++;
  return qv_table_file_append(reader->table, values, rows->columns * sizeof *values);
}

static bool read_any_row(qv_csv_reader *reader, double *values) {
  const qv_csv_record *row = &reader->record;
  if (!split_row(reader)) return false;
  if (!(row->hash ? is_comment(reader) : is_blank(reader))) {
    if (!check_width(reader)) return false;
    double *value = values;
    for (size_t cell = 0; cell < reader->min_cells; cell++) {
      const qv_input *input = input_of_cell(reader, cell);
      if (!input) check_label(reader, &row->cells[cell]);
      if (input && !read_cell(reader, &row->cells[cell], input, value++)) return false;
    }
    if (!store_row(reader, values)) return false;
  } else if (row->hash) {
    if (reader->table->rows.rows && !check_is_not_another_header(reader)) return false;
  } else if (!reader->empty_line && has_empty_cells(reader)) {
    reader->empty_line = reader->line;
  }
  reader->text.at = row->next;
  reader->line += row->line_count;
  return true;
}

static bool read_row(qv_csv_reader *reader, double *values) {
  /* The short way does not look at decimal marks, so it waits until a point is on record. */
  const char *next = reader->point.line ? read_plain_row(reader, values) : NULL;
  if (!next) return read_any_row(reader, values);
  if (!store_row(reader, values)) return false;
  reader->text.at = next;
  reader->line++;
  return true;
}

/* Semicolons are what a spreadsheet takes because its decimal mark is the comma. */
static bool check_commas_are_decimal(const qv_csv_reader *reader) {
  const qv_csv_witness *comma = &reader->comma;
  if (!comma->line || reader->comma_is_certain || reader->delimiter == ';') return true;
  qv_location location = {reader->table->path, (uint32_t)comma->line, comma->column};
  return QV_SAY_ERROR(reader->table->sink, qv_spot_at(location),
                      "the comma in '%s' may be a decimal mark or a thousands separator; write a "
                      "point, or leave it out",
                      comma->text.text);
}

bool qv_csv_reader_load(qv_csv_reader *reader) {
  qv_stored_array *rows = &reader->table->rows;
  rows->dtype = (qv_npy_type){.kind = 'f', .size = sizeof(double)};
  rows->columns = count_used_columns(reader->table) + 1;
  double *values = qv_heap_zeroed(rows->columns, sizeof *values);
  reader->line = reader->body_line;
  bool ok = true;
  while (ok && !(reader->text.at == reader->text.end && reader->text.is_complete))
    ok = read_row(reader, values);
  free(values);
  return ok && check_commas_are_decimal(reader);
}
