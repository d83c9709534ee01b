#include "base/heap.h"
#include "input/csv_layout.h"
#include "input/csv_state.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { SURVEYED_LINES = 4, WIDE_HEADER_BYTES = 1 << 20 };

bool qv_csv_reader_extend(qv_csv_reader *reader) {
  const qv_table_file *table = reader->table;
  qv_text_stream *text = &reader->text;
  qv_spot file = qv_spot_file(table->path);
  size_t kept = (size_t)(text->end - text->at);
  if (!qv_text_stream_extend(text))
    return QV_SAY_ERROR(table->sink, file, "cannot read the table: %s", strerror(errno));
  if (memchr(text->at + kept, '\0', (size_t)(text->end - text->at) - kept))
    return QV_SAY_ERROR(table->sink, file,
                        "the file is neither text nor .npy: it holds a NUL byte");
  return qv_csv_trim_apply(&reader->trim, text, kept, table->path, table->sink);
}

qv_spot qv_csv_reader_spot(const qv_csv_reader *reader, const char *at) {
  return qv_csv_record_spot(&reader->record, reader->table->path, reader->line, at);
}

/* One read is enough unless the lines are very long. */
static bool read_first_lines(qv_csv_reader *reader) {
  const qv_table_file *table = reader->table;
  qv_text_stream *text = &reader->text;
  size_t lines = 0;
  size_t size = 0;
  while (lines < SURVEYED_LINES && !text->is_complete && size <= QV_CSV_MAX_RECORD_BYTES) {
    if (!qv_csv_reader_extend(reader)) return false;
    for (; text->at + size < text->end && lines < SURVEYED_LINES; size++)
      lines +=
          size && qv_csv_is_line_end(text->at[size]) && !qv_csv_is_line_end(text->at[size - 1]);
    if (lines || size < WIDE_HEADER_BYTES || reader->trim.kept_cells) continue;
    reader->trim = qv_csv_trim_start(text);
    if (!qv_csv_trim_apply(&reader->trim, text, 0, table->path, table->sink)) return false;
    size = (size_t)(text->end - text->at);
  }
  if (lines || text->is_complete) return true;
  return QV_SAY_ERROR(table->sink, qv_spot_file(table->path),
                      "the first line is longer than %s; use a .npy table",
                      qv_phrase_bytes(QV_CSV_MAX_RECORD_BYTES).text);
}

static void split_line(qv_csv_reader *reader, qv_csv_line line, char delimiter) {
  reader->line = line.number;
  qv_csv_record_split(&reader->record, &reader->text, line.at, delimiter);
}

static void take_header(qv_csv_reader *reader, const qv_csv_layout *layout) {
  split_line(reader, layout->header, layout->header_delimiter);
  const qv_csv_record *header = &reader->record;
  reader->name_count = reader->min_cells = reader->table->column_count = header->width;
  reader->max_cells = header->count;
  reader->table->has_names = true;
  reader->names = qv_heap_zeroed(header->width, sizeof *reader->names);
  for (size_t i = 0; i < header->width; i++)
    reader->names[i] = qv_heap_text(header->cells[i].text, header->cells[i].length);
}

static void take_first_row(qv_csv_reader *reader, const qv_csv_layout *layout) {
  if (layout->ignored.at) {
    split_line(reader, layout->ignored, layout->delimiter);
    qv_say(reader->table->sink, QV_SEVERITY_WARNING, qv_csv_reader_spot(reader, layout->ignored.at),
           "this line is not a header that names the columns, so they bind in declaration order");
  }
  split_line(reader, layout->body, layout->delimiter);
  if (layout->may_be_labels)
    qv_say(reader->table->sink, QV_SEVERITY_WARNING, qv_csv_reader_spot(reader, layout->body.at),
           "this line is run as a row; if pandas wrote it as a header, save with header=False");
  reader->first_cell = layout->has_index;
  reader->min_cells = reader->max_cells = layout->width;
  reader->table->column_count = layout->width - reader->first_cell;
}

bool qv_csv_reader_open(qv_table_file *table, const unsigned char *start, size_t start_size) {
  qv_csv_reader *reader = table->csv = qv_heap_zeroed(1, sizeof *reader);
  reader->table = table;
  reader->text = qv_text_stream_create(table->fd, start, start_size);
  if (!read_first_lines(reader)) return false;
  qv_csv_layout layout;
  if (!qv_csv_layout_find(&reader->text, table->inputs, &layout)) {
    split_line(reader, (qv_csv_line){reader->text.at, 1}, ',');
    return QV_SAY_ERROR(table->sink, qv_csv_reader_spot(reader, reader->text.at),
                        "found neither a header that names an input nor a row of numbers; a table "
                        "is CSV or .npy");
  }
  if (layout.header.at) {
    take_header(reader, &layout);
  } else {
    take_first_row(reader, &layout);
  }
  reader->delimiter = layout.delimiter;
  reader->text.at = layout.body.at;
  reader->body_line = layout.body.number;
  return true;
}

void qv_csv_reader_destroy(qv_csv_reader *reader) {
  if (!reader) return;
  for (size_t i = 0; i < reader->name_count; i++) free(reader->names[i]);
  free(reader->names);
  free(reader->record.cells);
  qv_text_stream_destroy(&reader->text);
  free(reader);
}

const char *qv_csv_reader_column_name(const qv_csv_reader *reader, size_t column) {
  return reader->names[column];
}

qv_spot qv_csv_reader_column_spot(const qv_csv_reader *reader, size_t column) {
  const qv_csv_record *record = &reader->record;
  size_t cell = reader->first_cell + column;
  return qv_csv_reader_spot(reader, cell < record->count ? record->cells[cell].start : record->end);
}
