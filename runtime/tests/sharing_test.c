/* Threads that steal each other's tiles and take shards of them. Both are made small here, so that
 * the threads often meet. */
#include "backend.h"
#include "circuit.h"
#include "cpu/job.h"
#include "executable.h"
#include "qvmap/trace.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { QUBITS = 13, LAYERS = 8, MAX_ROWS = 9, MAX_RESULTS = 3, LENGTH = 2 * MAX_ROWS << QUBITS };

typedef enum question { PROBS, STATE, MARGINAL, GRADIENT, QUESTIONS } question;
typedef enum division { TILES, SHARDS_OF_TILES, SHARDS_OF_ONE_TILE, DIVISIONS } division;

typedef struct team {
  qv_context *context;
  qv_executable *executable;
  double *table, *out;
} team;

static qv_request *ask(question q) {
  static const qv_pauli paulis[] = {{0, 'X'}, {QUBITS - 1, 'Y'}};
  qv_observable_term term = {.coefficient.constant = 1, .paulis = paulis, .pauli_count = 2};
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  if (q == STATE) CHECK_OK(qv_request_add_state(request));
  if (q == MARGINAL) CHECK_OK(qv_request_add_probs(request, (uint32_t[]){1, 7}, 2));
  if (q != GRADIENT) return request;
  CHECK_OK(qv_request_add_expval(request, (qv_observable){&term, 1}));
  CHECK_OK(qv_request_add_variance(request, (qv_observable){&term, 1}));
  CHECK_OK(qv_request_add_jacobian(request, NULL, 0));
  return request;
}

static team create(uint32_t threads, question q, division d, size_t layers) {
  team t = {test_context(threads, 0), NULL, test_table(MAX_ROWS),
            test_allocate(LENGTH, sizeof(double))};
  qv_geometry g = t.context->backend->geometry(t.context->device, QV_PRECISION_F64);
  g.tile_bits = g.whole_bits = QUBITS - g.lane_bits - (d == SHARDS_OF_ONE_TILE ? 0 : 4);
  ((qv_cpu_device *)t.context->device)->always_shards = d != TILES;
  g.backward_tile_bits = g.backward_whole_bits = g.tile_bits - 1;
  qv_program *program = test_layered_program(QUBITS, layers);
  qv_request *request = ask(q);
  CHECK_OK(qv_executable_create_with(t.context, program, request, &g, &t.executable));
  qv_request_destroy(request);
  qv_program_destroy(program);
  return t;
}

static void destroy(team *t) {
  qv_executable_destroy(t->executable);
  qv_context_destroy(t->context);
  free(t->table);
  free(t->out);
}

static qv_status run(const team *t, size_t rows) {
  qv_slice out[MAX_RESULTS];
  size_t count = qv_executable_describe(t->executable).result_count;
  double *next = memset(t->out, 0, LENGTH * sizeof(double));
  for (size_t i = 0; i < count; i++) {
    size_t columns = qv_executable_result_columns(t->executable, i);
    out[i] = (qv_slice){next, rows, columns, (ptrdiff_t)columns};
    next += rows * columns;
  }
  qv_table table = {t->table, rows, TEST_PARAMETERS, TEST_PARAMETERS, 1};
  return qv_executable_run(t->executable, &table, 1, out, count);
}

static void check_agreement(const team *many, const team *one, size_t rows) {
  CHECK_OK(run(many, rows));
  CHECK_OK(run(one, rows));
  ck_assert_double_ne(one->out[0], 0);
  ck_assert_mem_eq(many->out, one->out, LENGTH * sizeof(double));
}

static unsigned count_offers(const team *t) {
  const qv_cpu_runner *runner = t->executable->bound.runner;
  unsigned offers = 0;
  for (size_t i = 0; i < runner->device->threads; i++) offers += runner->workers[i].done.value;
  return offers;
}

START_TEST(results_keep_their_bits_for_any_threads_and_rows) {
  question q = (question)(_i % QUESTIONS);
  division d = (division)(_i / QUESTIONS);
  team one = create(1, q, d, LAYERS);
  for (uint32_t threads = 2; threads < 20; threads = 3 * threads - 1) {
    team many = create(threads, q, d, LAYERS);
    for (size_t rows = 1; rows <= MAX_ROWS; rows *= 3) check_agreement(&many, &one, rows);
    ck_assert(d == TILES || count_offers(&many) > 0);
    destroy(&many);
  }
  destroy(&one);
}
END_TEST

START_TEST(a_failed_row_stops_all_threads_and_leaves_no_tasks_behind) {
  team one = create(1, PROBS, (division)_i, LAYERS), many = create(7, PROBS, (division)_i, LAYERS);
  for (size_t row = 0; row < MAX_ROWS; row++) {
    double *entry = &many.table[row * TEST_PARAMETERS], before = *entry;
    *entry = NAN;
    qv_status status = run(&many, MAX_ROWS);
    ck_assert_int_eq(qv_status_row(status), row);
    CHECK_FAILS(status, QV_CODE_NON_FINITE, "not a number");
    *entry = before;
    check_agreement(&many, &one, row + 1);
  }
  destroy(&one);
  destroy(&many);
}
END_TEST

static size_t threads_for_a_row(const team *t, double worthwhile) {
  qv_job job = {.runner = t->executable->bound.runner, .batches = 1, .workers = 1, .end_pass = 1};
  qv_job_call_assistants(&job, worthwhile);
  ck_assert(job.has_assistants == (job.threads > 1));
  return job.threads;
}

START_TEST(a_lone_row_calls_assistants_if_they_are_enough_and_keep_step) {
  team t = create(16, PROBS, TILES, LAYERS);
  ck_assert_uint_eq(threads_for_a_row(&t, 100), 16);
  ck_assert_uint_eq(threads_for_a_row(&t, 5), 5);
  ck_assert_uint_eq(threads_for_a_row(&t, 3), 1);
  qv_pool_note_stall(((qv_cpu_device *)t.context->device)->pool, qv_trace_now() + 1e6, 1);
  ck_assert_uint_eq(threads_for_a_row(&t, 100), 1);
  destroy(&t);
}
END_TEST

static bool refuse(void *user, double fraction) {
  (void)user, (void)fraction;
  return false;
}

START_TEST(a_cancelled_row_releases_those_who_assist) {
  enum { DEEP = 800 };
  team one = create(1, PROBS, SHARDS_OF_ONE_TILE, DEEP);
  team many = create(3, PROBS, SHARDS_OF_ONE_TILE, DEEP);
  qv_executable_set_progress(many.executable, refuse, NULL);
  CHECK_FAILS(run(&many, 1), QV_CODE_CANCELLED, "cancelled");
  qv_executable_set_progress(many.executable, NULL, NULL);
  check_agreement(&many, &one, 1);
  destroy(&one);
  destroy(&many);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, results_keep_their_bits_for_any_threads_and_rows, 0,
                      QUESTIONS * DIVISIONS);
  tcase_add_loop_test(tests, a_failed_row_stops_all_threads_and_leaves_no_tasks_behind, 0,
                      DIVISIONS);
  tcase_add_test(tests, a_lone_row_calls_assistants_if_they_are_enough_and_keep_step);
  tcase_add_test(tests, a_cancelled_row_releases_those_who_assist);
}
