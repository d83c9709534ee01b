#include "tests/harness.h"

#include "passes/pipeline.h"
#include "qvmap/qvmap.h"

#include <check.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void record(void *user, const qv_diagnostic *diagnostic) {
  outcome *result = user;
  if (diagnostic->severity == QV_SEVERITY_WARNING) result->warnings++;
  if (diagnostic->severity != QV_SEVERITY_ERROR) return;
  (void)snprintf(result->error, sizeof result->error, "%s", diagnostic->message);
  result->line = diagnostic->location.line;
  result->column = diagnostic->location.column;
}

outcome compile_with(const char *text, size_t length, qv_qasm_options options) {
  outcome result = {0};
  MlirContext context = qv_dialect_context_create();
  MlirModule module = qv_qasm_import_with(context, "test.qasm", text, length,
                                          (qv_diagnostic_sink){record, &result}, options);
  ck_assert(mlirModuleIsNull(module) == (result.error[0] != 0));
  if (!mlirModuleIsNull(module)) {
    ck_assert(qv_pipeline_run_on_tensors(module));
    result.lowered = qv_lower(module, NULL);
    ck_assert_ptr_nonnull(result.lowered);
    mlirModuleDestroy(module);
  }
  mlirContextDestroy(context);
  return result;
}

outcome compile(const char *text) {
  return compile_with(text, strlen(text), qv_qasm_default_options());
}

static void require(qv_status status) {
  ck_assert_msg(status == QV_OK, "%s", qv_status_message(status));
}

static qv_status try_to_run(const char *text, const double *inputs, size_t rows,
                            double **out_probabilities, size_t *out_columns) {
  outcome compiled = compile(text);
  ck_assert_msg(compiled.lowered, "%u:%u: %s in\n%s", compiled.line, compiled.column,
                compiled.error, text);
  qv_context *context = NULL;
  qv_executable *executable = NULL;
  require(
      qv_context_create(&(qv_context_options){.device = QV_DEVICE_CPU, .threads = 1}, &context));
  require(qv_executable_create(context, compiled.lowered->program, NULL, &executable));
  size_t width = compiled.lowered->input_count,
         columns = qv_executable_describe(executable).columns;
  if (rows * columns == 0) abort();
  double *probabilities = calloc(rows * columns, sizeof *probabilities);
  qv_status status =
      qv_executable_probs(executable, (qv_table){inputs, rows, width, (ptrdiff_t)width, 1},
                          (qv_slice){probabilities, rows, columns, (ptrdiff_t)columns});
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_lowered_destroy(compiled.lowered);
  *out_columns = columns;
  *out_probabilities = probabilities;
  return status;
}

double *run(const char *text, const double *inputs, size_t rows, size_t *out_columns) {
  double *probabilities;
  require(try_to_run(text, inputs, rows, &probabilities, out_columns));
  return probabilities;
}

bool can_run(const char *text, const double *inputs) {
  double *probabilities;
  size_t columns;
  qv_status status = try_to_run(text, inputs, 1, &probabilities, &columns);
  bool has_run = status == QV_OK;
  qv_status_destroy(status);
  free(probabilities);
  return has_run;
}

/* An interferometer: one arm holds the uniform state, and the other the gate's column `column`. The
 * difference of its two outputs is the real part of that column, turned by `turn`. */
void measure_unitary(const char *preamble, const char *body, size_t qubits, double t, double k,
                     double complex *out_matrix) {
  static const char formals[] = "a, b, c, d, e", operands[] = "w[0], w[1], w[2], w[3], w[4]";
  char text[4096];
  (void)snprintf(text, sizeof text,
                 "OPENQASM 3; input uint column; input float turn; input float t; input float k; "
                 "input int n;\n"
                 "%s\n"
                 "gate tested %.*s { %s }\n"
                 "qubit arm; qubit[%zu] w;\n"
                 "h arm; negctrl @ h arm, w;\n"
                 "for int i in [0:sizeof(w) - 1] cry(pi * column[i]) arm, w[i];\n"
                 "ctrl @ tested arm, %.*s;\n"
                 "p(turn) arm; h arm;\n",
                 preamble, (int)(3 * qubits - 2), formals, body, qubits, (int)(6 * qubits - 2),
                 operands);
  size_t size = (size_t)1 << qubits, columns;
  double inputs[2 << MOST_QUBITS][5];
  for (size_t row = 0; row < 2 * size; row++)
    memcpy(inputs[row], (double[]){(double)(row >> 1), row & 1 ? -M_PI_2 : 0, t, k, round(k)},
           sizeof *inputs);
  double *probabilities = run(text, inputs[0], 2 * size, &columns);
  ck_assert_uint_eq(columns, 2 * size);
  memset(out_matrix, 0, size * size * sizeof *out_matrix);
  for (size_t at = 0; at < 2 * size * columns; at++) {
    size_t row = at / columns, column = at % columns;
    double share = sqrt((double)size) * (column & 1 ? -probabilities[at] : probabilities[at]);
    out_matrix[column / 2 * size + row / 2] += row & 1 ? I * share : share;
  }
  free(probabilities);
}

void assert_same_matrix(const char *what, size_t qubits, const double complex *actual,
                        const double complex *expected) {
  for (size_t i = 0; i < (size_t)1 << 2 * qubits; i++)
    if (!(cabs(actual[i] - expected[i]) < 1e-10))
      ck_abort_msg("'%s': entry %zu is %g%+gi, not %g%+gi", what, i, creal(actual[i]),
                   cimag(actual[i]), creal(expected[i]), cimag(expected[i]));
}
