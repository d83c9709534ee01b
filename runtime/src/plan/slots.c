#include "plan/slots.h"

#include <complex.h>
#include <math.h>

static qv_slot append(qv_slots *slots, qv_slot_info info) {
  qv_slot slot = info.formula.slot = (qv_slot)slots->all.count;
  QV_PUSH(slots->planner->scratch, slots->all, info);
  return slot;
}

static qv_slot intern(qv_slots *slots, qv_formula formula, qv_digest digest, bool varies) {
  uint32_t *slot = qv_memo_find(&slots->memo, digest);
  if (*slot == QV_MEMO_NONE) *slot = append(slots, (qv_slot_info){formula, digest, varies, false});
  return *slot;
}

static qv_slot add(qv_slots *slots, qv_formula f, bool varies) {
  return intern(slots, f, qv_digest_of(f.kind, f.a, f.b, f.lanes, f.x, f.y), varies);
}

static bool either_varies(const qv_slots *slots, qv_slot a, qv_slot b) {
  return slots->all.data[a].varies || slots->all.data[b].varies;
}

static bool is_constant(const qv_slots *slots, qv_slot slot) {
  return slots->all.data[slot].formula.kind == QV_FORMULA_CONSTANT;
}

static double complex constant_of(const qv_slots *slots, qv_slot slot) {
  return slots->all.data[slot].formula.x + I * slots->all.data[slot].formula.y;
}

static qv_slot fold(qv_slots *slots, double complex z) {
  return qv_slot_constant(slots, creal(z), cimag(z));
}

void qv_slots_start_pass(qv_slots *slots) {
  slots->memo.arena = slots->planner->scratch;
  qv_memo_clear(&slots->memo);
  slots->all.count = 0;
  slots->all_lanes = (unsigned)QV_BIT(QV_BIT(slots->planner->plan->lane_qubits)) - 1;
  qv_slot_constant(slots, 0, 0);
  qv_slot_constant(slots, 1, 0);
}

enum { KINDS = 3 };

/* Angles read no slot, so they can stand together, and a vector takes several at once. */
static size_t rank_of(const qv_plan *plan, const qv_slot_info *info) {
  bool leads = qv_is_angle(&info->formula) && !plan->geometry.lists_actions;
  return (info->varies ? KINDS : 0) + (leads ? info->formula.kind == QV_FORMULA_CIS : KINDS - 1);
}

void qv_slots_finish_pass(qv_slots *slots, qv_pass *pass) {
  qv_plan *plan = slots->planner->plan;
  const qv_slot_info *all = slots->all.data, *end = all + slots->all.count;
  size_t places[2 * KINDS + 1] = {0};
  for (const qv_slot_info *info = all; info < end; info++)
    places[rank_of(plan, info) + 1] += !info->reserved;
  for (size_t i = 1; i < QV_LENGTH(places); i++) places[i] += places[i - 1];
  size_t count = places[QV_LENGTH(places) - 1];
  pass->shared_formula_count = places[KINDS];
  qv_formula *formulas = QV_NEW(&plan->arena, qv_formula, count);
  for (const qv_slot_info *info = all; info < end; info++)
    if (!info->reserved) formulas[places[rank_of(plan, info)]++] = info->formula;
  pass->formulas = formulas;
  pass->formula_count = count;
  pass->slot_count = slots->all.count;
  plan->max_slots = QV_MAX(plan->max_slots, slots->all.count);
}

qv_slot qv_slot_reserve(qv_slots *slots) { return append(slots, (qv_slot_info){.reserved = true}); }

qv_slot qv_slot_constant(qv_slots *slots, double real, double imag) {
  /* Adding 0 turns -0 into 0, so that equal constants have equal digests. */
  return add(slots, (qv_formula){.kind = QV_FORMULA_CONSTANT, .x = real + 0.0, .y = imag + 0.0},
             false);
}

qv_slot qv_slot_values(qv_slots *slots, uint32_t real, uint32_t imag) {
  const qv_node *values = slots->planner->plan->values;
  if (values[real].kind == QV_NODE_CONSTANT && values[imag].kind == QV_NODE_CONSTANT)
    return qv_slot_constant(slots, values[real].constant, values[imag].constant);
  return add(slots, (qv_formula){.kind = QV_FORMULA_VALUES, .a = real, .b = imag}, true);
}

qv_slot qv_slot_cis(qv_slots *slots, qv_angle angle) {
  if (angle.value != QV_NO_VALUE)
    return add(slots, (qv_formula){.kind = QV_FORMULA_CIS, .a = angle.value, .x = angle.factor},
               true);
  return qv_slot_constant(slots, qv_snap(cos(angle.factor)), qv_snap(sin(angle.factor)));
}

qv_slot qv_slot_tangent(qv_slots *slots, qv_angle angle) {
  /* A constant goes through the same formula, which also bounds the tangent for its precision. */
  return add(slots, (qv_formula){.kind = QV_FORMULA_TANGENT, .a = angle.value, .x = angle.factor},
             angle.value != QV_NO_VALUE);
}

qv_slot qv_slot_conjugate(qv_slots *slots, qv_slot a) {
  if (is_constant(slots, a)) return fold(slots, conj(constant_of(slots, a)));
  return add(slots, (qv_formula){.kind = QV_FORMULA_CONJUGATE, .a = a}, slots->all.data[a].varies);
}

qv_slot qv_slot_product(qv_slots *slots, qv_slot a, qv_slot b) {
  if (a == QV_SLOT_ZERO || b == QV_SLOT_ONE) return a;
  if (b == QV_SLOT_ZERO || a == QV_SLOT_ONE) return b;
  if (is_constant(slots, a) && is_constant(slots, b))
    return fold(slots, constant_of(slots, a) * constant_of(slots, b));
  qv_digest left = slots->all.data[a].digest, right = slots->all.data[b].digest;
  return intern(slots, (qv_formula){.kind = QV_FORMULA_PRODUCT, .a = a, .b = b},
                (qv_digest){left.low + right.low, left.high + right.high},
                either_varies(slots, a, b));
}

qv_slot qv_slot_select(qv_slots *slots, unsigned lanes, qv_slot in_lanes, qv_slot elsewhere) {
  if (lanes == slots->all_lanes || in_lanes == elsewhere) return in_lanes;
  if (lanes == 0) return elsewhere;
  qv_formula formula = {
      .kind = QV_FORMULA_SELECT, .lanes = (uint16_t)lanes, .a = in_lanes, .b = elsewhere};
  return add(slots, formula, either_varies(slots, in_lanes, elsewhere));
}

static qv_slot sum(qv_slots *slots, qv_slot a, qv_slot b) {
  if (a == QV_SLOT_ZERO || b == QV_SLOT_ZERO) return a == QV_SLOT_ZERO ? b : a;
  if (is_constant(slots, a) && is_constant(slots, b))
    return fold(slots, constant_of(slots, a) + constant_of(slots, b));
  return add(slots, (qv_formula){.kind = QV_FORMULA_SUM, .a = a, .b = b},
             either_varies(slots, a, b));
}

static qv_slot times_part(qv_slots *slots, qv_formula_kind kind, qv_slot a, qv_slot b) {
  if (a == QV_SLOT_ZERO) return a;
  if (!is_constant(slots, b))
    return add(slots, (qv_formula){.kind = kind, .a = a, .b = b}, either_varies(slots, a, b));
  double complex z = constant_of(slots, b);
  return qv_slot_product(slots, a,
                         fold(slots, kind == QV_FORMULA_TIMES_REAL ? creal(z) : cimag(z)));
}

qv_slot qv_slot_of_tangent(qv_slots *slots, qv_slot tangent) {
  return sum(slots, QV_SLOT_ONE, times_part(slots, QV_FORMULA_TIMES_REAL, fold(slots, I), tangent));
}

static void apply_start_op(qv_slots *slots, const qv_wire_op *op, qv_slot amplitudes[2]) {
  const qv_slot old[2] = {amplitudes[0], amplitudes[1]};
  for (int bit = 0; bit <= 1; bit++) {
    if (op->primitive == QV_PRIMITIVE_FLIP) {
      amplitudes[bit] = old[!bit];
    } else if (op->primitive == QV_PRIMITIVE_PHASE) {
      if (bit != op->controls[0].negated)
        amplitudes[bit] = qv_slot_product(slots, old[bit], qv_slot_cis(slots, op->angle));
    } else {
      qv_slot cis = qv_slot_cis(slots, op->angle);
      double complex unit = op->primitive == QV_PRIMITIVE_ROTATE_X ? -I : bit ? 1 : -1;
      qv_slot other = qv_slot_product(slots, old[!bit], fold(slots, unit));
      amplitudes[bit] = sum(slots, times_part(slots, QV_FORMULA_TIMES_REAL, old[bit], cis),
                            times_part(slots, QV_FORMULA_TIMES_IMAG, other, cis));
    }
  }
}

void qv_slots_of_phase(qv_slots *slots, const qv_frame_op *op, qv_slot out_factors[2]) {
  out_factors[0] = QV_SLOT_ONE;
  out_factors[1] = op->start     ? QV_SLOT_ZERO
                   : op->shrinks ? qv_slot_constant(slots, op->angle.factor, 0)
                                 : qv_slot_cis(slots, op->angle);
  for (uint32_t i = 0; i < op->start_op_count; i++)
    apply_start_op(slots, &op->start_ops[i], out_factors);
}
