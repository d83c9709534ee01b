/* The contractor on the mock driver: what it queues, and what it does when the driver fails. */
#include "cuda/tests/fixture.h"
#include "forest.h"

#include <stdlib.h>

static uint64_t launches_for(size_t rows) {
  uint64_t seed = 2;
  forest f =
      forest_create(&seed, (forest_shape){.trees = 4, .rows = rows, .steps = 60, .width = 3});
  qv_context *context = fixture_context((qv_context_options){0});
  qv_contractor_options options = options_for(context, QV_PRECISION_F64);
  qv_contractor *c;
  harvest h;
  harvest_create(&f, &h);
  CHECK_OK(qv_contractor_create(&options, f.trees, f.shape.trees, &c));
  CHECK_OK(qv_contractor_run_tasks(c, &h.run));
  mock_counts cold = mock_count();
  CHECK_OK(qv_contractor_run_tasks(c, &h.run));
  mock_counts warm = mock_count();
  ck_assert_uint_eq(warm.allocations, cold.allocations);
  ck_assert_uint_eq(warm.uploads - cold.uploads + warm.downloads - cold.downloads, 2);
  ck_assert_uint_le(qv_context_profile(context).peak_gpu_bytes, qv_contractor_workspace_bytes(c));
  qv_contractor_destroy(c);
  qv_context_destroy(context);
  harvest_destroy(&h);
  forest_destroy(&f);
  return warm.launches[0] - cold.launches[0];
}

START_TEST(hundreds_of_small_steps_take_a_few_launches_for_any_rows) {
  uint64_t launches = launches_for(1);
  ck_assert_uint_le(launches, 10);
  ck_assert_uint_eq(launches_for(70), launches);
}
END_TEST

/* The first time there is no cuBLAS, and the kernels multiply the matrices. */
START_TEST(a_run_outlives_each_failure_of_the_driver) {
  setenv("QVMAP_CUBLAS", _i ? MOCK_PATH : "/nonexistent", 1);
  uint64_t seed = 5001;
  forest f = forest_create(
      &seed, (forest_shape){.trees = 1, .rows = 1, .steps = 4, .width = 8, .least_summed = 3});
  qv_context *context = fixture_context((qv_context_options){0});
  qv_contractor_options options = options_for(context, QV_PRECISION_F64);
  qv_tile_geometry geometry = qv_tile_geometry_of(QV_DEVICE_CUDA, QV_PRECISION_F64);
  geometry.narrow_width = 0;
  geometry.product_bits = 1;
  geometry.product_work = 0;
  harvest found, expected;
  harvest_create(&f, &found);
  harvest_create(&f, &expected);
  harvest_plainly(&f, &expected);
  int failures = 0;
  bool has_failed = true;
  for (int skipped = 0; has_failed; skipped++) {
    qv_contractor *c;
    CHECK_OK(qv_contractor_create_with(&options, &geometry, f.trees, 1, &c));
    ck_assert(c->has_products);
    mock_fail("cu", skipped, CUDA_ERROR_UNKNOWN);
    qv_status status = qv_contractor_run_tasks(c, &found.run);
    has_failed = mock_has_failed();
    mock_fail("none", 0, CUDA_SUCCESS);
    failures += status != QV_OK;
    if (status != QV_OK) {
      CHECK_FAILS(status, QV_CODE_DEVICE, "could not");
      CHECK_OK(qv_contractor_run_tasks(c, &found.run));
    }
    check_harvest(&found, &expected, 1e-12);
    qv_contractor_destroy(c);
  }
  ck_assert_int_gt(failures, 10);
  qv_context_destroy(context);
  harvest_destroy(&found);
  harvest_destroy(&expected);
  forest_destroy(&f);
}
END_TEST

void test_register(TCase *tests) {
  fixture_install(tests);
  tcase_add_test(tests, hundreds_of_small_steps_take_a_few_launches_for_any_rows);
  tcase_add_loop_test(tests, a_run_outlives_each_failure_of_the_driver, 0, 2);
}
