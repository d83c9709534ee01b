/* Runs a round's steps on the CPU's threads. */
#ifndef QV_SHOTS_CREW_H
#define QV_SHOTS_CREW_H

#include "cpu/cpu.h"
#include "shots/sampling.h"

/* The rows in flight. */
typedef struct qv_shot_chunk {
  const qv_sampling *sampling;
  const qv_cpu_device *device;
  qv_shot_job job;
  qv_inputs inputs;
  qv_progress_callback progress; /* or NULL; it gets the share of the steps that is done */
  void *progress_user;
} qv_shot_chunk;

/* An error's row counts in the chunk. */
qv_status qv_crew_run(qv_shot_chunk *chunk, const qv_round *round);

/* Only on x86-64. */
void qv_tally_step_run_avx2(const qv_shot_job *job, const qv_shot_step *step, uint64_t row,
                            uint64_t first, uint64_t end);

#endif
