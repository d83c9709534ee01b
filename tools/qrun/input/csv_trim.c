#include "input/csv_trim.h"

#include "input/csv_record.h"

#include <string.h>

qv_csv_trim qv_csv_trim_start(const qv_text_stream *text) {
  size_t size = (size_t)(text->end - text->at);
  const char *label = memmem(text->at, size, ",p(0", strlen(",p(0"));
  if (!label) label = memmem(text->at, size, ",re(0", strlen(",re(0"));
  if (!label) return (qv_csv_trim){0};
  qv_csv_trim trim = {.kept_cells = 1, .line = 1};
  bool in_quote = false;
  for (const char *at = text->at; at <= label; at++) {
    in_quote ^= *at == '"';
    trim.kept_cells += *at == ',' && !in_quote;
  }
  return trim;
}

static qv_spot line_spot(const qv_csv_trim *trim, const char *path) {
  return qv_spot_at((qv_location){path, trim->line, 1});
}

static bool end_row(qv_csv_trim *trim, const char *path, qv_diagnostic_sink sink) {
  size_t commas = trim->commas;
  trim->commas = 0;
  if (!trim->header_commas) trim->header_commas = commas;
  return commas == 0 || commas == trim->header_commas ||
         QV_SAY_ERROR(sink, line_spot(trim, path), "this row has %zu cells, but the header has %zu",
                      commas + 1, trim->header_commas + 1);
}

bool qv_csv_trim_apply(qv_csv_trim *trim, qv_text_stream *text, size_t done, const char *path,
                       qv_diagnostic_sink sink) {
  if (!trim->kept_cells) return true;
  char *out = text->buffer + (text->at - text->buffer) + done;
  for (const char *at = out; at < text->end; at++) {
    char c = *at;
    if (qv_csv_is_line_end(c)) {
      if (!trim->in_quote && !end_row(trim, path, sink)) return false;
      trim->line += c == '\r' || trim->previous != '\r';
    }
    trim->previous = c;
    trim->commas += c == ',' && !trim->in_quote;
    if (trim->commas < trim->kept_cells) {
      trim->in_quote ^= c == '"';
      *out++ = c;
    } else if (!trim->header_commas && !strchr("preim(01),", c)) {
      return QV_SAY_ERROR(sink, line_spot(trim, path),
                          "column %zu stands after the probabilities; in a table this wide, put "
                          "it before them",
                          trim->commas + 1);
    }
  }
  *out = '\n';
  text->end = out;
  return !text->is_complete || end_row(trim, path, sink);
}
