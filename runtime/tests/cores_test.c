/* No more threads work than the process has cores. */
#include "base/limits.h"
#include "call/blas.h"
#include "cpu/beacon.h"
#include "cpu/pool.h"
#include "support.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIZE = 4 };

typedef struct roll {
  atomic_uint present; /* a bit for each thread that has worked */
  unsigned before_return;
} roll;

/* The caller sees who comes while a core is lent, and then waits for the last. */
static void answer(void *argument, size_t number) {
  roll *r = argument;
  r->present |= 1U << number;
  if (number) return;
  while ((r->present & 7) != 7) usleep(100);
  usleep(20000);
  r->before_return = r->present;
  qv_pool_return_core();
  while (r->present != 15) usleep(100);
}

START_TEST(a_helper_yields_its_core_to_a_borrower_and_joins_the_same_run_afterwards) {
  qv_pool *pool = qv_pool_create(SIZE);
  roll r = {0};
  qv_pool_borrow_core(SIZE);
  qv_pool_run(pool, SIZE, answer, &r);
  ck_assert_uint_eq(r.before_return, 7);
  qv_pool_destroy(pool);
}
END_TEST

static void *wait_for_change(void *beacon) {
  qv_beacon_wait(beacon, 0, QV_SPIN_LONG);
  return NULL;
}

START_TEST(waiters_stop_spinning_and_a_change_wakes_them) {
  qv_beacon beacon = {0};
  pthread_t threads[SIZE];
  for (size_t i = 0; i < SIZE; i++)
    ck_assert_int_eq(pthread_create(&threads[i], NULL, wait_for_change, &beacon), 0);
  for (int naps = 0; beacon.sleepers < SIZE; naps++) {
    CHECK(naps < 60000, "only %u went to sleep", beacon.sleepers);
    usleep(1000);
  }
  beacon.value = 1;
  qv_beacon_wake(&beacon, SIZE_MAX);
  for (size_t i = 0; i < SIZE; i++) pthread_join(threads[i], NULL);
  ck_assert_uint_eq(beacon.sleepers, 0);
}
END_TEST

static void do_nothing(void *argument, size_t number) { (void)argument, (void)number; }

START_TEST(a_pool_with_more_threads_than_cores_does_not_spin) {
  size_t cores = qv_available_cores("");
  qv_pool *pool = qv_pool_create(cores + 1);
  qv_pool_run(pool, cores, do_nothing, NULL);
  ck_assert_int_ne(qv_pool_spin(pool), QV_SPIN_NEVER);
  qv_pool_run(pool, cores + 1, do_nothing, NULL);
  ck_assert_int_eq(qv_pool_spin(pool), QV_SPIN_NEVER);
  qv_pool_destroy(pool);
}
END_TEST

START_TEST(only_stalls_that_recur_put_a_pool_out_of_step_and_only_for_a_while) {
  qv_pool *pool = qv_pool_create(SIZE);
  double now = 100;
  for (int i = 0; i < 100; i++) qv_pool_note_stall(pool, now += 0.02, 0.003);
  ck_assert(qv_pool_keeps_step(pool, now));
  for (int i = 0; i < 4; i++) qv_pool_note_stall(pool, now += 0.004, 0.003);
  ck_assert(!qv_pool_keeps_step(pool, now + 0.1));
  ck_assert(qv_pool_keeps_step(pool, now + 1));
  qv_pool_destroy(pool);
}
END_TEST

static size_t count_threads(void) {
  DIR *folder = opendir("/proc/self/task");
  ck_assert_ptr_nonnull(folder);
  size_t count = 0;
  for (const struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
  closedir(folder);
  return count;
}

START_TEST(openblas_starts_only_the_threads_that_it_is_asked_for) {
  cpu_set_t before, after;
  ck_assert_int_eq(sched_getaffinity(0, sizeof before, &before), 0);
  size_t threads = count_threads();
  qv_blas *blas = qv_blas_load();
  ck_assert_uint_eq(count_threads(), threads);
  ck_assert_int_eq(sched_getaffinity(0, sizeof after, &after), 0);
  ck_assert(CPU_EQUAL(&before, &after));
  if (qv_blas_set_threads(blas, 3)) ck_assert_uint_le(count_threads(), threads + 2);
  free(blas);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, a_helper_yields_its_core_to_a_borrower_and_joins_the_same_run_afterwards);
  tcase_add_test(tests, waiters_stop_spinning_and_a_change_wakes_them);
  tcase_add_test(tests, a_pool_with_more_threads_than_cores_does_not_spin);
  tcase_add_test(tests, only_stalls_that_recur_put_a_pool_out_of_step_and_only_for_a_while);
  tcase_add_test(tests, openblas_starts_only_the_threads_that_it_is_asked_for);
}
