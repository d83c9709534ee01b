/* Generated kernels in whole runs: when they come, and what they replace. */
#include "takeover_test.h"

#include "circuit.h"
#include "cpu/special/sketch.h"
#include "passes/kernels.h"
#include "support.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

bool has_instruction_set(const char *name) {
  qv_context *context;
  qv_status status = qv_context_create(
      &(qv_context_options){.device = QV_DEVICE_CPU, .instruction_set = name}, &context);
  bool is_there = status == QV_OK;
  qv_status_destroy(status);
  qv_context_destroy(context);
  return is_there;
}

/* What the source below does and has done. */
static struct {
  bool is_held, is_idle;
  sem_t may_start, has_ended;
  size_t looks, orders, sketches;
} source;

static qv_status supply(void *user, const qv_kernel_order *order, qv_kernel_code *out_code) {
  enum { RETURN = 0xc3 };
  (void)user;
  source.looks += !order->may_compile;
  if (!order->may_compile) return QV_OK;
  if (source.is_held) sem_wait(&source.may_start);
  source.orders++;
  qv_status status = qv_generate_cpu_kernels(order->plan, order->plan_size, out_code);
  const qv_code_directory *directory = out_code->bytes;
  source.sketches = directory ? directory->count : 0;
  for (size_t i = 0; source.is_idle && i < source.sketches; i++)
    ((unsigned char *)out_code->bytes)[directory->offsets[i]] = RETURN;
  if (source.is_held) sem_post(&source.has_ended);
  return status;
}

static bool let_the_compile_end(void *is_done, double fraction) {
  (void)fraction;
  if (*(bool *)is_done) return true;
  *(bool *)is_done = true;
  sem_post(&source.may_start);
  sem_wait(&source.has_ended);
  /* Its thread has still to map the code. */
  nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
  return true;
}

/* The probabilities of qubit 0, two for each row. */
static double *run(qv_jit jit, uint32_t qubits, uint32_t layers, size_t rows,
                   uint64_t rows_to_come) {
  qv_context *context;
  CHECK_OK(qv_context_create(
      &(qv_context_options){
          .device = QV_DEVICE_CPU, .threads = 1, .jit = jit, .kernel_source = {supply, NULL}},
      &context));
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_method(request, QV_METHOD_STATEVECTOR));
  CHECK_OK(qv_request_set_qubits(request, (uint32_t[]){0}, 1));
  qv_executable *executable =
      test_executable(context, test_layered_program(qubits, layers), request);
  ck_assert_uint_eq(qv_executable_describe(executable).simulated_qubits, qubits);
  bool is_done = false;
  if (source.is_held) qv_executable_set_progress(executable, let_the_compile_end, &is_done);
  qv_executable_expect_rows(executable, rows_to_come);
  double *table = test_table(rows), *out = test_allocate(2 * rows, sizeof *out);
  CHECK_OK(test_run(executable, table, rows, out));
  ck_assert_uint_eq(qv_context_profile(context).jit_runs, source.orders && jit != QV_JIT_OFF);
  free(table);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_context_destroy(context);
  return out;
}

static bool agree(const double *a, const double *b, size_t first_row, size_t rows) {
  return memcmp((const char *)(a + 2 * first_row), b + 2 * first_row, 2 * rows * sizeof *a) == 0;
}

/* With the index 1 the kernels do nothing, which shows the rows that they ran. */
START_TEST(kernels_take_over_within_a_run) {
  enum { ROWS = 4096 };
  double *first = run(QV_JIT_OFF, 10, 12, ROWS, 0);
  source.is_held = true;
  source.is_idle = _i;
  sem_init(&source.may_start, 0, 0);
  sem_init(&source.has_ended, 0, 0);
  double *mixed = run(QV_JIT_AUTO, 10, 12, ROWS, 1000000000);
  ck_assert(agree(first, mixed, 0, 8));
  ck_assert(agree(first, mixed, 8, ROWS - 8) == !source.is_idle);
  free(first);
  free(mixed);
}
END_TEST

START_TEST(a_state_beyond_the_caches_is_fetched_and_agrees) {
  double *first = run(QV_JIT_OFF, 19, 2, 1, 0), *second = run(QV_JIT_ON, 19, 2, 1, 0);
  ck_assert_uint_eq(source.orders, 1);
  ck_assert(agree(first, second, 0, 1));
  free(first);
  free(second);
}
END_TEST

START_TEST(equal_groups_share_a_kernel) {
  /* A group has at most 48 ops, and each layer has 12. */
  enum { LAYERS = 400, LEAST_GROUPS = LAYERS * 12 / QV_MAX_GROUP_OPS };
  free(run(QV_JIT_ON, 6, LAYERS, 1, 0));
  ck_assert_uint_gt(source.sketches, 0);
  ck_assert_uint_lt(source.sketches, LEAST_GROUPS);
}
END_TEST

START_TEST(a_short_run_orders_nothing) {
  free(run(QV_JIT_AUTO, 10, 4, 64, 0));
  ck_assert_uint_eq(source.orders, 0);
}
END_TEST

START_TEST(a_tiny_circuit_is_left_alone_however_long_it_runs) {
  free(run(QV_JIT_AUTO, 2, 2, 64, UINT64_MAX));
  ck_assert_uint_eq(source.looks, 0);
  free(run(QV_JIT_AUTO, 10, 4, 64, 4096));
  ck_assert_uint_eq(source.looks, 1);
}
END_TEST

START_TEST(a_damaged_plan_is_refused) {
  uint8_t bytes[128];
  qv_sink sink = {.data = bytes, .capacity = sizeof bytes};
  size_t section, frame = qv_begin_sketches(&sink, (qv_sketch_target){32, 8}, 1, &section);
  qv_put_sketch(&sink, &(qv_sketch){.op_count = 1, .ops = &(qv_sketch_op){.kind = QV_OP_TAP_X}});
  qv_end_section(&sink, section);
  qv_end_frame(&sink, frame);
  qv_kernel_code code = {0};
  CHECK_FAILS(qv_generate_cpu_kernels(bytes, sink.size, &code), QV_CODE_UNSUPPORTED, "op of kind");
  CHECK_FAILS(qv_generate_cpu_kernels(bytes, sink.size - 1, &code), QV_CODE_INVALID_ARGUMENT,
              "truncated");
  ck_assert_ptr_null(code.bytes);
}
END_TEST

void register_takeover_tests(TCase *tests) {
  tcase_add_test(tests, a_damaged_plan_is_refused);
  if (!has_instruction_set("avx2")) return;
  tcase_add_loop_test(tests, kernels_take_over_within_a_run, 0, 2);
  tcase_add_test(tests, a_state_beyond_the_caches_is_fetched_and_agrees);
  tcase_add_test(tests, equal_groups_share_a_kernel);
  tcase_add_test(tests, a_short_run_orders_nothing);
  tcase_add_test(tests, a_tiny_circuit_is_left_alone_however_long_it_runs);
}
