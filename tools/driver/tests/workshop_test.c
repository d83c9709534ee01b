/* Compiles that share a kept context. */
#include "workshop_test.h"

#include "driver/driver.h"
#include "workshop.h"

#include <pthread.h>

static void count_message(void *count, const qv_diagnostic *diagnostic) {
  (void)diagnostic;
  ++*(size_t *)count;
}

/* Whether a circuit of so many turns, on a line that tells it from others, comes out as such. */
static bool compiles(unsigned turns) {
  char text[256];
  int length = snprintf(text, sizeof text,
                        "include \"stdgates.inc\";%.*s input float a; qubit q;"
                        "for int i in [1:%u] { rx(a) q; ry(i) q; }",
                        (int)(turns % 8), "\n\n\n\n\n\n\n", turns);
  size_t messages = 0;
  qv_compiled *compiled =
      qv_driver_compile_source(&(qv_source){"text", text, (size_t)length}, QV_LANGUAGE_QASM, NULL,
                               (qv_diagnostic_sink){count_message, &messages});
  bool ok = compiled && !messages &&
            qv_program_gate_count(compiled->circuit->program) == 2 * (size_t)turns &&
            compiled->circuit->inputs[0].location.line == 1 + (turns % 8);
  qv_compiled_destroy(compiled);
  return ok;
}

START_TEST(small_circuits_share_one_context) {
  ck_assert(compiles(1));
  size_t before = qv_workshop_context_count();
  for (unsigned turns = 1; turns < 20; turns++) ck_assert(compiles(turns));
  ck_assert_uint_le(qv_workshop_context_count(), before + 1);
}
END_TEST

START_TEST(a_context_is_replaced_before_it_grows_large) {
  ck_assert(compiles(1));
  size_t before = qv_workshop_context_count();
  for (int i = 0; i < 10; i++) ck_assert(compiles(2000));
  ck_assert_uint_gt(qv_workshop_context_count(), before);
}
END_TEST

/* As a dense matrix does, with far more constants than gates. */
static bool write_constants(void *user, qv_circuit_builder *builder) {
  double *next = user;
  qv_circuit_builder_declare_qubits(builder, "q", 1, true, (qv_location){"built", 1, 1});
  for (int i = 0; i < 4000; i++) qv_circuit_builder_constant(builder, ++*next);
  return true;
}

START_TEST(constants_count_towards_a_contexts_size) {
  ck_assert(compiles(1));
  size_t before = qv_workshop_context_count(), messages = 0;
  double next = 0;
  for (int i = 0; i < 15; i++) {
    qv_compiled *compiled = qv_driver_compile_built("built", write_constants, &next,
                                                    (qv_diagnostic_sink){count_message, &messages});
    ck_assert_ptr_nonnull(compiled);
    qv_compiled_destroy(compiled);
  }
  ck_assert_uint_ge(qv_workshop_context_count(), before + 2);
}
END_TEST

static void *compile_many(void *ok) {
  for (unsigned turns = 1; turns < 50; turns++) *(bool *)ok &= compiles(turns);
  return NULL;
}

START_TEST(threads_compile_side_by_side) {
  enum { THREADS = 4 };
  pthread_t threads[THREADS];
  bool ok[THREADS] = {true, true, true, true};
  for (size_t i = 0; i < THREADS; i++)
    ck_assert_int_eq(pthread_create(&threads[i], NULL, compile_many, &ok[i]), 0);
  for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (size_t i = 0; i < THREADS; i++) ck_assert(ok[i]);
}
END_TEST

/* It compiles another circuit midway, and then resets a qubit that it has not declared. */
static bool write_faulty_circuit(void *user, qv_circuit_builder *builder) {
  (void)user;
  qv_circuit_builder_declare_qubits(builder, "q", 1, true, (qv_location){"built", 1, 1});
  ck_assert(compiles(3));
  qv_circuit_builder_reset(builder, 1, (qv_location){"built", 7, 1});
  return true;
}

static void add_line(void *sum, const qv_diagnostic *diagnostic) {
  *(uint32_t *)sum += diagnostic->location.line;
}

START_TEST(an_error_goes_to_its_own_compile_alone) {
  uint32_t lines[3] = {0};
  for (size_t i = 0; i < 3; i++)
    ck_assert_ptr_null(qv_driver_compile_built("built", write_faulty_circuit, NULL,
                                               (qv_diagnostic_sink){add_line, &lines[i]}));
  for (size_t i = 0; i < 3; i++) ck_assert_uint_eq(lines[i], 7);
  ck_assert(compiles(2));
}
END_TEST

TCase *workshop_tests(void) {
  TCase *tests = tcase_create("workshop");
  tcase_add_test(tests, small_circuits_share_one_context);
  tcase_add_test(tests, a_context_is_replaced_before_it_grows_large);
  tcase_add_test(tests, constants_count_towards_a_contexts_size);
  tcase_add_test(tests, threads_compile_side_by_side);
  tcase_add_test(tests, an_error_goes_to_its_own_compile_alone);
  return tests;
}
