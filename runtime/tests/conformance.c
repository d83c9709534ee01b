#include "conformance.h"

#include "backend.h"
#include "reference.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OUTCOMES = 9, GUARD = 0x5a };

/* A request, in the tests' own terms. */
typedef struct question {
  uint32_t qubits[TEST_MAX_QUBITS];
  size_t bit_count, outcome_count, columns;
  bool by_request, reversed;
  size_t outcomes[MAX_OUTCOMES];
} question;

static question choose_question(trial *t, qv_program *program) {
  uint32_t count = t->circuit->qubit_count, taken = 0;
  uint64_t kind = t->random_request && count > 0 ? test_random(&t->seed, 3) : 0;
  question q = {.by_request = kind == 1};
  for (uint32_t bit = 0; bit < count; bit++) {
    uint32_t qubit = kind ? (uint32_t)test_random(&t->seed, count) : bit;
    if (kind && bit > 0 && test_random(&t->seed, 3) == 0) continue;
    if (q.by_request && taken >> qubit & 1) continue;
    if (kind == 2) CHECK_OK(qv_program_add_measure(program, qubit, bit));
    taken |= 1U << qubit;
    q.qubits[q.bit_count++] = qubit;
  }
  q.reversed = t->random_request && test_random(&t->seed, 2);
  if (t->random_request && test_random(&t->seed, 3) == 0)
    q.outcome_count = 1 + test_random(&t->seed, MAX_OUTCOMES);
  for (size_t i = 0; i < q.outcome_count; i++)
    q.outcomes[i] = test_random(&t->seed, UINT64_C(1) << q.bit_count);
  q.columns = q.outcome_count ? q.outcome_count : (size_t)1 << q.bit_count;
  return q;
}

static qv_request *make_request(const question *q, qv_precision precision) {
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_precision(request, precision));
  CHECK_OK(qv_request_set_bit_order(request, q->reversed ? QV_BIT_ORDER_MSB : QV_BIT_ORDER_LSB));
  if (q->by_request) CHECK_OK(qv_request_set_qubits(request, q->qubits, q->bit_count));
  for (size_t i = 0; i < q->outcome_count; i++) {
    bool bits[TEST_MAX_QUBITS];
    for (size_t j = 0; j < q->bit_count; j++) bits[j] = q->outcomes[i] >> j & 1;
    CHECK_OK(qv_request_add_outcome(request, bits, q->bit_count));
  }
  return request;
}

static void answer(const trial *t, const question *q, const double *row, double *out) {
  double *probs = reference_probs(t->circuit, row);
  for (size_t index = 0; index < (size_t)1 << t->circuit->qubit_count; index++) {
    size_t outcome = 0, reversed = 0;
    for (size_t j = 0; j < q->bit_count; j++) {
      outcome |= (index >> q->qubits[j] & 1) << j;
      reversed = reversed << 1 | (index >> q->qubits[j] & 1);
    }
    if (!q->outcome_count) out[q->reversed ? reversed : outcome] += probs[index];
    for (size_t i = 0; i < q->outcome_count; i++)
      out[i] += q->outcomes[i] == outcome ? probs[index] : 0;
  }
  free(probs);
}

static void shrink(qv_geometry *g, uint64_t seed) {
  g->block_bits = g->register_bits + (int)test_random(&seed, 3);
  g->tile_bits = g->block_bits + (int)test_random(&seed, 3);
  g->whole_bits = g->tile_bits + (int)test_random(&seed, 2);
  g->run_bits = (int)test_random(&seed, (uint64_t)g->register_bits);
  g->block_set_bits = 1 + (int)test_random(&seed, 2);
  g->tile_set_bits = g->block_set_bits + (int)test_random(&seed, 3);
  g->max_row_qubits = (int)test_random(&seed, 8);
  g->pass_operations = test_random(&seed, 4) ? -1e4 : 0;
  g->slots_per_pass = (size_t)8 << test_random(&seed, 8);
}

typedef struct setup {
  const trial *trial;
  const qv_program *program;
  const qv_request *request;
  const char *instruction_set;
  qv_precision precision;
  size_t columns, stride, element_size;
} setup;

/* Runs the rows from `first_row` on. NULL if this processor lacks the instruction set. */
static unsigned char *run(const setup *s, uint32_t threads, bool least_memory, size_t first_row) {
  qv_context *context;
  qv_status status = qv_context_create(
      &(qv_context_options){.threads = threads, .instruction_set = s->instruction_set}, &context);
  if (qv_status_code(status) == QV_CODE_UNAVAILABLE &&
      strcmp(s->instruction_set, "portable") != 0) {
    qv_status_destroy(status);
    return NULL;
  }
  CHECK_OK(status);
  qv_geometry geometry = context->backend->geometry(context->device, s->precision);
  if (s->trial->small_geometry) shrink(&geometry, s->trial->seed);
  qv_executable *executable;
  CHECK_OK(qv_executable_create_with(context, s->program, s->request, &geometry, &executable));
  if (least_memory)
    CHECK_OK(qv_executable_limit_memory(executable,
                                        qv_executable_describe(executable).min_workspace_bytes));
  size_t rows = s->trial->rows - first_row, row_bytes = s->stride * s->element_size;
  unsigned char *out = test_allocate(rows, row_bytes);
  memset(out, GUARD, (rows + 1) * row_bytes);
  CHECK_OK(qv_executable_probs(executable,
                               (qv_table){s->trial->table + first_row * TEST_PARAMETERS, rows,
                                          TEST_PARAMETERS, TEST_PARAMETERS, 1},
                               (qv_slice){out, rows, s->columns, (ptrdiff_t)s->stride}));
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  return out;
}

/* By the sum of all errors in a row, as single probabilities of a large state are tiny. */
static void compare(const setup *s, const unsigned char *out, const double *expected) {
  double f32 = s->trial->f32_tolerance ? s->trial->f32_tolerance : 2e-5;
  double tolerance = s->precision == QV_PRECISION_F64 ? 1e-11 : f32;
  for (size_t row = 0; row <= s->trial->rows; row++) {
    const unsigned char *results = out + row * s->stride * s->element_size;
    size_t columns = row < s->trial->rows ? s->columns : 0;
    double error = 0;
    for (size_t i = 0; i < columns; i++)
      error += fabs(expected[row * columns + i] - (s->precision == QV_PRECISION_F64
                                                       ? ((const double *)results)[i]
                                                       : ((const float *)results)[i]));
    CHECK(error <= tolerance, "%s, %zu-byte reals, %u qubits, row %zu: off by %g",
          s->instruction_set, s->element_size, s->trial->circuit->qubit_count, row, error);
    for (size_t i = columns * s->element_size; i < s->stride * s->element_size; i++)
      CHECK(results[i] == GUARD, "%s wrote outside row %zu", s->instruction_set, row);
  }
}

static void check_setup(const setup *s, const double *expected) {
  unsigned char *first = run(s, 1, false, 0);
  if (!first) return;
  compare(s, first, expected);
  size_t row_bytes = s->stride * s->element_size, skipped = s->trial->rows > 1;
  unsigned char *threaded = run(s, 2 + (uint32_t)(s->trial->seed >> 40) % 4, false, 0);
  CHECK(memcmp(first, threaded, s->trial->rows * row_bytes) == 0, "%s: threads change the result",
        s->instruction_set);
  unsigned char *moved = run(s, 2, true, skipped);
  CHECK(memcmp(first + skipped * row_bytes, moved, (s->trial->rows - skipped) * row_bytes) == 0,
        "%s: a row's place or the memory limit changes its result", s->instruction_set);
  free(first);
  free(threaded);
  free(moved);
}

void check_conformance(trial t) {
  static const char *const instruction_sets[] = {"portable", "avx2", "avx512"};
  double *table = test_allocate(t.rows * TEST_PARAMETERS, sizeof *table);
  for (size_t i = 0; i < t.rows * TEST_PARAMETERS; i++) table[i] = test_uniform(&t.seed, -7, 7);
  if (!t.table) t.table = table;
  qv_program *program = test_program(t.circuit);
  question q = choose_question(&t, program);
  double *expected = test_allocate(t.rows * q.columns, sizeof *expected);
  for (size_t row = 0; row < t.rows; row++)
    answer(&t, &q, t.table + row * TEST_PARAMETERS, expected + row * q.columns);

  size_t stride = q.columns + test_random(&t.seed, 3);
  for (qv_precision precision = QV_PRECISION_F64; precision <= QV_PRECISION_F32; precision++) {
    qv_request *request = make_request(&q, precision);
    for (size_t i = 0; i < QV_LENGTH(instruction_sets); i++)
      check_setup(&(setup){&t, program, request, instruction_sets[i], precision, q.columns, stride,
                           precision == QV_PRECISION_F64 ? sizeof(double) : sizeof(float)},
                  expected);
    qv_request_destroy(request);
  }
  free(expected);
  free(table);
  qv_program_destroy(program);
}
