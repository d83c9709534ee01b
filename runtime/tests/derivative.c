/* Derivatives in a question. The reference finds them by central differences of sixth order, so it
 * knows nothing of the adjoint method. */
#include "helpers.h"
#include "question.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t count_values(const question *q) {
  size_t values = 0;
  for (size_t i = 0; i < q->result_count - q->derivative_count; i++)
    values += q->results[i].columns;
  return values;
}

void question_differentiate(question *q, uint64_t *seed, const test_circuit *circuit,
                            qv_result_kind kind, bool by_all) {
  enum { FEW = 4 };
  size_t values = count_values(q), columns = test_columns(circuit);
  asked_result *r = &q->results[q->result_count++];
  *r = (asked_result){.kind = kind, .parameter_count = columns};
  if (!by_all) {
    r->parameters = test_allocate(columns, sizeof *r->parameters);
    for (uint32_t i = 0; i < columns; i++) r->parameters[i] = i;
    /* Half of the time, none of a prepared state's many columns. */
    test_shuffle(seed, r->parameters, test_random(seed, 2) ? columns : TEST_PARAMETERS);
    r->parameter_count = 1 + test_random(seed, FEW);
  }
  r->columns = r->parameter_count * (kind == QV_RESULT_VJP ? 1 : values);
  q->columns += r->columns;
  q->derivative_count++;
  q->cotangents = kind == QV_RESULT_VJP ? values : 0;
}

void question_omit_values(question *q) {
  q->omits_values = true;
  q->columns -= count_values(q);
}

/* A bound on how fast the results oscillate with a parameter, where the gates that share it pull
 * in random directions. */
static double find_rate(const test_circuit *circuit, uint32_t parameter) {
  double squares = 1;
  for (size_t i = 0; i < 3 * circuit->gate_count; i++) {
    test_angle angle = circuit->gates[i / 3].angles[i % 3];
    if (angle.parameter == parameter) squares += angle.factor * angle.factor;
  }
  return sqrt(squares);
}

static void differentiate(const question *q, const test_circuit *circuit, const double *row,
                          uint32_t parameter, double step, double *out_slopes) {
  static const double weights[] = {3.0 / 4, -3.0 / 20, 1.0 / 60};
  size_t values = count_values(q), columns = test_columns(circuit);
  double *moved = memcpy(test_allocate(columns, sizeof *row), row, columns * sizeof *row);
  double *answers = test_allocate(values, sizeof *answers), scales[TEST_MAX_RESULTS];
  memset(out_slopes, 0, values * sizeof *out_slopes);
  for (int i = -3; i <= 3; i++) {
    if (i == 0) continue;
    moved[parameter] = row[parameter] + i * step;
    memset(answers, 0, values * sizeof *answers);
    question_answer_values(q, circuit, moved, answers, scales);
    for (size_t v = 0; v < values; v++)
      out_slopes[v] += (i < 0 ? -1 : 1) * weights[abs(i) - 1] * answers[v] / step;
  }
  free(moved);
  free(answers);
}

/* Returns the sum, over the parameters, of how much faster than the values the result may change.
 */
static double answer_derivative(const question *q, const asked_result *r,
                                const test_circuit *circuit, const double *row, double *out) {
  size_t values = count_values(q), columns = test_columns(circuit);
  double *slopes = test_allocate(values, sizeof *slopes), norm = 0, rates = 0;
  for (size_t i = TEST_PARAMETERS; i < columns; i++) norm += row[i] * row[i];
  for (size_t j = 0; j < r->parameter_count; j++) {
    uint32_t parameter = r->parameters ? r->parameters[j] : (uint32_t)j;
    double rate = parameter < TEST_PARAMETERS ? find_rate(circuit, parameter) : 1 / sqrt(norm);
    differentiate(q, circuit, row, parameter, exp2(round(log2(0.003 / rate))), slopes);
    for (size_t v = 0; v < values; v++) {
      if (r->kind == QV_RESULT_VJP)
        out[j] += row[columns + v] * slopes[v];
      else
        out[v * r->parameter_count + j] = slopes[v];
    }
    rates += rate;
  }
  free(slopes);
  return rates;
}

void question_answer(const question *q, const test_circuit *circuit, const double *row, double *out,
                     double *out_scales) {
  size_t values = count_values(q), first = q->result_count - q->derivative_count;
  double *answers = test_allocate(values, sizeof *answers), scale = 0;
  question_answer_values(q, circuit, row, answers, out_scales);
  if (!q->omits_values) out = (double *)memcpy(out, answers, values * sizeof *out) + values;
  free(answers);
  for (size_t i = 0; i < first; i++) scale += out_scales[i];
  for (size_t i = first; i < q->result_count; out += q->results[i++].columns)
    out_scales[i] = scale * answer_derivative(q, &q->results[i], circuit, row, out) / 4;
}
