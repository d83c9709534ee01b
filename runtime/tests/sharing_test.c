/* Threads that steal each other's tiles, which are made small here so that they often meet. */
#include "backend.h"
#include "circuit.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { QUBITS = 13, LAYERS = 8, MAX_ROWS = 9, MAX_RESULTS = 3, LENGTH = MAX_ROWS << QUBITS };

typedef enum question { PROBS, MARGINAL, GRADIENT, QUESTIONS } question;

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
  if (q == MARGINAL) CHECK_OK(qv_request_add_probs(request, (uint32_t[]){1, 7}, 2));
  if (q != GRADIENT) return request;
  CHECK_OK(qv_request_add_expval(request, (qv_observable){&term, 1}));
  CHECK_OK(qv_request_add_variance(request, (qv_observable){&term, 1}));
  CHECK_OK(qv_request_add_jacobian(request, NULL, 0));
  return request;
}

static team create(uint32_t threads, question q) {
  team t = {test_context(threads, 0), NULL, test_table(MAX_ROWS),
            test_allocate(LENGTH, sizeof(double))};
  qv_geometry g = t.context->backend->geometry(t.context->device, QV_PRECISION_F64);
  g.tile_bits = g.whole_bits = QUBITS - g.lane_bits - 4;
  g.backward_tile_bits = g.backward_whole_bits = g.tile_bits - 1;
  qv_program *program = test_layered_program(QUBITS, LAYERS);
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

START_TEST(results_keep_their_bits_for_any_threads_and_rows) {
  team one = create(1, (question)_i);
  for (uint32_t threads = 2; threads < 20; threads = 2 * threads - 1) {
    team many = create(threads, (question)_i);
    for (size_t rows = 1; rows <= MAX_ROWS; rows *= 3) check_agreement(&many, &one, rows);
    destroy(&many);
  }
  destroy(&one);
}
END_TEST

START_TEST(a_failed_row_stops_all_threads_and_leaves_no_tasks_behind) {
  team one = create(1, PROBS), many = create(7, PROBS);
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

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, results_keep_their_bits_for_any_threads_and_rows, 0, QUESTIONS);
  tcase_add_test(tests, a_failed_row_stops_all_threads_and_leaves_no_tasks_behind);
}
