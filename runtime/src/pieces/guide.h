/* The steps that plan a journey, in order, and what they hand each other. */
#ifndef QV_PIECES_GUIDE_H
#define QV_PIECES_GUIDE_H

#include "pieces/journey.h"
#include "plan/planner.h"

typedef struct qv_guide {
  qv_planner planner; /* it has pruned the circuit, and written the observables' words */
  qv_journey *journey;
  const qv_journey_order *order;
  QV_ARRAY(qv_leg_op) ops;
  uint64_t prepared;
  /* Of the leg that is being written. They are destroyed after a jump too. */
  qv_program *program;
  qv_request *request;
} qv_guide;

/* ops.c: the planner's primitives, less those that need no qubit to be local. Returns the most
 * targets of any. */
int qv_guide_ops(qv_guide *self);

/* legs.c: shares the ops among legs, whose `local` then holds only the qubits that they need. */
void qv_guide_legs(qv_guide *self);
/* The pointer lasts until the next is added. */
qv_leg *qv_guide_add_leg(qv_guide *self, uint64_t local);

/* words.c: gives the words to the last leg, and to further ones. It may add values. */
qv_status qv_guide_words(qv_guide *self);

/* layout.c: fills up the local qubits, and orders all qubits for each leg. */
void qv_guide_layout(qv_guide *self);

/* program.c: writes the program and the request that a leg runs on each piece. */
qv_status qv_guide_write(qv_guide *guide, qv_leg *leg);

static inline qv_leg *qv_guide_last_leg(const qv_guide *self) {
  return &self->journey->legs.data[self->journey->legs.count - 1];
}

static inline uint64_t qv_targets_of(const qv_leg_op *op) {
  uint64_t targets = 0;
  for (uint32_t i = 0; i < op->target_count; i++) targets |= QV_BIT(op->targets[i]);
  return targets;
}

#endif
