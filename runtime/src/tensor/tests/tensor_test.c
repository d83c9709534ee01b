/* The tensor method's plans and choices, on circuits that have no state vector. */
#include "circuit.h"
#include "host/tests/heap_watch.h"
#include "program/request.h"
#include "qaoa.h"
#include "support.h"
#include "thread_ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Wurtz and Lykov, arXiv:2107.00677: each layer's gamma and beta, for one to three layers. */
static const double angles[3][6] = {
    {0.6155336291, 0.3926720292},
    {0.4877097327, 0.5550603401, 0.8979876956, 0.2925078148},
    {0.4220840819, 0.6087572600, 0.7984127541, 0.4592753090, 0.9370887966, 0.2353956226}};
static const double cut_fractions[3] = {0.69245009, 0.75590641, 0.79239831};

typedef struct outcome {
  double values[4];
  qv_executable_info info;
} outcome;

/* One row, at the fixed angles. It destroys the request. */
static qv_status attempt(qv_context_options options, const qv_program *program, qv_request *request,
                         outcome *out) {
  qv_context *context;
  qv_executable *executable;
  options.device = QV_DEVICE_CPU;
  CHECK_OK(qv_context_create(&options, &context));
  qv_status status = qv_executable_create(context, program, request, &executable);
  if (status == QV_OK) {
    size_t count = qv_program_parameter_count(program);
    *out = (outcome){.info = qv_executable_describe(executable)};
    status = qv_executable_probs(executable, (qv_table){angles[count / 2 - 1], 1, count, 0, 1},
                                 (qv_slice){out->values, 1, out->info.columns, 0});
  }
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_request_destroy(request);
  return status;
}

static outcome run_with(qv_context_options options, const cubic_graph *graph, uint32_t layers,
                        qv_request *request) {
  outcome result;
  qv_program *program = qaoa_program(graph, layers);
  CHECK_OK(attempt(options, program, request, &result));
  qv_program_destroy(program);
  return result;
}

static outcome run(const cubic_graph *graph, uint32_t layers, qv_request *request) {
  return run_with((qv_context_options){0}, graph, layers, request);
}

static qv_status refusal(qv_context_options options, const cubic_graph *graph, uint32_t layers,
                         qv_request *request) {
  outcome result;
  qv_program *program = qaoa_program(graph, layers);
  qv_status status = attempt(options, program, request, &result);
  qv_program_destroy(program);
  return status;
}

static qv_request *sliced_to(uint32_t width, qv_request *request) {
  request->approach.max_width = width;
  return request;
}

static void check_amplitude(outcome actual, outcome expected) {
  CHECK(hypot(actual.values[0] - expected.values[0], actual.values[1] - expected.values[1]) <
            1e-9 * hypot(expected.values[0], expected.values[1]),
        "%g%+gi is not %g%+gi", actual.values[0], actual.values[1], expected.values[0],
        expected.values[1]);
}

static void check_same_bits(outcome a, outcome b) {
  for (size_t i = 0; i < QV_LENGTH(a.values); i++) ck_assert_double_eq(a.values[i], b.values[i]);
  ck_assert_uint_eq(a.info.plan_digest, b.info.plan_digest);
}

/* K3,3, Heawood's graph and Tutte and Coxeter's; and one of 256 nodes and a girth of 6. */
START_TEST(graphs_of_high_girth_give_the_published_cut_fractions_from_one_cone) {
  static const struct {
    uint32_t nodes, layers;
    int shifts[6];
    size_t shift_count;
  } graphs[] = {{6, 1, {3}, 1},
                {14, 2, {5, -5}, 2},
                {30, 3, {-13, -9, 7, -7, 9, 13}, 6},
                {256, 2, {9, -9}, 2}};
  cubic_graph graph =
      cubic_from_shifts(graphs[_i].nodes, graphs[_i].shifts, graphs[_i].shift_count);
  uint32_t layers = graphs[_i].layers;
  outcome cut = run(&graph, layers, qaoa_cut(&graph, QV_METHOD_TENSOR, QV_RESULT_EXPVAL));
  ck_assert_double_eq_tol(cut.values[0], cut_fractions[layers - 1], 1e-8);
  ck_assert_uint_eq(cut.info.networks, graph.edge_count);
  ck_assert_uint_eq(cut.info.contractions, 1);
  /* A tree of qubits, each with an index for a layer on both sides, less the two that cancel. */
  ck_assert_uint_le(cut.info.simulated_qubits, 2 * (size_t)layers + 1);
}
END_TEST

START_TEST(a_variance_takes_only_the_pairs_whose_cones_meet) {
  cubic_graph small = cubic_from_shifts(18, (int[]){5, -5}, 2);
  ck_assert_double_eq_tol(
      run(&small, 1, qaoa_cut(&small, QV_METHOD_TENSOR, QV_RESULT_VARIANCE)).values[0],
      run(&small, 1, qaoa_cut(&small, QV_METHOD_STATEVECTOR, QV_RESULT_VARIANCE)).values[0], 1e-13);
  cubic_graph large = cubic_from_shifts(90, (int[]){5, -5}, 2);
  outcome variance = run(&large, 1, qaoa_cut(&large, QV_METHOD_TENSOR, QV_RESULT_VARIANCE));
  ck_assert_uint_lt(variance.info.networks, 20 * (size_t)large.edge_count);
}
END_TEST

START_TEST(more_search_finds_a_cheaper_order) {
  cubic_graph graph = cubic_at_random(130, 1);
  outcome outcomes[2];
  for (size_t i = 0; i < 2; i++) {
    qv_request *request = qaoa_amplitude(&graph, QV_METHOD_TENSOR);
    CHECK_OK(qv_request_set_search_time(request, i ? 0.05 : 1e-9));
    outcomes[i] = run(&graph, 1, request);
  }
  check_amplitude(outcomes[0], outcomes[1]);
  ck_assert_double_lt(4 * outcomes[1].info.row_operations, outcomes[0].info.row_operations);
  ck_assert_uint_le(outcomes[1].info.simulated_qubits, graph.nodes / 6);
}
END_TEST

START_TEST(a_memory_limit_slices_and_threads_change_no_bit) {
  enum { LIMIT = 1 << 19 };
  cubic_graph graph = cubic_at_random(34, 2);
  outcome whole = run(&graph, 3, qaoa_amplitude(&graph, QV_METHOD_TENSOR)), sliced[2];
  ck_assert_uint_eq(whole.info.slices, 1);
  ck_assert_uint_gt(whole.info.min_workspace_bytes, LIMIT);
  for (uint32_t i = 0; i < 2; i++)
    sliced[i] = run_with((qv_context_options){.threads = 1 + 2 * i, .memory_limit = LIMIT}, &graph,
                         3, qaoa_amplitude(&graph, QV_METHOD_TENSOR));
  ck_assert_uint_gt(sliced[0].info.slices, 1);
  ck_assert_uint_le(sliced[1].info.workspace_bytes, LIMIT);
  ck_assert_double_lt(sliced[0].info.row_operations, 4 * whole.info.row_operations);
  ck_assert_uint_ne(sliced[0].info.plan_digest, whole.info.plan_digest);
  check_amplitude(sliced[0], whole);
  check_same_bits(sliced[0], sliced[1]);
  CHECK_FAILS(refusal((qv_context_options){.memory_limit = 4096}, &graph, 3,
                      qaoa_amplitude(&graph, QV_METHOD_TENSOR)),
              QV_CODE_OUT_OF_MEMORY, "the memory limit is 4 KiB");
}
END_TEST

static qv_request *sliced_request(const cubic_graph *graph, int kind) {
  if (kind == 0) return sliced_to(6, qaoa_amplitude(graph, QV_METHOD_TENSOR));
  if (kind == 1) return sliced_to(4, qaoa_cut(graph, QV_METHOD_TENSOR, QV_RESULT_EXPVAL));
  qv_request *request = sliced_to(5, request_by(QV_METHOD_TENSOR));
  CHECK_OK(qv_request_set_qubits(request, (uint32_t[]){0, 7}, 2));
  return request;
}

START_TEST(parts_add_up_to_the_whole) {
  enum { PARTS = 4 };
  cubic_graph graph = cubic_at_random(20, 3);
  outcome whole = run(&graph, 2, sliced_request(&graph, _i)), sum = {0};
  ck_assert_uint_gt(whole.info.slices, whole.info.contractions);
  for (uint64_t index = 0; index < PARTS; index++) {
    qv_request *request = sliced_request(&graph, _i);
    CHECK_OK(qv_request_set_part(request, index, PARTS));
    outcome part = run(&graph, 2, request);
    ck_assert_uint_lt(part.info.slices, whole.info.slices);
    for (size_t i = 0; i < QV_LENGTH(sum.values); i++) sum.values[i] += part.values[i];
  }
  for (size_t i = 0; i < QV_LENGTH(sum.values); i++)
    ck_assert_double_eq_tol(sum.values[i], whole.values[i], 1e-14);
}
END_TEST

typedef struct shared_job {
  cubic_graph graph;
  int kind;
  outcome of_rank[3];
} shared_job;

static void run_as_rank(const qv_communicator *ranks, void *user) {
  shared_job *job = user;
  job->of_rank[ranks->rank] =
      run_with((qv_context_options){.communicator = ranks, .threads = 1 + ranks->rank}, &job->graph,
               2, sliced_request(&job->graph, job->kind));
}

START_TEST(ranks_share_the_slices_and_get_the_bits_of_one_process) {
  shared_job job = {cubic_at_random(20, 3), .kind = _i};
  run_on_thread_ranks(QV_LENGTH(job.of_rank), run_as_rank, &job);
  outcome alone = run(&job.graph, 2, sliced_request(&job.graph, _i));
  for (size_t i = 0; i < QV_LENGTH(job.of_rank); i++) {
    ck_assert_uint_eq(job.of_rank[i].info.ranks, QV_LENGTH(job.of_rank));
    check_same_bits(job.of_rank[i], alone);
  }
}
END_TEST

START_TEST(auto_takes_the_cheaper_method) {
  static const struct {
    uint32_t nodes, layers;
    qv_method_kind method;
  } cases[] = {
      {12, 1, QV_METHOD_STATEVECTOR}, {24, 1, QV_METHOD_TENSOR}, {256, 1, QV_METHOD_TENSOR}};
  cubic_graph graph = cubic_from_shifts(cases[_i].nodes, (int[]){5, -5}, 2);
  outcome cut = run(&graph, cases[_i].layers, qaoa_cut(&graph, QV_METHOD_AUTO, QV_RESULT_EXPVAL));
  ck_assert_int_eq(cut.info.method, cases[_i].method);
  ck_assert_double_eq_tol(cut.values[0], cut_fractions[0], 1e-8);
}
END_TEST

START_TEST(auto_keeps_the_state_vector_for_a_deep_circuit) {
  qv_context *context = test_context(1, 0);
  qv_request *request = request_by(QV_METHOD_AUTO);
  CHECK_OK(qv_request_set_qubits(request, (uint32_t[]){19}, 1));
  qv_executable *executable = test_executable(context, test_layered_program(20, 30), request);
  ck_assert_int_eq(qv_executable_describe(executable).method, QV_METHOD_STATEVECTOR);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_context_destroy(context);
}
END_TEST

START_TEST(a_hopeless_width_is_refused_with_its_figures) {
  cubic_graph graph = cubic_at_random(256, 4);
  qv_method_kind method = _i ? QV_METHOD_AUTO : QV_METHOD_TENSOR;
  qv_status status = refusal((qv_context_options){0}, &graph, 3, qaoa_amplitude(&graph, method));
  ck_assert_int_eq(strstr(qv_status_message(status), "a state of 256 qubits") != NULL, _i);
  ck_assert_ptr_nonnull(strstr(qv_status_message(status), "multiply-adds a row"));
  CHECK_FAILS(status, _i ? QV_CODE_OUT_OF_MEMORY : QV_CODE_UNSUPPORTED, "has a width of 1");
}
END_TEST

START_TEST(what_tensors_cannot_give_is_an_error) {
  cubic_graph graph = cubic_at_random(6, 5);
  const qv_context_options usual = {0};
  qv_request *request = qaoa_cut(&graph, QV_METHOD_TENSOR, QV_RESULT_EXPVAL);
  CHECK_OK(qv_request_set_shots(request, 10));
  CHECK_FAILS(refusal(usual, &graph, 1, request), QV_CODE_UNSUPPORTED, "gives no shots");
  request = qaoa_cut(&graph, QV_METHOD_TENSOR, QV_RESULT_EXPVAL);
  CHECK_OK(qv_request_add_jacobian(request, NULL, 0));
  CHECK_FAILS(refusal(usual, &graph, 1, request), QV_CODE_UNSUPPORTED, "gives no derivatives");
  for (int i = 0; i < 2; i++) {
    request = qaoa_cut(&graph, i ? QV_METHOD_AUTO : QV_METHOD_TENSOR, QV_RESULT_VARIANCE);
    CHECK_OK(qv_request_set_part(request, 0, 2));
    CHECK_FAILS(refusal(usual, &graph, 1, request),
                i ? QV_CODE_INVALID_ARGUMENT : QV_CODE_UNSUPPORTED, "parts");
  }
  request = qaoa_amplitude(&(cubic_graph){.nodes = 5}, QV_METHOD_TENSOR);
  CHECK_FAILS(qv_request_add_state(request), QV_CODE_INVALID_ARGUMENT, "no other columns");
  CHECK_FAILS(qv_request_add_outcome(request, NULL, 0), QV_CODE_INVALID_ARGUMENT,
              "no other columns");
  CHECK_FAILS(qv_request_set_part(request, 0, 3), QV_CODE_INVALID_ARGUMENT, "power of two");
  CHECK_FAILS(qv_request_set_part(request, 2, 2), QV_CODE_INVALID_ARGUMENT, "no part 2");
  CHECK_FAILS(qv_request_set_compression(request, NAN), QV_CODE_INVALID_ARGUMENT, "below 1");
  CHECK_FAILS(qv_request_set_search_time(request, -1), QV_CODE_INVALID_ARGUMENT, "search time");
  CHECK_FAILS(refusal(usual, &graph, 1, request), QV_CODE_INVALID_ARGUMENT, "5 bits");
}
END_TEST

static bool cancel(void *user, double fraction) {
  (void)user;
  return fraction < 0.5;
}

/* The limit leaves chunks of a few rows. The second result is of a cone that no row changes. */
START_TEST(chunks_keep_constant_answers_and_name_the_row_at_fault) {
  enum { ROWS = 500, BAD_ROW = 321 };
  qv_program *program;
  CHECK_OK(qv_program_create(2, 0, 1, &program));
  CHECK_OK(test_rotate(program, QV_GATE_RY, 0, test_parameter(program, 0),
                       (qv_location){"a.qasm", 4, 2}));
  CHECK_OK(test_rotate(program, QV_GATE_RY, 1, test_constant(program, 1), (qv_location){0}));
  qv_request *request = request_by(QV_METHOD_TENSOR);
  for (uint32_t qubit = 0; qubit < 2; qubit++) CHECK_OK(qv_request_add_probs(request, &qubit, 1));
  qv_context *context = test_context(2, 1 << 17);
  qv_executable *executable = test_executable(context, program, request);
  double rows[ROWS], probs[ROWS][4];
  for (size_t i = 0; i < ROWS; i++) rows[i] = 0.01 * (double)i;
  qv_table table = {rows, ROWS, 1, 1, 1};
  qv_slice out[] = {{probs, ROWS, 2, 4}, {&probs[0][2], ROWS, 2, 4}};
  CHECK_OK(qv_executable_run(executable, &table, 1, out, 2));
  for (size_t i = 0; i < ROWS; i++)
    CHECK(fabs(probs[i][1] - pow(sin(rows[i] / 2), 2)) + fabs(probs[i][2] - pow(cos(0.5), 2)) <
              1e-14,
          "row %zu", i);

  rows[BAD_ROW] = INFINITY;
  qv_status status = qv_executable_run(executable, &table, 1, out, 2);
  ck_assert_int_eq(qv_status_row(status), BAD_ROW);
  ck_assert_str_eq(qv_status_location(status).file, "a.qasm");
  CHECK_FAILS(status, QV_CODE_NON_FINITE, "an angle of 'ry' is infinite");
  rows[BAD_ROW] = 0;
  qv_executable_set_progress(executable, cancel, NULL);
  CHECK_FAILS(qv_executable_run(executable, &table, 1, out, 2), QV_CODE_CANCELLED, "cancelled");
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_context_destroy(context);
}
END_TEST

START_TEST(any_allocation_may_fail_and_a_warm_run_makes_none) {
  cubic_graph graph = cubic_from_shifts(6, (int[]){3}, 1);
  qv_context *context = test_context(1, 0);
  qv_program *program = qaoa_program(&graph, 2);
  qv_request *request = sliced_to(3, qaoa_amplitude(&graph, QV_METHOD_TENSOR));
  double out[2];
  const qv_table table = {angles[1], 1, 4, 0, 1};
  const qv_slice slice = {out, 1, 2, 0};
  qv_executable *executable = NULL;
  for (size_t call = 1; test_heap.calls >= test_heap.failing_call; call++) {
    qv_executable_destroy(executable);
    test_heap = (test_heap_watch){.failing_call = call};
    qv_status status = qv_executable_create(context, program, request, &executable);
    if (status == QV_OK) status = qv_executable_probs(executable, table, slice);
    if (status != QV_OK) CHECK_FAILS(status, QV_CODE_OUT_OF_MEMORY, "");
  }
  test_heap = (test_heap_watch){0};
  CHECK_OK(qv_executable_probs(executable, table, slice));
  CHECK(test_heap.calls == 0, "a warm run allocated %zu times", test_heap.calls);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_program_destroy(program);
  qv_context_destroy(context);
}
END_TEST

START_TEST(an_explanation_is_cut_to_its_buffer) {
  cubic_graph graph = cubic_from_shifts(6, (int[]){3}, 1);
  qv_context *context = test_context(1, 0);
  qv_request *request = qaoa_cut(&graph, QV_METHOD_TENSOR, QV_RESULT_EXPVAL);
  qv_executable *executable = test_executable(context, qaoa_program(&graph, 1), request);
  char whole[512], start[20];
  size_t length = qv_executable_explain(executable, 7, whole, sizeof whole);
  ck_assert_uint_eq(length, strlen(whole));
  ck_assert_ptr_nonnull(strstr(whole, "1 contraction for 9 networks"));
  ck_assert_uint_eq(qv_executable_explain(executable, 7, start, sizeof start), length);
  ck_assert_str_eq(start, "method: tensor\nplan");
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_context_destroy(context);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, graphs_of_high_girth_give_the_published_cut_fractions_from_one_cone, 0,
                      4);
  tcase_add_test(tests, a_variance_takes_only_the_pairs_whose_cones_meet);
  tcase_add_test(tests, more_search_finds_a_cheaper_order);
  tcase_add_test(tests, a_memory_limit_slices_and_threads_change_no_bit);
  tcase_add_loop_test(tests, parts_add_up_to_the_whole, 0, 3);
  tcase_add_loop_test(tests, ranks_share_the_slices_and_get_the_bits_of_one_process, 0, 3);
  tcase_add_loop_test(tests, auto_takes_the_cheaper_method, 0, 3);
  tcase_add_test(tests, auto_keeps_the_state_vector_for_a_deep_circuit);
  tcase_add_loop_test(tests, a_hopeless_width_is_refused_with_its_figures, 0, 2);
  tcase_add_test(tests, what_tensors_cannot_give_is_an_error);
  tcase_add_test(tests, chunks_keep_constant_answers_and_name_the_row_at_fault);
  tcase_add_test(tests, any_allocation_may_fail_and_a_warm_run_makes_none);
  tcase_add_test(tests, an_explanation_is_cut_to_its_buffer);
}
