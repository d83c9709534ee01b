/* What a tape refuses has a cause and a place, and leaves the tape as it was. */
#include "heap_watch.h"
#include "support.h"

#include <math.h>

#define AT(line) ((qv_location){"f.py", line, 1})
#define QUBITS(...) ((const int64_t[]){__VA_ARGS__})

static qv_context *context;
static qv_tape *tape;
static double numbers[32] = {0, 0, 1, 0, 1, 0}, probs[4];
static const qv_view probs_view = {probs, QV_DTYPE_FLOAT64, 1, {4}, {1}};
static const qv_view flip = {numbers, QV_DTYPE_COMPLEX128, 2, {2, 2}, {2, 1}};
static const qv_view one = {numbers, QV_DTYPE_COMPLEX128, 1, {2}, {1}};

static void set_up(void) {
  context = test_context(1, 1 << 20);
  CHECK_OK(qv_tape_create(context, &tape));
  CHECK_OK(qv_tape_begin(tape, 2, AT(1)));
}

static void tear_down(void) {
  qv_tape_destroy(tape);
  qv_context_destroy(context);
}

#define CHECK_AT(expected_line, call, code, words)                                                 \
  do {                                                                                             \
    qv_status failed = (call);                                                                     \
    CHECK(qv_status_location(failed).line == (expected_line) && qv_status_row(failed) == -1,       \
          "'%s' is at line %u", qv_status_message(failed), qv_status_location(failed).line);       \
    CHECK_FAILS(failed, code, words);                                                              \
  } while (0)
#define CHECK_REFUSED(line, call, words) CHECK_AT(line, call, QV_CODE_INVALID_ARGUMENT, words)

static qv_status add_gate(qv_gate_kind kind, const int64_t *qubits, size_t targets, size_t controls,
                          double angle, const qv_view *matrix) {
  return qv_tape_add_gate(tape, &(qv_tape_gate){kind, qubits, targets, controls, (bool[]){true},
                                                &angle, matrix, AT(2)});
}

static qv_status add_term(double coefficient, const int64_t *qubits, size_t count,
                          const char *paulis, const qv_view *matrix) {
  return qv_tape_add_term(
      tape, &(qv_tape_term){coefficient, qubits, count, paulis, matrix, matrix != NULL, AT(3)});
}

static void check_certain(size_t outcome) {
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_PROBS, NULL, 0, AT(4)));
  CHECK_OK(qv_tape_run(tape, &probs_view, 1, NULL));
  ck_assert_double_eq_tol(probs[outcome], 1, 1e-14);
}

START_TEST(a_bad_gate_is_left_out) {
  CHECK_REFUSED(2, add_gate(QV_GATE_X, QUBITS(2), 1, 0, 0, NULL), "no qubit 2; the circuit has 2");
  CHECK_REFUSED(2, add_gate(QV_GATE_X, QUBITS(0, -1), 1, 1, 0, NULL), "no qubit -1");
  CHECK_REFUSED(2, add_gate(QV_GATE_X, QUBITS(INT64_C(1) << 32), 1, 0, 0, NULL),
                "no qubit 4294967296");
  CHECK_REFUSED(2, add_gate(QV_GATE_X, QUBITS(1, 1), 1, 1, 0, NULL),
                "qubit 1 is used twice in one gate");
  CHECK_REFUSED(2, add_gate(QV_GATE_SWAP, QUBITS(0), 1, 0, 0, NULL),
                "'swap' takes 2 target(s), not 1");
  CHECK_REFUSED(2, add_gate(QV_GATE_KIND_COUNT, NULL, 0, 0, 0, NULL), "there is no gate kind");
  CHECK_REFUSED(2, add_gate(QV_GATE_X, NULL, 1, 0, 0, NULL), "NULL");
  CHECK_AT(2, add_gate(QV_GATE_RX, QUBITS(0), 1, 0, NAN, NULL), QV_CODE_NON_FINITE,
           "an angle of 'rx' is not a number");
  CHECK_REFUSED(2, add_gate(QV_GATE_MATRIX, QUBITS(0, 1), 2, 0, 0, &flip),
                "takes 1 target(s), not 2");
  CHECK_REFUSED(2, add_gate(QV_GATE_MATRIX, QUBITS(0), 1, 0, 0, &one),
                "a matrix has 2 axes, not 1");
  CHECK_REFUSED(2, add_gate(QV_GATE_MATRIX, QUBITS(0), 1, 0, 0, &probs_view), "must be complex128");
  CHECK_REFUSED(2, add_gate(QV_GATE_MATRIX, QUBITS(0), 1, 0, 0, NULL), "NULL");
  qv_view odd = {numbers, QV_DTYPE_COMPLEX128, 2, {3, 3}, {3, 1}};
  CHECK_REFUSED(2, add_gate(QV_GATE_MATRIX, QUBITS(0), 1, 0, 0, &odd), "this one is 3 by 3");
  CHECK_OK(add_gate(QV_GATE_MATRIX, QUBITS(1), 1, 0, 0, &flip));
  check_certain(2);
  CHECK_REFUSED(2, add_gate(QV_GATE_X, QUBITS(0), 1, 0, 0, NULL), "a gate follows a result");
}
END_TEST

START_TEST(a_state_comes_once_and_first) {
  CHECK_REFUSED(5, qv_tape_prepare_state(tape, QUBITS(0, 1), 2, &one, AT(5)),
                "2^2 amplitudes, not 2");
  CHECK_REFUSED(5, qv_tape_prepare_state(tape, QUBITS(0, 0), 2, &one, AT(5)), "used twice");
  CHECK_OK(qv_tape_prepare_state(tape, QUBITS(0), 1, &one, AT(5)));
  CHECK_REFUSED(6, qv_tape_prepare_state(tape, QUBITS(1), 1, &one, AT(6)), "already has");
  check_certain(1);
  CHECK_OK(qv_tape_begin(tape, 2, AT(1)));
  CHECK_OK(qv_tape_begin_adjoint(tape));
  CHECK_REFUSED(5, qv_tape_prepare_state(tape, QUBITS(1), 1, &one, AT(5)), "has no adjoint");
  CHECK_OK(add_gate(QV_GATE_X, QUBITS(0), 1, 0, 0, NULL));
  CHECK_REFUSED(5, qv_tape_prepare_state(tape, QUBITS(1), 1, &one, AT(5)), "before the first gate");
}
END_TEST

START_TEST(regions_are_balanced) {
  CHECK_REFUSED(1, qv_tape_end_adjoint(tape), "ends that has not begun");
  CHECK_OK(add_gate(QV_GATE_X, QUBITS(0), 1, 0, 0, NULL));
  CHECK_OK(qv_tape_begin_adjoint(tape));
  CHECK_REFUSED(4, qv_tape_add_result(tape, QV_RESULT_STATE, NULL, 0, AT(4)), "has not ended");
  CHECK_REFUSED(2, qv_tape_run(tape, NULL, 0, NULL), "has begun and not ended");
  CHECK_OK(qv_tape_end_adjoint(tape));
  check_certain(1);
}
END_TEST

START_TEST(a_bad_term_is_left_out) {
  CHECK_REFUSED(3, add_term(1, QUBITS(0, 1), 2, "X", NULL), "take 1 qubit(s), and it has 2");
  CHECK_REFUSED(3, add_term(1, QUBITS(0), 1, "I", NULL), "not X, Y or Z");
  CHECK_REFUSED(3, add_term(1, QUBITS(0, 0), 2, "X", &flip), "qubit 0 is used twice in one term");
  CHECK_AT(3, add_term(INFINITY, QUBITS(0), 1, "X", NULL), QV_CODE_NON_FINITE, "is infinite");
  check_certain(0);
  CHECK_OK(add_term(1, QUBITS(0), 1, "X", NULL));
  CHECK_REFUSED(1, qv_tape_run(tape, &probs_view, 1, NULL), "takes the last terms");
}
END_TEST

START_TEST(each_view_suits_its_result) {
  CHECK_REFUSED(4, qv_tape_add_result(tape, QV_RESULT_STATE, QUBITS(0), 1, AT(4)),
                "only probabilities");
  CHECK_REFUSED(4, qv_tape_add_result(tape, QV_RESULT_PROBS, QUBITS(1, 1), 2, AT(4)), "twice");
  CHECK_OK(qv_tape_run(tape, NULL, 0, NULL));
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_PROBS, QUBITS(1), 1, AT(4)));
  CHECK_REFUSED(1, qv_tape_run(tape, NULL, 0, NULL), "1 result(s), and there are views for 0");
  CHECK_REFUSED(4, qv_tape_run(tape, &probs_view, 1, NULL), "2^1 elements, and room for 4");
  CHECK_REFUSED(4, qv_tape_run(tape, &one, 1, NULL), "is complex128, and must be float64");
}
END_TEST

START_TEST(a_tape_that_failed_to_begin_has_no_circuit) {
  CHECK_REFUSED(7, qv_tape_begin(tape, -1, AT(7)), "qubits, not -1");
  CHECK_REFUSED(7, qv_tape_begin(tape, INT64_MAX, AT(7)), "qubits, not 9223372036854775807");
  CHECK_REFUSED(2, add_gate(QV_GATE_X, QUBITS(0), 1, 0, 0, NULL), "has not begun");
  CHECK_REFUSED(0, qv_tape_begin_adjoint(tape), "has not begun");
  CHECK_REFUSED(0, qv_tape_run(tape, NULL, 0, NULL), "has not begun");
}
END_TEST

START_TEST(a_state_that_cannot_fit_names_the_circuit) {
  CHECK_OK(qv_tape_begin(tape, 40, AT(7)));
  /* Every pair meets, twice, so the network is too wide as well. */
  for (int64_t distance = 1; distance < 40; distance++)
    for (int64_t i = 0; i < 40; i++)
      CHECK_OK(add_gate(distance % 2 ? QV_GATE_RXX : QV_GATE_RYY, QUBITS(i, (i + distance) % 40), 2,
                        0, 1, NULL));
  CHECK_OK(qv_tape_add_result(tape, QV_RESULT_PROBS, QUBITS(0, 39), 2, AT(8)));
  CHECK_AT(7, qv_tape_run(tape, &probs_view, 1, NULL), QV_CODE_OUT_OF_MEMORY, "limit");
}
END_TEST

static qv_status record_and_run(qv_tape **out_tape, double *out_expval) {
  qv_status status = qv_tape_create(context, out_tape);
  if (status == QV_OK) status = qv_tape_begin(tape, 2, AT(1));
  if (status == QV_OK) status = qv_tape_begin_adjoint(tape);
  if (status == QV_OK) status = add_gate(QV_GATE_RY, QUBITS(0), 1, 0, 1, NULL);
  if (status == QV_OK) status = qv_tape_end_adjoint(tape);
  if (status == QV_OK) status = add_term(2, QUBITS(1, 0), 2, "Z", &flip);
  if (status == QV_OK) status = qv_tape_add_result(tape, QV_RESULT_EXPVAL, NULL, 0, AT(4));
  return status == QV_OK ? qv_tape_run(tape, &(qv_view){.data = out_expval}, 1, NULL) : status;
}

/* LeakSanitizer adds that none of these failures leaks. */
START_TEST(any_allocation_may_fail) {
  double expval = 0;
  size_t failing = 0;
  qv_status status;
  do {
    qv_tape_destroy(tape);
    test_heap = (test_heap_watch){.failing_call = ++failing};
    status = record_and_run(&tape, &expval);
    test_heap.failing_call = 0;
    if (status != QV_OK) CHECK_FAILS(status, QV_CODE_OUT_OF_MEMORY, "memory");
  } while (status != QV_OK);
  ck_assert_uint_gt(failing, 15);
  ck_assert_double_eq_tol(expval, -2 * sin(1), 1e-14);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, a_bad_gate_is_left_out);
  tcase_add_test(tests, a_state_comes_once_and_first);
  tcase_add_test(tests, regions_are_balanced);
  tcase_add_test(tests, a_bad_term_is_left_out);
  tcase_add_test(tests, each_view_suits_its_result);
  tcase_add_test(tests, a_tape_that_failed_to_begin_has_no_circuit);
  tcase_add_test(tests, a_state_that_cannot_fit_names_the_circuit);
  tcase_add_test(tests, any_allocation_may_fail);
}
