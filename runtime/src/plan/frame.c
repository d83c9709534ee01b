/* Folds X and CX into the meaning of an index, and the first gates into a product state. */
#include "plan/planner.h"

#include <math.h>

/* Bounds the coefficients that one table may need. */
enum { MAX_START_OPS = 12 };

typedef struct qubit {
  qv_form value;
  uint64_t flip;
  bool prepared, entangled;
  uint32_t start_op_count;
  qv_wire_op start_ops[MAX_START_OPS];
} qubit;

static qubit *qubit_of(const qv_planner *planner, qubit *qubits, const qv_wire_op *op, size_t i) {
  uint32_t number =
      i < op->target_count ? op->targets[i] : op->controls[i - op->target_count].qubit;
  return &qubits[planner->positions[number]];
}

/* Moves each qubit's leading one-qubit gates out of the circuit. */
static void take_start_ops(qv_planner *planner, qubit *qubits) {
  qv_wire_ops *ops = &planner->wire_ops;
  bool sharing = false;
  for (size_t i = 0; i < ops->count; i++) sharing |= ops->data[i].shared;
  size_t kept = 0;
  for (size_t i = 0; i < ops->count; i++) {
    const qv_wire_op *op = &ops->data[i];
    size_t width = op->target_count + op->control_count;
    qubit *first = qubit_of(planner, qubits, op, 0);
    if (width == 1 && op->primitive != QV_PRIMITIVE_MATRIX && op->shared == sharing &&
        !first->entangled && first->start_op_count < MAX_START_OPS) {
      first->start_ops[first->start_op_count++] = *op;
      continue;
    }
    for (size_t j = 0; j < width; j++) qubit_of(planner, qubits, op, j)->entangled = true;
    ops->data[kept++] = *op;
  }
  ops->count = kept;
}

static qv_form control_form(const qv_planner *planner, const qubit *qubits, qv_control control) {
  return qubits[planner->positions[control.qubit]].value ^ (control.negated ? QV_FORM_NOT : 0);
}

static const qv_frame_op *translate(qv_planner *planner, qubit *qubits, const qv_wire_op *wire) {
  uint64_t *words =
      QV_NEW(planner->scratch, uint64_t, 2 * wire->target_count + wire->control_count);
  uint64_t *flips = words, *forms = words + wire->target_count;
  bool reads_target =
      wire->primitive == QV_PRIMITIVE_ROTATE_Y || wire->primitive == QV_PRIMITIVE_MATRIX;
  qv_frame_op *op = QV_NEW(planner->scratch, qv_frame_op, 1);
  *op = (qv_frame_op){.primitive = wire->primitive,
                      .target_count = wire->target_count,
                      .condition_count = wire->control_count,
                      .read_count = wire->control_count + (reads_target ? wire->target_count : 0),
                      .flips = flips,
                      .forms = forms,
                      .angle = wire->angle,
                      .entries = wire->entries,
                      .taps = wire->taps,
                      .tapped = wire->tapped};
  for (uint32_t i = 0; i < wire->control_count; i++)
    forms[i] = control_form(planner, qubits, wire->controls[i]);
  for (uint32_t i = 0; i < wire->target_count; i++) {
    const qubit *target = qubit_of(planner, qubits, wire, i);
    forms[wire->control_count + i] = target->value;
    flips[i] = target->flip;
    op->all_flips |= target->flip;
  }
  for (uint32_t i = 0; i < op->read_count; i++) op->all_reads |= forms[i];
  return op;
}

/* From the end backwards, so that it is the final indices that need no translation. */
static void translate_backwards(qv_planner *planner, qubit *qubits, bool shared, qv_op_list *list) {
  for (size_t i = planner->wire_ops.count; i-- > 0;) {
    const qv_wire_op *op = &planner->wire_ops.data[i];
    if (op->shared != shared) continue;
    if (op->primitive != QV_PRIMITIVE_FLIP || op->control_count > 1) {
      QV_PUSH(planner->scratch, *list, translate(planner, qubits, op));
    } else if (op->control_count == 0) {
      qubit_of(planner, qubits, op, 0)->value ^= QV_FORM_NOT;
    } else {
      qubit *target = qubit_of(planner, qubits, op, 0);
      target->value ^= control_form(planner, qubits, op->controls[0]);
      qubit_of(planner, qubits, op, 1)->flip ^= target->flip;
    }
  }
}

/* After H the two amplitudes are equal, so the factor is only a scale. */
static bool starts_uniform(const qubit *q) {
  if (q->start_op_count == 0) return false;
  const qv_wire_op *first = &q->start_ops[0];
  bool uniform = first->primitive == QV_PRIMITIVE_ROTATE_Y && first->angle.value == QV_NO_VALUE &&
                 first->angle.factor == M_PI_4;
  for (uint32_t i = 1; i < q->start_op_count; i++)
    uniform = uniform && q->start_ops[i].primitive == QV_PRIMITIVE_FLIP;
  return uniform;
}

void qv_reverse_order(qv_op_list *list) {
  for (size_t i = 0; i < list->count / 2; i++) {
    const qv_frame_op *op = list->data[i];
    list->data[i] = list->data[list->count - 1 - i];
    list->data[list->count - 1 - i] = op;
  }
}

void qv_plan_frame(qv_planner *planner) {
  int count = planner->plan->lane_qubits + planner->plan->vector_bits;
  qubit *qubits = QV_NEW(planner->scratch, qubit, (size_t)count);
  for (int i = 0; i < count; i++) qubits[i].value = qubits[i].flip = QV_BIT(i);
  const qv_preparation *preparation = &planner->program->preparation;
  for (uint32_t i = 0; i < preparation->qubit_count; i++) {
    qubit *q = &qubits[planner->positions[preparation->qubits[i]]];
    q->prepared = q->entangled = true;
  }
  /* A factor cannot be undone. And it has its cosines' signs, which the backward passes leave out;
   * the derivatives by a prepared state would show that. */
  if (!planner->is_backward && !(planner->gradient && planner->gradient->reaches_source))
    take_start_ops(planner, qubits);
  translate_backwards(planner, qubits, false, &planner->row_ops);
  translate_backwards(planner, qubits, true, &planner->shared_ops);

  qv_op_list *first = planner->shared_ops.count ? &planner->shared_ops : &planner->row_ops;
  qv_frame_op *factors = QV_NEW(planner->scratch, qv_frame_op, (size_t)count);
  for (int i = count; i-- > 0;) {
    planner->start_values[i] = qubits[i].value;
    planner->start_flips[i] = qubits[i].flip;
    if (qubits[i].prepared || planner->is_backward) continue;
    factors[i] = (qv_frame_op){.primitive = QV_PRIMITIVE_PHASE,
                               .condition_count = 1,
                               .read_count = 1,
                               .forms = &qubits[i].value,
                               .all_reads = qubits[i].value,
                               .start = true,
                               .start_op_count = qubits[i].start_op_count,
                               .start_ops = qubits[i].start_ops};
    if (starts_uniform(&qubits[i]))
      planner->plan->first_norm *= 2;
    else
      QV_PUSH(planner->scratch, *first, &factors[i]);
  }
  qv_reverse_order(&planner->row_ops);
  qv_reverse_order(&planner->shared_ops);
}
