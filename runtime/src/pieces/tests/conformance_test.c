/* States in pieces against the reference simulator: exact on any number of ranks, and compressed
 * within the estimate of their error. */
#include "conformance.h"

#include "base/array.h"
#include "support.h"
#include "trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct outputs {
  const setup *setup;
  size_t bytes;
  unsigned char *of_ranks[TEST_MAX_RANKS];
} outputs;

static qv_status run_rows(qv_executable *executable, uint32_t rank, void *user) {
  outputs *out = user;
  out->of_ranks[rank] = memset(test_allocate(out->bytes, 1), TEST_GUARD, out->bytes);
  run_setup(out->setup, executable, 0, out->of_ranks[rank]);
  return QV_OK;
}

/* Returns the results, which all ranks must have alike. */
static unsigned char *run(const setup *s, pieces_trial *t) {
  outputs out = {s, .bytes = (s->trial->rows + 1) * s->stride * s->element_size};
  t->run = run_rows;
  t->user = &out;
  run_pieces_trial(t);
  CHECK_OK(t->status);
  for (uint32_t rank = 1; rank < t->ranks; rank++) {
    CHECK(memcmp(out.of_ranks[0], out.of_ranks[rank], out.bytes) == 0, "rank %u differs", rank);
    free(out.of_ranks[rank]);
  }
  return out.of_ranks[0];
}

static double real_at(const setup *s, const unsigned char *out, size_t index) {
  return s->precision == QV_PRECISION_F64 ? ((const double *)out)[index]
                                          : ((const float *)out)[index];
}

/* The estimate leaves rounding out, so the exact run stands for the truth. */
static void check_estimate(const setup *s, const unsigned char *exact, const unsigned char *lossy,
                           double estimate) {
  const question *q = s->trial->question;
  double rounding = s->precision == QV_PRECISION_F64 ? 1e-13 : 1e-5;
  for (size_t row = 0; row < s->trial->rows; row++)
    for (size_t r = 0, i = row * s->stride; r < q->result_count; r++)
      for (size_t end = i + q->results[r].columns; i < end; i++) {
        double error = fabs(real_at(s, exact, i) - real_at(s, lossy, i));
        CHECK(error <= estimate + rounding * s->scales[row * q->result_count + r],
              "result %zu of kind %d is off by %g, and the estimate is %g", r,
              (int)q->results[r].kind, error, estimate);
      }
}

/* Set by a case in which compression must show, so that the estimate is put to the test. */
static bool must_lose;

bool device_takes(const trial *t) { return t->circuit->qubit_count <= 12; }

void check_on_device(setup s) {
  enum { MAX_ROWS = 2, MAX_OUTER_QUBITS = 4 };
  trial few = *s.trial;
  few.rows = QV_MIN(few.rows, MAX_ROWS);
  uint64_t seed = few.seed;
  if (s.precision != (test_random(&seed, 3) ? QV_PRECISION_F64 : QV_PRECISION_F32)) return;
  s.trial = &few;
  s.label = "in pieces";
  int outer = 1 + (int)test_random(&seed, MAX_OUTER_QUBITS);
  pieces_trial t = {s.program, s.request, .ranks = 1 + (uint32_t)test_random(&seed, 5),
                    .piece_bits = QV_MAX((int)few.circuit->qubit_count - outer, 1)};
  unsigned char *exact = run(&s, &t);
  compare_with_reference(&s, exact);
  CHECK(t.info.error_estimate == 0, "an exact run has an error of %g", t.info.error_estimate);

  qv_request *request = (qv_request *)s.request;
  CHECK_OK(qv_request_set_compression(request, pow(10, test_uniform(&seed, -4, -0.5))));
  t.ranks = 1 + (uint32_t)test_random(&seed, 2);
  t.threads = 2;
  unsigned char *lossy = run(&s, &t);
  check_estimate(&s, exact, lossy, t.info.error_estimate);
  CHECK(!must_lose || (t.info.error_estimate > 0 && t.profile.compress.ratio > 1.2),
        "the state shrank %g times, with an error of %g", t.profile.compress.ratio,
        t.info.error_estimate);
  CHECK_OK(qv_request_set_compression(request, 0));
  free(exact);
  free(lossy);
}

START_TEST(the_estimate_covers_the_error_of_dense_states) {
  uint64_t seed = seed_of(100, _i);
  test_circuit circuit = test_random_circuit(&seed, 12, 40);
  if (_i % 3 == 0) test_prepare(&circuit, &seed, 1 + (uint32_t)test_random(&seed, 12));
  for (int layer = 0; layer < 2; layer++) {
    test_add_layer(&circuit, &seed);
    for (uint32_t q = 0; q < 12; q++)
      test_add_simple(&circuit, QV_GATE_X, (q + 1) % 12, (int)q, (test_angle){0});
  }
  test_add_layer(&circuit, &seed);
  /* One kind at a time, as the estimate is the largest of all results'. */
  question q = {0};
  question_add(&q, &seed, circuit.qubit_count, (qv_result_kind)(_i % 4), 6);
  must_lose = q.results[0].bit_count > 0;
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 1, .prepared_norm = _i % 2 ? 30 : 1});
  must_lose = false;
}

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, the_estimate_covers_the_error_of_dense_states, 0, 16);
  static const struct {
    const char *name;
    int first, end;
  } chosen[] = {{"random_circuits_agree_across_small_tiles", 4, 26},
                {"lists_of_results_agree_across_small_tiles", 0, 36},
                {"each_gate_agrees_at_every_target_with_any_controls", QV_GATE_KIND_COUNT,
                 2 * QV_GATE_KIND_COUNT},

                {"layers_of_equal_phases_agree", 0, 2},
                {"matrices_of_every_width_agree", 2, 6},
                {"single_amplitudes_agree", 8, 16}};
  static TTest wrapped[QV_LENGTH(chosen)];
  for (size_t i = 0; i < QV_LENGTH(chosen); i++) {
    const test_case *test = conformance_cases;
    while (strcmp(test->name, chosen[i].name) != 0) test++;
    wrapped[i] = (TTest){test->name, test->run, __FILE__, __LINE__};
    bool runs_all = getenv("QVMAP_TEST_SEEDS");
    tcase_add_loop_test(tests, &wrapped[i], runs_all ? 0 : chosen[i].first,
                        runs_all ? test_case_count(test) : chosen[i].end);
  }
}
