/* Derivatives at the sizes and in the ways that only a GPU has. Finite differences would take too
 * long or lose too many digits for these, so the CPU's back end gives the answers. */
#include "base/array.h"
#include "batch.h"
#include "harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t count_results(const qv_executable *executable) {
  size_t columns = 0;
  for (size_t i = 0; i < qv_executable_describe(executable).result_count; i++)
    columns += qv_executable_result_columns(executable, i);
  return columns;
}

/* The results lie side by side. */
static void submit(qv_executable *executable, const double *table, size_t rows, char *out,
                   qv_stream *stream) {
  qv_executable_info info = qv_executable_describe(executable);
  qv_slice slices[TEST_MAX_RESULTS];
  for (size_t i = 0; i < info.result_count; out += slices[i++].columns * info.element_size)
    slices[i] = (qv_slice){out, rows, qv_executable_result_columns(executable, i),
                           (ptrdiff_t)count_results(executable)};
  qv_table whole = {table, rows, info.parameter_count, (ptrdiff_t)info.parameter_count, 1};
  CHECK_OK(qv_executable_submit(executable, &whole, 1, slices, info.result_count,
                                &(qv_submit_options){.stream = stream}));
}

/* On a stream and in the GPU's memory. A second run must allocate nothing and give the same bits.
 */
static void *run_twice(qv_executable *executable, double *table, size_t rows) {
  qv_context *context = harness_context(false);
  qv_executable_info info = qv_executable_describe(executable);
  size_t bytes = rows * count_results(executable) * info.element_size;
  char *got[2] = {test_allocate(bytes, 1), test_allocate(bytes, 1)};
  double *there = test_copy_to(context, ON_DEVICE, table, rows * info.parameter_count * 8);
  char *out = test_copy_to(context, ON_DEVICE, got[0], bytes);
  qv_stream *stream;
  CHECK_OK(qv_stream_create(context, &stream));
  for (int i = 0; i < 2; i++) {
    qv_context_reset_profile(context);
    submit(executable, there, rows, out, stream);
    CHECK_OK(qv_memory_copy(context, got[i], out, bytes, stream));
    CHECK_OK(qv_stream_synchronize(stream));
  }
  qv_profile profile = qv_context_profile(context);
  CHECK(!profile.allocations && !profile.kernel_loads && !profile.upload.bytes, "it was not warm");
  CHECK(memcmp(got[0], got[1], bytes) == 0, "two runs differ");
  qv_stream_destroy(stream);
  qv_memory_free(context, there);
  qv_memory_free(context, out);
  free(got[1]);
  return got[0];
}

static void compare(const double *expected, const void *got, size_t count, qv_precision precision) {
  bool is_f64 = precision == QV_PRECISION_F64;
  double scale = 1e-3;
  for (size_t i = 0; i < count; i++)
    if (isfinite(expected[i])) scale = fmax(scale, fabs(expected[i]));
  for (size_t i = 0; i < count; i++) {
    double own = is_f64 ? ((const double *)got)[i] : ((const float *)got)[i];
    CHECK(isfinite(expected[i]) ? fabs(own - expected[i]) <= (is_f64 ? 1e-10 : 3e-4) * scale
                                : !isfinite(own),
          "%s, number %zu: %.12g, and not %.12g", is_f64 ? "f64" : "f32", i, own, expected[i]);
  }
}

/* With NULL for the table, the rows are random. Destroys the program and the request. */
static void check_against_cpu(qv_program *program, qv_request *request, const double *given,
                              size_t rows) {
  qv_context *cpu;
  qv_executable *executable;
  CHECK_OK(qv_context_create(&(qv_context_options){.device = QV_DEVICE_CPU}, &cpu));
  CHECK_OK(qv_executable_create(cpu, program, request, &executable));
  size_t numbers = rows * qv_executable_describe(executable).parameter_count;
  size_t count = rows * count_results(executable);
  double *table = test_allocate(numbers, sizeof *table);
  double *expected = test_allocate(count, sizeof *expected);
  uint64_t seed = numbers;
  for (size_t i = 0; i < numbers; i++) table[i] = given ? given[i] : test_uniform(&seed, -2, 2);
  submit(executable, table, rows, (char *)expected, NULL);
  qv_executable_destroy(executable);
  qv_context_destroy(cpu);

  for (qv_precision precision = QV_PRECISION_F64; precision <= QV_PRECISION_F32; precision++) {
    CHECK_OK(qv_request_set_precision(request, precision));
    CHECK_OK(qv_executable_create(harness_context(false), program, request, &executable));
    void *got = run_twice(executable, table, rows);
    qv_executable_destroy(executable);
    compare(expected, got, count, precision);
    free(got);
  }
  free(table);
  free(expected);
  qv_request_destroy(request);
  qv_program_destroy(program);
}

/* Destroys the circuit and the question. */
static void differentiate(test_circuit *circuit, question *q, qv_result_kind kind, size_t rows) {
  uint64_t seed = 1;
  question_differentiate(q, &seed, circuit, kind, true);
  enum { COST_IN_ROWS = 6 };
  if (device_takes(&(trial){.circuit = circuit, .rows = COST_IN_ROWS * rows})) {
    qv_program *program = test_program(circuit);
    check_against_cpu(program, question_request(q, program), NULL, rows);
  }
  question_destroy(q);
  test_circuit_destroy(circuit);
}

/* From one block a row, over taps that the chain rule adds up, to two launches that add them. */
static void derivatives_agree_on_real_tiles(int index) {
  uint64_t seed = seed_of(40, index);
  uint32_t qubits = 9 + (uint32_t)index / 2;
  test_circuit circuit =
      index % 2 ? test_brickwork_circuit(qubits, 6) : test_layered_circuit(qubits, 3);
  if (index % 3 == 0) test_add_random(&circuit, &seed, QV_GATE_MATRIX, 2, 1);
  if (index % 5 == 0) test_prepare(&circuit, &seed, 3);
  question q = {0};
  question_add(&q, &seed, qubits, QV_RESULT_VARIANCE, 4);
  question_add(&q, &seed, qubits, QV_RESULT_EXPVAL, 8);
  bool is_vjp = index / 2 % 2;
  if (is_vjp) question_add(&q, &seed, qubits, index % 2 ? QV_RESULT_PROBS : QV_RESULT_STATE, 0);
  differentiate(&circuit, &q, is_vjp ? QV_RESULT_VJP : QV_RESULT_JACOBIAN, qubits < 20 ? 2 : 1);
}

static void derivatives_agree_for_odd_row_counts(int index) {
  static const struct {
    uint32_t qubits;
    size_t rows;
  } sizes[] = {{2, 33}, {5, 131}, {7, 21}, {4, 70001}, {8, 4099}, {12, 401}, {14, 135}};
  uint64_t seed = seed_of(41, index);
  test_circuit circuit = test_layered_circuit(sizes[index].qubits, 3);
  question q = {0};
  for (int i = 0; i < 3; i++) question_add(&q, &seed, circuit.qubit_count, QV_RESULT_EXPVAL, 3);
  differentiate(&circuit, &q, QV_RESULT_JACOBIAN, sizes[index].rows);
}

static void derivatives_agree_for_more_rounds_than_run_at_once(int index) {
  uint64_t seed = seed_of(42, index);
  test_circuit circuit = test_layered_circuit(5, 2);
  if (index) test_prepare(&circuit, &seed, 2);
  question q = {0};
  question_add(&q, &seed, 5, QV_RESULT_EXPVAL, 3);
  question_add(&q, &seed, 5, QV_RESULT_STATE, 0);
  question_add(&q, &seed, 5, QV_RESULT_VARIANCE, 3);
  differentiate(&circuit, &q, QV_RESULT_JACOBIAN, 3);
}

/* Their coefficients outgrow shared memory, and over tiles their taps outgrow a launch. */
static void derivatives_of_long_circuits_agree(int index) {
  uint64_t seed = seed_of(43, index);
  uint32_t qubits = (uint32_t[]){3, 10, 14}[index];
  test_circuit circuit = {.qubit_count = qubits};
  test_add_layer(&circuit, &seed);
  for (uint32_t i = 0; i < 1500; i++) {
    test_angle angle = {test_uniform(&seed, -3, 3), 1, i % TEST_PARAMETERS};
    qv_gate_kind kind = (qv_gate_kind[]){QV_GATE_RY, QV_GATE_RZ, QV_GATE_RX, QV_GATE_RY}[i % 4];
    test_add_simple(&circuit, kind, i % 3, i % 7 ? -1 : (int)qubits - 1 - (i % 3 == qubits - 1),
                    angle);
  }
  test_add_layer(&circuit, &seed);
  question q = {0};
  question_add(&q, &seed, qubits, QV_RESULT_STATE, 0);
  differentiate(&circuit, &q, QV_RESULT_VJP, 2);
}

/* Three operations deep, and each level is an angle too. Some slopes are not finite. */
static void derivatives_through_each_operator_agree(int index) {
  static const double table[][2] = {{0.3, 0.8}, {0.8, 0.3}, {0.6, 0.6}, {0, 0.4}, {0.9, 0.2}};
  size_t rows = 0;
  double finite[QV_LENGTH(table)][2];
  for (size_t i = 0; i < QV_LENGTH(table); i++)
    if (isfinite(qv_operator_evaluate((qv_operator)index, table[i][0], table[i][1])))
      memcpy(finite[rows++], table[i], sizeof *table);
  qv_program *program;
  CHECK_OK(qv_program_create(1, 0, 2, &program));
  qv_value a = test_parameter(program, 0), b = test_parameter(program, 1);
  qv_value angle = test_operation(program, (qv_operator)index, a, b);
  for (int i = 0; i < 3; i++) {
    CHECK_OK(test_rotate(program, i % 2 ? QV_GATE_RX : QV_GATE_RY, 0, angle, (qv_location){0}));
    angle = test_operation(program, QV_OPERATOR_MUL, b,
                           test_operation(program, QV_OPERATOR_COS, angle, angle));
  }
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  qv_observable_term terms[] = {
      {.coefficient = {.varies = true, .value = angle},
       .paulis = &(qv_pauli){0, 'X'},
       .pauli_count = 1},
      {.coefficient.constant = 1, .paulis = &(qv_pauli){0, 'Z'}, .pauli_count = 1}};
  CHECK_OK(qv_request_add_variance(request, (qv_observable){terms, 2}));
  CHECK_OK(qv_request_add_jacobian(request, NULL, 0));
  check_against_cpu(program, request, finite[0], rows);
}

const test_case derivative_cases[] = {
    TEST_CASE(derivatives_agree_on_real_tiles, 28),
    TEST_CASE(derivatives_agree_for_odd_row_counts, 7),
    TEST_CASE(derivatives_agree_for_more_rounds_than_run_at_once, 2),
    TEST_CASE(derivatives_of_long_circuits_agree, 3),
    TEST_CASE(derivatives_through_each_operator_agree, QV_OPERATOR_COUNT),
    {0},
};
