/* From a request's results to networks, and to the sums of their answers. */
#include "base/error.h"
#include "tensor/planner.h"

#define NONE QV_NO_CONTRACTION

typedef QV_ARRAY(qv_loom_op) op_list;

typedef struct term {
  qv_loom_op *ops;
  size_t op_count;
  qv_scaled weight;
  uint32_t contraction;
  bool is_zero;
  QV_ARRAY(uint32_t) roots; /* of a variance: the qubits that its cone starts from */
} term;

/* Summands that differ only by a constant factor become one. */
static void add_number(qv_tensor_planner *planner, size_t column, uint32_t first, uint32_t second,
                       qv_scaled weight) {
  qv_tensor_plan *plan = planner->plan;
  uint32_t low = QV_MIN(first, second), high = QV_MAX(first, second);
  uint32_t *number =
      qv_memo_find(&planner->summands, qv_digest_of(0, low, high, weight.value, (double)column, 0));
  if (*number != QV_MEMO_NONE) {
    plan->summands.data[*number].weight.factor += weight.factor;
    return;
  }
  *number = (uint32_t)plan->summands.count;
  QV_PUSH(&plan->base.arena, plan->summands,
          (qv_summand){QV_SUMMAND_REAL, {low, high}, weight, .column = column});
}

/* The expectation value of the product of the term's ops. */
static qv_status weave_term(qv_tensor_planner *planner, term *t) {
  qv_loom *loom = &planner->loom;
  t->contraction = NONE;
  qv_loom_reset(loom);
  for (const qv_loom_op *op = t->ops; op < t->ops + t->op_count; op++)
    for (uint32_t i = 0; i < op->target_count; i++)
      qv_loom_observe(loom, op->targets[i], op->axes[i]);
  qv_loom_find_cone(loom);
  qv_loom_weave(loom);
  t->is_zero = !qv_loom_close(loom, t->ops, t->op_count);
  if (t->is_zero || loom->leaves.count == 0) return qv_check_effort(planner);
  return qv_catalogue_add(planner, NULL, 0, &t->contraction);
}

static qv_status read_term(qv_tensor_planner *planner, const qv_observable_term *source,
                           term *out) {
  out->op_count = qv_loom_read_term(&planner->loom, source, &out->ops);
  out->weight = qv_loom_read_real(&planner->loom, source->coefficient);
  return weave_term(planner, out);
}

static qv_status add_expval(qv_tensor_planner *planner, qv_observable observable, size_t column) {
  for (size_t i = 0; i < observable.term_count; i++) {
    term t = {0};
    QV_TRY(read_term(planner, &observable.terms[i], &t));
    if (!t.is_zero) add_number(planner, column, t.contraction, NONE, t.weight);
  }
  return QV_OK;
}

static qv_status add_covariance(qv_tensor_planner *planner, const term *a, const term *b,
                                size_t column, op_list *room) {
  room->count = 0;
  for (size_t i = 0; i < a->op_count + b->op_count; i++)
    QV_PUSH(&planner->scratch, *room, i < a->op_count ? a->ops[i] : b->ops[i - a->op_count]);
  term product = {.ops = room->data, .op_count = room->count};
  QV_TRY(weave_term(planner, &product));
  qv_scaled weight = qv_scaled_product(&planner->base, a->weight, b->weight);
  if (a != b) weight.factor *= 2;
  if (!product.is_zero) add_number(planner, column, product.contraction, NONE, weight);
  weight.factor = -weight.factor;
  if (!a->is_zero && !b->is_zero)
    add_number(planner, column, a->contraction, b->contraction, weight);
  return QV_OK;
}

/* Terms whose cones start from different qubits of a product state are independent. */
static qv_status add_variance(qv_tensor_planner *planner, qv_observable observable, size_t column) {
  qv_loom *loom = &planner->loom;
  term *terms = QV_NEW(&planner->scratch, term, observable.term_count);
  size_t *last_term = QV_NEW(&planner->scratch, size_t, planner->base.program->qubit_count);
  op_list room = {0};
  for (size_t i = 0; i < observable.term_count; i++) {
    QV_TRY(read_term(planner, &observable.terms[i], &terms[i]));
    for (size_t j = 0; j < loom->touched.count; j++) {
      uint32_t qubit = loom->touched.data[j];
      if (!loom->wires[qubit].axis) continue;
      QV_PUSH(&planner->scratch, terms[i].roots, qubit);
      last_term[qubit] = i + 1;
    }
    for (const term *other = terms; other <= &terms[i]; other++) {
      bool meets = qv_is_prepared(&planner->base);
      for (size_t j = 0; j < other->roots.count && !meets; j++)
        meets = last_term[other->roots.data[j]] == i + 1;
      loom->effort += 1e-9 * (double)other->roots.count;
      if (meets) QV_TRY(add_covariance(planner, &terms[i], other, column, &room));
    }
  }
  return QV_OK;
}

/* Leaves the loom with a network whose open indices are those of the wanted qubits. */
static qv_summand_kind weave_outcomes(qv_tensor_planner *planner, const qv_requested *wanted) {
  qv_loom *loom = &planner->loom;
  qv_loom_reset(loom);
  for (size_t i = 0; i < wanted->qubit_count; i++)
    if (wanted->kind == QV_RESULT_STATE)
      qv_loom_touch(loom, wanted->qubits[i]);
    else
      qv_loom_observe(loom, wanted->qubits[i], 'z');
  size_t measured = loom->touched.count;
  (wanted->kind == QV_RESULT_STATE ? qv_loom_take_all_gates : qv_loom_find_cone)(loom);
  qv_loom_weave(loom);
  if (wanted->kind == QV_RESULT_STATE) return QV_SUMMAND_COMPLEX;
  /* With nothing to trace out, the amplitudes are half the network. But squares have no parts. */
  bool traces = planner->plan->is_part;
  for (size_t i = measured; i < loom->touched.count; i++)
    traces |= !qv_slot_is_fixed(loom->wires[loom->touched.data[i]].slot);
  return traces && qv_loom_close(loom, NULL, 0) ? QV_SUMMAND_REAL : QV_SUMMAND_SQUARE;
}

static qv_status add_table(qv_tensor_planner *planner, const qv_requested *wanted,
                           qv_summand summand) {
  qv_tensor_plan *plan = planner->plan;
  uint32_t outputs[QV_MAX_DIMENSIONS], count = 0;
  size_t *strides = QV_NEW(&plan->base.arena, size_t, wanted->qubit_count);
  for (size_t bit = 0; bit < wanted->qubit_count; bit++) {
    uint32_t slot = planner->loom.wires[qv_column_qubit(&planner->base, wanted, bit)].slot, i = 0;
    size_t stride = (size_t)(summand.kind == QV_SUMMAND_COMPLEX ? 2 : 1) << bit;
    if (slot == QV_SLOT_ONE) summand.column += stride;
    if (qv_slot_is_fixed(slot)) continue;
    /* A qubit may be measured into several bits. */
    while (i < count && outputs[i] != slot) i++;
    if (i == count) outputs[count++] = slot;
    strides[i] += stride;
  }
  summand.strides = strides;
  QV_TRY(qv_catalogue_add(planner, outputs, count, &summand.contractions[0]));
  QV_PUSH(&plan->base.arena, plan->summands, summand);
  return QV_OK;
}

/* Fixes the wanted qubits' indices, or with NULL opens them again. False if it cannot occur. */
static bool fix_outcome(qv_loom *loom, const qv_requested *wanted, const bool *bits) {
  for (size_t i = 0; i < wanted->qubit_count; i++) {
    uint32_t slot = loom->wires[wanted->qubits[i]].slot;
    uint32_t *meaning = qv_slot_is_fixed(slot) ? &slot : &loom->meanings.data[slot];
    uint32_t value = !bits ? slot : bits[i] ? QV_SLOT_ONE : QV_SLOT_ZERO;
    if (bits && qv_slot_is_fixed(*meaning) && *meaning != value) return false;
    *meaning = value;
  }
  return true;
}

static qv_status add_picks(qv_tensor_planner *planner, const qv_requested *wanted,
                           qv_summand summand) {
  const qv_request *request = planner->base.request;
  const bool no_bit = false;
  for (size_t i = 0; i < request->outcome_count; i++) {
    size_t width = request->outcome_width;
    if (fix_outcome(&planner->loom, wanted,
                    width ? request->outcome_bits.data + i * width : &no_bit)) {
      QV_TRY(qv_catalogue_add(planner, NULL, 0, &summand.contractions[0]));
      QV_PUSH(&planner->plan->base.arena, planner->plan->summands, summand);
    }
    fix_outcome(&planner->loom, wanted, NULL);
    summand.column += summand.kind == QV_SUMMAND_COMPLEX ? 2 : 1;
  }
  return QV_OK;
}

static qv_status add_result(qv_tensor_planner *planner, const qv_requested *wanted, size_t column) {
  if (wanted->kind == QV_RESULT_EXPVAL) return add_expval(planner, wanted->observable, column);
  if (wanted->kind == QV_RESULT_VARIANCE) return add_variance(planner, wanted->observable, column);
  qv_summand summand = {
      weave_outcomes(planner, wanted), {NONE, NONE}, {QV_NO_VALUE, 1}, .column = column};
  return (qv_picks_outcomes(&planner->base) ? add_picks : add_table)(planner, wanted, summand);
}

qv_status qv_plan_summands(qv_tensor_planner *planner) {
  const qv_planner *base = &planner->base;
  for (size_t i = 0, column = 0; i < base->wanted_count; column += base->results[i++].columns)
    QV_TRY(add_result(planner, &base->wanted[i], column));
  return QV_OK;
}
