/* Dynamic circuits on the CPU: the cases for all devices, and limits, counts and refusals. */
#include "host/tests/heap_watch.h"
#include "support.h"
#include "trial.h"

#include <stdlib.h>

static qv_context *contexts[2];

qv_context *shot_context(bool is_other) {
  if (!contexts[is_other]) contexts[is_other] = test_context(is_other ? 3 : 1, 0);
  return contexts[is_other];
}

static void destroy_contexts(void) {
  for (size_t i = 0; i < QV_LENGTH(contexts); i++) {
    qv_context_destroy(contexts[i]);
    contexts[i] = NULL;
  }
}

static qv_request *request_of_word(uint64_t shots, const char *letters) {
  qv_request *request = shot_request(shots);
  shot_add_word(request, QV_RESULT_EXPVAL, letters);
  return request;
}

static qv_request *request_of_zeros(uint64_t shots, size_t bits) {
  qv_request *request = shot_request(shots);
  CHECK_OK(qv_request_add_outcome(request, (bool[100]){0}, bits));
  return request;
}

static qv_status try_rows(qv_executable *executable, size_t rows) {
  shot_results results = shot_results_for(executable, rows);
  qv_status status = shot_run_rows(executable, shot_same_rows(rows), 1, 0, rows, &results);
  shot_results_destroy(&results);
  return status;
}

static qv_walk_counts count_and_destroy(qv_executable *executable, size_t rows) {
  CHECK_OK(try_rows(executable, rows));
  qv_walk_counts counts = dynamic_of(executable)->walker.counts;
  qv_executable_destroy(executable);
  return counts;
}

START_TEST(too_many_branches_are_refused_early_with_the_place_and_the_way_out) {
  qv_executable *executable =
      dynamic_executable(dynamic_coin(1, 100, 1), request_of_zeros(0, 100), QV_WAY_CHEAPER);
  qv_status status = try_rows(executable, 3);
  ck_assert_int_eq(qv_status_row(status), 0);
  ck_assert_uint_eq(qv_status_location(status).line, 21);
  CHECK_FAILS(status, QV_CODE_UNSUPPORTED,
              "with this measurement of qubit 0 the outcomes multiply to 2097152 branches, and "
              "exact results take up to "
              "1048576; sample the circuit with shots");
  ck_assert_uint_lt(dynamic_of(executable)->walker.counts.branches, QV_MAX_BRANCHES / 2);
  qv_executable_destroy(executable);
}
END_TEST

/* Qubit 1 copies qubit 0, and is uncomputed: rightly, to 1, after its source has turned, or not. */
START_TEST(only_a_reset_that_provably_finds_zero_leaves_a_program_static) {
  qv_program *p = dynamic_program(2, 2);
  dynamic_turn(p, QV_GATE_RY, 0, test_constant(p, 1));
  dynamic_gate(p, QV_GATE_X, 1, 0);
  if (_i == 1) dynamic_gate(p, QV_GATE_X, 1, -1);
  if (_i == 2) dynamic_gate(p, QV_GATE_H, 0, -1);
  if (_i != 3) dynamic_gate(p, QV_GATE_X, 1, 0);
  dynamic_reset(p, 1);
  dynamic_turn(p, QV_GATE_RY, 0, test_constant(p, -1));
  for (uint32_t q = 0; q < 2; q++) CHECK_OK(qv_program_add_measure(p, q, q));
  qv_executable *chosen;
  CHECK_OK(qv_executable_create(shot_context(false), p, NULL, &chosen));
  qv_executable *branched = dynamic_executable(p, NULL, QV_WAY_BRANCHED);
  ck_assert_int_eq(chosen->method == branched->method, _i != 0);
  shot_results found = dynamic_run(chosen, shot_same_rows(1));
  shot_results expected = dynamic_run(branched, shot_same_rows(1));
  for (size_t i = 0; i < 4; i++)
    CHECK_NEAR(shot_real(&found, 0, 0, i), shot_real(&expected, 0, 0, i), 1e-14);
  shot_results_destroy(&found);
  shot_results_destroy(&expected);
  qv_executable_destroy(chosen);
  qv_executable_destroy(branched);
}
END_TEST

/* The last measurement is read from the last state, so 21 make 2^20 branches. */
START_TEST(the_most_branches_are_taken) {
  qv_request *request = shot_request(0);
  CHECK_OK(qv_request_add_outcome(request, (bool[21]){1, [20] = 1}, 21));
  qv_executable *executable = dynamic_executable(dynamic_coin(1, 21, 1), request, QV_WAY_BRANCHED);
  shot_results results = dynamic_run(executable, shot_same_rows(1));
  CHECK_NEAR(shot_real(&results, 0, 0, 0), pow(sin(0.5), 4) * pow(cos(0.5), 38), 1e-17);
  ck_assert_uint_eq(dynamic_of(executable)->walker.counts.leaves, QV_MAX_BRANCHES);
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
}
END_TEST

/* Each attempt's condition depends on all before it, and is still computed in a few steps. */
START_TEST(repeating_until_success_takes_a_branch_for_each_attempt) {
  enum { ATTEMPTS = 200 };
  qv_program *p = dynamic_program(1, 1);
  for (size_t i = 0; i < ATTEMPTS; i++) {
    qv_value done;
    CHECK_OK(qv_program_read_bit(p, 0, &done));
    CHECK_OK(qv_program_begin_if(p, test_operation(p, QV_OPERATOR_EQUAL, done, test_constant(p, 0)),
                                 (qv_location){0}));
    dynamic_turn(p, QV_GATE_RY, 0, test_constant(p, 0.2));
    CHECK_OK(qv_program_add_measure(p, 0, 0));
    CHECK_OK(qv_program_end_if(p));
  }
  qv_executable *executable = dynamic_executable(p, NULL, QV_WAY_CHEAPER);
  shot_results results = dynamic_run(executable, shot_same_rows(1));
  CHECK_NEAR(shot_real(&results, 0, 0, 0), pow(cos(0.1), 2 * ATTEMPTS), 1e-13);
  const qv_dynamic *dynamic = dynamic_of(executable);
  ck_assert_uint_eq(dynamic->walker.counts.leaves, ATTEMPTS + 1);
  ck_assert_uint_lt(dynamic->tree.longest_recipe, 64);
  ck_assert_uint_lt(dynamic->tree.executables.count, 16);
  for (size_t i = 0; i < dynamic->tree.segments.count; i++)
    ck_assert_uint_lt(dynamic->tree.segments.data[i].inputs.count, 16);
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
}
END_TEST

START_TEST(shots_take_no_more_branches_than_there_are_of_either) {
  qv_executable *few_shots =
      dynamic_executable(dynamic_coin(1, 60, M_PI_2), request_of_zeros(100, 60), QV_WAY_CHEAPER);
  ck_assert_uint_eq(count_and_destroy(few_shots, 1).leaves, 100);
  qv_executable *few_tosses = dynamic_executable(
      dynamic_coin(1, 6, M_PI_2), request_of_word(UINT64_C(1) << 50, "Z"), QV_WAY_BRANCHED);
  ck_assert_uint_eq(count_and_destroy(few_tosses, 1).leaves, 32);
}
END_TEST

/* Branches that shared their random numbers would make tosses agree. */
START_TEST(the_outcomes_of_a_shot_are_independent) {
  enum { TOSSES = 8, SHOTS = 8, ROWS = 4000 };
  qv_request *request = shot_request(SHOTS);
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  qv_executable *executable =
      dynamic_executable(dynamic_coin(1, TOSSES, 1.3), request, QV_WAY_BRANCHED);
  shot_results results = dynamic_run(executable, shot_same_rows(ROWS));
  double one = pow(sin(0.65), 2), chances[1 << TOSSES], counts[1 << TOSSES] = {0},
         pairs[1 << TOSSES] = {0};
  for (unsigned i = 0; i < 1 << TOSSES; i++)
    chances[i] = pow(one, __builtin_popcount(i)) * pow(1 - one, TOSSES - __builtin_popcount(i));
  const uint64_t *samples = shot_samples(&results, 0, 0);
  for (size_t i = 0; i < (size_t)ROWS * SHOTS; i++) {
    counts[samples[i]]++;
    if (i % 2) pairs[(samples[i] & 0x0f) | (samples[i - 1] & 0x0f) << 4]++;
  }
  CHECK_NORMAL(shot_chi_square(counts, chances, 1 << TOSSES), "the fit of shots");
  CHECK_NORMAL(shot_chi_square(pairs, chances, 1 << TOSSES), "the fit of neighbouring shots");
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
}
END_TEST

/* The rounds are the same but for their places, and in one of them the parameter is not finite. */
START_TEST(rounds_that_share_no_place_are_blamed_at_their_own) {
  qv_program *p = dynamic_program(1, 1);
  for (uint32_t round = 0; round < 5; round++) {
    CHECK_OK(test_rotate(p, QV_GATE_RY, 0, test_parameter(p, round),
                         (qv_location){"rounds.qasm", round + 1, 1}));
    dynamic_measure(p, 0, 0);
  }
  qv_executable *executable = dynamic_executable(p, NULL, QV_WAY_BRANCHED);
  double row[TEST_PARAMETERS] = {[3] = NAN}, out[2];
  qv_status status = test_run(executable, row, 1, out);
  ck_assert_uint_eq(qv_status_location(status).line, 4);
  CHECK_FAILS(status, QV_CODE_NON_FINITE, "an angle of 'ry'");
  qv_executable_destroy(executable);
}
END_TEST

START_TEST(few_measurements_are_deferred_and_many_are_not) {
  qv_executable *few = dynamic_executable(dynamic_coin(3, 3, 1), NULL, QV_WAY_CHEAPER);
  qv_executable *many =
      dynamic_executable(dynamic_coin(3, 30, 0), request_of_word(0, "IZ"), QV_WAY_CHEAPER);
  ck_assert(dynamic_of(few)->deferred);
  /* No result needs the tosses, and the planner prunes them. */
  ck_assert_uint_eq(qv_executable_describe(many).simulated_qubits, 1);
  qv_executable_destroy(few);
  qv_executable_destroy(many);
  many = dynamic_executable(dynamic_coin(3, 30, 1e-12), request_of_zeros(0, 30), QV_WAY_CHEAPER);
  ck_assert(!dynamic_of(many)->deferred);
  qv_walk_counts counts = count_and_destroy(many, 1000);
  ck_assert_uint_eq(counts.leaves, 1000);
  ck_assert_uint_eq(counts.runs, 30);
}
END_TEST

/* The likelier outcome is 0, so in their own order a state would wait at each toss that forks. */
START_TEST(few_states_wait_and_the_least_memory_gives_the_same_shots) {
  enum { SHOTS = 12 };
  qv_request *request = shot_request(SHOTS);
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  qv_executable *executable =
      dynamic_executable(dynamic_coin(12, 40, 0.4), request, QV_WAY_BRANCHED);
  const qv_walker *walker = &dynamic_of(executable)->walker;
  qv_executable_info info = qv_executable_describe(executable);
  CHECK_FAILS(qv_executable_limit_memory(executable, info.min_workspace_bytes - 1),
              QV_CODE_OUT_OF_MEMORY, "a state of 12 qubits and its branches take");
  shot_results results[2];
  for (size_t is_least = 0; is_least < 2; is_least++) {
    uint64_t limit = info.min_workspace_bytes + (is_least ? 0 : 6 * info.state_bytes);
    CHECK_OK(qv_executable_limit_memory(executable, limit));
    ck_assert_uint_le(qv_executable_describe(executable).workspace_bytes, limit);
    results[is_least] = dynamic_run(executable, shot_same_rows(2));
    ck_assert_uint_le(walker->held[0] + walker->budget.for_executable, limit);
    ck_assert_uint_le(walker->counts.most_forks, 4);
    ck_assert_int_eq(walker->counts.replays > 0, is_least);
  }
  ck_assert_mem_eq(results[0].data[0], results[1].data[0], sizeof(uint64_t[2][SHOTS]));
  for (size_t i = 0; i < 2; i++) shot_results_destroy(&results[i]);
  qv_executable_destroy(executable);
}
END_TEST

START_TEST(a_warm_run_allocates_nothing) {
  qv_executable *executable =
      dynamic_executable(dynamic_coin(3, 8, 1), shot_request(_i ? 50 : 0), QV_WAY_BRANCHED);
  shot_results results = shot_results_for(executable, 300);
  for (size_t run = 0; run < 4; run++) {
    size_t before = test_heap.calls;
    CHECK_OK(shot_run_rows(executable, shot_same_rows(300), 1, 0, 300, &results));
    if (run == 0) ck_assert_uint_gt(test_heap.calls, before);
    if (run == 3) ck_assert_uint_eq(test_heap.calls, before);
  }
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
}
END_TEST

/* Bit 0 of the index chooses the way, and bit 1 shots. */
START_TEST(any_allocation_may_fail) {
  qv_program *program = dynamic_coin(2, 3, 1);
  qv_request *request = request_of_word(_i / 2 ? 20 : 0, "IX+IZ");
  CHECK_OK(qv_request_add_probs(request, NULL, 0));
  qv_executable *executable = shot_executable(false, program, request);
  shot_results results = shot_results_for(executable, 2);
  qv_executable_destroy(executable);
  size_t failures = 0;
  for (bool has_failed = true; has_failed; failures++) {
    /* The first is the test's own. */
    test_heap = (test_heap_watch){.failing_call = failures + 2};
    qv_status status =
        dynamic_try(shot_context(false), program, request,
                    _i % 2 ? QV_WAY_BRANCHED : QV_WAY_DEFERRED, (qv_walk_tuning){0}, &executable);
    if (!status) status = shot_run_rows(executable, shot_same_rows(2), 1, 0, 2, &results);
    has_failed = test_heap.calls >= test_heap.failing_call;
    test_heap.failing_call = 0;
    CHECK(qv_status_code(status) == (has_failed ? QV_CODE_OUT_OF_MEMORY : QV_CODE_OK),
          "failure %zu: %s", failures, qv_status_message(status));
    qv_status_destroy(status);
    if (executable) CHECK_OK(shot_run_rows(executable, shot_same_rows(2), 1, 0, 2, &results));
    qv_executable_destroy(executable);
  }
  ck_assert_uint_gt(failures, 20);
  shot_results_destroy(&results);
  qv_request_destroy(request);
  qv_program_destroy(program);
}
END_TEST

static bool stop_at_third_report(void *user, double fraction) {
  double *seen = user;
  ck_assert(fraction > seen[1] && fraction < 1);
  seen[1] = fraction;
  return ++seen[0] < 3;
}

START_TEST(branching_reports_progress_and_can_be_cancelled) {
  qv_executable *executable =
      dynamic_executable(dynamic_coin(8, 20, 1), request_of_word(0, "Z"), QV_WAY_BRANCHED);
  double seen[2] = {0};
  qv_executable_set_progress(executable, stop_at_third_report, seen);
  CHECK_FAILS(try_rows(executable, 2), QV_CODE_CANCELLED, "cancelled");
  ck_assert(seen[0] == 3);
  qv_executable_destroy(executable);
}
END_TEST

static qv_executable *on_three_threads(qv_program *program, qv_request *request) {
  qv_executable *executable;
  CHECK_OK(dynamic_try(shot_context(true), program, request, QV_WAY_BRANCHED, (qv_walk_tuning){0},
                       &executable));
  qv_request_destroy(request);
  qv_program_destroy(program);
  return executable;
}

static qv_request *request_of_shots(uint64_t shots) {
  qv_request *request = shot_request(shots);
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  CHECK_OK(qv_request_add_probs(request, NULL, 0));
  return request;
}

/* A single row is shared by its shots. Bit 0 of the index makes the states wide enough
 * to be ordered, and copied in pieces. */
START_TEST(threads_share_rows_or_shots_and_change_no_outcome) {
  enum { SHOTS = 501, TOSSES = 9 };
  size_t rows = (size_t[]){1, 2, 20}[_i / 2];
  uint32_t qubits = _i % 2 ? 14 : 2;
  qv_executable *executables[] = {
      dynamic_executable(dynamic_coin(qubits, TOSSES, 1), request_of_shots(SHOTS), QV_WAY_BRANCHED),
      on_three_threads(dynamic_coin(qubits, TOSSES, 1), request_of_shots(SHOTS))};
  shot_results one = dynamic_run(executables[0], shot_same_rows(rows)),
               three = dynamic_run(executables[1], shot_same_rows(rows));
  for (size_t i = 0; i < one.count; i++)
    ck_assert_mem_eq(one.data[i], three.data[i], rows * one.columns[i] * one.sizes[i]);
  qv_walk_counts counts = dynamic_of(executables[1])->walker.counts;
  ck_assert_uint_eq(counts.shifts, 1);
  ck_assert_uint_eq(counts.leaves, dynamic_of(executables[0])->walker.counts.leaves);
  shot_results_destroy(&one);
  shot_results_destroy(&three);
  for (size_t i = 0; i < 2; i++) qv_executable_destroy(executables[i]);
}
END_TEST

/* The heavier outcome goes last, so the states of a batch are copied out of their order. */
START_TEST(threads_share_the_copies_of_one_wide_row) {
  enum { TOSSES = 5 };
  qv_executable *executable = on_three_threads(dynamic_coin(16, TOSSES, 1), shot_request(0));
  shot_results results = dynamic_run(executable, shot_same_rows(1));
  double one = pow(sin(0.5), 2);
  for (unsigned i = 0; i < 1 << TOSSES; i++)
    CHECK_NEAR(shot_real(&results, 0, 0, i),
               pow(one, __builtin_popcount(i)) * pow(1 - one, TOSSES - __builtin_popcount(i)),
               1e-13);
  ck_assert_uint_eq(qv_executable_describe(executable).simulated_qubits, 16);
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
}
END_TEST

START_TEST(threads_stay_within_the_memory_limit_or_leave_the_work_to_one) {
  qv_executable *executable = on_three_threads(dynamic_coin(10, 6, 1), shot_request(0));
  const qv_dynamic *dynamic = dynamic_of(executable);
  uint64_t least = qv_executable_describe(executable).min_workspace_bytes;
  for (uint64_t limit = 50 * least; limit >= least; limit /= 7) {
    CHECK_OK(qv_executable_limit_memory(executable, limit));
    ck_assert_uint_le(qv_executable_describe(executable).workspace_bytes, limit);
    ck_assert_uint_le(
        dynamic->walker.budget.limit + dynamic->team.size * dynamic->team.member_bytes, limit);
    CHECK_OK(try_rows(executable, 6));
    ck_assert_uint_eq(dynamic->walker.counts.shifts, 1);
  }
  qv_executable_destroy(executable);
}
END_TEST

START_TEST(threads_blame_the_first_row_that_fails) {
  enum { ROWS = 40, FIRST = 17 };
  qv_program *p = dynamic_coin(1, 10, 1);
  dynamic_turn(p, QV_GATE_RY, 0, test_parameter(p, 0));
  dynamic_measure(p, 0, 0);
  qv_executable *executable = on_three_threads(p, shot_request(0));
  double rows[ROWS][TEST_PARAMETERS] = {0};
  for (size_t row = FIRST; row < ROWS; row++) rows[row][0] = NAN;
  shot_results results = shot_results_for(executable, ROWS);
  qv_table table = {rows[0], ROWS, TEST_PARAMETERS, TEST_PARAMETERS, 1};
  qv_status status = shot_run_rows(executable, table, 1, 0, ROWS, &results);
  ck_assert_int_eq(qv_status_row(status), FIRST);
  CHECK_FAILS(status, QV_CODE_NON_FINITE, "an angle of 'ry'");
  ck_assert_uint_eq(dynamic_of(executable)->walker.counts.shifts, 1);
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
}
END_TEST

static bool stop_on_own_thread(void *user, double fraction) {
  ck_assert(pthread_equal(*(pthread_t *)user, pthread_self()) && fraction < 1);
  return false;
}

START_TEST(cancelling_stops_all_threads) {
  qv_executable *executable = on_three_threads(dynamic_coin(8, 20, 1), request_of_word(0, "Z"));
  pthread_t caller = pthread_self();
  qv_executable_set_progress(executable, stop_on_own_thread, &caller);
  CHECK_FAILS(try_rows(executable, 3), QV_CODE_CANCELLED, "cancelled");
  qv_walk_counts counts = dynamic_of(executable)->walker.counts;
  ck_assert_uint_eq(counts.shifts, 1);
  ck_assert_uint_lt(counts.leaves, QV_MAX_BRANCHES);
  qv_executable_destroy(executable);
}
END_TEST

static void check_refusal(qv_program *program, qv_request *request, qv_code code,
                          const char *words) {
  qv_executable *executable;
  CHECK_FAILS(qv_executable_create(shot_context(false), program, request, &executable), code,
              words);
  qv_request_destroy(request);
  qv_program_destroy(program);
}

static qv_request *with_jacobian(qv_request *request) {
  CHECK_OK(qv_request_add_jacobian(request, NULL, 0));
  return request;
}

START_TEST(a_bad_request_is_refused_by_name) {
  check_refusal(dynamic_coin(2, 2, 1), request_of_word(0, "IIZ"), QV_CODE_INVALID_ARGUMENT,
                "names qubit 2; the program has 2");
  qv_request *request = shot_request(0);
  CHECK_OK(qv_request_set_qubits(request, (uint32_t[]){1, 1}, 2));
  check_refusal(dynamic_coin(2, 2, 1), request, QV_CODE_INVALID_ARGUMENT, "names qubit 1 twice");
  request = shot_request(0);
  CHECK_OK(qv_request_add_outcome(request, (bool[3]){0}, 3));
  check_refusal(dynamic_coin(2, 2, 1), request, QV_CODE_INVALID_ARGUMENT,
                "an outcome has 3 bits, and the result has 2");
  check_refusal(dynamic_coin(1, 100, 1), shot_request(0), QV_CODE_OUT_OF_MEMORY,
                "one row of 2^100 probabilities");
  qv_program *open = dynamic_coin(1, 1, 1);
  CHECK_OK(qv_program_begin_if(open, test_parameter(open, 0), (qv_location){0}));
  check_refusal(open, shot_request(0), QV_CODE_INVALID_ARGUMENT, "has not ended");
}
END_TEST

START_TEST(derivatives_that_need_too_many_qubits_are_refused) {
  qv_program *p = dynamic_program(2, 1);
  for (size_t i = 0; i < 70; i++) {
    dynamic_turn(p, QV_GATE_RY, 0, test_parameter(p, 0));
    dynamic_gate_if(p, dynamic_measure(p, 0, 0), QV_GATE_H, 1);
  }
  check_refusal(p, with_jacobian(request_of_word(0, "IZ")), QV_CODE_OUT_OF_MEMORY,
                "derivatives keep a qubit for each of the circuit's 70 early measurements and "
                "resets, and a state of 71 qubits");
}
END_TEST

static void run_case(const test_case *test) {
  const char *seeds = getenv("QVMAP_TEST_SEEDS");
  int count = test->count == TEST_ANY_COUNT ? 300 : test->count;
  if (seeds) count = (int)strtol(seeds, NULL, 10);
  for (int i = 0; i < count; i++) test->run(i);
}

START_TEST(known_cases) {
  for (int i = 0; i < dynamic_cases[_i].count; i++) dynamic_cases[_i].run(i);
}
END_TEST

START_TEST(random_cases) { run_case(&dynamic_random_cases[_i]); }
END_TEST

void test_register(TCase *tests) {
  tcase_add_checked_fixture(tests, NULL, destroy_contexts);
  tcase_add_loop_test(tests, known_cases, 0, count_cases(dynamic_cases));
  tcase_add_loop_test(tests, random_cases, 0, count_cases(dynamic_random_cases));
  tcase_add_test(tests, too_many_branches_are_refused_early_with_the_place_and_the_way_out);
  tcase_add_loop_test(tests, only_a_reset_that_provably_finds_zero_leaves_a_program_static, 0, 4);
  tcase_add_test(tests, the_most_branches_are_taken);
  tcase_add_test(tests, repeating_until_success_takes_a_branch_for_each_attempt);
  tcase_add_test(tests, shots_take_no_more_branches_than_there_are_of_either);
  tcase_add_test(tests, the_outcomes_of_a_shot_are_independent);
  tcase_add_test(tests, rounds_that_share_no_place_are_blamed_at_their_own);
  tcase_add_test(tests, few_measurements_are_deferred_and_many_are_not);
  tcase_add_test(tests, few_states_wait_and_the_least_memory_gives_the_same_shots);
  tcase_add_loop_test(tests, a_warm_run_allocates_nothing, 0, 2);
  tcase_add_loop_test(tests, any_allocation_may_fail, 0, 4);
  tcase_add_test(tests, branching_reports_progress_and_can_be_cancelled);
  tcase_add_loop_test(tests, threads_share_rows_or_shots_and_change_no_outcome, 0, 5);
  tcase_add_test(tests, threads_share_the_copies_of_one_wide_row);
  tcase_add_test(tests, threads_stay_within_the_memory_limit_or_leave_the_work_to_one);
  tcase_add_test(tests, threads_blame_the_first_row_that_fails);
  tcase_add_test(tests, cancelling_stops_all_threads);
  tcase_add_test(tests, a_bad_request_is_refused_by_name);
  tcase_add_test(tests, derivatives_that_need_too_many_qubits_are_refused);
}
