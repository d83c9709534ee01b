/* A tape recorded at compile time: gates and results on known qubits, with formulas as operands. */
#ifndef QV_CATALYST_STAGE_RECORDING_H
#define QV_CATALYST_STAGE_RECORDING_H

#include "stage/stage.h"
#include "stage/trace.h"
#include "support/graph.h"

/* A run of one of the recording's lists. */
typedef struct qv_span {
  uint32_t first, count;
} qv_span;

/* A gate, a term, a result, the prepared state, or an outcome, whose operands are the truth under
 * which it is measured and its own. */
typedef struct qv_step {
  qv_op_class op_class; /* the op that it becomes */
  qv_gate_kind gate;
  qv_span qubits, controls, operands;
  MlirOperation source;
} qv_step;

typedef struct qv_recording {
  qv_trace *trace;
  qv_naming naming;
  MlirOperation begin;
  uint32_t qubit_count, shots;
  qv_op_list stand_ins; /* for each outcome, what classical code reads in its place */
  QV_ARRAY(qv_step) steps;
  QV_ARRAY(uint32_t) qubits;
  QV_ARRAY(qv_control) controls;
  QV_ARRAY(qv_formula) operands;
  qv_node_id amplitudes; /* of the prepared state */
  size_t result_count;

  QV_ARRAY(size_t) adjoints; /* the first step of each that is open */
  size_t adjoint_floor;      /* how many of them the current arm of a branch found open */

  qv_map last_use; /* of each qubit, as a count of the ops read */
  uint32_t op_count;
  bool has_error; /* which has been reported */
} qv_recording;

void qv_recording_clear(qv_recording *recording);

/* Takes any of a tape's ops, from its begin to its run. False if the tape cannot be staged. */
bool qv_record(qv_recording *recording, qv_scope scope, MlirOperation op);

/* gates.c */

qv_span qv_recording_add_operand(qv_recording *recording, qv_span operands, qv_formula formula);

/* Adds gates that equal `gate` where `truth` is 1, and the identity where it is 0. */
void qv_recording_add_gate(qv_recording *recording, qv_step gate, qv_formula truth);

/* Turns a qubit by half a turn about X, one way or the other, where `truth` is 1. */
void qv_recording_add_flip(qv_recording *recording, uint32_t qubit, qv_formula truth,
                           bool backwards, MlirOperation source);

/* Replaces the steps from `first` on, all gates, by their inverse. */
void qv_recording_invert(qv_recording *recording, size_t first);

/* circuit.c */

/* The type of a result's tensor, or null if it has too many elements. */
MlirType qv_recording_result_type(const qv_recording *recording, qv_step result);

/* Returns the circuit, which is in no module yet, and builds its call before `run`. The caller
 * names both. */
MlirOperation qv_recording_build(const qv_recording *recording, MlirOperation run,
                                 MlirOperation *out_call);

#endif
