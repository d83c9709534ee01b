/* Ranks here are only numbers, and time is simulated. */
#include "base/heap.h"
#include "ranks/ledger.h"
#include "ranks/shares.h"
#include "run/budget.h"
#include "tests/suites.h"

#include <math.h>
#include <stdlib.h>

#define MIB ((uint64_t)1 << 20)

typedef struct cluster {
  uint32_t ranks;
  uint64_t rows;
  size_t multiple, window;
  double row_seconds; /* of a usual rank */
  double slowdown;    /* of every fourth */
  double efficiency;  /* the least to be reached */
} cluster;

typedef struct turn {
  uint64_t first;
  size_t rows; /* 0 while the rank is idle */
  double seconds, end;
} turn;

static double row_seconds(const cluster *c, uint32_t rank) {
  return c->row_seconds * (rank % 4 == 1 ? c->slowdown : 1);
}

static void deal(const cluster *c, qv_ledger *ledger, turn *turns, double now) {
  for (uint32_t rank = 0; rank < c->ranks && ledger->dealt < c->rows; rank++) {
    size_t rows = turns[rank].rows ? 0 : qv_ledger_fit(ledger, qv_ledger_wish(ledger, rank));
    if (!rows) continue;
    ck_assert(ledger->dealt % c->window + rows <= c->window &&
              ledger->dealt + rows - ledger->written <= c->window);
    size_t rounds = (rows + c->multiple - 1) / c->multiple;
    double seconds = (double)(rounds * c->multiple) * row_seconds(c, rank);
    turns[rank] = (turn){ledger->dealt, rows, seconds, now + seconds};
    ledger->dealt += rows;
  }
}

static double simulate(const cluster *c) {
  qv_hand *hands = qv_heap_zeroed(c->ranks, sizeof *hands);
  turn *turns = qv_heap_zeroed(c->ranks, sizeof *turns);
  for (uint32_t i = 0; i < c->ranks; i++) hands[i].pace = qv_pace_start(c->multiple, 1 << 20, 0);
  qv_ledger ledger = {.rows = c->rows, .window = c->window, .hands = hands, .hand_count = c->ranks};
  double now = 0;
  while (ledger.written < c->rows) {
    deal(c, &ledger, turns, now);
    turn *next = NULL;
    for (turn *t = turns; t < turns + c->ranks; t++)
      if (t->rows && (!next || t->end < next->end)) next = t;
    if (!next) ck_abort_msg("rows are left, and no rank has any");
    now = next->end;
    qv_ledger_learn(&ledger, (uint32_t)(next - turns), next->rows, next->seconds);
    next->rows = 0;
    ledger.written = ledger.dealt;
    for (turn *t = turns; t < turns + c->ranks; t++)
      if (t->rows && t->first < ledger.written) ledger.written = t->first;
  }
  ck_assert_uint_eq(ledger.dealt, c->rows);
  free(hands);
  free(turns);
  return now;
}

static const cluster clusters[] = {
    {4, 4, 16, 4, 1, 1, 0.06},              /* a row each, and one round */
    {4, 64, 1, 64, 10, 1, 0.99},            /* slow rows */
    {4, 64, 1, 64, 10, 5, 0.9},             /* and a slow rank */
    {4, 100000, 8, 100000, 1e-3, 10, 0.97}, /* all results fit the window */
    {4, 100000, 8, 1000, 1e-3, 10, 0.9},    /* few do */
    {3, 1000, 8, 1, 1e-3, 1, 0.04},         /* one does */
    {2, 10000, 1, 200, 1e-2, 50, 0.9},
    {1000, 1000000, 16, 1000000, 1e-3, 3, 0.9},
};

START_TEST(unequal_ranks_finish_together_within_the_window) {
  const cluster *c = &clusters[_i];
  double rate = 0;
  for (uint32_t rank = 0; rank < c->ranks; rank++) rate += 1 / row_seconds(c, rank);
  ck_assert_double_ge((double)c->rows / rate / simulate(c), c->efficiency);
}
END_TEST

/* The seconds of a chunk, once its size has settled. */
static double settle(double call_seconds, double each_seconds, double estimate) {
  qv_pace pace = qv_pace_start(4, 1 << 30, estimate);
  double seconds = 0;
  for (int i = 0; i < 12; i++) {
    ck_assert(pace.rows >= 4 && (pace.rows % 4 == 0));
    seconds = call_seconds + (double)pace.rows * each_seconds;
    qv_pace_learn(&pace, pace.rows, seconds);
  }
  return seconds;
}

START_TEST(chunks_take_a_quarter_second_unless_a_row_or_a_call_takes_long) {
  for (int i = 0; i < 3; i++) {
    double error = (double[]){0, 0.1, 10}[i];
    ck_assert_double_eq_tol(settle(1e-5, 1e-6, 1e-6 * error), QV_PACE_SECONDS, 0.01);
    ck_assert_double_eq_tol(settle(0, 600, 600 * error), 4 * 600, 0.01);
    ck_assert_double_eq_tol(settle(0.2, 1e-4, 1e-4 * error), 2, 0.01);
    ck_assert_double_eq_tol(settle(30, 1e-3, 1e-3 * error), 300, 0.01);
  }
}
END_TEST

START_TEST(the_window_and_the_states_keep_the_limit_and_each_rank_gets_a_row_if_it_fits) {
  qv_executable_info info = {
      .min_workspace_bytes = 2 * MIB, .workspace_bytes = 32 * MIB, .row_multiple = 16};
  for (uint64_t limit = 3 * MIB; limit < MIB << 14; limit += limit / 2) {
    qv_budget budget = qv_budget_deal(limit, &info, MIB, 1000000, 100);
    ck_assert_uint_le(budget.window_rows * MIB + budget.workspace_bytes, limit);
    ck_assert_uint_ge(budget.workspace_bytes, info.min_workspace_bytes);
    ck_assert_uint_ge(budget.window_rows, budget.chunk_rows);
    ck_assert_uint_ge(budget.window_rows, (uint64_t)fmin(100, floor((double)limit / MIB) - 2));
    ck_assert_uint_le(budget.window_rows * MIB, QV_WINDOW_TARGET_BYTES);
  }
}
END_TEST

static qv_member member(char host, size_t first_cpu, uint32_t cpus) {
  qv_member m = {.host = {host}, .instruction_set = "avx512", .cores = cpus, .free_bytes = 1200};
  for (size_t i = 0; i < cpus; i++) CPU_SET(first_cpu + i, &m.cpus);
  return m;
}

START_TEST(the_ranks_of_a_machine_divide_its_cores_and_its_memory) {
  qv_member members[] = {member('a', 0, 8),  member('b', 0, 4),  member('a', 0, 8),
                         member('b', 4, 12), member('a', 0, 8),  member('c', 0, 1),
                         member('c', 0, 1),  member('d', 0, 64), member('d', 0, 64)};
  members[7].quota = members[8].quota = 6; /* a container's */
  const uint32_t threads[] = {3, 4, 3, 12, 2, 1, 1, 3, 3}, locals[] = {0, 0, 1, 1, 2, 0, 1, 0, 1};
  for (uint32_t rank = 0; rank < COUNT_OF(members); rank++) {
    qv_share share = qv_share_of(members, COUNT_OF(members), rank);
    ck_assert_uint_eq(share.threads, threads[rank]);
    ck_assert_uint_eq(share.local_rank, locals[rank]);
    ck_assert_uint_eq(share.local_ranks, members[rank].host[0] == 'a' ? 3 : 2);
    ck_assert_uint_eq(share.memory_limit, 401);
    ck_assert(!share.mixes_instruction_sets);
  }
  members[5].memory_limit = 100;
  strcpy(members[3].instruction_set, "avx2");
  qv_share share = qv_share_of(members, COUNT_OF(members), 0);
  ck_assert_uint_eq(share.memory_limit, 100);
  ck_assert(share.mixes_instruction_sets && strcmp(share.instruction_set, "avx2") == 0);
}
END_TEST

START_TEST(ranks_that_are_bound_apart_divide_a_quota_too) {
  qv_member members[] = {member('a', 0, 8), member('a', 8, 8), member('a', 16, 8)};
  for (uint32_t quota = 3; quota <= 30; quota++) {
    uint32_t threads = 0;
    for (size_t i = 0; i < COUNT_OF(members); i++) members[i].quota = quota;
    for (uint32_t i = 0; i < COUNT_OF(members); i++)
      threads += qv_share_of(members, COUNT_OF(members), i).threads;
    ck_assert_uint_eq(threads, quota < 24 ? quota : 24);
  }
}
END_TEST

TCase *dealing_tests(void) {
  TCase *tests = tcase_create("dealing");
  tcase_add_loop_test(tests, unequal_ranks_finish_together_within_the_window, 0,
                      COUNT_OF(clusters));
  tcase_add_test(tests, chunks_take_a_quarter_second_unless_a_row_or_a_call_takes_long);
  tcase_add_test(tests,
                 the_window_and_the_states_keep_the_limit_and_each_rank_gets_a_row_if_it_fits);
  tcase_add_test(tests, the_ranks_of_a_machine_divide_its_cores_and_its_memory);
  tcase_add_test(tests, ranks_that_are_bound_apart_divide_a_quota_too);
  return tests;
}
