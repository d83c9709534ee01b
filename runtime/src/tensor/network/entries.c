/* Computes each factor's matrix once, and spreads it over the factor's patterns. */
#include "cpu/inputs.h"
#include "tensor/network/stock.h"

static void find_matrix(const qv_factor *factor, qv_row_source source) {
  double angles[3];
  double *operands = factor->kind == QV_GATE_MATRIX ? source.matrix : angles;
  for (uint32_t i = 0; i < factor->operand_count; i++)
    operands[i] = source.values[factor->operands[i]];
  if (factor->kind != QV_GATE_MATRIX)
    qv_status_destroy(qv_gate_matrix(factor->kind, angles, source.matrix));
}

/* `slots` has a bit for each. */
static void read_gate(const qv_factor *factor, const double *matrix, uint32_t slots, double *out) {
  size_t after = 0, before = 0;
  for (uint32_t i = 0; i < factor->target_count; i++, slots >>= 1) {
    after |= (size_t)(slots & 1) << i;
    slots >>= !(factor->diagonal >> i & 1);
    before |= (size_t)(slots & 1) << i;
  }
  out[0] = after == before;
  out[1] = 0;
  if ((slots ^ factor->negated) + 1 != 1U << factor->control_count) return;
  const double *entry = matrix + 2 * (after << factor->target_count | before);
  out[0] = factor->is_difference ? entry[0] - out[0] : entry[0];
  out[1] = entry[1];
}

static void fill(const qv_stock *stock, const qv_pattern *pattern, qv_row_source source,
                 double *out) {
  const qv_factor *factor = &stock->factors.data[pattern->factor];
  uint32_t open = (uint32_t)(QV_BIT(factor->slot_count) - 1) & ~pattern->fixed, slots = 0;
  do {
    size_t all = slots | pattern->ones;
    if (factor->is_prepared)
      for (size_t i = 0; i < 2; i++)
        out[i] = qv_inputs_read(source.inputs, source.row, stock->prepared_column + 2 * all + i);
    else
      read_gate(factor, source.matrix, (uint32_t)all, out);
    if (pattern->is_conjugate) out[1] = -out[1];
    out += 2;
  } while ((slots = (slots - open) & open));
}

void qv_stock_evaluate(const qv_stock *stock, qv_row_source source, double *out_entries) {
  for (size_t i = 0; i < stock->factors.count; i++) {
    const qv_factor *factor = &stock->factors.data[i];
    if (factor->varies != (source.inputs != NULL) || factor->first_pattern == QV_MEMO_NONE)
      continue;
    if (!factor->is_prepared) find_matrix(factor, source);
    for (uint32_t p = factor->first_pattern; p != QV_MEMO_NONE; p = stock->patterns.data[p].next)
      fill(stock, &stock->patterns.data[p], source,
           out_entries + 2 * stock->patterns.data[p].first_entry);
  }
}
