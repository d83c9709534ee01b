/* The gate table, and what a program accepts. */
#include "program/program.h"
#include "reference.h"
#include "support.h"

#include <math.h>
#include <string.h>

static const double angles[3] = {0.9, -0.5, 1.3};

static size_t matrix_of(qv_gate_kind kind, const double *operands, double complex *out) {
  CHECK_OK(qv_gate_matrix(kind, operands, (double *)out));
  return (size_t)1 << qv_gate_describe(kind)->target_count;
}

static void multiply(size_t size, const double complex *a, const double complex *b,
                     double complex *out) {
  for (size_t i = 0; i < size * size; i++) {
    out[i] = 0;
    for (size_t k = 0; k < size; k++) out[i] += a[i / size * size + k] * b[k * size + i % size];
  }
}

static bool are_equal(size_t size, const double complex *a, const double complex *b) {
  double error = 0;
  for (size_t i = 0; i < size * size; i++) error += cabs(a[i] - b[i]);
  return error < 1e-13;
}

static bool commutes_with(qv_gate_kind kind, size_t target, qv_gate_kind pauli) {
  double complex gate[16], small[4], wide[16], left[16], right[16];
  size_t size = matrix_of(kind, angles, gate), others = ~((size_t)1 << target);
  reference_matrix(pauli, angles, small);
  for (size_t i = 0; i < size; i++)
    for (size_t j = 0; j < size; j++)
      wide[i * size + j] = (i ^ j) & others ? 0 : small[2 * (i >> target & 1) + (j >> target & 1)];
  multiply(size, gate, wide, left);
  multiply(size, wide, gate, right);
  return are_equal(size, left, right);
}

START_TEST(each_gate_has_its_textbook_matrix_and_its_name) {
  double complex actual[16], expected[16];
  size_t size = matrix_of(_i, angles, actual);
  reference_matrix(_i, angles, expected);
  ck_assert(are_equal(size, actual, expected));
  qv_gate_kind found;
  const char *name = qv_gate_describe(_i)->name;
  ck_assert(qv_gate_find(name, strlen(name), &found));
  ck_assert_int_eq(found, _i);
}
END_TEST

START_TEST(each_gate_has_the_traits_inverse_and_axes_that_the_table_claims) {
  const qv_gate_info *info = qv_gate_describe(_i);
  double complex gate[16], other[16], product[16], identity[16] = {0};
  size_t size = matrix_of(_i, angles, gate);
  for (size_t i = 0; i < size; i++) identity[i * size + i] = 1;
  matrix_of(info->inverse, (double[]){-angles[0], -angles[2], -angles[1]}, other);
  multiply(size, gate, other, product);
  ck_assert(are_equal(size, product, identity));

  matrix_of(_i, (double[]){2 * angles[0], angles[1], angles[2]}, other);
  multiply(size, gate, gate, product);
  ck_assert(are_equal(size, product, other) == !!(info->traits & QV_GATE_IS_ADDITIVE) ||
            info->operand_count == 0);

  bool diagonal = true;
  for (size_t t = 0; t < info->target_count; t++) {
    ck_assert(commutes_with(_i, t, QV_GATE_X) == (info->axes[t] == 'x'));
    ck_assert(commutes_with(_i, t, QV_GATE_Y) == (info->axes[t] == 'y'));
    ck_assert(commutes_with(_i, t, QV_GATE_Z) == (info->axes[t] == 'z'));
    diagonal = diagonal && info->axes[t] == 'z';
  }
  ck_assert(diagonal == !!(info->traits & QV_GATE_IS_DIAGONAL));
  if (size == 4) {
    matrix_of(QV_GATE_SWAP, NULL, identity);
    multiply(size, gate, identity, product);
    multiply(size, identity, gate, other);
    ck_assert(are_equal(size, product, other) == !!(info->traits & QV_GATE_IS_SYMMETRIC));
  }
}
END_TEST

START_TEST(unknown_gates_and_operators_are_refused) {
  qv_gate_kind kind;
  double matrix[8];
  ck_assert(!qv_gate_find("rxy", 3, &kind));
  ck_assert(qv_gate_find("rxy", 2, &kind) && kind == QV_GATE_RX);
  ck_assert_ptr_null(qv_gate_describe(QV_GATE_KIND_COUNT));
  CHECK_FAILS(qv_gate_matrix(QV_GATE_MATRIX, angles, matrix), QV_CODE_INVALID_ARGUMENT, "no fixed");
  CHECK_FAILS(qv_gate_matrix(QV_GATE_RX, NULL, matrix), QV_CODE_INVALID_ARGUMENT, "angles");
  ck_assert_int_eq(qv_operator_arity(QV_OPERATOR_COUNT), 0);
  ck_assert(isnan(qv_operator_evaluate(QV_OPERATOR_COUNT, 1, 1)));
}
END_TEST

START_TEST(operators_compute_what_they_are_named_for) {
  const double a = -0.75, b = 2;
  const double expected[QV_OPERATOR_COUNT] = {
      1.25,   -2.75,  -1.5,    -0.375,  0.5625,  -0.75, atan2(a, b), 0.75,   -0.75, 2,
      0.75,   0.75,   -1,      -1,      0,       0,     NAN,         exp(a), NAN,   sin(a),
      cos(a), tan(a), asin(a), acos(a), atan(a), 1,     0,           a};
  for (int op = 0; op < QV_OPERATOR_COUNT; op++) {
    double result = qv_operator_evaluate(op, a, b);
    ck_assert_msg(isnan(expected[op]) ? isnan(result) : fabs(result - expected[op]) < 1e-15,
                  "operator %d gives %g", op, result);
  }
  ck_assert(qv_operator_evaluate(QV_OPERATOR_SQRT, 9, 0) == 3);
  ck_assert(qv_operator_evaluate(QV_OPERATOR_LOG, 1, 0) == 0);
  ck_assert(qv_operator_evaluate(QV_OPERATOR_SIGN, 0, 0) == 0);
  ck_assert(qv_operator_evaluate(QV_OPERATOR_LESS, NAN, 1) == 0);
  ck_assert(qv_operator_evaluate(QV_OPERATOR_EQUAL, 0.0, -0.0) == 1);
  ck_assert(qv_operator_evaluate(QV_OPERATOR_KEEP, NAN, 0) == 0);
  ck_assert(isnan(qv_operator_evaluate(QV_OPERATOR_MIN, NAN, 1)));
  ck_assert(isnan(qv_operator_evaluate(QV_OPERATOR_MAX, 1, NAN)));
}
END_TEST

START_TEST(a_bad_addition_names_its_cause_and_changes_nothing) {
  const qv_code invalid = QV_CODE_INVALID_ARGUMENT;
  const qv_location nowhere = {0};
  qv_program *program;
  CHECK_FAILS(qv_program_create(UINT32_MAX, 0, 0, &program), invalid, "too many");
  CHECK_OK(qv_program_create(3, 1, 1, &program));
  qv_value one = test_constant(program, 1), value;
  CHECK_FAILS(qv_program_add_parameter(program, 1, &value), invalid, "no parameter 1");
  CHECK_FAILS(qv_program_add_operation(program, QV_OPERATOR_ADD, one, 7, &value), invalid,
              "value 7");
  CHECK_FAILS(qv_program_add_operation(program, QV_OPERATOR_COUNT, one, one, &value), invalid,
              "no operator");
  CHECK_FAILS(test_rotate(program, QV_GATE_RX, 3, one, nowhere), invalid, "no qubit 3");
  CHECK_FAILS(test_rotate(program, QV_GATE_RX, 0, 9, nowhere), invalid, "value 9");
  CHECK_FAILS(test_rotate(program, QV_GATE_U, 0, one, nowhere), invalid, "3 operand");
  CHECK_FAILS(test_rotate(program, QV_GATE_RXX, 0, one, nowhere), invalid, "2 target");
  CHECK_FAILS(test_rotate(program, QV_GATE_KIND_COUNT, 0, one, nowhere), invalid, "no gate kind");
  CHECK_FAILS(qv_program_add_gate(program, NULL), invalid, "gate is NULL");
  CHECK_FAILS(qv_program_add_measure(program, 0, 1), invalid, "no bit 1");

  qv_gate gate = {.kind = QV_GATE_X, .target_count = 1};
  CHECK_FAILS(qv_program_add_gate(program, &gate), invalid, "NULL but not empty");
  gate.targets = (uint32_t[]){1};
  gate.controls = (qv_control[]){{0, false}, {1, true}};
  gate.control_count = 2;
  CHECK_FAILS(qv_program_add_gate(program, &gate), invalid, "qubit 1 is used twice");
  ck_assert_uint_eq(qv_program_gate_count(program), 0);
  gate.control_count = 1;
  CHECK_OK(qv_program_add_gate(program, &gate));

  gate.kind = QV_GATE_MATRIX;
  gate.operands = (qv_value[]){one, one, one, one, one, one, one, one};
  gate.operand_count = 8;
  CHECK_FAILS(qv_program_add_gate(program, &gate), invalid, "not unitary");
  ck_assert_uint_eq(qv_program_gate_count(program), 1);
  qv_program_destroy(program);
}
END_TEST

START_TEST(a_constant_angle_that_is_not_finite_is_located) {
  qv_program *program;
  CHECK_OK(qv_program_create(1, 0, 0, &program));
  qv_value angle = test_operation(program, QV_OPERATOR_LOG, test_constant(program, 0), 0);
  qv_status status = test_rotate(program, QV_GATE_RZ, 0, angle, (qv_location){"a.qasm", 4, 2});
  qv_program_destroy(program);
  ck_assert_str_eq(qv_status_location(status).file, "a.qasm");
  ck_assert_uint_eq(qv_status_location(status).line, 4);
  ck_assert_int_eq(qv_status_row(status), -1);
  CHECK_FAILS(status, QV_CODE_NON_FINITE, "an angle of 'rz' is infinite");
}
END_TEST

START_TEST(a_bit_keeps_its_last_measurement) {
  qv_program *program;
  CHECK_OK(qv_program_create(3, 2, 0, &program));
  CHECK_OK(qv_program_add_measure(program, 0, 1));
  CHECK_OK(qv_program_add_measure(program, 2, 1));
  ck_assert_int_eq(qv_program_bit_source(program, 0), -1);
  ck_assert_int_eq(qv_program_bit_source(program, 1), 2);
  qv_program_destroy(program);
}
END_TEST

START_TEST(a_reset_is_dynamic_only_once_its_qubit_is_in_use) {
  qv_program *program, *copy;
  CHECK_OK(qv_program_create(2, 0, 0, &program));
  CHECK_OK(qv_program_add_reset(program, 0, (qv_location){0}));
  CHECK_OK(test_rotate(program, QV_GATE_RX, 0, test_constant(program, 1), (qv_location){0}));
  ck_assert(!program->is_dynamic);
  for (uint32_t prepared = 0; prepared < 2; prepared++) {
    CHECK_OK(qv_program_copy_with_state(program, &prepared, 1, &copy));
    ck_assert_int_eq(copy->is_dynamic, prepared == 0);
    CHECK_OK(qv_program_add_reset(copy, 0, (qv_location){0}));
    ck_assert(copy->is_dynamic);
    qv_program_destroy(copy);
  }
  qv_program_destroy(program);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, a_reset_is_dynamic_only_once_its_qubit_is_in_use);
  tcase_add_loop_test(tests, each_gate_has_its_textbook_matrix_and_its_name, 0, QV_GATE_MATRIX);
  tcase_add_loop_test(tests, each_gate_has_the_traits_inverse_and_axes_that_the_table_claims, 0,
                      QV_GATE_MATRIX);
  tcase_add_test(tests, unknown_gates_and_operators_are_refused);
  tcase_add_test(tests, operators_compute_what_they_are_named_for);
  tcase_add_test(tests, a_bad_addition_names_its_cause_and_changes_nothing);
  tcase_add_test(tests, a_constant_angle_that_is_not_finite_is_located);
  tcase_add_test(tests, a_bit_keeps_its_last_measurement);
}
