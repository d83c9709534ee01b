/* Where a call's arrays lie, and what it counts. */
#include "function_harness.h"

START_TEST(a_result_is_allocated_once_and_each_repeat_is_a_copy) {
  compile_function("func.func @f(%a: memref<16xf64>) -> (memref<2x8xf64>, memref<16xf64>,\n"
                   "                                     memref<16xf64>) {\n"
                   "  %r = memref.alloc() : memref<16xf64>\n"
                   "  memref.copy %a, %r : memref<16xf64> to memref<16xf64>\n"
                   "  %s = memref.expand_shape %r [[0, 1]] output_shape [2, 8]\n"
                   "       : memref<16xf64> into memref<2x8xf64>\n"
                   "  return %s, %r, %a : memref<2x8xf64>, memref<16xf64>, memref<16xf64>\n"
                   "}\n",
                   _i, 0);
  double data[16] = {[3] = 1, [15] = 2};
  qv_view argument = doubles(data, 16, -1);
  qv_view results[3] = {0};
  expect_success(call(1, &argument, 3, results));
  expect_counts(3, 3 * sizeof data, 3, 3 * sizeof data);
  data[0] = 5;
  expect_success(call(1, &argument, 3, results));
  expect_counts(0, 0, 3, 3 * sizeof data);
  for (size_t i = 0; i < 3; i++) {
    ck_assert_uint_eq((uintptr_t)results[i].data % 64, 0);
    ck_assert_mem_eq(results[i].data, data, sizeof data);
    free(results[i].data);
  }
}
END_TEST

START_TEST(an_argument_that_is_written_is_copied_to_the_result) {
  compile_function("func.func private @set(%a: memref<2xf64, strided<[1], offset: 1>>, %x: f64) {\n"
                   "  %c1 = arith.constant 1 : index\n"
                   "  memref.store %x, %a[%c1] : memref<2xf64, strided<[1], offset: 1>>\n"
                   "  return\n"
                   "}\n"
                   "func.func @f(%a: memref<3xf64>, %x: f64) -> memref<3xf64> {\n"
                   "  %s = memref.subview %a[1] [2] [1]\n"
                   "       : memref<3xf64> to memref<2xf64, strided<[1], offset: 1>>\n"
                   "  call @set(%s, %x) : (memref<2xf64, strided<[1], offset: 1>>, f64) -> ()\n"
                   "  return %a : memref<3xf64>\n"
                   "}\n",
                   BY_LLVM, 0);
  static const double original[] = {1, 2, 3}; /* in memory that cannot be written */
  double x = 9;
  double updated[3] = {0};
  qv_view arguments[] = {doubles((void *)original, 3, -1), {.data = &x}};
  qv_view result = doubles(updated, 3, -1);
  expect_success(call(2, arguments, 1, &result));
  ck_assert_mem_eq(updated, ((double[]){1, 2, 9}), sizeof updated);
  expect_counts(0, 0, 1, sizeof original);
}
END_TEST

START_TEST(a_loop_counts_each_allocation_and_frees_under_the_limit) {
  compile_function("func.func @f(%a: memref<128xf64>) -> memref<128xf64> {\n"
                   "  %c0 = arith.constant 0 : index\n"
                   "  %c1 = arith.constant 1 : index\n"
                   "  %c100 = arith.constant 100 : index\n"
                   "  %first = bufferization.clone %a : memref<128xf64> to memref<128xf64>\n"
                   "  %r = scf.for %i = %c0 to %c100 step %c1 iter_args(%old = %first)\n"
                   "      -> memref<128xf64> {\n"
                   "    %new = memref.alloc() : memref<128xf64>\n"
                   "    memref.copy %old, %new : memref<128xf64> to memref<128xf64>\n"
                   "    memref.dealloc %old : memref<128xf64>\n"
                   "    scf.yield %new : memref<128xf64>\n"
                   "  }\n"
                   "  return %r : memref<128xf64>\n"
                   "}\n",
                   BY_LLVM, 2048);
  double data[128] = {[127] = 7};
  qv_view argument = doubles(data, 128, -1);
  qv_view result = {0};
  expect_success(call(1, &argument, 1, &result));
  expect_counts(101, 101 * sizeof data, 101, 101 * sizeof data);
  ck_assert_mem_eq(result.data, data, sizeof data);
  free(result.data);
}
END_TEST

START_TEST(sizes_that_cannot_be_are_refused) {
  compile_function("func.func @f(%n: index) -> memref<?x4xf64> {\n"
                   "  %kept = memref.alloc() : memref<128xf64>\n"
                   "  %r = memref.alloc(%n) : memref<?x4xf64>\n"
                   "  return %r : memref<?x4xf64>\n"
                   "}\n",
                   _i, 1 << 20);
  int64_t rows = 1 << 15;
  qv_view argument = {.data = &rows, .dtype = QV_DTYPE_INT64};
  qv_view result = {0};
  expect_failure(call(1, &argument, 1, &result), QV_CODE_OUT_OF_MEMORY, 3,
                 "an array float64[32768, 4] needs 1 MiB; the memory limit is 1 MiB, and other "
                 "arrays take 1 KiB");
  rows = INT64_C(1) << 62;
  expect_failure(call(1, &argument, 1, &result), QV_CODE_OUT_OF_MEMORY, 3, "needs 128 EiB");
  rows = -1;
  expect_failure(call(1, &argument, 1, &result), QV_CODE_INVALID_ARGUMENT, 3,
                 "float64[-1, 4] has a negative extent");
}
END_TEST

START_TEST(a_splat_is_spread_out_only_when_it_is_used) {
  compile_function(
      "memref.global \"private\" constant @g : memref<1099511627776xf64> = dense<2.0>\n"
      "func.func @f() -> memref<1099511627776xf64> {\n"
      "  %g = memref.get_global @g : memref<1099511627776xf64>\n"
      "  return %g : memref<1099511627776xf64>\n"
      "}\n",
      _i, 1 << 20);
  qv_view result = {0};
  expect_failure(call(0, NULL, 1, &result), QV_CODE_OUT_OF_MEMORY, 3, "needs 8 TiB");
  end_function();
  compile_function("memref.global \"private\" constant @g : memref<3xf64> = dense<2.0>\n"
                   "func.func @f() -> memref<3xf64> {\n"
                   "  %g = memref.get_global @g : memref<3xf64>\n"
                   "  return %g : memref<3xf64>\n"
                   "}\n",
                   _i, 0);
  expect_success(call(0, NULL, 1, &result));
  ck_assert_mem_eq(result.data, ((double[]){2, 2, 2}), 3 * sizeof(double));
  free(result.data);
}
END_TEST

void add_memory_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_result_is_allocated_once_and_each_repeat_is_a_copy, 0, WAY_COUNT);
  tcase_add_test(tests, an_argument_that_is_written_is_copied_to_the_result);
  tcase_add_test(tests, a_loop_counts_each_allocation_and_frees_under_the_limit);
  tcase_add_loop_test(tests, sizes_that_cannot_be_are_refused, 0, WAY_COUNT);
  tcase_add_loop_test(tests, a_splat_is_spread_out_only_when_it_is_used, 0, WAY_COUNT);
}
