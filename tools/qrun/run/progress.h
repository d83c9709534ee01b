/* A progress bar on standard error, drawn only on a terminal and only once the work is long. */
#ifndef QV_QRUN_RUN_PROGRESS_H
#define QV_QRUN_RUN_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct qv_progress_bar {
  bool is_enabled;
  bool is_drawn;
  uint64_t rows;
  uint64_t skipped; /* of the rows that are done, those that took no time */
  double started;
  double next_draw;
} qv_progress_bar;

qv_progress_bar qv_progress_bar_start(uint64_t rows, bool is_wanted);

/* `rows_done` may have a fraction. */
void qv_progress_bar_update(qv_progress_bar *bar, double rows_done);

/* Call it before anything else is printed. */
void qv_progress_bar_erase(qv_progress_bar *bar);

#endif
