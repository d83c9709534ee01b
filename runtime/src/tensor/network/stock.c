#include "tensor/network/stock.h"

#include "program/gate_table.h"

uint32_t qv_stock_add_factor(qv_stock *stock, qv_arena *arena, qv_memo *memo, qv_factor factor) {
  uint32_t kind = (uint32_t)factor.kind << 3 | factor.is_difference << 2 | factor.is_prepared << 1;
  qv_digest key = qv_digest_of(kind, factor.target_count << 8 | factor.control_count,
                               factor.diagonal, factor.negated, 0, 0);
  for (uint32_t i = 0; i < factor.operand_count; i++)
    key = qv_digest_extend(key, factor.operands[i]);
  uint32_t *number = qv_memo_find(memo, key);
  if (*number != QV_MEMO_NONE) return *number;

  factor.operands =
      qv_arena_copy(arena, factor.operands, factor.operand_count, sizeof *factor.operands);
  factor.first_pattern = QV_MEMO_NONE;
  factor.slot_count = 2 * factor.target_count - (uint32_t)__builtin_popcount(factor.diagonal) +
                      factor.control_count;
  if (!factor.is_prepared)
    stock->matrix_reals = QV_MAX(stock->matrix_reals, (size_t)2 << 2 * factor.target_count);
  QV_PUSH(arena, stock->factors, factor);
  return *number = (uint32_t)stock->factors.count - 1;
}

/* RZZ is, and so is a phase where all of its qubits are 1, such as CZ. */
static bool is_symmetric(const qv_factor *factor) {
  if (factor->is_prepared || factor->is_difference || factor->negated) return false;
  uint32_t traits = qv_gate_describe(factor->kind)->traits;
  if (!(traits & QV_GATE_IS_DIAGONAL)) return false;
  const qv_gate_step *steps = qv_gate_steps(factor->kind);
  return steps[1].primitive == QV_PRIMITIVE_END ||
         (traits & QV_GATE_IS_SYMMETRIC && factor->control_count == 0);
}

uint32_t qv_stock_add_pattern(qv_stock *stock, qv_arena *arena, qv_memo *memo, qv_pattern pattern) {
  uint32_t *number = qv_memo_find(memo, qv_digest_of(pattern.is_conjugate ? 3 : 1, pattern.factor,
                                                     pattern.fixed, pattern.ones, 0, 0));
  if (*number != QV_MEMO_NONE) return *number;
  qv_factor *factor = &stock->factors.data[pattern.factor];
  pattern.is_symmetric = is_symmetric(factor);
  pattern.first_entry = stock->entry_counts[factor->varies];
  stock->entry_counts[factor->varies] +=
      (size_t)1 << (factor->slot_count - (uint32_t)__builtin_popcount(pattern.fixed));
  pattern.next = factor->first_pattern;
  factor->first_pattern = (uint32_t)stock->patterns.count;
  QV_PUSH(arena, stock->patterns, pattern);
  return *number = factor->first_pattern;
}
