/* A static program and a request with shots, laid out for a device. docs/shots.md explains the
 * method. Rows go through *rounds*: a simulation, which writes into their records, and then steps.
 */
#ifndef QV_SHOTS_SAMPLING_H
#define QV_SHOTS_SAMPLING_H

#include "backend.h"
#include "shots/steps.h"
#include "shots/survey.h"

#define QV_NO_PLAN SIZE_MAX

/* The tables that a simulation reads beside the caller's. */
enum { QV_SAMPLING_TABLES = 3 };

typedef struct qv_round {
  size_t plan;          /* its number, or QV_NO_PLAN */
  bool reads_state;     /* from the record, and not the caller's tables */
  size_t first_angle;   /* of its basis */
  uint64_t to, columns; /* the plan's one result, from a cell on */
  size_t first_step, step_count;
} qv_round;

typedef struct qv_sampling {
  /* What the rest of the runtime sees: the first simulation, with the request's results. */
  qv_plan front;
  qv_precision precision;
  uint64_t shots;
  qv_survey *survey;
  QV_ARRAY(qv_plan *) plans; /* the first meets every fault of a row's values */
  QV_ARRAY(qv_round) rounds;
  QV_ARRAY(qv_shot_step) steps;
  QV_ARRAY(qv_reading) readings;
  QV_ARRAY(uint64_t) masks;
  const double *angles;
  size_t angle_count, basis_angles; /* of all bases, and of one */
  uint64_t state_columns;           /* 0 unless a record keeps the state */
  qv_record_layout layout;
  double step_nanoseconds; /* of a row, roughly, on a core */
  double operations;       /* of a row's simulations, on amplitudes */
} qv_sampling;

/* As qv_plan_create, for a request with shots. The plan is a sampling's front. */
qv_status qv_sampling_create(const qv_program *program, const qv_request *request,
                             const qv_geometry *geometry, uint64_t memory_limit,
                             qv_plan **out_plan);

/* For a caller that simulates the bases itself, on the host: the sampling has rounds and steps, and
 * each of its plans is NULL. */
qv_status qv_sampling_outline(const qv_program *program, const qv_request *request,
                              uint64_t memory_limit, qv_sampling **out_sampling);

/* The program of a basis's plan. On a failure, the caller destroys what was made. */
qv_status qv_sampling_write_basis(const qv_sampling *sampling, const qv_program *circuit,
                                  size_t basis, qv_program **out_program);

/* The step QV_SHOT_VALUES, on the host. */
void qv_sampling_fill_values(const qv_sampling *sampling, const qv_inputs *inputs, size_t row,
                             double *out_values);

/* Accepts NULL. */
void qv_sampling_destroy(qv_sampling *sampling);

/* With the host's tables, and neither results nor records. */
qv_shot_job qv_sampling_job(const qv_sampling *sampling, qv_randomness randomness);

qv_shot_buffer qv_sampling_buffer(const qv_sampling *sampling, size_t result, qv_slice slice);

/* The tables' `rows` rows from `first` on. */
void qv_tables_from_row(const qv_table *tables, size_t count, size_t first, size_t rows,
                        qv_table *out_tables);

/* The buffers of a round's simulation. The first `*table_count` of `tables` are the caller's, at
 * the job's first row, and QV_SAMPLING_TABLES more have room. Returns the first to use, and sets
 * how many. No address is read, so all may be a GPU's. */
const qv_table *qv_round_bind(const qv_sampling *sampling, const qv_round *round,
                              const qv_shot_job *job, const double *angles, size_t rows,
                              qv_table *tables, size_t *table_count, qv_slice *out_result);

/* The fault of a row that has nothing to draw from. */
qv_status qv_sampling_blame(int64_t row);

/* cpu.c: runs fronts on the CPU back end's device. */
extern const qv_backend qv_cpu_sampler;

#endif
