#include "run/budget.h"
#include "tests/suites.h"

#define MIB ((uint64_t)1 << 20)

/* Sixteen threads, each with a state of 2 MiB and a row of results of 1 MiB. */
static const qv_executable_info wide = {.columns = 1 << 17,
                                        .element_size = 8,
                                        .min_workspace_bytes = 2 * MIB,
                                        .workspace_bytes = 32 * MIB,
                                        .row_multiple = 16};

START_TEST(with_room_to_spare_a_chunk_keeps_every_thread_busy_and_no_more) {
  ck_assert_uint_eq(qv_budget_share(1024 * MIB, &wide, MIB, 1000).chunk_rows, 16);
}
END_TEST

START_TEST(small_rows_fill_a_chunk_of_modest_size_in_whole_multiples) {
  qv_executable_info info = {.columns = 4, .element_size = 8, .row_multiple = 48};
  size_t rows = qv_budget_share(1024 * MIB, &info, 56, UINT64_MAX).chunk_rows;
  ck_assert_uint_eq(rows, QV_CHUNK_TARGET_BYTES / 56 / 48 * 48);
  ck_assert_uint_eq(qv_budget_share(1024 * MIB, &info, 56, 50).chunk_rows, 50);
}
END_TEST

START_TEST(a_gpu_gets_larger_chunks_and_a_spare_one) {
  qv_executable_info info = wide;
  info.device = QV_DEVICE_CUDA;
  qv_budget budget = qv_budget_share(1024 * MIB, &info, MIB, 1000);
  ck_assert_uint_eq(budget.chunk_rows, QV_GPU_CHUNK_TARGET_BYTES / MIB);
  ck_assert(budget.has_spare_chunk);
}
END_TEST

START_TEST(a_tight_limit_shrinks_states_and_chunk_alike) {
  qv_budget budget = qv_budget_share(12 * MIB, &wide, MIB, 1000);
  ck_assert_uint_eq(budget.chunk_rows, 4);
  ck_assert_uint_eq(budget.workspace_bytes, 8 * MIB);
}
END_TEST

START_TEST(a_spare_chunk_takes_only_what_the_states_do_not_want) {
  ck_assert(qv_budget_share(64 * MIB, &wide, MIB, 1000).has_spare_chunk);
  ck_assert(!qv_budget_share(63 * MIB, &wide, MIB, 1000).has_spare_chunk);
  ck_assert(!qv_budget_share(64 * MIB, &wide, MIB, 16).has_spare_chunk);
}
END_TEST

START_TEST(the_shares_never_pass_the_limit_and_one_row_runs_if_it_fits) {
  for (uint64_t limit = 0; limit < 80 * MIB; limit += MIB / 4) {
    qv_budget budget = qv_budget_share(limit, &wide, MIB, 1000);
    ck_assert((budget.chunk_rows > 0) == (limit >= 3 * MIB));
    ck_assert_uint_le(
        (1 + budget.has_spare_chunk) * budget.chunk_rows * MIB + budget.workspace_bytes, limit);
    if (budget.chunk_rows) ck_assert_uint_ge(budget.workspace_bytes, wide.min_workspace_bytes);
  }
}
END_TEST

TCase *budget_tests(void) {
  TCase *tests = tcase_create("budget");
  tcase_add_test(tests, with_room_to_spare_a_chunk_keeps_every_thread_busy_and_no_more);
  tcase_add_test(tests, small_rows_fill_a_chunk_of_modest_size_in_whole_multiples);
  tcase_add_test(tests, a_tight_limit_shrinks_states_and_chunk_alike);
  tcase_add_test(tests, the_shares_never_pass_the_limit_and_one_row_runs_if_it_fits);
  tcase_add_test(tests, a_spare_chunk_takes_only_what_the_states_do_not_want);
  tcase_add_test(tests, a_gpu_gets_larger_chunks_and_a_spare_one);
  return tests;
}
