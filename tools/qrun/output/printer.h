/* Turns a chunk into its part of a CSV or JSON file, in memory. Formatting takes longer than
 * computing many results, so each rank does it for its own rows. */
#ifndef QV_QRUN_OUTPUT_PRINTER_H
#define QV_QRUN_OUTPUT_PRINTER_H

#include "output/result.h"

/* Zero is a closed one, which prints nothing. */
typedef struct qv_printer {
  const qv_result_format *format;
  qv_result_writer writer; /* to a file in memory, whose pages serve again and again */
  char *view;
  size_t view_bytes;
} qv_printer;

/* It borrows the shape. After a failure it is closed, and the rows are left to the writer. */
void qv_printer_open(qv_printer *printer, const qv_result_shape *shape, qv_format format,
                     uint32_t threads);

/* The length of the text, which lies at `view` until the next call; or 0 if there is none. */
size_t qv_printer_print(qv_printer *printer, const qv_result_chunk *chunk);

void qv_printer_close(qv_printer *printer);

#endif
