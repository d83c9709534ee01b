/* What a gate does, as a few primitive steps. The planner knows the primitives and no gate. */
#ifndef QV_PROGRAM_GATE_TABLE_H
#define QV_PROGRAM_GATE_TABLE_H

#include "qvmap/gate.h"

typedef enum qv_primitive {
  QV_PRIMITIVE_END,
  QV_PRIMITIVE_FLIP,     /* X */
  QV_PRIMITIVE_PHASE,    /* e^{ia} where the target, if there is one, is 1 */
  QV_PRIMITIVE_ROTATE_X, /* exp(-iaX) */
  QV_PRIMITIVE_ROTATE_Y, /* exp(-iaY) */
  QV_PRIMITIVE_MATRIX,   /* the gate's operands, on all its targets */
} qv_primitive;

enum { QV_STEP_NONE = -1, QV_GATE_MAX_STEPS = 5 };

/* `target` and `control` index the gate's targets. The angle a is `factor` times the operand, or
 * `factor` alone where there is none. */
typedef struct qv_gate_step {
  qv_primitive primitive;
  int target;
  int control;
  int operand;
  double factor;
  /* Another step undoes this one, so the gate's own controls need not hold it back. */
  bool conjugates;
} qv_gate_step;

/* In the order that they act, up to a QV_PRIMITIVE_END. */
const qv_gate_step *qv_gate_steps(qv_gate_kind kind);

#endif
