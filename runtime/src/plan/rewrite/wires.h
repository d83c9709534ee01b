/* Follows the qubits through X and CX, and writes ops whose controls are parities of qubits. */
#ifndef QV_PLAN_REWRITE_WIRES_H
#define QV_PLAN_REWRITE_WIRES_H

#include "plan/rewrite/rewriter.h"

/* Each qubit in terms of the starting index. */
typedef struct qv_wire_frame {
  int count;
  qv_form values[QV_MAX_WIRES];
  uint64_t flips[QV_MAX_WIRES];
} qv_wire_frame;

qv_wire_frame qv_first_frame(const qv_rewriter *self);
void qv_frame_follow(const qv_rewriter *self, qv_wire_frame *frame, const qv_wire_op *linear);
/* The same parity, of the qubits as they are now. */
qv_form qv_form_on_wires(const qv_wire_frame *frame, qv_form form);

/* Writes CX from `first` on, which are undone after one op. */
typedef struct qv_narrower {
  const qv_rewriter *rewriter;
  qv_wire_ops *out;
  size_t first;
  /* On the wires as those CX leave them: independent conditions, and the Z of a Pauli word. */
  int count;
  qv_form conditions[QV_MAX_WIRES], z;
} qv_narrower;

void qv_narrower_start(qv_narrower *self, const qv_rewriter *rewriter, qv_wire_ops *out,
                       const qv_wire_frame *frame, const qv_form *conditions, int count);
void qv_narrower_cx(qv_narrower *self, int target, int control);
/* Leaves the form's parity on one of its qubits. */
void qv_narrower_gather(qv_narrower *self, qv_form form, int position);
/* Gives each condition a qubit, and puts the value that it has there into `z`. */
const qv_control *qv_narrower_controls(qv_narrower *self);
/* Undoes the ops up to `end`. */
void qv_narrower_undo(const qv_narrower *self, size_t end);

#endif
