/* When a tier orders kernels, and what it does while they are on their way. Check forks for each
 * test, so the counts start at zero. */
#include "support.h"
#include "tier/errand.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const qv_tier_costs costs = {
    .saved_per_row = 1, .compile = 100, .overlap = 0.5, .recall = 10};

static struct {
  bool has_kept, is_held, fails, was_abandoned;
  sem_t may_end, is_released;
  atomic_int looks, compiles, loads, unloads;
} world;

static qv_status supply(void *user, const qv_kernel_order *order, qv_kernel_code *out_code) {
  (void)user;
  CHECK(order->plan_size == 4 && memcmp(order->plan, "plan", 4) == 0, "not the plan");
  if (!order->may_compile) {
    world.looks++;
    if (world.has_kept) *out_code = (qv_kernel_code){strdup("code"), 5, false};
    return QV_OK;
  }
  world.compiles++;
  if (world.is_held) sem_wait(&world.may_end);
  world.was_abandoned = order->is_abandoned(order);
  if (world.fails) return qv_status_create(QV_CODE_UNAVAILABLE, "no compiler here");
  *out_code = (qv_kernel_code){strdup("code"), 5, true};
  return QV_OK;
}

static void write_plan(const void *owner, qv_sink *sink) { qv_put_bytes(sink, owner, 4); }
static void *hold(void *owner) { return owner; }

static void release(void *held) {
  (void)held;
  sem_post(&world.is_released);
}

static qv_status load(void *held, const void *code, size_t size, void **out_kernels) {
  (void)held;
  world.loads++;
  *out_kernels = strndup(code, size);
  return QV_OK;
}

static void unload(void *held, void *kernels) {
  (void)held;
  world.unloads++;
  free(kernels);
}

static qv_tier open_tier(qv_jit jit) {
  static const qv_tier_calls calls = {
      .write_plan = write_plan, .hold = hold, .release = release, .load = load, .unload = unload};
  sem_init(&world.may_end, 0, 0);
  sem_init(&world.is_released, 0, 0);
  qv_context *context;
  CHECK_OK(qv_context_create(
      &(qv_context_options){.device = QV_DEVICE_CPU, .jit = jit, .kernel_source = {supply, NULL}},
      &context));
  return qv_tier_create(context, &calls, "plan");
}

static qv_profile close_tier(qv_tier *tier) {
  qv_tier_destroy(tier);
  qv_profile profile = qv_context_profile(tier->context);
  qv_context_destroy(tier->context);
  return profile;
}

static qv_status begin(qv_tier *tier, size_t rows, uint64_t rows_to_come) {
  qv_run run = {.inputs.rows = rows, .rows_to_come = rows_to_come};
  return qv_tier_is_open(tier) ? qv_tier_begin_run(tier, &run, costs) : QV_OK;
}

static void wait_for_errand(const qv_tier *tier) {
  while (tier->errand && !qv_errand_wait(tier->errand, 10)) {
  }
}

START_TEST(auto_looks_and_then_compiles_as_the_runs_add_up) {
  qv_tier tier = open_tier(QV_JIT_AUTO);
  for (int rows = 1; rows <= 120; rows++) {
    CHECK_OK(begin(&tier, 1, 0));
    wait_for_errand(&tier);
    ck_assert_int_eq(world.looks, rows >= 10);
    ck_assert_int_eq(world.compiles, rows >= 88);
    qv_tier_end_run(&tier, qv_tier_kernels(&tier) != NULL);
  }
  qv_profile profile = close_tier(&tier);
  ck_assert_uint_eq(profile.jit_compiles, 1);
  ck_assert_uint_eq(profile.jit_cache_hits, 0);
  ck_assert_uint_eq(profile.jit_runs, 33);
}
END_TEST

START_TEST(announced_rows_start_a_compile_that_the_run_does_not_wait_for) {
  world.is_held = true;
  qv_tier tier = open_tier(QV_JIT_AUTO);
  CHECK_OK(begin(&tier, 1, 100));
  ck_assert_ptr_null(qv_tier_kernels(&tier));
  sem_post(&world.may_end);
  wait_for_errand(&tier);
  ck_assert_str_eq(qv_tier_kernels(&tier), "code");
  ck_assert_uint_eq(close_tier(&tier).jit_compiles, 1);
}
END_TEST

START_TEST(rows_that_are_sure_to_come_repay_a_compile_sooner) {
  qv_tier tier = open_tier(QV_JIT_AUTO);
  CHECK_OK(begin(&tier, 1, 74 + (uint64_t)_i));
  wait_for_errand(&tier);
  close_tier(&tier);
  ck_assert_int_eq(world.compiles, _i);
}
END_TEST

START_TEST(kept_code_serves_the_run_that_asks) {
  world.has_kept = true;
  qv_tier tier = open_tier(_i ? QV_JIT_ON : QV_JIT_AUTO);
  CHECK_OK(begin(&tier, 1000, 0));
  ck_assert_str_eq(qv_tier_kernels(&tier), "code");
  ck_assert_uint_eq(close_tier(&tier).jit_cache_hits, 1);
  ck_assert_int_eq(world.compiles, 0);
  ck_assert_int_eq(world.unloads, 1);
}
END_TEST

START_TEST(off_asks_for_nothing) {
  qv_tier tier = open_tier(QV_JIT_OFF);
  CHECK_OK(begin(&tier, 1000, 0));
  close_tier(&tier);
  ck_assert_int_eq(world.looks + world.compiles, 0);
}
END_TEST

START_TEST(a_failure_is_silent_and_final_in_auto) {
  world.fails = true;
  qv_tier tier = open_tier(QV_JIT_AUTO);
  for (int i = 0; i < 3; i++) {
    CHECK_OK(begin(&tier, 1000, 0));
    wait_for_errand(&tier);
  }
  ck_assert_uint_eq(close_tier(&tier).jit_failures, 1);
  ck_assert_int_eq(world.compiles, 1);
}
END_TEST

START_TEST(a_failure_fails_each_run_with_on) {
  world.fails = true;
  qv_tier tier = open_tier(QV_JIT_ON);
  for (int i = 0; i < 2; i++) CHECK_FAILS(begin(&tier, 1, 0), QV_CODE_UNAVAILABLE, "no compiler");
  world.fails = false;
  CHECK_OK(begin(&tier, 1, 0));
  ck_assert_str_eq(qv_tier_kernels(&tier), "code");
  close_tier(&tier);
}
END_TEST

static bool cancel(void *user, double fraction) {
  (void)user, (void)fraction;
  return false;
}

START_TEST(waiting_can_be_cancelled_and_taken_up_again) {
  world.is_held = true;
  qv_tier tier = open_tier(QV_JIT_ON);
  CHECK_FAILS(qv_tier_begin_run(&tier, &(qv_run){.inputs.rows = 1, .progress = cancel}, costs),
              QV_CODE_CANCELLED, "cancelled");
  sem_post(&world.may_end);
  CHECK_OK(begin(&tier, 1, 0));
  ck_assert_str_eq(qv_tier_kernels(&tier), "code");
  close_tier(&tier);
  ck_assert_int_eq(world.compiles, 1);
}
END_TEST

START_TEST(destroying_leaves_a_compile_behind) {
  world.is_held = true;
  qv_tier tier = open_tier(QV_JIT_AUTO);
  CHECK_OK(begin(&tier, 1000, 0));
  close_tier(&tier);
  sem_post(&world.may_end);
  /* The look's errand, and then the compile's. */
  for (int i = 0; i < 2; i++) sem_wait(&world.is_released);
  ck_assert(world.was_abandoned);
  ck_assert_int_eq(world.loads, 0);
}
END_TEST

START_TEST(a_forked_child_orders_its_own_kernels) {
  world.is_held = true;
  qv_tier tier = open_tier(QV_JIT_AUTO);
  CHECK_OK(begin(&tier, 1000, 0));
  /* A sanitizer's allocator must not be forked while the new thread holds its lock. */
  while (!world.compiles) sched_yield();
  pid_t child = fork();
  if (child == 0) {
    world.is_held = false;
    qv_status status = begin(&tier, 1, 0);
    wait_for_errand(&tier);
    _exit(status != QV_OK || !qv_tier_kernels(&tier));
  }
  int end = -1;
  waitpid(child, &end, 0);
  ck_assert_int_eq(end, 0);
  sem_post(&world.may_end);
  wait_for_errand(&tier);
  ck_assert_uint_eq(close_tier(&tier).jit_compiles, 1);
}
END_TEST

START_TEST(a_context_refuses_an_unknown_mode) {
  qv_context *context;
  /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
  CHECK_FAILS(qv_context_create(&(qv_context_options){.jit = (qv_jit)3}, &context),
              QV_CODE_INVALID_ARGUMENT, "JIT mode 3");
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, auto_looks_and_then_compiles_as_the_runs_add_up);
  tcase_add_test(tests, announced_rows_start_a_compile_that_the_run_does_not_wait_for);
  tcase_add_loop_test(tests, rows_that_are_sure_to_come_repay_a_compile_sooner, 0, 2);
  tcase_add_loop_test(tests, kept_code_serves_the_run_that_asks, 0, 2);
  tcase_add_test(tests, off_asks_for_nothing);
  tcase_add_test(tests, a_failure_is_silent_and_final_in_auto);
  tcase_add_test(tests, a_failure_fails_each_run_with_on);
  tcase_add_test(tests, waiting_can_be_cancelled_and_taken_up_again);
  tcase_add_test(tests, destroying_leaves_a_compile_behind);
  tcase_add_test(tests, a_forked_child_orders_its_own_kernels);
  tcase_add_test(tests, a_context_refuses_an_unknown_mode);
}
