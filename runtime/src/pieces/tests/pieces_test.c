/* What users of a state in pieces meet: when it stands in, its memory, traffic, shots and errors.
 */
#include "base/array.h"
#include "question.h"
#include "support.h"
#include "trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MEBI (UINT64_C(1) << 20)

enum { WIDTH = 18, STATE_BYTES = 16 << WIDTH, ROWS = 2, MAX_RESULTS = 4 };

/* Rank 0's results, one after another. */
typedef struct answers {
  const double *table;
  size_t rows, bytes;
  char *data;
  uint32_t cancelling_rank; /* plus one */
} answers;

static bool cancel_halfway(void *user, double fraction) {
  (void)user;
  return fraction < 0.5;
}

static qv_status answer(qv_executable *executable, uint32_t rank, void *user) {
  answers *out = user;
  qv_executable_info info = qv_executable_describe(executable);
  size_t offsets[MAX_RESULTS + 1] = {0};
  for (size_t i = 0; i < info.result_count; i++)
    offsets[i + 1] = offsets[i] + out->rows * qv_executable_result_columns(executable, i) * 8;
  char *data = test_allocate(offsets[info.result_count], 1);
  qv_slice slices[MAX_RESULTS];
  for (size_t i = 0; i < info.result_count; i++) {
    size_t columns = qv_executable_result_columns(executable, i);
    slices[i] = (qv_slice){data + offsets[i], out->rows, columns, (ptrdiff_t)columns};
  }
  if (out->cancelling_rank == rank + 1)
    qv_executable_set_progress(executable, cancel_halfway, NULL);
  qv_table table = {out->table, out->rows, info.parameter_count, TEST_PARAMETERS, 1};
  qv_status status =
      qv_executable_submit(executable, &table, 1, slices, info.result_count,
                           &(qv_submit_options){.synchronous = true, .randomness = {7, 3}});
  if (rank > 0) {
    free(data);
    return status;
  }
  out->data = data;
  out->bytes = offsets[info.result_count];
  return status;
}

static const double angles[ROWS * TEST_PARAMETERS] = {0.7, -1.9, 2.3, 0.4,  1.2, -2.6,
                                                      1.1, 0.3,  0.8, -1.4, 2.2, 0.6};

static answers ask(pieces_trial *t, answers out) {
  if (!out.table) out.table = angles;
  if (!out.rows) out.rows = 1;
  t->run = answer;
  t->user = &out;
  run_pieces_trial(t);
  t->user = NULL;
  return out;
}

/* Frees both. */
static double largest_difference(answers a, answers b) {
  double largest = 0;
  CHECK(a.bytes == b.bytes && a.bytes > 0, "the results have %zu and %zu bytes", a.bytes, b.bytes);
  for (size_t i = 0; i < a.bytes / sizeof(double); i++) {
    double difference = fabs(((double *)a.data)[i] - ((double *)b.data)[i]);
    largest = difference <= largest ? largest : difference;
  }
  free(a.data);
  free(b.data);
  return largest;
}

static answers ask_resident(const pieces_trial *t, size_t rows) {
  pieces_trial whole = {.program = t->program, .request = t->request};
  answers out = ask(&whole, (answers){.rows = rows});
  CHECK_OK(whole.status);
  CHECK(whole.info.piece_qubits == 0 && whole.info.error_estimate == 0, "it was not resident");
  return out;
}

/* A dense state, and a marginal whose light cone is all of it. */
static pieces_trial dense_trial(double bound, uint64_t memory_limit, uint32_t ranks) {
  static const uint32_t qubits[] = {0, 7, WIDTH - 1};
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_method(request, QV_METHOD_STATEVECTOR));
  CHECK_OK(qv_request_add_probs(request, qubits, QV_LENGTH(qubits)));
  CHECK_OK(qv_request_set_compression(request, bound));
  return (pieces_trial){test_layered_program(WIDTH, 3), request, ranks,
                        .memory_limit = memory_limit};
}

static void end_trial(pieces_trial *t) {
  qv_program_destroy((qv_program *)t->program);
  qv_request_destroy((qv_request *)t->request);
}

START_TEST(a_state_above_the_limit_runs_compressed_within_it) {
  pieces_trial t = dense_trial(1e-3, STATE_BYTES / 2, 1);
  answers lossy = ask(&t, (answers){0});
  CHECK_OK(t.status);
  double error = largest_difference(lossy, ask_resident(&t, 1));
  ck_assert(t.info.is_compressed && t.info.workspace_bytes <= t.memory_limit);
  ck_assert(error > 0 && error <= t.info.error_estimate);
  /* A store moves the state by at most the root of 2 times the bound. */
  ck_assert_double_lt(t.info.error_estimate, 2 * M_SQRT2 * 1e-3 * (double)t.info.passes);
  ck_assert_uint_eq(t.profile.peak_uncompressed_bytes, STATE_BYTES);
  ck_assert(t.profile.peak_stored_bytes > 0 && t.profile.peak_stored_bytes <= t.memory_limit);
  ck_assert(t.profile.compress.ratio > 4 && t.profile.decompress.calls >= t.profile.compress.calls);
  ck_assert_uint_le(t.profile.compress.array_bytes, (t.info.passes - 1) * STATE_BYTES);
  ck_assert_uint_eq(t.profile.cpu_rows, 1);
  end_trial(&t);
}

START_TEST(threads_change_no_bit_of_a_compressed_run) {
  pieces_trial t = dense_trial(1e-2, STATE_BYTES / 2, 1);
  answers one = ask(&t, (answers){0});
  double estimate = t.info.error_estimate;
  t.threads = 3;
  ck_assert_double_eq(largest_difference(one, ask(&t, (answers){0})), 0);
  CHECK_OK(t.status);
  ck_assert_double_eq(t.info.error_estimate, estimate);
  end_trial(&t);
}

START_TEST(a_state_that_compresses_too_little_fails_on_all_ranks_with_figures) {
  pieces_trial t = dense_trial(1e-12, STATE_BYTES / 4 / (1 + (uint32_t)_i), 1 + (uint32_t)_i);
  t.memory_limit += MEBI / 4;
  free(ask(&t, (answers){0}).data);
  ck_assert_int_eq(qv_status_row(t.status), 0);
  ck_assert_ptr_nonnull(strstr(qv_status_message(t.status), "times at a bound of 1e-12, to about"));
  CHECK_FAILS(t.status, QV_CODE_OUT_OF_MEMORY, "the state does not compress enough");
  end_trial(&t);
}

START_TEST(ranks_share_a_state_that_none_of_them_holds) {
  static const uint32_t ranks[] = {2, 3, 4};
  uint32_t used = ranks[_i] == 4 ? 4 : 2;
  pieces_trial t = dense_trial(0, STATE_BYTES / used + MEBI, ranks[_i]);
  answers split = ask(&t, (answers){0});
  CHECK_OK(t.status);
  ck_assert_double_lt(largest_difference(split, ask_resident(&t, 1)), 1e-14);
  ck_assert(t.info.ranks == t.ranks && !t.info.is_compressed && t.info.error_estimate == 0);
  ck_assert(t.info.exchanges > 0 && t.info.exchanges < t.info.passes);
  /* Labels add a little. */
  double most = (double)t.info.exchanges * STATE_BYTES * (1 - 1.0 / used);
  ck_assert(t.traffic.bytes > 0 && (double)t.traffic.bytes <= 1.02 * most);
  end_trial(&t);
}

START_TEST(a_state_that_fits_is_neither_split_nor_compressed) {
  pieces_trial t = dense_trial(1e-3, 2 * (uint64_t)STATE_BYTES, 2);
  run_pieces_trial(&t);
  CHECK_OK(t.status);
  ck_assert(t.info.ranks == 1 && t.info.piece_qubits == 0 && t.traffic.bytes == 0);
  end_trial(&t);
}

START_TEST(too_few_ranks_or_too_little_memory_are_refused_with_figures) {
  pieces_trial t = dense_trial(0, STATE_BYTES / 4, 3);
  run_pieces_trial(&t);
  CHECK_FAILS(t.status, QV_CODE_OUT_OF_MEMORY,
              "takes 4 MiB, and the memory limit is 1 MiB; split among 2 ranks, 18 qubits need 2.");
  end_trial(&t);
  t = dense_trial(1e-3, 64 << 10, 1);
  run_pieces_trial(&t);
  CHECK_FAILS(t.status, QV_CODE_OUT_OF_MEMORY, "compressed, 18 qubits need at least");
  end_trial(&t);
}

START_TEST(derivatives_and_dynamic_circuits_are_refused) {
  pieces_trial t = dense_trial(1e-3, STATE_BYTES / 2, 1);
  qv_program *program = (qv_program *)t.program;
  if (_i == 0) CHECK_OK(qv_request_add_vjp((qv_request *)t.request, NULL, 0));
  if (_i == 1) CHECK_OK(qv_program_add_reset(program, 7, (qv_location){0}));
  run_pieces_trial(&t);
  CHECK_FAILS(t.status, QV_CODE_OUT_OF_MEMORY, _i ? "takes no reset" : "gives no derivatives");
  end_trial(&t);
}

START_TEST(a_bad_row_or_one_ranks_cancellation_ends_all_ranks) {
  double table[ROWS * TEST_PARAMETERS] = {[TEST_PARAMETERS + 2] = INFINITY};
  pieces_trial t = {test_layered_program(8, 3), NULL, 4, .piece_bits = 5};
  CHECK_OK(qv_request_create((qv_request **)&t.request));
  free(ask(&t, (answers){.table = table, .rows = ROWS}).data);
  ck_assert_int_eq(qv_status_row(t.status), 1);
  CHECK_FAILS(t.status, QV_CODE_NON_FINITE, "an angle of");
  free(ask(&t, (answers){.rows = ROWS, .cancelling_rank = 3}).data);
  CHECK_FAILS(t.status, QV_CODE_CANCELLED, "cancelled");
  end_trial(&t);
}

static void add_gate(qv_program *program, qv_gate_kind kind, uint32_t a, uint32_t b) {
  const qv_gate_info *info = qv_gate_describe(kind);
  qv_value angle = test_constant(program, 0.4);
  CHECK_OK(qv_program_add_gate(program, &(qv_gate){kind,
                                                   (uint32_t[]){a, b},
                                                   info->target_count,
                                                   &(qv_control){b, false},
                                                   kind == QV_GATE_X,
                                                   &angle,
                                                   info->operand_count,
                                                   {0}}));
}

/* No piece holds the flips of X on every qubit, and nearly all of them are 0. */
START_TEST(a_sparse_state_of_26_qubits_takes_few_pieces) {
  enum { QUBITS = 26 };
  pieces_trial t = {.memory_limit = 16 * MEBI};
  qv_program *program;
  qv_request *request;
  qv_pauli paulis[QUBITS];
  CHECK_OK(qv_program_create(QUBITS, 0, 0, &program));
  for (uint32_t i = 0; i < QUBITS; i++) {
    add_gate(program, i ? QV_GATE_X : QV_GATE_H, i, i - 1);
    paulis[i] = (qv_pauli){i, i % 13 ? 'X' : 'Y'};
  }
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_method(request, QV_METHOD_STATEVECTOR));
  CHECK_OK(qv_request_set_compression(request, 1e-4));
  const qv_observable_term word = {{.constant = 1}, paulis, QUBITS, NULL, 0};
  CHECK_OK(qv_request_add_expval(request, (qv_observable){&word, 1}));
  t.program = program;
  t.request = request;
  answers out = ask(&t, (answers){0});
  CHECK_OK(t.status);
  ck_assert_double_le(fabs(*(double *)out.data + 1), t.info.error_estimate + 1e-15);
  ck_assert_double_lt(t.info.error_estimate, 1e-6);
  ck_assert_uint_lt(t.profile.compress.array_bytes, t.info.state_bytes / 64);
  free(out.data);
  end_trial(&t);
}

START_TEST(phases_and_swaps_need_no_qubit_to_be_local) {
  enum { QUBITS = 10 };
  qv_program *program;
  CHECK_OK(qv_program_create(QUBITS, 0, 0, &program));
  for (uint32_t layer = 0; layer < 2; layer++) {
    for (uint32_t i = 0; i < QUBITS; i++) add_gate(program, layer ? QV_GATE_RX : QV_GATE_H, i, 0);
    for (uint32_t i = 0; i < QUBITS; i++)
      for (uint32_t j = 0; j < i; j++) add_gate(program, i % 4 ? QV_GATE_RZZ : QV_GATE_SWAP, i, j);
  }
  pieces_trial t = {program, .piece_bits = 7};
  CHECK_OK(qv_request_create((qv_request **)&t.request));
  answers out = ask(&t, (answers){0});
  CHECK_OK(t.status);
  ck_assert_double_lt(largest_difference(out, ask_resident(&t, 1)), 1e-14);
  ck_assert_uint_le(t.info.passes, 3);
  end_trial(&t);
}

/* Odd cases measure all qubits, and draw from the pieces. Even ones have a small urn, and deal. */
static pieces_trial shot_trial(int index, uint64_t shots) {
  enum { QUBITS = 9, FEW = 3 };
  uint64_t seed = 77 + (uint64_t)index;
  test_circuit circuit = test_random_circuit(&seed, QUBITS, 40);
  test_add_layer(&circuit, &seed);
  for (uint32_t i = 0; i < QUBITS; i++)
    test_add_simple(&circuit, QV_GATE_X, (i + 1) % QUBITS, (int)i, (test_angle){0});
  test_add_layer(&circuit, &seed);
  qv_program *program = test_program(&circuit);
  test_circuit_destroy(&circuit);
  question q = {.reversed = index / 2 % 2};
  question_add(&q, &seed, index % 2 ? QUBITS : FEW, QV_RESULT_EXPVAL, 4);
  question_add(&q, &seed, FEW, QV_RESULT_VARIANCE, 2);
  qv_request *request = question_request(&q, program);
  question_destroy(&q);
  static const uint32_t few[FEW] = {5, 0, 2};
  CHECK_OK(qv_request_add_probs(request, few, FEW));
  if (index % 2) CHECK_OK(qv_request_add_samples(request, NULL, 0));
  CHECK_OK(qv_request_set_shots(request, shots));
  return (pieces_trial){program, request, 1 + (uint32_t)index % 5, .piece_bits = 7};
}

START_TEST(a_seed_gives_the_shots_of_a_resident_state) {
  pieces_trial t = shot_trial(_i, _i % 2 ? 100 : 100000);
  answers split = ask(&t, (answers){.rows = ROWS}), whole = ask_resident(&t, ROWS);
  CHECK_OK(t.status);
  size_t estimates = sizeof(double) * 2 * ROWS;
  ck_assert_mem_eq(split.data + estimates, whole.data + estimates, whole.bytes - estimates);
  ck_assert_double_lt(largest_difference(split, whole), 1e-11);
  end_trial(&t);
}

START_TEST(compressed_shots_stay_within_their_noise_and_the_estimate) {
  enum { SHOTS = 4000, FREQUENCIES = 8 };
  pieces_trial t = shot_trial(_i, SHOTS);
  answers whole = ask_resident(&t, 1);
  CHECK_OK(qv_request_set_compression((qv_request *)t.request, 1e-4));
  answers lossy = ask(&t, (answers){0});
  CHECK_OK(t.status);
  ck_assert_double_gt(t.info.error_estimate, 0);
  ck_assert_double_lt(t.info.error_estimate, 1);
  for (size_t i = 2; i < 2 + FREQUENCIES; i++)
    ck_assert_double_eq_tol(((double *)lossy.data)[i], ((double *)whole.data)[i], 2 / sqrt(SHOTS));
  free(lossy.data);
  free(whole.data);
  end_trial(&t);
}

void test_register(TCase *tests) {
  tcase_add_test(tests, a_state_above_the_limit_runs_compressed_within_it);
  tcase_add_test(tests, threads_change_no_bit_of_a_compressed_run);
  tcase_add_loop_test(tests, a_state_that_compresses_too_little_fails_on_all_ranks_with_figures, 0,
                      2);
  tcase_add_loop_test(tests, ranks_share_a_state_that_none_of_them_holds, 0, 3);
  tcase_add_test(tests, a_state_that_fits_is_neither_split_nor_compressed);
  tcase_add_test(tests, too_few_ranks_or_too_little_memory_are_refused_with_figures);
  tcase_add_loop_test(tests, derivatives_and_dynamic_circuits_are_refused, 0, 2);
  tcase_add_test(tests, a_bad_row_or_one_ranks_cancellation_ends_all_ranks);
  tcase_add_test(tests, a_sparse_state_of_26_qubits_takes_few_pieces);
  tcase_add_test(tests, phases_and_swaps_need_no_qubit_to_be_local);
  tcase_add_loop_test(tests, a_seed_gives_the_shots_of_a_resident_state, 0, 8);
  tcase_add_loop_test(tests, compressed_shots_stay_within_their_noise_and_the_estimate, 0, 2);
}
