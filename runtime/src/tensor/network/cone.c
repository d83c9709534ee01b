/* The light cone of an operator, from the circuit's end backwards. A gate and its conjugate cancel
 * if, on every qubit that it shares with the operator so far, both commute with the same Pauli. */
#include "tensor/network/loom.h"

void qv_loom_reset(qv_loom *loom) {
  for (size_t i = 0; i < loom->touched.count; i++) {
    qv_loom_wire *wire = &loom->wires[loom->touched.data[i]];
    *wire = (qv_loom_wire){.last_op = wire->last_op};
  }
  loom->touched.count = loom->cone.count = 0;
  loom->leaves.count = loom->slots.count = loom->meanings.count = 0;
}

qv_loom_wire *qv_loom_touch(qv_loom *loom, uint32_t qubit) {
  qv_loom_wire *wire = &loom->wires[qubit];
  if (wire->is_touched) return wire;
  *wire = (qv_loom_wire){wire->last_op, .is_touched = true, .slot = QV_SLOT_ZERO, .basis = 'z'};
  QV_PUSH(loom->planner->scratch, loom->touched, qubit);
  return wire;
}

static void join(qv_loom_wire *wire, char axis) {
  wire->axis = (char)(!wire->axis || wire->axis == axis ? axis : '-');
}

/* `op` is its number plus 1, or 0 for none. */
static void queue(qv_loom *loom, uint32_t op) {
  if (op) loom->pending[(op - 1) / 64] |= QV_BIT((op - 1) % 64);
}

void qv_loom_observe(qv_loom *loom, uint32_t qubit, char axis) {
  qv_loom_wire *wire = qv_loom_touch(loom, qubit);
  join(wire, axis);
  queue(loom, wire->last_op);
}

/* These two count the targets, and then the controls. */
static uint32_t qubit_of(const qv_loom_op *op, uint32_t i) {
  return i < op->target_count ? op->targets[i] : op->controls[i - op->target_count].qubit;
}

static char axis_of(const qv_loom_op *op, uint32_t i) {
  return (char)(i < op->target_count ? op->axes[i] : 'z');
}

static bool cancels(const qv_loom *loom, const qv_loom_op *op) {
  for (uint32_t i = 0; i < op->target_count + op->control_count; i++) {
    char axis = loom->wires[qubit_of(op, i)].axis;
    if (axis && (axis == '-' || axis != axis_of(op, i))) return false;
  }
  return true;
}

static void take(qv_loom *loom, uint32_t number) {
  const qv_loom_op *op = &loom->ops[number];
  QV_PUSH(loom->planner->scratch, loom->cone, number);
  if (loom->stock->factors.data[op->factor].kind == QV_GATE_SWAP && !op->control_count) {
    qv_loom_wire *a = qv_loom_touch(loom, op->targets[0]), *b = qv_loom_touch(loom, op->targets[1]);
    char axis = a->axis;
    a->axis = b->axis;
    b->axis = axis;
    return;
  }
  for (uint32_t i = 0; i < op->target_count + op->control_count; i++)
    join(qv_loom_touch(loom, qubit_of(op, i)), axis_of(op, i));
}

void qv_loom_find_cone(qv_loom *loom) {
  size_t words = loom->planner->program->gates.count / 64 + 1, visits = 0;
  for (size_t word = words; word-- > 0;) {
    for (; loom->pending[word]; visits++) {
      int bit = 63 - __builtin_clzll(loom->pending[word]);
      loom->pending[word] ^= QV_BIT(bit);
      uint32_t number = (uint32_t)(64 * word) + (uint32_t)bit;
      const qv_loom_op *op = &loom->ops[number];
      if (!cancels(loom, op)) take(loom, number);
      for (uint32_t i = 0; i < op->target_count + op->control_count; i++)
        if (loom->wires[qubit_of(op, i)].axis) queue(loom, op->earlier[i]);
    }
  }
  loom->effort += 1e-9 * (double)words + 25e-9 * (double)visits;
}

void qv_loom_take_all_gates(qv_loom *loom) {
  for (size_t i = loom->planner->program->gates.count; i-- > 0;)
    QV_PUSH(loom->planner->scratch, loom->cone, (uint32_t)i);
}
