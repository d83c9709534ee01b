/* A job's state, and the steps that settle how it runs: the plan, the device and the memory. */
#ifndef QV_QRUN_RUN_JOB_PLAN_H
#define QV_QRUN_RUN_JOB_PLAN_H

#include "run/budget.h"
#include "run/job.h"
#include "run/stream.h"

typedef struct qv_job {
  const qv_command *command;
  const qv_lowered *circuit;
  const qv_hasher *sources;
  const qv_selection *selection;
  const qv_team *team;
  qv_run_device *device;
  qv_run_profile *profile;
  qv_diagnostic_sink sink;

  qv_inputs inputs;
  qv_grid grid;
  qv_states states;
  qv_input *shown_inputs; /* the circuit's, and which of several initial states a row has */
  qv_result_shape shape;
  qv_row_layout layout;
  uint64_t seed;
  bool has_limit; /* one that was typed, now or for the earlier run */
  qv_checkpoint checkpoint;
  qv_hand *hands;   /* of each rank */
  bool ranks_print; /* the rows that they are dealt */
  qv_plot plot;
  qv_executable *executable;
  qv_budget budget;
  qv_destination destination, plot_file;
} qv_job;

static inline const qv_program *qv_job_program(const qv_job *j) {
  return j->selection->prepared ? j->selection->prepared : j->circuit->program;
}

/* In their order. Each has reported its failure. */

/* What the flags leave open, a resumed run chooses as the earlier one did. */
bool qv_job_follow_earlier_run(qv_job *j);

/* Several ranks need the grid to be loaded. */
bool qv_job_plan(qv_job *j);

/* Needs the grid to be loaded. */
bool qv_job_choose_device(qv_job *j);

/* Needs the result's shape, and the plot. */
bool qv_job_share_memory(qv_job *j);

#endif
