/* What every device's contractor must do. */
#include "circuit.h"
#include "forest.h"

#include <math.h>
#include <stdlib.h>

enum { SEEDS = 1000 };

static double tolerance_of(qv_precision precision) {
  return precision == QV_PRECISION_F32 ? 2e-3 : 1e-11;
}

typedef struct experiment {
  uint64_t seed;
  forest forest;
  harvest expected;
  qv_contractor_options options;
  qv_tile_geometry geometry;
} experiment;

/* Odd indices are in f32. */
static void start(experiment *e, int test, int index, forest_shape shape) {
  e->seed = (uint64_t)test * SEEDS + (uint64_t)index + 1;
  e->forest = forest_create(&e->seed, shape);
  e->options = options_for(contraction_context(), index % 2 ? QV_PRECISION_F32 : QV_PRECISION_F64);
  e->geometry = small_geometry(&e->seed, &e->options);
  harvest_create(&e->forest, &e->expected);
  harvest_plainly(&e->forest, &e->expected);
}

static qv_profile check_run(experiment *e, harvest *out_found) {
  qv_context_reset_profile(e->options.context);
  harvest_with(&e->options, &e->geometry, &e->forest, out_found);
  check_harvest(out_found, &e->expected, tolerance_of(e->options.precision));
  return qv_context_profile(e->options.context);
}

static void finish(experiment *e, harvest *found) {
  harvest_destroy(found);
  harvest_destroy(&e->expected);
  forest_destroy(&e->forest);
}

static void random_trees_agree_with_plain_products(int index) {
  experiment e;
  harvest found;
  start(&e, 1, index,
        (forest_shape){.trees = 1 + (size_t)index % 3,
                       .rows = 1 + (size_t)index % 5 / 3,
                       .steps = 1 + index % 23,
                       .width = 3 + index % 11,
                       .sliced = index % 7 / 3});
  check_run(&e, &found);
  finish(&e, &found);
}

static void wide_trees_agree_in_tiles_of_the_real_size(int index) {
  experiment e;
  harvest found;
  start(&e, 2, index, (forest_shape){.trees = 1, .rows = 1, .steps = 10, .width = 16});
  e.geometry = qv_tile_geometry_of(e.options.device, e.options.precision);
  check_run(&e, &found);
  finish(&e, &found);
}

static void a_row_has_the_same_bits_wherever_it_stands(int index) {
  experiment e;
  harvest all, one;
  start(&e, 3, index,
        (forest_shape){.trees = 2, .rows = 35, .steps = 6, .width = 5, .sliced = index / 2});
  check_run(&e, &all);
  forest alone = e.forest;
  alone.shape.rows = alone.entries.rows = 1;
  size_t row = 33;
  alone.entries.varying += 2 * row * alone.entries.varying_count;
  harvest_with(&e.options, &e.geometry, &alone, &one);
  for (size_t i = 0; i < 2; i++)
    for (size_t k = 0; k < one.lengths[i]; k++)
      CHECK(one.tasks[i].sums[k] == all.tasks[i].sums[(all.rows[i] > 1) * row * all.lengths[i] + k],
            "tree %zu differs in part %zu", i, k);
  harvest_destroy(&one);
  finish(&e, &all);
}

static void the_least_memory_gives_the_same_bits(int index) {
  experiment e;
  harvest roomy, tight;
  start(&e, 4, index, (forest_shape){.trees = 3, .rows = 3, .steps = 7, .width = 9, .sliced = 2});
  qv_profile before = check_run(&e, &roomy);
  e.options.memory_limit = 1;
  qv_profile after = check_run(&e, &tight);
  CHECK(harvests_are_same(&roomy, &tight), "the limit changed a result");
  CHECK(after.peak_stored_bytes < before.peak_stored_bytes, "the limit saved no memory");
  CHECK(after.multiply_adds >= before.multiply_adds, "more room cost more work");
  harvest_destroy(&tight);
  finish(&e, &roomy);
}

static bool has_product(const experiment *e) {
  qv_contractor *c;
  CHECK_OK(qv_contractor_create_with(&e->options, &e->geometry, e->forest.trees, 1, &c));
  bool has = c->has_products;
  qv_contractor_destroy(c);
  return has;
}

static void matrix_products_agree(int index) {
  experiment e;
  harvest found;
  start(&e, 5, index,
        (forest_shape){.trees = 1,
                       .rows = 2,
                       .steps = 8,
                       .width = 11,
                       .sliced = index / 2 % 2,
                       .least_summed = 3});
  e.geometry.narrow_width = 0;
  e.geometry.product_bits = 2;
  e.geometry.product_work = 0;
  CHECK(has_product(&e), "the tree has no matrix product");
  check_run(&e, &found);
  finish(&e, &found);
}

static void packing_stays_within_its_estimate(int index) {
  static const double bounds[] = {1e-4, 1e-3, 3e-2, 0.5, 1e-8, 2e-6, 1e-5};
  experiment e;
  harvest found;
  start(&e, 6, index,
        (forest_shape){.trees = 2,
                       .rows = 1 + index % 3 / 2,
                       .steps = 12,
                       .width = 12,
                       .sliced = index % 5 / 4});
  double bound = bounds[(size_t)index % QV_LENGTH(bounds)];
  e.options.compression = e.options.precision == QV_PRECISION_F32 ? fmax(bound, 1e-4) : bound;
  e.geometry.narrow_width = 0;
  qv_profile profile = check_run(&e, &found);
  double bits = qv_pack_bits_for(e.options.compression, e.options.precision) + 0.5;
  CHECK(profile.compress.calls > 0 && profile.decompress.calls >= profile.compress.calls,
        "nothing was packed");
  CHECK(profile.compress.seconds > 0 && profile.decompress.seconds > 0, "packing took no time");
  CHECK(fabs(profile.compress.ratio - 4 * e.geometry.entry_bytes / bits) < 1e-9, "the ratio is %g",
        profile.compress.ratio);
  /* An estimate that covers everything says nothing. */
  for (size_t i = 0; i < 2 && bound <= 1e-3; i++) {
    double squares = 0;
    for (size_t k = 0; k < found.lengths[i]; k++) squares += pow(e.expected.tasks[i].sums[k], 2);
    CHECK(found.tasks[i].errors[0] < 3000 * e.options.compression * sqrt(squares),
          "the estimate is %g for a result of %g", found.tasks[i].errors[0], sqrt(squares));
  }
  finish(&e, &found);
}

/* A leaf is multiplied by 1, packed, and multiplied by 1 again. Odd indices are in f32. */
static void each_packed_part_is_within_the_bound_of_its_blocks_largest(int index) {
  enum { RANK = 10, COUNT = 2 << RANK };
  static const double bounds[] = {0.5, 1e-2, 1e-3, 2e-6, 1.6e-5, 1e-4, 1e-5, 0.2, 4e-9};
  qv_precision precision = index % 2 ? QV_PRECISION_F32 : QV_PRECISION_F64;
  qv_index indices[RANK];
  for (qv_index i = 0; i < RANK; i++) indices[i] = i;
  const qv_tensor tensors[] = {{indices, RANK, .first_entry = 1},
                               {0},
                               {0},
                               {indices, RANK, .left = 0, .right = 1},
                               {indices, RANK, .left = 3, .right = 2}};
  const qv_contraction tree = {tensors, 3, 5, RANK, 0, indices, RANK};
  double entries[2 + COUNT] = {1, 0}, sums[COUNT], error, largest = 0, worst = 0;
  uint64_t seed = 7;
  for (size_t i = 0; i < COUNT; i++) {
    entries[2 + i] = i % 5 ? ldexp(test_uniform(&seed, -1, 1),
                                   (index % 2 ? 40 : 300) - (int)test_random(&seed, 9))
                           : 0;
    largest = fmax(largest, fabs(entries[2 + i]));
  }
  qv_contractor_options options = options_for(contraction_context(), precision);
  options.compression = bounds[index];
  qv_tile_geometry geometry = qv_tile_geometry_of(options.device, precision);
  geometry.costs.stage = -1e9; /* so that every step is a stage */
  qv_contractor *c;
  CHECK_OK(qv_contractor_create_with(&options, &geometry, &tree, 1, &c));
  qv_contraction_task task = {.slice_count = 1, .sums = sums, .errors = &error};
  CHECK_OK(qv_contractor_run_tasks(
      c, &(qv_contractor_run){{entries, 1 + COUNT / 2, .rows = 1}, &task, .task_count = 1}));
  for (size_t i = 0; i < COUNT; i++) {
    worst = fmax(worst, fabs(sums[i] - entries[2 + i]));
    CHECK(i % 5 || sums[i] == 0, "a zero became %g", sums[i]);
  }
  double share = worst / (bounds[index] * largest);
  CHECK(share <= 1 && share > 0.25, "the worst error is %g of the bound", share);
  CHECK(worst <= error, "the estimate is %g, below %g", error, worst);
  qv_contractor_destroy(c);
}

/* The second contraction is in f32. */
static void an_answer_beyond_the_range_of_f32_gets_a_close_estimate(int index) {
  experiment e;
  harvest plain, scaled;
  start(&e, 8, 0, (forest_shape){.trees = 1, .rows = 1, .steps = 11, .width = 12});
  e.options.compression = 1e-3;
  e.geometry.narrow_width = 0;
  check_run(&e, &plain);
  int exponent = index ? 14 : -14;
  const qv_leaf_entries *entries = &e.forest.entries;
  for (size_t i = 0; i < 2 * entries->constant_count; i++)
    ((double *)entries->constants)[i] = ldexp(entries->constants[i], exponent);
  for (size_t i = 0; i < 2 * entries->varying_count; i++)
    ((double *)entries->varying)[i] = ldexp(entries->varying[i], exponent);
  harvest_plainly(&e.forest, &e.expected);
  check_run(&e, &scaled);
  double ratio = scaled.tasks[0].errors[0] / ldexp(plain.tasks[0].errors[0], 12 * exponent);
  CHECK(ratio > 0.1 && ratio < 10, "the estimate changed %g times", ratio);
  harvest_destroy(&scaled);
  finish(&e, &plain);
}

typedef struct watcher {
  int calls, last_call;
  double fraction;
} watcher;

static bool watch(void *user, double fraction) {
  watcher *w = user;
  CHECK(fraction >= w->fraction && fraction <= 1, "progress went from %g to %g", w->fraction,
        fraction);
  w->fraction = fraction;
  return ++w->calls != w->last_call;
}

static void a_run_reports_and_can_be_cancelled(int index) {
  experiment e;
  harvest found;
  start(&e, 7, index, (forest_shape){.trees = 1, .rows = 1, .steps = 5, .width = 6, .sliced = 3});
  e.options.memory_limit = 1;
  qv_contractor *c;
  CHECK_OK(qv_contractor_create_with(&e.options, &e.geometry, e.forest.trees, 1, &c));
  harvest_create(&e.forest, &found);
  watcher w = {.last_call = 3};
  found.run.progress = watch;
  found.run.progress_user = &w;
  CHECK_FAILS(qv_contractor_run_tasks(c, &found.run), QV_CODE_CANCELLED, "cancelled");
  CHECK(w.calls == 3, "it went on to %d reports", w.calls);
  w = (watcher){0};
  CHECK_OK(qv_contractor_run_tasks(c, &found.run));
  CHECK(w.fraction > 0.8, "the last report was %g", w.fraction);
  check_harvest(&found, &e.expected, tolerance_of(e.options.precision));
  qv_contractor_destroy(c);
  finish(&e, &found);
}

const test_case contraction_cases[] = {
    TEST_CASE(random_trees_agree_with_plain_products, TEST_ANY_COUNT),
    TEST_CASE(wide_trees_agree_in_tiles_of_the_real_size, 2),
    TEST_CASE(a_row_has_the_same_bits_wherever_it_stands, 4),
    TEST_CASE(the_least_memory_gives_the_same_bits, 2),
    TEST_CASE(matrix_products_agree, 4),
    TEST_CASE(packing_stays_within_its_estimate, 14),
    TEST_CASE(each_packed_part_is_within_the_bound_of_its_blocks_largest, 9),
    TEST_CASE(an_answer_beyond_the_range_of_f32_gets_a_close_estimate, 2),
    TEST_CASE(a_run_reports_and_can_be_cancelled, 1),
    {0},
};
