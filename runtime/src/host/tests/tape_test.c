/* A tape agrees with matrices applied one by one, and plans a structure only once. */
#include "heap_watch.h"
#include "reference.h"
#include "support.h"

#include <math.h>
#include <string.h>

enum { QUBITS = 5, SIZE = 1 << QUBITS, MAX_STEPS = 40 };

typedef struct state {
  double complex at[SIZE];
} state;

/* A matrix on up to two targets. */
typedef struct step {
  int64_t qubits[QUBITS];
  bool values[QUBITS];
  size_t targets, controls;
  double complex matrix[16];
} step;

static const qv_location nowhere;

static state apply(const step *s, const state *in) {
  state out = *in;
  size_t side = (size_t)1 << s->targets;
  for (size_t i = 0; i < SIZE; i++) {
    bool acts = true;
    for (size_t c = 0; c < s->controls; c++)
      acts = acts && (i >> s->qubits[s->targets + c] & 1) == s->values[c];
    if (!acts) continue;
    out.at[i] = 0;
    for (size_t column = 0; column < side; column++) {
      size_t row = 0, j = i;
      for (size_t t = 0; t < s->targets; t++) {
        row |= (i >> s->qubits[t] & 1) << t;
        j = (j & ~((size_t)1 << s->qubits[t])) | (column >> t & 1) << s->qubits[t];
      }
      out.at[i] += s->matrix[row * side + column] * in->at[j];
    }
  }
  return out;
}

static step dagger(step s) {
  step inverse = s;
  size_t side = (size_t)1 << s.targets;
  for (size_t i = 0; i < side * side; i++)
    inverse.matrix[i] = conj(s.matrix[i % side * side + i / side]);
  return inverse;
}

static void shuffle_qubits(uint64_t *seed, int64_t *qubits) {
  for (int64_t i = 0; i < QUBITS; i++) {
    size_t j = test_random(seed, (uint64_t)i + 1);
    qubits[i] = qubits[j];
    qubits[j] = i;
  }
}

static qv_view vector_view(qv_dtype dtype, void *data, int64_t count, int64_t stride) {
  return (qv_view){.data = data, .dtype = dtype, .rank = 1, .shape = {count}, .strides = {stride}};
}

/* The transpose, so that the tape has to follow the strides. */
static qv_view transposed_view(double complex *matrix, int64_t side) {
  return (qv_view){matrix, QV_DTYPE_COMPLEX128, 2, {side, side}, {1, side}};
}

/* `shape` decides the structure, and `numbers` the rest. */
typedef struct seeds {
  uint64_t shape, numbers;
} seeds;

static step record_gate(qv_tape *tape, seeds *s) {
  qv_gate_kind kind = (qv_gate_kind)test_random(&s->shape, QV_GATE_KIND_COUNT + 2);
  if (kind > QV_GATE_MATRIX) kind = QV_GATE_MATRIX;
  step made = {.targets = qv_gate_describe(kind)->target_count,
               .controls = test_random(&s->shape, 3)};
  shuffle_qubits(&s->shape, made.qubits);
  for (size_t i = 0; i < made.controls; i++) made.values[i] = test_random(&s->shape, 2);
  double angles[3];
  for (size_t i = 0; i < 3; i++) angles[i] = test_uniform(&s->numbers, -4, 4);
  double complex stored[16];
  if (kind == QV_GATE_MATRIX) {
    made.targets = 1 + test_random(&s->shape, 2);
    size_t side = (size_t)1 << made.targets;
    reference_matrix(side == 2 ? QV_GATE_U : QV_GATE_RZX, angles, made.matrix);
    for (size_t i = 0; i < side; i++) made.matrix[i] *= cexp(I * angles[2]);
    for (size_t i = 0; i < side * side; i++) stored[i] = made.matrix[i % side * side + i / side];
  } else {
    reference_matrix(kind, angles, made.matrix);
  }
  qv_view matrix = transposed_view(stored, 1 << made.targets);
  CHECK_OK(qv_tape_add_gate(tape, &(qv_tape_gate){kind, made.qubits, made.targets, made.controls,
                                                  made.values, angles, &matrix, nowhere}));
  return made;
}

static state record_start(qv_tape *tape, seeds *s) {
  CHECK_OK(qv_tape_begin(tape, QUBITS, nowhere));
  if (test_random(&s->shape, 2)) return (state){{1}};
  int64_t qubits[QUBITS] = {0};
  shuffle_qubits(&s->shape, qubits);
  double complex amplitudes[8];
  state start = {{0}};
  for (size_t i = 0; i < 4; i++)
    start.at[(i & 1) << qubits[0] | i >> 1 << qubits[1]] = amplitudes[2 * i] =
        cexp(I * test_uniform(&s->numbers, -3, 3)) * sqrt((double)(i + 1) / 10);
  qv_view view = vector_view(QV_DTYPE_COMPLEX128, amplitudes, 4, 2);
  CHECK_OK(qv_tape_prepare_state(tape, qubits, 2, &view, nowhere));
  return start;
}

static state record_circuit(qv_tape *tape, seeds *s) {
  state now = record_start(tape, s);
  step steps[MAX_STEPS];
  size_t count = 0, starts[MAX_STEPS], depth = 0;
  while (count < MAX_STEPS || depth > 0) {
    uint64_t choice = count < MAX_STEPS ? test_random(&s->shape, 6) : 1;
    if (choice == 0 && depth < MAX_STEPS) {
      CHECK_OK(qv_tape_begin_adjoint(tape));
      starts[depth++] = count;
    } else if (choice == 1 && depth > 0) {
      CHECK_OK(qv_tape_end_adjoint(tape));
      for (size_t low = starts[--depth], high = count; low < high--; low++) {
        step first = steps[low];
        steps[low] = dagger(steps[high]);
        steps[high] = dagger(first);
      }
    } else {
      steps[count++] = record_gate(tape, s);
    }
  }
  for (size_t i = 0; i < count; i++) now = apply(&steps[i], &now);
  return now;
}

/* Records an observable, and returns it applied to the state. */
static state record_observable(qv_tape *tape, seeds *s, const state *in) {
  state sum = {{0}};
  for (size_t t = 0; t < 3; t++) {
    int64_t qubits[QUBITS] = {0};
    shuffle_qubits(&s->shape, qubits);
    char paulis[4] = {0};
    size_t letters = test_random(&s->shape, 4), matrices = test_random(&s->shape, 3);
    state product = *in;
    double complex stored[2][4];
    qv_view views[2];
    for (size_t i = 0; i < letters + matrices; i++) {
      step factor = {.qubits = {qubits[i]}, .targets = 1};
      if (i < letters) {
        uint64_t letter = test_random(&s->shape, 3);
        paulis[i] = "XYZ"[letter];
        reference_matrix((qv_gate_kind)(QV_GATE_X + letter), (double[3]){0}, factor.matrix);
      } else {
        double x = test_uniform(&s->numbers, -1, 1);
        memcpy(factor.matrix, (double complex[]){x, 0.5 + I * x, 0.5 - I * x, 0.3}, sizeof *stored);
        for (size_t k = 0; k < 4; k++) stored[i - letters][k] = conj(factor.matrix[k]);
        views[i - letters] = transposed_view(stored[i - letters], 2);
      }
      product = apply(&factor, &product);
    }
    double coefficient = test_uniform(&s->numbers, -2, 2);
    CHECK_OK(qv_tape_add_term(tape, &(qv_tape_term){coefficient, qubits, letters + matrices, paulis,
                                                    views, matrices, nowhere}));
    for (size_t i = 0; i < SIZE; i++) sum.at[i] += coefficient * product.at[i];
  }
  return sum;
}

static double dot(const state *a, const state *b) {
  double sum = 0;
  for (size_t i = 0; i < SIZE; i++) sum += creal(conj(a->at[i]) * b->at[i]);
  return sum;
}

#define CHECK_CLOSE(found, expected)                                                               \
  CHECK(cabs((found) - (expected)) < 1e-11, "%s is off by %g", #found, cabs((found) - (expected)))

static void record_and_check(qv_tape *tape, seeds s, qv_work_counts *counts) {
  state expected = record_circuit(tape, &s), found;
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_STATE, NULL, 0, nowhere));
  state first = record_observable(tape, &s, &expected);
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_EXPVAL, NULL, 0, nowhere));
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_PROBS, (int64_t[]){3, 0}, 2, nowhere));
  state second = record_observable(tape, &s, &expected);
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_VARIANCE, NULL, 0, nowhere));
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_PROBS, NULL, 0, nowhere));
  double expval, variance, some[8], all[SIZE], marginal[4] = {0};
  qv_view views[] = {vector_view(QV_DTYPE_COMPLEX128, found.at, SIZE, 1),
                     {.data = &expval},
                     vector_view(QV_DTYPE_FLOAT64, some, 4, 2),
                     {.data = &variance},
                     vector_view(QV_DTYPE_FLOAT64, all, SIZE, 1)};
  CHECK_OK(qv_tape_run(tape, views, 5, counts));
  for (size_t i = 0; i < SIZE; i++) {
    CHECK_CLOSE(found.at[i], expected.at[i]);
    CHECK_CLOSE(all[i], expected.at[i] * conj(expected.at[i]));
    marginal[(i >> 3 & 1) | (i & 1) << 1] += all[i];
  }
  for (size_t i = 0; i < 4; i++) CHECK_CLOSE(some[2 * i], marginal[i] + 0 * I);
  CHECK_CLOSE(expval, dot(&expected, &first) + 0 * I);
  CHECK_CLOSE(variance, dot(&second, &second) - pow(dot(&expected, &second), 2) + 0 * I);
}

static qv_context *context;
static qv_tape *tape;

static void set_up(void) {
  context = test_context(1, 0);
  CHECK_OK(qv_tape_create(context, &tape));
}

static void tear_down(void) {
  qv_tape_destroy(tape);
  qv_context_destroy(context);
}

START_TEST(random_circuits_agree_and_new_numbers_need_no_plan_or_memory) {
  qv_work_counts counts = {0};
  for (uint64_t shape = 0; shape < 100; shape++) {
    record_and_check(tape, (seeds){shape, 1}, &counts);
    size_t calls = test_heap.calls;
    record_and_check(tape, (seeds){shape, 2}, &counts);
    CHECK(test_heap.calls == calls, "a warm tape allocated");
  }
  ck_assert_uint_eq(counts.plans, 100);
  ck_assert_uint_eq(counts.runs, 200);
}
END_TEST

/* Flips `target` if qubit 0 has `value`. Returns the plans that it took. */
static uint64_t run_flip(int64_t qubits, int64_t target, bool value) {
  CHECK_OK(qv_tape_begin(tape, qubits, nowhere));
  CHECK_OK(qv_tape_add_gate(tape, &(qv_tape_gate){.kind = QV_GATE_X,
                                                  .qubits = (int64_t[]){target, 0},
                                                  .target_count = 1,
                                                  .control_count = 1,
                                                  .control_values = &value}));
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_PROBS, &target, 1, nowhere));
  double probs[2];
  qv_view view = vector_view(QV_DTYPE_FLOAT64, probs, 2, 1);
  qv_work_counts counts = {0};
  CHECK_OK(qv_tape_run(tape, &view, 1, &counts));
  CHECK_CLOSE(probs[value], 0 * I);
  return counts.plans;
}

START_TEST(the_structure_that_was_used_longest_ago_goes_first) {
  ck_assert_uint_eq(run_flip(100, 1, false) + run_flip(100, 1, true) + run_flip(99, 1, true), 3);
  ck_assert_uint_eq(run_flip(100, 1, false) + run_flip(100, 1, true) + run_flip(99, 1, true), 0);
  for (int64_t target = 2; target < 100; target++)
    ck_assert_uint_eq(run_flip(100, target, false) + run_flip(100, 1, true), 1);
  ck_assert_uint_eq(run_flip(100, 80, false), 0);
  ck_assert_uint_eq(run_flip(100, 1, false), 1);
}
END_TEST

static uint64_t run_wide(qv_gate_kind kind) {
  enum { WIDTH = 14 };
  static double probs[1 << WIDTH];
  CHECK_OK(qv_tape_begin(tape, WIDTH, nowhere));
  for (int64_t i = 0; i < WIDTH; i++)
    CHECK_OK(qv_tape_add_gate(tape, &(qv_tape_gate){.kind = kind,
                                                    .qubits = (int64_t[]){i, (i + 1) % WIDTH},
                                                    .target_count = 2,
                                                    .angles = (double[]){1}}));
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_PROBS, NULL, 0, nowhere));
  qv_view view = vector_view(QV_DTYPE_FLOAT64, probs, 1 << WIDTH, 1);
  qv_work_counts counts = {0};
  CHECK_OK(qv_tape_run(tape, &view, 1, &counts));
  return counts.plans;
}

START_TEST(idle_plans_keep_within_the_memory_limit) {
  ck_assert_uint_eq(run_wide(QV_GATE_RXX) + run_wide(QV_GATE_RYY), 2);
  ck_assert_uint_eq(run_wide(QV_GATE_RXX), 0);
  tear_down();
  context = test_context(1, 450 << 10);
  CHECK_OK(qv_tape_create(context, &tape));
  ck_assert_uint_eq(run_wide(QV_GATE_RXX) + run_wide(QV_GATE_RYY), 2);
  ck_assert_uint_eq(run_wide(QV_GATE_RXX), 1);
}
END_TEST

START_TEST(regions_nest_to_any_depth) {
  enum { DEPTH = 100001 };
  CHECK_OK(qv_tape_begin(tape, 1, nowhere));
  for (size_t i = 0; i < DEPTH; i++) CHECK_OK(qv_tape_begin_adjoint(tape));
  CHECK_OK(qv_tape_add_gate(tape, &(qv_tape_gate){.kind = QV_GATE_RY,
                                                  .qubits = (int64_t[]){0},
                                                  .target_count = 1,
                                                  .angles = (double[]){1}}));
  for (size_t i = 0; i < DEPTH; i++) CHECK_OK(qv_tape_end_adjoint(tape));
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_STATE, NULL, 0, nowhere));
  double complex amplitudes[2];
  qv_view view = vector_view(QV_DTYPE_COMPLEX128, amplitudes, 2, 1);
  CHECK_OK(qv_tape_run(tape, &view, 1, NULL));
  CHECK_CLOSE(amplitudes[1], -sin(0.5));
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, random_circuits_agree_and_new_numbers_need_no_plan_or_memory);
  tcase_add_test(tests, the_structure_that_was_used_longest_ago_goes_first);
  tcase_add_test(tests, idle_plans_keep_within_the_memory_limit);
  tcase_add_test(tests, regions_nest_to_any_depth);
}
