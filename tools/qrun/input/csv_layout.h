/* Works out from the start of a text table where its header and rows are, and its delimiter. */
#ifndef QV_QRUN_INPUT_CSV_LAYOUT_H
#define QV_QRUN_INPUT_CSV_LAYOUT_H

#include "input/csv_record.h"
#include "input/inputs.h"

/* The lines that are looked at, so the most that may stand above the first row. */
#define QV_CSV_LAYOUT_LINES 1000

/* A place in the stream's window. `at` is NULL where there is no such line. */
typedef struct qv_csv_line {
  const char *at;
  uint64_t number;
} qv_csv_line;

typedef struct qv_csv_layout {
  qv_csv_line header;
  char header_delimiter; /* numpy.savetxt writes its header as given, whatever its delimiter */
  qv_csv_line body;
  char delimiter;

  /* For a table without a header of names. */
  size_t width;
  bool has_index;      /* its first column is the row labels of pandas */
  bool may_be_labels;  /* its first row is 0, 1, 2..., over rows that have no integers */
  qv_csv_line ignored; /* a line above the rows that may have been meant as a header */
} qv_csv_layout;

/* False if there is neither a header nor a row of numbers. */
bool qv_csv_layout_find(const qv_text_stream *text, const qv_inputs *inputs,
                        qv_csv_layout *out_layout);

#endif
