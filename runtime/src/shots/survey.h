/* The bases in which a request's observables are measured, and the tables for their estimates.
 *
 * For a row: fill the inputs among its values, call qv_survey_evaluate, and clear two sums for each
 * result. For each basis: apply qv_survey_turn, measure the survey's qubits `shots` times, and give
 * the outcomes to qv_tally_add with each of the basis's tallies, at sums + tally->sum. Result i is
 * then qv_estimate_of(estimates[i], sums + 2 * i, shots). */
#ifndef QV_SHOTS_SURVEY_H
#define QV_SHOTS_SURVEY_H

#include "program/program.h"
#include "program/request.h"
#include "shots/tally.h"

enum { QV_SURVEY_MAX_QUBITS = 64 };

/* By positions: X where only `x` has a bit, Z where only `z` has, and Y where both have. */
typedef struct qv_survey_basis {
  uint64_t x, z;
  uint64_t turned;            /* by the factors */
  QV_ARRAY(uint32_t) factors; /* those that are not diagonal */
  uint32_t first_tally, tally_count;
} qv_survey_basis;

/* A parameter or a bit of the program, whose number there is `source`. */
typedef struct qv_survey_input {
  uint32_t value;
  qv_value source;
} qv_survey_input;

typedef struct qv_survey {
  qv_arena arena;
  uint32_t qubits[QV_SURVEY_MAX_QUBITS], qubit_count; /* bit i of an outcome is of qubits[i] */
  uint8_t *places; /* for each of the program's qubits: its position plus one, or 0 */
  QV_ARRAY(qv_survey_basis) bases; /* at least one */

  QV_ARRAY(qv_node) nodes; /* the first of a row's values */
  QV_ARRAY(qv_survey_input) inputs;
  size_t value_count;
  size_t first_gate_value, gate_values; /* the entries of the gates of all factors that vary */

  QV_ARRAY(qv_basis_tally) tallies;
  QV_ARRAY(qv_term) terms;
  QV_ARRAY(uint32_t) uses;
  QV_ARRAY(qv_factor) factors;
  QV_ARRAY(qv_weight) weights;
  QV_ARRAY(double) constants;
  QV_ARRAY(qv_estimate) estimates;
} qv_survey;

typedef struct qv_survey_order {
  const qv_program *program;
  const qv_requested *results; /* already checked against the program */
  size_t result_count;
  /* The first basis measures these as they are. They take the first positions, and may repeat. */
  const uint32_t *pinned;
  size_t pinned_count;
  /* NULL, or for each qubit 0 or 1 if it is sure to end so, and else more. Such a qubit gets no
   * position unless an observable turns it. */
  const uint8_t *known;
} qv_survey_order;

qv_status qv_survey_create(const qv_survey_order *order, qv_survey **out_survey);

/* Accepts NULL. */
void qv_survey_destroy(qv_survey *survey);

static inline qv_tally_tables qv_survey_tables(const qv_survey *survey) {
  return (qv_tally_tables){survey->tallies.data,  survey->terms.data,   survey->uses.data,
                           survey->factors.data,  survey->weights.data, survey->constants.data,
                           survey->estimates.data};
}

/* Computes a row's other values from its inputs. */
void qv_survey_evaluate(const qv_survey *survey, double *values);

/* turn.c: appends the gates that take a basis to the computational one. The program's parameters
 * from `first_gate_column` on are the row's `gate_values`. */
qv_status qv_survey_turn(const qv_survey *survey, size_t basis, uint32_t first_gate_column,
                         qv_program *program);

/* One set of gates for all bases without factors. The parameters from `first_angle_column` on are
 * the 2 * qubit_count numbers that qv_survey_angles gives for a basis. */
qv_status qv_survey_turn_any(const qv_survey *survey, uint32_t first_angle_column,
                             qv_program *program);
void qv_survey_angles(const qv_survey *survey, size_t basis, double *out_angles);

#endif
