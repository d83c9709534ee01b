/* The contractor on the CPU. */
#include "forest.h"
#include "host/tests/heap_watch.h"
#include "support.h"

#include <stdlib.h>

enum { RANDOM_SEEDS = 150 };

static qv_context *shared_context;

qv_context *contraction_context(void) { return shared_context; }

START_TEST(cases_pass_on_every_instruction_set) {
  static const char *const names[] = {NULL, "avx2", "portable"};
  const test_case *test = &contraction_cases[_i];
  const char *seeds = getenv("QVMAP_TEST_SEEDS");
  int count = test->count;
  if (count == TEST_ANY_COUNT) count = seeds ? (int)strtol(seeds, NULL, 10) : RANDOM_SEEDS;
  for (size_t i = 0; i < QV_LENGTH(names); i++) {
    qv_status status = qv_context_create(
        &(qv_context_options){.device = QV_DEVICE_CPU, .threads = 2, .instruction_set = names[i]},
        &shared_context);
    ck_assert(status == QV_OK || qv_status_code(status) == QV_CODE_UNAVAILABLE);
    for (int index = 0; index < (i ? QV_MIN(count, 24) : count) && !status; index++)
      test->run(index);
    qv_status_destroy(status);
    qv_context_destroy(shared_context);
  }
}
END_TEST

START_TEST(any_thread_count_gives_the_same_bits) {
  uint64_t seed = 11 + (uint64_t)_i;
  forest f = forest_create(
      &seed, (forest_shape){
                 .trees = 2, .rows = 2, .steps = 9, .width = 15, .sliced = 1, .least_summed = 4});
  harvest found[2];
  for (size_t i = 0; i < 2; i++) {
    qv_context *context = test_context(i ? 5 : 1, 0);
    qv_contractor_options options = options_for(context, QV_PRECISION_F64);
    options.compression = _i ? 1e-3 : 0;
    qv_tile_geometry geometry = small_geometry(&(uint64_t){3}, &options);
    geometry.product_bits = 3;
    geometry.product_work = 0;
    harvest_with(&options, &geometry, &f, &found[i]);
    qv_context_destroy(context);
  }
  ck_assert(harvests_are_same(&found[0], &found[1]));
  ck_assert((found[0].tasks[0].errors[0] > 0) == (_i > 0));
  for (size_t i = 0; i < 2; i++) harvest_destroy(&found[i]);
  forest_destroy(&f);
}
END_TEST

START_TEST(each_failed_allocation_is_an_error_and_a_warm_run_makes_none) {
  uint64_t seed = 5;
  forest f = forest_create(
      &seed, (forest_shape){.trees = 3, .rows = 9, .steps = 8, .width = 12, .sliced = 1});
  qv_context *context = test_context(1, 0);
  qv_contractor_options options = options_for(context, QV_PRECISION_F64);
  options.compression = 1e-3;
  harvest h;
  harvest_create(&f, &h);
  qv_contractor *c = NULL;
  for (size_t failing = 1;; failing++) {
    test_heap = (test_heap_watch){.failing_call = failing};
    qv_status status = qv_contractor_create(&options, f.trees, f.shape.trees, &c);
    if (status == QV_OK) status = qv_contractor_run_tasks(c, &h.run);
    bool has_failed = test_heap.calls >= failing;
    test_heap = (test_heap_watch){0};
    if (!has_failed && status == QV_OK) break;
    CHECK_FAILS(status, QV_CODE_OUT_OF_MEMORY, "memory");
    qv_contractor_destroy(c);
    c = NULL;
  }
  CHECK_OK(qv_contractor_run_tasks(c, &h.run));
  CHECK(test_heap.calls == 0, "it allocated %zu times", test_heap.calls);
  qv_contractor_destroy(c);
  qv_context_destroy(context);
  harvest_destroy(&h);
  forest_destroy(&f);
}
END_TEST

START_TEST(a_run_keeps_to_its_estimate_and_its_limit) {
  uint64_t seed = 21 + (uint64_t)_i;
  forest f = forest_create(
      &seed,
      (forest_shape){.trees = 1, .rows = 20, .steps = 12, .width = 8 + 2 * _i, .sliced = _i % 2});
  qv_context *context = test_context(4, 0);
  qv_contractor_options options = options_for(context, QV_PRECISION_F64);
  double least = qv_contraction_estimate(f.trees, &options).bytes;
  for (uint64_t factor = 1; factor <= 3; factor += 2) {
    options.memory_limit = factor * (uint64_t)least;
    qv_contractor *c;
    harvest h;
    harvest_create(&f, &h);
    CHECK_OK(qv_contractor_create(&options, f.trees, 1, &c));
    qv_context_reset_profile(context);
    CHECK_OK(qv_contractor_run_tasks(c, &h.run));
    uint64_t arena = qv_context_profile(context).peak_stored_bytes;
    ck_assert_uint_le(qv_contractor_workspace_bytes(c), options.memory_limit);
    ck_assert_uint_le(c->threads * c->tile_bytes + c->entries.end + arena, options.memory_limit);
    qv_contractor_destroy(c);
    harvest_destroy(&h);
  }
  qv_context_destroy(context);
  forest_destroy(&f);
}
END_TEST

START_TEST(a_bound_too_fine_to_save_memory_packs_nothing) {
  ck_assert_int_eq(qv_pack_bits_for(1e-3, QV_PRECISION_F64), 10);
  ck_assert_int_eq(qv_pack_bits_for(1e-9, QV_PRECISION_F64), 0);
  ck_assert_int_eq(qv_pack_bits_for(1e-7, QV_PRECISION_F32), 0);
  ck_assert_int_eq(qv_pack_bits_for(10, QV_PRECISION_F32), 2);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, cases_pass_on_every_instruction_set, 0,
                      count_cases(contraction_cases));
  tcase_add_loop_test(tests, any_thread_count_gives_the_same_bits, 0, 2);
  tcase_add_test(tests, each_failed_allocation_is_an_error_and_a_warm_run_makes_none);
  tcase_add_loop_test(tests, a_run_keeps_to_its_estimate_and_its_limit, 0, 4);
  tcase_add_test(tests, a_bound_too_fine_to_save_memory_packs_nothing);
}
