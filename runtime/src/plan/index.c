/* How an op finds its coefficients from where its registers are. */
#include "plan/encoder.h"

#include <math.h>

qv_table_form qv_index_add_form(const qv_encoder *encoder, qv_index *index, qv_form form) {
  const qv_planner *planner = encoder->planner;
  uint64_t part = qv_vector_part(planner, form);
  qv_span_add(&index->forms, part);
  qv_table_form result = {qv_span_coordinates(&index->forms, part), 0};
  for (unsigned lane = 0; lane < QV_BIT(planner->plan->lane_qubits); lane++)
    result.lanes |= qv_parity(form & (lane | QV_FORM_NOT)) << lane;
  return result;
}

/* How a form differs among the lanes and registers of one set. */
static uint64_t variation(const qv_encoder *encoder, qv_form form) {
  uint64_t bits = qv_lane_part(encoder->planner, form);
  for (int i = 0; i < encoder->registers.rank; i++)
    bits =
        bits << 1 | qv_parity(qv_vector_part(encoder->planner, form) & encoder->registers.basis[i]);
  return bits;
}

void qv_index_start(const qv_encoder *encoder, const qv_frame_op *op, qv_index *out_index) {
  out_index->forms.rank = out_index->condition_count = out_index->test_count = 0;
  qv_span variations;
  variations.rank = 0;
  qv_form equations[QV_MAX_DIMENSIONS] = {0};
  /* Conditions are equations, so any may be added to another. Elimination leaves few that vary. */
  for (uint32_t i = 0; i < op->condition_count; i++) {
    qv_form equation = op->forms[i] ^ QV_FORM_NOT;
    uint64_t varies = variation(encoder, equation);
    if (qv_span_add(&variations, varies)) {
      equations[out_index->condition_count] = equation;
      out_index->conditions[out_index->condition_count++] =
          qv_index_add_form(encoder, out_index, op->forms[i]);
    } else {
      out_index->tests[out_index->test_count++] =
          equation ^ qv_combine(equations, qv_span_coordinates(&variations, varies));
    }
  }
}

uint64_t qv_index_entry(const qv_index *index, uint64_t vector) {
  uint64_t entry = 0;
  for (int i = 0; i < index->forms.rank; i++)
    entry |= (uint64_t)qv_parity(index->forms.basis[i] & vector) << i;
  return entry;
}

void qv_index_install(qv_encoder *encoder, const qv_index *index, qv_op *op) {
  uint64_t varying = 0, entries[QV_MAX_DIMENSIONS];
  for (int i = 0; i < encoder->direction_count; i++)
    varying |= entries[i] = qv_index_entry(index, encoder->directions[i]);
  if (varying) {
    op->shift = (uint8_t)encoder->selector_bits;
    op->mask = (uint32_t)varying;
    for (int i = 0; i < encoder->direction_count; i++)
      encoder->selectors[i] |= entries[i] << op->shift;
    encoder->selector_bits += index->forms.rank;
  }
  for (int t = 0; t < index->test_count; t++) {
    uint64_t bit = QV_BIT(encoder->selector_bits++);
    uint64_t part = qv_vector_part(encoder->planner, index->tests[t]);
    op->test_mask |= bit;
    if (index->tests[t] & QV_FORM_NOT) op->test_value |= bit;
    for (int i = 0; i < encoder->direction_count; i++)
      if (qv_parity(part & encoder->directions[i])) encoder->selectors[i] |= bit;
  }
}

qv_op *qv_encoder_add_op(qv_encoder *encoder, const qv_index *index, qv_slot *table, qv_slot idle,
                         double cost) {
  qv_op *op = &encoder->ops[encoder->op_count++];
  *op = (qv_op){.table = table};
  qv_index_install(encoder, index, op);
  size_t registers = (size_t)1 << encoder->registers.rank;
  for (size_t k = 0; k < registers; k++) {
    op->offsets[k] = (uint16_t)qv_index_entry(index, qv_combine(encoder->registers.basis, k));
    bool changes = !table || table[op->offsets[k]] != idle;
    for (uint32_t bits = op->mask; bits && !changes; bits = (bits - 1) & op->mask)
      changes = table[bits ^ op->offsets[k]] != idle;
    op->active |= (uint8_t)(changes << k);
  }
  for (size_t i = 0; table && i < QV_BIT(index->forms.rank); i++)
    table[i] = qv_slot_address(&encoder->slots, table[i]);
  encoder->operations +=
      ldexp(cost * __builtin_popcount(op->active) / (double)registers, -index->test_count);
  return op;
}
