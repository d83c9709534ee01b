/* Where a run's time and memory went. */
#ifndef QV_QRUN_RUN_PROFILE_H
#define QV_QRUN_RUN_PROFILE_H

#include "qvmap/device.h"
#include "qvmap/profile.h"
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

/* What one rank has computed. It holds no pointer. */
typedef struct qv_rank_report {
  char host[64];
  uint32_t threads;
  uint64_t gpus; /* bit n for CUDA's device n */
  uint64_t rows, chunks, peak_bytes;
  double seconds;
} qv_rank_report;

typedef struct qv_run_profile {
  double started;
  qv_trace *trace; /* optional */
  qv_stage stage;  /* the one under way, or QV_STAGE_COUNT */
  qv_trace_span span;
  double seconds[QV_STAGE_COUNT];
  size_t compiles;
  size_t cache_hits;
  qv_context_options context;
  qv_profile totals; /* the runtime's */
  qv_gpu_info gpus[64];
  size_t gpu_count; /* of those that started */
  bool has_machine_code;
  qv_work_counts counts;
  uint64_t blas_calls;
  bool is_of_function; /* else the rest describes a circuit's run */
  qv_executable_info executable;
  uint64_t rows;
  size_t chunk_rows;
  uint64_t shots, seed; /* the seed only with shots */
  uint64_t resumed_rows, printed_rows;
  qv_rank_report own;
  qv_rank_report *ranks; /* its owner frees them; NULL for a process on its own */
  uint32_t rank_count;
} qv_run_profile;

qv_run_profile qv_run_profile_start(qv_trace *trace);

/* Ends the stage that is under way, and begins this one, or with QV_STAGE_COUNT none. */
void qv_run_profile_enter(qv_run_profile *profile, qv_stage stage);

/* Counts `seconds` of the time in one stage towards another. */
void qv_run_profile_move(qv_run_profile *profile, double seconds, qv_stage from, qv_stage to);

/* Counts a chunk that this process has computed. */
void qv_run_profile_count(qv_run_profile *profile, size_t rows, double seconds);

/* After the totals. */
qv_rank_report qv_run_profile_report(const qv_run_profile *profile, const char *host);

/* Once, after the last run. A GPU's own clock then divides the time that was spent in runs. */
void qv_run_profile_take_totals(qv_run_profile *profile, qv_context *context);

void qv_run_profile_print_text(const qv_run_profile *profile, FILE *stream);
void qv_run_profile_print_json(const qv_run_profile *profile, FILE *stream);

#endif
