/* Turns ops into leaves. A wire keeps its index through a gate that is diagonal on it, and has none
 * for as long as it is known to be 0 or 1. */
#include "tensor/network/loom.h"

/* With more, a gate is the identity plus a product of small tensors, which one index joins. */
enum { MAX_OWN_CONTROLS = 2 };

static uint32_t new_index(qv_loom *loom) {
  uint32_t index = (uint32_t)loom->meanings.count;
  QV_PUSH(loom->planner->scratch, loom->meanings, index);
  return index;
}

static void add_slot(qv_loom *loom, uint32_t slot) {
  QV_PUSH(loom->planner->scratch, loom->slots, slot);
}

static void start_leaf(qv_loom *loom, uint32_t factor, bool is_conjugate) {
  QV_PUSH(loom->planner->scratch, loom->leaves,
          (qv_loom_leaf){factor, is_conjugate, loom->slots.count});
}

/* The caller adds the slots of the controls. */
static void add_gate(qv_loom *loom, uint32_t factor, const uint32_t *targets, uint32_t count) {
  uint32_t diagonal = loom->stock->factors.data[factor].diagonal;
  start_leaf(loom, factor, false);
  for (uint32_t i = 0; i < count; i++) {
    qv_loom_wire *wire = &loom->wires[targets[i]];
    uint32_t before = wire->slot;
    if (!(diagonal >> i & 1)) add_slot(loom, wire->slot = new_index(loom));
    add_slot(loom, before);
  }
}

static void add_plain_gate(qv_loom *loom, qv_gate_kind kind, uint32_t qubit) {
  add_gate(loom, qv_loom_add_factor(loom, (qv_factor){.kind = kind, .target_count = 1}), &qubit, 1);
}

static qv_loom_wire *turn(qv_loom *loom, uint32_t qubit, char basis) {
  qv_loom_wire *wire = qv_loom_touch(loom, qubit);
  if (wire->basis == basis) return wire;
  if (wire->basis != 'z')
    add_plain_gate(loom, wire->basis == 'x' ? QV_GATE_H : QV_GATE_SXDG, qubit);
  if (basis != 'z') add_plain_gate(loom, basis == 'x' ? QV_GATE_H : QV_GATE_SX, qubit);
  wire->basis = basis;
  return wire;
}

static uint32_t constant(qv_loom *loom, double value) {
  return qv_value_of(loom->planner, (qv_scaled){QV_NO_VALUE, value});
}

/* Where the bond is 1, it projects the control on the value that it asks for. */
static void add_switch(qv_loom *loom, qv_control control, uint32_t bond) {
  uint32_t entries[8];
  for (size_t i = 0; i < QV_LENGTH(entries); i++)
    entries[i] = constant(loom, i == (control.negated ? 0 : 6));
  qv_factor projector = {QV_GATE_MATRIX, entries, 8, 1, .control_count = 1, .diagonal = 1};
  add_gate(loom, qv_loom_add_factor(loom, projector), &control.qubit, 1);
  add_slot(loom, bond);
}

static void add_controlled(qv_loom *loom, const qv_loom_op *op, uint32_t open_controls) {
  qv_factor factor = loom->stock->factors.data[op->factor];
  factor.is_difference = open_controls > MAX_OWN_CONTROLS;
  uint32_t slots[MAX_OWN_CONTROLS] = {0};
  if (factor.is_difference) slots[factor.control_count++] = new_index(loom);
  for (const qv_control *c = op->controls; c < op->controls + op->control_count; c++) {
    if (qv_slot_is_fixed(loom->wires[c->qubit].slot)) continue;
    if (factor.is_difference) {
      add_switch(loom, *c, slots[0]);
    } else {
      factor.negated |= (uint32_t)c->negated << factor.control_count;
      slots[factor.control_count++] = loom->wires[c->qubit].slot;
    }
  }
  add_gate(loom, qv_loom_add_factor(loom, factor), op->targets, op->target_count);
  for (uint32_t i = 0; i < factor.control_count; i++) add_slot(loom, slots[i]);
}

static void apply(qv_loom *loom, const qv_loom_op *op) {
  uint32_t open_controls = 0;
  for (const qv_control *c = op->controls; c < op->controls + op->control_count; c++) {
    uint32_t slot = turn(loom, c->qubit, 'z')->slot;
    if (slot == (c->negated ? QV_SLOT_ONE : QV_SLOT_ZERO)) return;
    open_controls += !qv_slot_is_fixed(slot);
  }
  qv_gate_kind kind = loom->stock->factors.data[op->factor].kind;
  if (kind == QV_GATE_SWAP && !open_controls) {
    qv_loom_wire *a = qv_loom_touch(loom, op->targets[0]), *b = qv_loom_touch(loom, op->targets[1]);
    qv_loom_wire first = *a;
    a->slot = b->slot;
    a->basis = b->basis;
    b->slot = first.slot;
    b->basis = first.basis;
    return;
  }
  for (uint32_t i = 0; i < op->target_count; i++)
    turn(loom, op->targets[i], (char)(op->turns ? op->axes[i] : 'z'));
  if (open_controls)
    add_controlled(loom, op, open_controls);
  else if (kind == QV_GATE_X && qv_slot_is_fixed(loom->wires[op->targets[0]].slot))
    loom->wires[op->targets[0]].slot ^= 1;
  else
    add_gate(loom, op->factor, op->targets, op->target_count);
}

/* The state is kept whole: it may be entangled, and its norm scales every result. */
static void prepare(qv_loom *loom, const qv_preparation *preparation) {
  qv_factor state = {.target_count = preparation->qubit_count,
                     .diagonal = (uint32_t)(QV_BIT(preparation->qubit_count) - 1),
                     .is_prepared = true};
  for (uint32_t i = 0; i < preparation->qubit_count; i++)
    qv_loom_touch(loom, preparation->qubits[i])->slot = new_index(loom);
  add_gate(loom, qv_loom_add_factor(loom, state), preparation->qubits, preparation->qubit_count);
}

void qv_loom_weave(qv_loom *loom) {
  if (qv_is_prepared(loom->planner)) prepare(loom, &loom->planner->program->preparation);
  for (size_t i = loom->cone.count; i-- > 0;) apply(loom, &loom->ops[loom->cone.data[i]]);
  for (size_t i = 0; i < loom->touched.count; i++) turn(loom, loom->touched.data[i], 'z');
  loom->effort += 50e-9 * (double)loom->cone.count;
}

bool qv_loom_close(qv_loom *loom, const qv_loom_op *ops, size_t count) {
  qv_arena *scratch = loom->planner->scratch;
  size_t leaf_count = loom->leaves.count, index_count = loom->meanings.count;
  /* The slots hold, for a while, each wire's end and each index's mirror image. */
  size_t ends = loom->slots.count, mirrors = ends + loom->touched.count;
  for (size_t i = 0; i < loom->touched.count; i++)
    add_slot(loom, loom->wires[loom->touched.data[i]].slot);
  for (size_t i = 0; i < index_count; i++) QV_PUSH(scratch, loom->slots, QV_SLOT_ZERO);

  for (size_t i = 0; i < count; i++) apply(loom, &ops[i]);
  for (size_t i = 0; i < mirrors - ends; i++) {
    uint32_t end = loom->slots.data[ends + i], now = loom->wires[loom->touched.data[i]].slot;
    if (!qv_slot_is_fixed(end))
      loom->slots.data[mirrors + end] = now;
    else if (!qv_slot_is_fixed(now))
      loom->meanings.data[now] = end;
    else if (now != end)
      return false;
  }
  for (size_t i = index_count; i-- > 0;)
    if (loom->slots.data[mirrors + i] == QV_SLOT_ZERO)
      loom->slots.data[mirrors + i] = new_index(loom);
  for (size_t i = leaf_count; i-- > 0;) {
    qv_loom_leaf leaf = loom->leaves.data[i];
    start_leaf(loom, leaf.factor, true);
    for (uint32_t j = 0; j < loom->stock->factors.data[leaf.factor].slot_count; j++) {
      uint32_t slot = loom->slots.data[leaf.first_slot + j];
      add_slot(loom, qv_slot_is_fixed(slot) ? slot : loom->slots.data[mirrors + slot]);
    }
  }
  return true;
}

/* `numbers` holds the network's number for each of the loom's indices, or its fixed value. */
static uint32_t finish_leaf(qv_loom *loom, qv_loom_leaf leaf, const uint32_t *numbers,
                            qv_arena *arena, qv_outline_tensor *out_tensor) {
  const qv_factor *factor = &loom->stock->factors.data[leaf.factor];
  qv_pattern pattern = {.factor = leaf.factor, .is_conjugate = leaf.is_conjugate};
  qv_index *indices = QV_NEW(arena, qv_index, factor->slot_count);
  uint32_t rank = 0;
  for (uint32_t i = 0; i < factor->slot_count; i++) {
    uint32_t slot = loom->slots.data[leaf.first_slot + i];
    if (!qv_slot_is_fixed(slot)) slot = numbers[slot];
    if (!qv_slot_is_fixed(slot)) indices[rank++] = slot;
    pattern.fixed |= (uint32_t)qv_slot_is_fixed(slot) << i;
    pattern.ones |= (uint32_t)(slot == QV_SLOT_ONE) << i;
  }
  *out_tensor = (qv_outline_tensor){indices, rank, factor->varies};
  return qv_stock_add_pattern(loom->stock, &loom->planner->plan->arena, &loom->memo, pattern);
}

qv_network qv_loom_finish(qv_loom *loom, const uint32_t *outputs, uint32_t output_count,
                          qv_arena *arena) {
  while (loom->leaves.count < 2) {
    uint32_t zero = constant(loom, 0);
    qv_factor one = {QV_GATE_GPHASE, &zero, .operand_count = 1};
    start_leaf(loom, qv_loom_add_factor(loom, one), false);
  }
  uint32_t *numbers = QV_NEW(arena, uint32_t, loom->meanings.count), index_count = 0;
  for (size_t i = 0; i < loom->meanings.count; i++)
    numbers[i] = qv_slot_is_fixed(loom->meanings.data[i]) ? loom->meanings.data[i] : index_count++;
  qv_index *open = QV_NEW(arena, qv_index, output_count);
  for (uint32_t i = 0; i < output_count; i++) open[i] = numbers[outputs[i]];

  uint32_t count = (uint32_t)loom->leaves.count, *patterns = QV_NEW(arena, uint32_t, count);
  qv_outline_tensor *tensors = QV_NEW(arena, qv_outline_tensor, count);
  for (uint32_t i = 0; i < count; i++)
    patterns[i] = finish_leaf(loom, loom->leaves.data[i], numbers, arena, &tensors[i]);
  loom->effort += 60e-9 * count;
  return (qv_network){{tensors, count, index_count, open, output_count}, patterns};
}
