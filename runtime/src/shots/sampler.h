/* What the steps that make a sampling share. */
#ifndef QV_SHOTS_SAMPLER_H
#define QV_SHOTS_SAMPLER_H

#include "shots/sampling.h"

typedef struct qv_sampler {
  qv_arena *scratch, *arena;
  qv_sampling *sampling;
  const qv_program *program;
  const qv_request *request;
  const qv_geometry *geometry;
  uint64_t memory_limit;
  const qv_requested *wanted; /* for each result, with its qubits filled in */
  const uint8_t *known;       /* a qv_qubit_value for each qubit */
  size_t *basis_plans;
  bool lacks_plans;
} qv_sampler;

/* simulations.c: the plans, and which of them each basis takes. */
qv_status qv_sampler_plan(qv_sampler *self);

/* readings.c: from outcomes to columns. Counts go from the cell `*cells` on, which moves. */
void qv_sampler_add_readings(qv_sampler *self, uint64_t *cells);

/* rounds.c: the record, the rounds and their steps. */
void qv_sampler_add_rounds(qv_sampler *self);

#endif
