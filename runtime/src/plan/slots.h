/* Builds a pass's coefficients. Equal ones share a slot, and constant ones are folded. */
#ifndef QV_PLAN_SLOTS_H
#define QV_PLAN_SLOTS_H

#include "base/memo.h"
#include "plan/planner.h"

typedef uint32_t qv_slot;

enum { QV_SLOT_ZERO, QV_SLOT_ONE };

typedef struct qv_slot_info {
  qv_formula formula;
  /* A product's is the sum of its factors', so the same factors in any order share a slot. */
  qv_digest digest;
  bool varies;   /* from row to row */
  bool reserved; /* no formula writes it */
} qv_slot_info;

typedef struct qv_slots {
  qv_planner *planner;
  qv_memo memo;
  QV_ARRAY(qv_slot_info) all;
  unsigned all_lanes; /* a bit for each value of the lane qubits */
} qv_slots;

void qv_slots_start_pass(qv_slots *slots);
void qv_slots_finish_pass(qv_slots *slots, qv_pass *pass);

qv_slot qv_slot_reserve(qv_slots *slots);
qv_slot qv_slot_constant(qv_slots *slots, double real, double imag);
qv_slot qv_slot_values(qv_slots *slots, uint32_t real, uint32_t imag);
qv_slot qv_slot_cis(qv_slots *slots, qv_angle angle);
qv_slot qv_slot_tangent(qv_slots *slots, qv_angle angle);
/* 1 + it, for a slot of the tangent t. */
qv_slot qv_slot_of_tangent(qv_slots *slots, qv_slot tangent);
qv_slot qv_slot_conjugate(qv_slots *slots, qv_slot a);
qv_slot qv_slot_product(qv_slots *slots, qv_slot a, qv_slot b);
qv_slot qv_slot_select(qv_slots *slots, unsigned lanes, qv_slot in_lanes, qv_slot elsewhere);

/* What a phase multiplies by where its conditions fail ([0]) and hold ([1]). */
void qv_slots_of_phase(qv_slots *slots, const qv_frame_op *op, qv_slot out_factors[2]);

static inline uint32_t qv_slot_address(const qv_slots *slots, qv_slot slot) {
  return slot << slots->planner->plan->geometry.vector_byte_bits;
}

#endif
