/* Seeded random dynamic circuits against the reference, both deferred and branched. */
#include "story.h"
#include "trial.h"

#include <stdlib.h>
#include <string.h>

typedef struct sitting {
  uint64_t seed;
  story story;
  question question;
  qv_program *program;
  qv_request *request;
  qv_table table;
  double *rows, *answers;
  size_t values; /* the columns of a row of answers */
} sitting;

static void ask(sitting *s, bool is_list) {
  question *q = &s->question;
  uint32_t qubits = s->story.circuit.qubit_count;
  static const qv_result_kind kinds[] = {QV_RESULT_PROBS, QV_RESULT_EXPVAL, QV_RESULT_VARIANCE};
  *q = (question){.reversed = test_random(&s->seed, 2)};
  for (size_t i = is_list ? 1 + test_random(&s->seed, 4) : 1; i > 0; i--) {
    asked_result *r =
        question_add(q, &s->seed, qubits, kinds[is_list ? test_random(&s->seed, 3) : 0], 4);
    if (r->kind != QV_RESULT_PROBS) continue;
    r->names_qubits &= test_random(&s->seed, 2);
    if (!r->names_qubits) story_choose_bits(&s->story, r);
  }
  q->is_list = is_list;
  if (!is_list && test_random(&s->seed, 2)) {
    q->outcome_count = 1 + test_random(&s->seed, TEST_MAX_OUTCOMES);
    for (size_t i = 0; i < q->outcome_count; i++)
      q->outcomes[i] = test_random(&s->seed, q->results[0].columns);
    q->results[0].columns = q->outcome_count;
  }
  for (size_t i = 0; i < q->result_count; i++) s->values += q->results[i].columns;
}

static void normalise(double *parts, size_t count) {
  double norm = 0;
  for (size_t i = 0; i < count; i++) norm += parts[i] * parts[i];
  for (size_t i = 0; i < count; i++) parts[i] /= sqrt(norm);
}

static sitting *sit_with(uint64_t seed, size_t rows, bool normalises, bool wants_state) {
  sitting *s = test_allocate(1, sizeof *s);
  s->seed = qv_scramble(seed);
  uint32_t qubits = 1 + (uint32_t)test_random(&s->seed, 5);
  s->story = story_at_random(&s->seed, qubits, wants_state ? 0 : 5);
  if (wants_state)
    s->values = question_add(&s->question, &s->seed, qubits, QV_RESULT_STATE, 0)->columns;
  else
    ask(s, test_random(&s->seed, 3));
  s->program = story_program(&s->story);
  s->request = question_request(&s->question, s->program);
  size_t columns = test_columns(&s->story.circuit);
  s->rows = test_allocate(rows * columns, sizeof *s->rows);
  s->answers = test_allocate(rows * s->values, sizeof *s->answers);
  for (size_t row = 0; row < rows; row++) {
    double *own = s->rows + row * columns;
    for (size_t i = 0; i < columns; i++)
      own[i] = test_uniform(&s->seed, -1, 1) * (i < TEST_PARAMETERS ? 4 : 0.5);
    if (normalises) normalise(own + TEST_PARAMETERS, columns - TEST_PARAMETERS);
    story_answer(&s->story, &s->question, own, s->answers + row * s->values);
  }
  s->table = (qv_table){s->rows, rows, columns, (ptrdiff_t)columns, 1};
  return s;
}

static sitting *sit(uint64_t seed, size_t rows, bool normalises) {
  return sit_with(seed, rows, normalises, false);
}

static void stand_up(sitting *s) {
  qv_request_destroy(s->request);
  qv_program_destroy(s->program);
  question_destroy(&s->question);
  test_circuit_destroy(&s->story.circuit);
  free(s->rows);
  free(s->answers);
  free(s);
}

/* The other context gets tiny batches, states on its device, and the rows in two runs. It shares
 * them among its threads, or now and then has no room for states that wait. */
static shot_results answer(const sitting *s, qv_dynamic_way way, bool is_other) {
  qv_executable *executable;
  qv_walk_tuning tuning = {is_other ? 1 + s->seed % 3000 : 0, is_other, s->seed % 4 != 0};
  CHECK_OK(dynamic_try(shot_context(is_other), s->program, s->request, way, tuning, &executable));
  if (is_other && s->seed % 4 == 0)
    memset(dynamic_of(executable)->walker.budget.for_rooms, 0, sizeof(uint64_t[2]));
  size_t rows = s->table.rows, cut = is_other ? rows / 3 : 0;
  shot_results results = shot_results_for(executable, rows);
  CHECK_OK(shot_run_rows(executable, s->table, 5, cut, rows, &results));
  CHECK_OK(shot_run_rows(executable, s->table, 5, 0, cut, &results));
  qv_executable_destroy(executable);
  return results;
}

static double size_of(const test_observable *observable, const double *row) {
  double size = 1;
  for (const test_term *term = observable->terms; term < observable->terms + observable->term_count;
       term++) {
    double own = fabs(term->coefficient.offset +
                      term->coefficient.factor * row[term->coefficient.parameter]);
    for (const test_gate *f = term->factors.gates;
         f < term->factors.gates + term->factors.gate_count; f++) {
      double squares = 0,
             varying = fmax(
                 1, fabs(f->angles[0].offset + f->angles[0].factor * row[f->angles[0].parameter]));
      for (size_t i = 0; f->matrix && i < (size_t)1 << 2 * f->target_count; i++)
        squares += creal(f->matrix[i] * conj(f->matrix[i]));
      if (f->matrix) own *= sqrt(squares) * varying;
    }
    size += own;
  }
  return size;
}

/* An observable's tolerance is relative to a bound on its eigenvalues. */
static void compare(const sitting *s, shot_results results, double tolerance) {
  const double *expected = s->answers;
  for (size_t row = 0; row < results.rows; row++)
    for (size_t i = 0; i < s->question.result_count; i++) {
      const asked_result *r = &s->question.results[i];
      double size = size_of(&r->observable, s->rows + row * s->table.columns);
      CHECK(results.columns[i] == r->columns, "result %zu has %zu columns", i, results.columns[i]);
      for (size_t column = 0; column < r->columns; column++, expected++)
        CHECK_NEAR(shot_real(&results, i, row, column), *expected,
                   tolerance *
                       fmax(fabs(*expected), r->kind == QV_RESULT_VARIANCE ? size * size : size));
    }
}

static void check_branched(const sitting *s, double tolerance) {
  shot_results one = answer(s, QV_WAY_BRANCHED, false), other = answer(s, QV_WAY_BRANCHED, true);
  compare(s, one, tolerance);
  for (size_t i = 0; i < one.count; i++)
    CHECK(memcmp(one.data[i], other.data[i], one.rows * one.columns[i] * one.sizes[i]) == 0,
          "result %zu depends on how the work is divided", i);
  shot_results_destroy(&one);
  shot_results_destroy(&other);
}

static void check_deferred(const sitting *s, double tolerance) {
  shot_results results = answer(s, QV_WAY_DEFERRED, false);
  compare(s, results, tolerance);
  shot_results_destroy(&results);
}

static void random_dynamic_circuits_give_the_exact_answers(int index) {
  sitting *s = sit(1000 + (uint64_t)index, 1 + (size_t)index % 6, false);
  bool is_f32 = index % 5 == 4;
  CHECK_OK(qv_request_set_precision(s->request, is_f32 ? QV_PRECISION_F32 : QV_PRECISION_F64));
  check_branched(s, is_f32 ? 1e-6 : 1e-11);
  check_deferred(s, is_f32 ? 1e-4 : 1e-11);
  stand_up(s);
}

static void a_dynamic_circuit_without_forks_has_its_state_and_global_phase(int index) {
  sitting *s = sit_with(5000000 + (uint64_t)index, 4, false, true);
  check_branched(s, 1e-12);
  check_deferred(s, 1e-12);
  stand_up(s);
}

/* With 2^40 shots, a standard deviation is under a millionth. */
static void random_dynamic_circuits_come_near_them_with_shots(int index) {
  sitting *s = sit(2000000 + (uint64_t)index, 3, true);
  CHECK_OK(qv_request_set_shots(s->request, UINT64_C(1) << 40));
  check_branched(s, 1e-5);
  check_deferred(s, 1e-5);
  stand_up(s);
}

/* In the second row's first half and in its second, as a sorted order would pass a test of all. */
static void dynamic_samples_fit_in_any_part_and_match_the_frequencies(int index) {
  enum { SHOTS = 3000 };
  sitting *s = NULL;
  for (uint64_t seed = 3000000 + 1000 * (uint64_t)index;
       !s || s->question.is_list || s->question.outcome_count; seed++) {
    if (s) stand_up(s);
    s = sit(seed, 2, true);
  }
  const asked_result *r = &s->question.results[0];
  const uint32_t *qubits = r->names_qubits ? r->qubits : NULL;
  CHECK_OK(qv_request_set_shots(s->request, SHOTS));
  CHECK_OK(qv_request_add_probs(s->request, qubits, qubits ? r->bit_count : 0));
  CHECK_OK(qv_request_add_samples(s->request, qubits, qubits ? r->bit_count : 0));
  check_branched(s, 0.05);
  shot_results results = answer(s, index % 4 ? QV_WAY_BRANCHED : QV_WAY_DEFERRED, false);
  double counts[2][1 << 5] = {0};
  for (size_t shot = 0; shot < SHOTS; shot++) {
    uint64_t sample = shot_samples(&results, 1, 1)[shot];
    CHECK(sample < r->columns, "a sample has too many bits");
    counts[2 * shot / SHOTS][sample]++;
  }
  for (size_t half = 0; half < 2; half++)
    CHECK(shot_chi_square(counts[half], s->answers + s->values, r->columns) < SHOT_SIGMAS,
          "half %zu does not fit", half);
  for (size_t i = 0; i < r->columns; i++)
    CHECK_NEAR(shot_real(&results, 0, 1, i), (counts[0][i] + counts[1][i]) / SHOTS, 1e-15);
  shot_results_destroy(&results);
  stand_up(s);
}

/* Against central differences of the reference. */
static void random_dynamic_circuits_have_derivatives(int index) {
  const double step = 1e-5;
  sitting *s = sit(4000000 + (uint64_t)index, 1, true);
  CHECK_OK(qv_request_add_jacobian(s->request, (uint32_t[]){0, 1, 2, 3, 4, 5}, TEST_PARAMETERS));
  shot_results results = answer(s, QV_WAY_CHEAPER, false);
  compare(s, results, 1e-11);
  double *below = test_allocate(s->values, sizeof *below);
  for (size_t by = 0; by < TEST_PARAMETERS; by++) {
    double middle = s->rows[by];
    s->rows[by] = middle - step;
    story_answer(&s->story, &s->question, s->rows, below);
    s->rows[by] = middle + step;
    story_answer(&s->story, &s->question, s->rows, s->answers);
    s->rows[by] = middle;
    for (size_t i = 0; i < s->values; i++) {
      double slope = (s->answers[i] - below[i]) / (2 * step);
      CHECK_NEAR(shot_real(&results, results.count - 1, 0, i * TEST_PARAMETERS + by), slope,
                 1e-6 * (1 + fabs(below[i]) + fabs(slope)));
    }
  }
  free(below);
  shot_results_destroy(&results);
  stand_up(s);
}

const test_case dynamic_random_cases[] = {
    TEST_CASE(random_dynamic_circuits_give_the_exact_answers, TEST_ANY_COUNT),
    TEST_CASE(a_dynamic_circuit_without_forks_has_its_state_and_global_phase, 30),
    TEST_CASE(random_dynamic_circuits_come_near_them_with_shots, 40),
    TEST_CASE(dynamic_samples_fit_in_any_part_and_match_the_frequencies, 16),
    TEST_CASE(random_dynamic_circuits_have_derivatives, 30),
    {0},
};
