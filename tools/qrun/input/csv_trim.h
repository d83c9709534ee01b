/* A result that qrun wrote may have lines of gigabytes. To read it back as a table, this drops its
 * probabilities or amplitudes as the text streams in, and only counts them. */
#ifndef QV_QRUN_INPUT_CSV_TRIM_H
#define QV_QRUN_INPUT_CSV_TRIM_H

#include "base/say.h"
#include "input/text_stream.h"

/* Zero is one that drops nothing. */
typedef struct qv_csv_trim {
  size_t kept_cells;
  size_t header_commas; /* 0 until the header has ended */
  size_t commas;        /* so far in this line */
  uint32_t line;
  bool in_quote;
  char previous;
} qv_csv_trim;

/* For a window that holds the start of a header. It keeps the cells up to the first label of a
 * result, such as "p(00)", and drops nothing if there is none. */
qv_csv_trim qv_csv_trim_start(const qv_text_stream *text);

/* Trims the window after its first `done` bytes. Fails on a row that is not as wide as the header.
 */
bool qv_csv_trim_apply(qv_csv_trim *trim, qv_text_stream *text, size_t done, const char *path,
                       qv_diagnostic_sink sink);

#endif
