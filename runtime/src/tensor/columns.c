/* Adds the summands of each row, in f64 and in the plan's order. */
#include "tensor/runner.h"

#include <math.h>
#include <string.h>

/* A value, and how far compression may have moved it. */
typedef struct estimate {
  double value, error;
} estimate;

static estimate times(estimate a, estimate b) {
  return (estimate){a.value * b.value,
                    fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error};
}

/* These two return the error that they add to a column. */

static double add_number(const qv_tensor_chunk *chunk, const qv_summand *summand, size_t row,
                         double *out) {
  const qv_tensor_plan *plan = chunk->runner->plan;
  estimate product = {summand->weight.factor, 0};
  if (summand->weight.value != QV_NO_VALUE)
    product.value *=
        chunk->runner->values.data[row * plan->base.value_count + summand->weight.value];
  if (summand->contractions[0] == QV_NO_CONTRACTION && !plan->has_constant_terms) return 0;
  for (size_t i = 0; i < 2 && summand->contractions[i] != QV_NO_CONTRACTION; i++) {
    const double *answer = qv_answer_at(chunk, summand->contractions[i], row);
    product = times(product, (estimate){answer[0], answer[2]});
  }
  *out += product.value;
  return product.error;
}

static double add_table(const qv_tensor_chunk *chunk, const qv_summand *summand, size_t row,
                        double *out) {
  uint32_t bits = chunk->runner->plan->contractions[summand->contractions[0]].output_count;
  const double *answer = qv_answer_at(chunk, summand->contractions[0], row);
  double error = answer[(size_t)2 << bits], largest = 0;
  for (size_t i = 1, column = 0;; i++, answer += 2) {
    double square = answer[0] * answer[0] + answer[1] * answer[1];
    largest = QV_MAX(largest, square);
    out[column] = summand->kind == QV_SUMMAND_SQUARE ? square : answer[0];
    if (summand->kind == QV_SUMMAND_COMPLEX) out[column + 1] = answer[1];
    if (i >> bits) break;
    int carry = __builtin_ctzll(i);
    column += summand->strides[carry];
    while (carry--) column -= summand->strides[carry];
  }
  estimate magnitude = {sqrt(largest), error};
  return summand->kind == QV_SUMMAND_SQUARE ? times(magnitude, magnitude).error : error;
}

/* Only errors make these negative, unless a prepared state's norm is above 1. */
static void clamp(const qv_tensor_plan *plan, double *columns) {
  for (size_t i = 0; i < plan->base.result_count; columns += plan->base.results[i++].columns) {
    qv_result_kind kind = plan->base.results[i].kind;
    if (kind != QV_RESULT_PROBS && (kind != QV_RESULT_VARIANCE || plan->base.source)) continue;
    for (size_t j = 0; j < plan->base.results[i].columns; j++)
      if (columns[j] < 0) columns[j] = 0;
  }
}

void qv_tensor_add_up(const qv_tensor_chunk *chunk) {
  qv_tensor_runner *runner = chunk->runner;
  const qv_tensor_plan *plan = runner->plan;
  double worst = runner->executable->error_estimate;
  memset(runner->columns.data, 0, chunk->rows * plan->base.columns * sizeof(double));
  for (size_t row = 0; row < chunk->rows; row++) {
    double *columns = runner->columns.data + row * plan->base.columns, error = 0;
    for (size_t i = 0; i < plan->summands.count; i++) {
      const qv_summand *summand = &plan->summands.data[i];
      if (i > 0 && summand->column != summand[-1].column) error = 0;
      bool is_number = summand->kind == QV_SUMMAND_REAL && !summand->strides;
      error += (is_number ? add_number : add_table)(chunk, summand, row, columns + summand->column);
      worst = QV_MAX(worst, error);
    }
    if (!plan->is_part) clamp(plan, columns);
  }
  runner->executable->error_estimate = worst;
}
