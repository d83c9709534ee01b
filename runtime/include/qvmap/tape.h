/* Runs circuits whose gates are known only as classical code executes. A tape records a circuit
 * with plain numbers, and plans it only if it has not lately seen one of the same structure. */
#ifndef QVMAP_TAPE_H
#define QVMAP_TAPE_H

#include "qvmap/view.h"

/* One thread at a time may use a tape. It works in f64, and its first qubit is least significant. A
 * call copies what it needs of its arguments, but keeps the pointer to a location's file. */
typedef struct qv_tape qv_tape;

/* The context outlives the tape. */
QV_API QV_MUST_USE qv_status qv_tape_create(qv_context *context, qv_tape **out_tape);

/* Accepts NULL. */
QV_API void qv_tape_destroy(qv_tape *tape);

/* Discards what was recorded, and starts a circuit with all qubits in |0>. Qubit numbers are signed
 * here, since they come from arithmetic that nothing has checked. */
QV_API QV_MUST_USE qv_status qv_tape_begin(qv_tape *tape, int64_t qubit_count,
                                           qv_location location);

/* As qv_request_set_shots, for the circuit that has begun; the next has none. Its run is one row,
 * and a new seed needs no new plan. */
QV_API QV_MUST_USE qv_status qv_tape_set_shots(qv_tape *tape, uint64_t shots,
                                               qv_randomness randomness);

/* As qv_program_prepare_state, from a complex128 view of 2^count amplitudes. */
QV_API QV_MUST_USE qv_status qv_tape_prepare_state(qv_tape *tape, const int64_t *qubits,
                                                   size_t count, const qv_view *amplitudes,
                                                   qv_location location);

typedef struct qv_tape_gate {
  qv_gate_kind kind;
  const int64_t *qubits; /* the targets, then the controls */
  size_t target_count, control_count;
  const bool *control_values; /* the gate acts where each control has its value */
  const double *angles;
  const qv_view *matrix; /* for QV_GATE_MATRIX: square, of complex128 */
  qv_location location;
} qv_tape_gate;

QV_API QV_MUST_USE qv_status qv_tape_add_gate(qv_tape *tape, const qv_tape_gate *gate);

/* The gates between these two are replaced by their inverse. Pairs may nest. */
QV_API QV_MUST_USE qv_status qv_tape_begin_adjoint(qv_tape *tape);
QV_API QV_MUST_USE qv_status qv_tape_end_adjoint(qv_tape *tape);

typedef struct qv_tape_term {
  double coefficient;
  const int64_t *qubits; /* one for each letter, then those of each matrix */
  size_t qubit_count;
  const char *paulis; /* of 'X', 'Y' and 'Z' */
  const qv_view *matrices;
  size_t matrix_count;
  qv_location location;
} qv_tape_term;

/* Adds to the observable that the next expectation value or variance takes. */
QV_API QV_MUST_USE qv_status qv_tape_add_term(qv_tape *tape, const qv_tape_term *term);

/* Only probabilities and samples take qubits; with none, they are of all. */
QV_API QV_MUST_USE qv_status qv_tape_add_result(qv_tape *tape, qv_result_kind kind,
                                                const int64_t *qubits, size_t count,
                                                qv_location location);

/* Simulates the circuit, and writes each result to its view, which for samples is of uint64.
 * `counts` may be NULL. */
QV_API QV_MUST_USE qv_status qv_tape_run(qv_tape *tape, const qv_view *out_results, size_t count,
                                         qv_work_counts *counts);

#endif
