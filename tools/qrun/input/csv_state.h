/* What csv_reader.c, which reads the header, shares with csv_rows.c, which reads the rest. */
#ifndef QV_QRUN_INPUT_CSV_STATE_H
#define QV_QRUN_INPUT_CSV_STATE_H

#include "base/prose.h"
#include "input/csv_reader.h"
#include "input/csv_record.h"
#include "input/csv_trim.h"

#define QV_CSV_MAX_RECORD_BYTES ((size_t)16 << 20)

/* A cell that showed which decimal mark the table has. `line` is 0 until one has. */
typedef struct qv_csv_witness {
  uint64_t line;
  uint32_t column;
  qv_phrase text;
} qv_csv_witness;

struct qv_csv_reader {
  qv_table_file *table;
  qv_text_stream text;
  qv_csv_trim trim;
  char delimiter;
  uint64_t line;        /* that `record` starts on */
  qv_csv_record record; /* until the rows are loaded: the header, or else the first row */
  uint64_t body_line;
  char **names;
  size_t name_count;

  size_t first_cell; /* of a row: 1 after the index of a table without names, else 0 */
  size_t min_cells;
  size_t max_cells; /* more than min_cells if the header ends in unnamed columns */

  qv_csv_witness point;
  qv_csv_witness comma;
  bool comma_is_certain;
  uint64_t empty_line; /* the first row of empty cells, or 0 */
  bool warned_of_empty;
  bool warned_of_hash;
  bool warned_of_summary;
  bool warned_of_unnamed;
};

/* Extends the window, or says why it cannot. */
bool qv_csv_reader_extend(qv_csv_reader *reader);

qv_spot qv_csv_reader_spot(const qv_csv_reader *reader, const char *at);

#endif
