/* A qubit that only X and its controlled forms have written is a function of the others. It stays
 * out of the state for as long as that function is simple, and for good if it is uncomputed. */
#include "plan/rewrite/wires.h"

/* Conditions that must all be 1. Each lacks the lowest bits of those before it. */
typedef struct product {
  int count;
  qv_form forms[QV_MAX_WIRES];
} product;

/* A qubit's value: `linear`, plus the product if that has conditions. */
typedef struct implied {
  qv_form linear;
  product term;
} implied;

typedef struct tracker {
  const qv_rewriter *rewriter;
  qv_wire_frame frame; /* a qubit that is outside has its bit at 0 */
  uint64_t outside;
  implied values[QV_MAX_WIRES];
  qv_wire_ops out;
} tracker;

/* QV_FORM_NOT, which is always 1, if the product implies the condition; and 0 if it rules it out.
 */
static qv_form reduce(const product *p, qv_form form) {
  for (int i = 0; i < p->count; i++)
    if (form & p->forms[i] & -p->forms[i]) form ^= p->forms[i] ^ QV_FORM_NOT;
  return form;
}

/* False if the product becomes 0. */
static bool require(product *p, qv_form form) {
  form = reduce(p, form);
  if (form & ~QV_FORM_NOT) p->forms[p->count++] = form;
  return form != 0;
}

static bool are_equal(const product *a, const product *b) {
  for (int i = 0; i < b->count; i++)
    if (reduce(a, b->forms[i]) != QV_FORM_NOT) return false;
  return a->count == b->count;
}

static bool is_outside(const tracker *self, int position) { return self->outside >> position & 1; }

static void keep(tracker *self, qv_wire_op op) {
  if (qv_wire_is_linear(&op)) qv_frame_follow(self->rewriter, &self->frame, &op);
  QV_PUSH(self->rewriter->planner->scratch, self->out, op);
}

/* The op, with these conditions in place of its controls. */
static void keep_under(tracker *self, qv_wire_op op, const product *conditions) {
  qv_narrower narrower;
  qv_narrower_start(&narrower, self->rewriter, &self->out, &self->frame, conditions->forms,
                    conditions->count);
  op.controls = qv_narrower_controls(&narrower);
  op.control_count = (uint32_t)conditions->count;
  size_t end = self->out.count;
  QV_PUSH(self->rewriter->planner->scratch, self->out, op);
  qv_narrower_undo(&narrower, end);
  for (size_t i = narrower.first; qv_wire_is_linear(&op) && i < self->out.count; i++)
    qv_frame_follow(self->rewriter, &self->frame, &self->out.data[i]);
}

static void enter(tracker *self, int position) {
  if (!is_outside(self, position)) return;
  self->outside ^= QV_BIT(position);
  const implied *value = &self->values[position];
  qv_wire_op flip = {.primitive = QV_PRIMITIVE_FLIP,
                     .target_count = 1,
                     .targets = &self->rewriter->qubits[position],
                     .angle = qv_fixed_angle(0)};
  product linear;
  linear.count = 0;
  if (require(&linear, value->linear)) keep_under(self, flip, &linear);
  if (value->term.count) keep_under(self, flip, &value->term);
}

static bool depends_on(const implied *value, uint64_t flip) {
  for (int i = 0; i < value->term.count; i++)
    if (qv_parity(value->term.forms[i] & flip)) return true;
  return qv_parity(value->linear & flip);
}

/* Lets those of the qubits enter whose value would change with that of `target`. */
static void enter_dependents(tracker *self, int target, uint64_t qubits) {
  for (qubits &= self->outside; qubits; qubits &= qubits - 1)
    if (depends_on(&self->values[__builtin_ctzll(qubits)], self->frame.flips[target]))
      enter(self, __builtin_ctzll(qubits));
}

/* False if they never hold. A control that is no product of parities enters the state. */
static bool find_conditions(tracker *self, const qv_wire_op *op, product *out) {
  out->count = 0;
  for (uint32_t i = 0; i < op->control_count; i++) {
    int position = qv_wire_position(self->rewriter, op, op->target_count + i);
    const implied *value = &self->values[position];
    qv_form negation = op->controls[i].negated ? QV_FORM_NOT : 0;
    if (value->term.count && value->linear != negation) enter(self, position);
    bool holds = true;
    if (!is_outside(self, position))
      holds = require(out, self->frame.values[position] ^ negation);
    else if (!value->term.count)
      holds = require(out, value->linear ^ negation);
    for (int j = 0; is_outside(self, position) && j < value->term.count; j++)
      holds = holds && require(out, value->term.forms[j]);
    if (!holds) return false;
  }
  return true;
}

/* False if the sum has no such simple form. */
static bool add_to(implied *value, const product *p) {
  if (p->count <= 1)
    value->linear ^= p->count ? p->forms[0] : QV_FORM_NOT;
  else if (value->term.count == 0)
    value->term = *p;
  else if (are_equal(&value->term, p))
    value->term.count = 0;
  else
    return false;
  return true;
}

static void follow(tracker *self, const qv_wire_op *op) {
  uint64_t controls = 0;
  for (uint32_t i = op->target_count; i < qv_wire_width(op); i++)
    controls |= QV_BIT(qv_wire_position(self->rewriter, op, i));
  product conditions;
  if (!find_conditions(self, op, &conditions)) return;
  bool is_flip = op->primitive == QV_PRIMITIVE_FLIP;
  for (uint32_t i = 0; i < op->target_count; i++) {
    int target = qv_wire_position(self->rewriter, op, i);
    if (is_flip && is_outside(self, target) && add_to(&self->values[target], &conditions)) return;
    enter(self, target);
    enter_dependents(self, target, controls);
  }
  /* Controls may have entered. X and CX only change the frame, in which the values are written. */
  if (controls & self->outside && !find_conditions(self, op, &conditions)) return;
  size_t count = controls & self->outside ? (size_t)conditions.count : op->control_count;
  for (uint32_t i = 0; !(is_flip && count <= 1) && i < op->target_count; i++)
    enter_dependents(self, qv_wire_position(self->rewriter, op, i), UINT64_MAX);
  if (controls & self->outside)
    keep_under(self, *op, &conditions);
  else
    keep(self, *op);
}

static tracker *start_tracking(const qv_rewriter *rewriter) {
  const qv_planner *planner = rewriter->planner;
  tracker *self = QV_NEW(planner->scratch, tracker, 1);
  self->rewriter = rewriter;
  self->frame = qv_first_frame(rewriter);
  self->outside = QV_BIT(rewriter->count) - 1;
  const qv_preparation *preparation = &planner->program->preparation;
  for (uint32_t i = 0; i < preparation->qubit_count; i++)
    self->outside ^= QV_BIT(planner->positions[preparation->qubits[i]]);
  return self;
}

bool qv_resets_find_zeros(const qv_rewriter *rewriter, qv_wire_ops ops) {
  tracker *self = start_tracking(rewriter);
  for (size_t i = 0; i < ops.count; i++) {
    self->out.count = 0;
    if (ops.data[i].primitive != QV_PRIMITIVE_END) {
      follow(self, &ops.data[i]);
      continue;
    }
    int position = qv_wire_position(rewriter, &ops.data[i], 0);
    const implied *value = &self->values[position];
    if (!is_outside(self, position) || value->linear || value->term.count) return false;
  }
  return true;
}

/* Probabilities can take one qubit for several bits. */
static bool may_copy(const qv_planner *planner) {
  for (size_t i = 0; i < planner->wanted_count; i++)
    if (planner->wanted[i].kind != QV_RESULT_PROBS) return false;
  return true;
}

/* Says what became of each qubit that is still outside, or else lets it enter. */
static void settle(tracker *self, qv_planner *planner) {
  size_t count = planner->program->qubit_count;
  planner->qubit_values = qv_arena_copy(planner->scratch, planner->qubit_values, count, 1);
  bool copies = may_copy(planner);
  if (copies) planner->originals = QV_NEW(planner->scratch, uint32_t, count);
  for (uint64_t left = self->outside; left; left &= left - 1) {
    int position = __builtin_ctzll(left);
    uint32_t qubit = self->rewriter->qubits[position];
    qv_form wires = qv_form_on_wires(&self->frame, self->values[position].linear);
    bool is_linear = self->values[position].term.count == 0;
    if (is_linear && !(wires & ~QV_FORM_NOT))
      planner->qubit_values[qubit] = wires ? QV_QUBIT_ONE : QV_QUBIT_ZERO;
    else if (is_linear && copies && !(wires & (wires - 1)))
      planner->originals[qubit] = self->rewriter->qubits[__builtin_ctzll(wires)] + 1;
    else
      enter(self, position);
  }
}

size_t qv_drop_implied(const qv_rewriter *rewriter) {
  tracker *self = start_tracking(rewriter);
  qv_planner trial = *rewriter->planner;
  for (size_t i = 0; i < trial.wire_ops.count && self->outside; i++)
    follow(self, &trial.wire_ops.data[i]);
  size_t count = (size_t)rewriter->count;
  if (self->outside) {
    settle(self, &trial);
    trial.wire_ops = self->out;
    qv_enter_flipped_qubits(&trial);
    count = qv_plan_prune(&trial);
    self->out = trial.wire_ops;
  }
  /* Otherwise it has only moved gates, and given some of them more controls. */
  bool gains = count < (size_t)rewriter->count;
  qv_arena_free_block(trial.scratch, gains ? rewriter->planner->wire_ops.data : self->out.data);
  if (gains) *rewriter->planner = trial;
  return QV_MIN(count, (size_t)rewriter->count);
}
