/* Where a run's time and memory went. */
#ifndef QV_QRUN_RUN_PROFILE_H
#define QV_QRUN_RUN_PROFILE_H

#include "qvmap/view.h"

#include <stdio.h>

typedef enum qv_stage {
  QV_STAGE_PARSE, /* the circuit and the tables */
  QV_STAGE_COMPILE,
  QV_STAGE_PLAN,
  QV_STAGE_COMPUTE,
  QV_STAGE_TRANSFER, /* to and from a device */
  QV_STAGE_WAIT,     /* for a device */
  QV_STAGE_WRITE,
  QV_STAGE_COUNT
} qv_stage;

typedef struct qv_run_profile {
  double started;
  double lap_started;
  double seconds[QV_STAGE_COUNT];
  size_t compiles;
  size_t cache_hits;
  qv_context_options context;
  bool has_machine_code;
  qv_work_counts counts;
  uint64_t blas_calls;
  bool is_of_function; /* else the rest describes a circuit's run */
  qv_executable_info executable;
  uint64_t rows;
  size_t chunk_rows;
} qv_run_profile;

/* Seconds on a clock that only goes forward. */
double qv_run_clock(void);

qv_run_profile qv_run_profile_start(void);

/* Counts the time since the last lap towards `stage`. */
void qv_run_profile_lap(qv_run_profile *profile, qv_stage stage);

void qv_run_profile_print_text(const qv_run_profile *profile, FILE *stream);
void qv_run_profile_print_json(const qv_run_profile *profile, FILE *stream);

#endif
