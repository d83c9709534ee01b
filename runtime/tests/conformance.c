#include "conformance.h"

#include "helpers.h"
#include "program/request.h"

#include <math.h>
#include <stdlib.h>

size_t count_columns(const trial *t) {
  return test_columns(t->circuit) + (t->question ? t->question->cotangents : 0);
}

static void fill_rows(trial *t, bool shares_state, double *rows) {
  size_t columns = count_columns(t), own = test_columns(t->circuit);
  double norm = t->prepared_norm ? t->prepared_norm : 1;
  for (size_t i = 0; i < t->rows * columns; i++) {
    size_t row = i / columns, column = i % columns;
    if (column < TEST_PARAMETERS)
      rows[i] = t->table ? t->table[row * TEST_PARAMETERS + column] : test_uniform(&t->seed, -7, 7);
    else if (column >= own)
      rows[i] = test_uniform(&t->seed, -1, 1);
    else if (row > 0 && shares_state)
      rows[i] = rows[column];
    else
      rows[i] = norm * test_uniform(&t->seed, -2, 2) / sqrt((double)(own - TEST_PARAMETERS));
  }
}

/* A prepared state is one for all rows, or each row's own, and may straddle two tables. */
static table_set make_tables(trial *t) {
  size_t columns = count_columns(t), own = test_columns(t->circuit);
  table_set set = {.by_row = test_allocate(t->rows * columns, sizeof(double)),
                   .by_column = test_allocate(t->rows * columns, sizeof(double))};
  bool shares_state = test_random(&t->seed, 3) == 0, straddles = test_random(&t->seed, 5) == 0;
  fill_rows(t, shares_state, set.by_row);
  for (size_t i = 0; i < t->rows * columns; i++)
    set.by_column[i % columns * t->rows + i / columns] = set.by_row[i];
  size_t cuts[TEST_TABLES + 1] = {0, test_random(&t->seed, TEST_PARAMETERS + 1), TEST_PARAMETERS,
                                  own, columns};
  if (straddles) cuts[2] += test_random(&t->seed, own - TEST_PARAMETERS + 1);
  if (straddles && !shares_state) cuts[3] += (columns - own) / 2;
  for (size_t i = 0; i < TEST_TABLES; i++) {
    qv_table *table = &set.tables[i];
    *table =
        (qv_table){set.by_row + cuts[i], t->rows, cuts[i + 1] - cuts[i], (ptrdiff_t)columns, 1};
    if (test_random(&t->seed, 4) == 0)
      *table = (qv_table){set.by_column + cuts[i] * t->rows, t->rows, table->columns, 1,
                          (ptrdiff_t)t->rows};
  }
  if (shares_state) set.tables[2].row_stride = 0;
  return set;
}

void run_setup(const setup *s, qv_executable *executable, size_t first_row, unsigned char *out) {
  const question *q = s->trial->question;
  size_t rows = s->trial->rows - first_row;
  qv_table tables[TEST_TABLES];
  for (size_t i = 0; i < TEST_TABLES; i++) {
    tables[i] = s->inputs->tables[i];
    tables[i].data += (ptrdiff_t)first_row * tables[i].row_stride;
    tables[i].rows = rows;
  }
  qv_slice slices[TEST_MAX_RESULTS];
  size_t first = question_first_result(q);
  for (size_t i = first; i < q->result_count; i++) {
    slices[i] = (qv_slice){out, rows, q->results[i].columns, (ptrdiff_t)s->stride};
    out += q->results[i].columns * s->element_size;
  }
  CHECK_OK(
      qv_executable_run(executable, tables, TEST_TABLES, slices + first, q->result_count - first));
}

/* By the sum of all errors in a result, as single entries of a large state are tiny. */
static void compare_row(const setup *s, size_t row, const unsigned char *out) {
  const question *q = s->trial->question;
  bool is_f64 = s->precision == QV_PRECISION_F64;
  double f32 = s->trial->f32_tolerance ? s->trial->f32_tolerance : 2e-5;
  for (size_t r = question_first_result(q), i = 0; r < q->result_count; r++) {
    double error = 0;
    for (size_t end = i + q->results[r].columns; i < end; i++)
      error += fabs(s->expected[row * q->columns + i] -
                    (is_f64 ? ((const double *)out)[i] : ((const float *)out)[i]));
    /* The reference's derivatives are differences, which lose two digits. */
    double f64 = r + q->derivative_count < q->result_count ? 1e-11 : 1e-9;
    CHECK(error <= (is_f64 ? f64 : f32) * s->scales[row * q->result_count + r],
          "%s, %zu-byte reals, %u qubits, row %zu, result %zu of kind %d: off by %g", s->label,
          s->element_size, s->trial->circuit->qubit_count, row, r, (int)q->results[r].kind, error);
  }
}

void compare_with_reference(const setup *s, const unsigned char *out) {
  size_t row_bytes = s->stride * s->element_size;
  for (size_t row = 0; row <= s->trial->rows; row++, out += row_bytes) {
    if (row < s->trial->rows) compare_row(s, row, out);
    size_t columns = row < s->trial->rows ? s->trial->question->columns : 0;
    for (size_t i = columns * s->element_size; i < row_bytes; i++)
      CHECK(out[i] == TEST_GUARD, "%s wrote outside row %zu", s->label, row);
  }
}

void check_conformance(trial t) {
  if (!device_takes(&t)) return;
  table_set inputs = make_tables(&t);
  qv_program *program = test_program(t.circuit);
  question probs;
  if (!t.question) question_of_probs(&probs, &t.seed, program, t.random_request);
  const question *q = t.question = t.question ? t.question : &probs;
  double *expected = test_allocate(t.rows * q->columns, sizeof *expected);
  double *scales = test_allocate(t.rows * q->result_count, sizeof *scales);
  for (size_t row = 0; row < t.rows; row++)
    question_answer(q, t.circuit, inputs.by_row + row * count_columns(&t),
                    expected + row * q->columns, scales + row * q->result_count);

  size_t stride = q->columns + test_random(&t.seed, 3);
  qv_request *request = question_request(q, program);
  CHECK_OK(qv_request_set_method(request, t.by_tensors ? QV_METHOD_TENSOR : QV_METHOD_STATEVECTOR));
  request->approach.max_width = t.slice_width;
  for (qv_precision precision = QV_PRECISION_F64; precision <= QV_PRECISION_F32; precision++) {
    CHECK_OK(qv_request_set_precision(request, precision));
    check_on_device((setup){&t, program, request, &inputs, expected, scales, NULL, precision,
                            stride,
                            precision == QV_PRECISION_F64 ? sizeof(double) : sizeof(float)});
  }
  qv_request_destroy(request);
  free(expected);
  free(scales);
  free(inputs.by_row);
  free(inputs.by_column);
  qv_program_destroy(program);
}
