/* Calls of functions: circuits, products, and what is turned away. */
#include "function_harness.h"

#include <dlfcn.h>

/* The batch is on line 13. */
static const char sweep[] =
    CIRCUIT "func.func @sweep(%t: memref<?x1xf64>) -> memref<?x?xf64> {\n"
            "  %c0 = arith.constant 0 : index\n"
            "  %rows = memref.dim %t, %c0 : memref<?x1xf64>\n"
            "  %columns = \"qv.columns\"() {callee = @c} : () -> index\n"
            "  %r = memref.alloc(%rows, %columns) : memref<?x?xf64>\n"
            "  \"qv.batch\"(%t, %r) {callee = @c} : (memref<?x1xf64>, memref<?x?xf64>) -> ()\n"
            "  return %r : memref<?x?xf64>\n"
            "}\n";

START_TEST(a_batch_is_planned_once_and_writes_the_callers_buffer) {
  qv_function_info info = qv_function_describe(compile_function(sweep, _i, 0));
  ck_assert_str_eq(info.name, "sweep");
  ck_assert_int_eq(info.arguments[0].shape[0], -1);
  ck_assert_int_eq(info.arguments[0].shape[1], 1);
  double angles[] = {0.5, 1, 2};
  for (int64_t rows = 3; rows >= 0; rows--) {
    double probs[3][2] = {0};
    qv_view table = doubles(angles, rows, 1);
    qv_view result = doubles(probs, rows, 2);
    expect_success(call(1, &table, 1, &result));
    expect_counts(0, 0, 0, 0);
    ck_assert_uint_eq(report.counts.plans, rows == 3);
    for (int row = 0; row < 3; row++)
      ck_assert_double_eq_tol(probs[row][1], row < rows ? pow(sin(angles[row] / 2), 2) : 0, 1e-15);
  }
}
END_TEST

static bool refuse(void *user, double fraction) {
  (void)user;
  (void)fraction;
  return false;
}

START_TEST(a_failed_call_leaves_nothing_and_the_next_succeeds) {
  compile_function(sweep, _i, 0);
  double angles[] = {0.5, NAN};
  qv_view table = doubles(angles, 2, 1);
  qv_view result = {0};
  qv_status status = call(1, &table, 1, &result);
  ck_assert_int_eq(qv_status_row(status), 1);
  expect_failure(status, QV_CODE_NON_FINITE, 4, "");
  ck_assert_ptr_null(result.data);
  angles[1] = 0;
  expect_success(call(1, &table, 1, &result));
  ck_assert_double_eq(((double *)result.data)[2], 1);
  free(result.data);
}
END_TEST

START_TEST(arrays_that_do_not_suit_are_named) {
  compile_function(sweep, DIRECT, 0);
  double data[8] = {0};
  qv_view table = doubles(data, 2, 1);
  qv_view result = {0};
  qv_code bad = QV_CODE_INVALID_ARGUMENT;
  expect_failure(call(0, NULL, 1, &result), bad, 8, "'sweep' takes 1 argument, but got 0");
  expect_failure(call(1, &table, 0, NULL), bad, 8, "'sweep' has 1 result, but the call takes 0");
  qv_view wrong = doubles(data, 2, 3);
  expect_failure(call(1, &wrong, 1, &result), bad, 8,
                 "argument 1 of 'sweep' must be float64[?, 1], but is float64[2, 3]");
  wrong = table;
  wrong.dtype = QV_DTYPE_INT32;
  expect_failure(call(1, &wrong, 1, &result), bad, 8, "but is int32[2, 1]");
  wrong = table;
  wrong.strides[0] = 2;
  expect_failure(call(1, &wrong, 1, &result), bad, 8, "must be dense");
  wrong = doubles(NULL, 2, 1);
  expect_failure(call(1, &wrong, 1, &result), bad, 8, "has no data");
  wrong = doubles((char *)data + 1, 2, 1);
  expect_failure(call(1, &wrong, 1, &result), bad, 8, "must be aligned to 8 bytes");
  result = doubles(data + 1, 2, 2);
  expect_failure(call(1, &table, 1, &result), bad, 8, "result 1 of 'sweep' overlaps argument 1");
  result = doubles(data + 2, 3, 2);
  expect_failure(call(1, &table, 1, &result), bad, 14,
                 "came out as float64[2, 2], but its buffer is float64[3, 2]");
}
END_TEST

START_TEST(a_tape_checks_its_qubits_and_can_be_cancelled) {
  compile_function("func.func @f(%qubit: i64, %angle: f64) -> memref<4xf64> {\n"
                   "  %two = arith.constant 2 : i64\n"
                   "  %r = memref.alloc() : memref<4xf64>\n"
                   "  \"qv.tape_begin\"(%two) : (i64) -> ()\n"
                   "  \"qv.tape_gate\"(%qubit, %angle) {gate = \"ry\"} : (i64, f64) -> ()\n"
                   "  \"qv.tape_result\"() {kind = \"probs\"} : () -> ()\n"
                   "  \"qv.tape_run\"(%r) : (memref<4xf64>) -> ()\n"
                   "  return %r : memref<4xf64>\n"
                   "}\n",
                   _i, 0);
  int64_t qubit = 2;
  double angle = 1;
  double probs[4];
  qv_view arguments[] = {{.data = &qubit, .dtype = QV_DTYPE_INT64}, {.data = &angle}};
  qv_view result = doubles(probs, 4, -1);
  expect_failure(call(2, arguments, 1, &result), QV_CODE_INVALID_ARGUMENT, 5, "qubit 2");
  qubit = 1;
  expect_success(call(2, arguments, 1, &result));
  ck_assert_double_eq_tol(probs[2], pow(sin(0.5), 2), 1e-15);
  progress = refuse;
  expect_failure(call(2, arguments, 1, &result), QV_CODE_CANCELLED, 7, "cancelled");
}
END_TEST

static bool openblas_is_loaded(void) {
  return dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

START_TEST(openblas_is_loaded_by_the_first_product_and_held_to_the_threads) {
  compile_function("func.func @f(%a: memref<?x?xf64>, %c: memref<?x?xf64>) -> memref<?x?xf64> {\n"
                   "  linalg.matmul ins(%a, %a : memref<?x?xf64>, memref<?x?xf64>)\n"
                   "                outs(%c : memref<?x?xf64>)\n"
                   "  return %c : memref<?x?xf64>\n"
                   "}\n",
                   _i, 0);
  /* Without forking, an earlier test has loaded it. */
  ck_assert(!openblas_is_loaded() || _i != DIRECT);
  double a[] = {1, 2, 3, 4};
  double c[] = {1, 0, 0, 0};
  double product[4] = {0};
  qv_view arguments[] = {doubles(a, 2, 2), doubles(c, 2, 2)};
  qv_view result = doubles(product, 2, 2);
  expect_success(call(2, arguments, 1, &result));
  static const double expected[] = {8, 10, 15, 22};
  for (size_t i = 0; i < 4; i++) ck_assert_double_eq(product[i], expected[i]);
  ck_assert_uint_eq(report.blas_calls, 1);
  int (*threads)(void) =
      dlsym(dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD), "openblas_get_num_threads");
  ck_assert_int_eq(threads(), 1);
  arguments[0] = doubles(a, 2, 1);
  expect_failure(call(2, arguments, 1, &result), QV_CODE_INVALID_ARGUMENT, 2,
                 "the product of float64[2, 1] and float64[2, 1] into float64[2, 2]");
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("function");
  tcase_add_checked_fixture(tests, NULL, end_function);
  tcase_add_loop_test(tests, a_batch_is_planned_once_and_writes_the_callers_buffer, 0, WAY_COUNT);
  tcase_add_loop_test(tests, a_failed_call_leaves_nothing_and_the_next_succeeds, 0, WAY_COUNT);
  tcase_add_test(tests, arrays_that_do_not_suit_are_named);
  tcase_add_loop_test(tests, a_tape_checks_its_qubits_and_can_be_cancelled, 0, WAY_COUNT);
  tcase_add_loop_test(tests, openblas_is_loaded_by_the_first_product_and_held_to_the_threads, 0,
                      WAY_COUNT);
  add_memory_tests(tests);
  Suite *suite = suite_create("function");
  suite_add_tcase(suite, tests);
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed != 0;
}
