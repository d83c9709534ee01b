/* What a runner keeps from one run of a single row to the next. */
#include "cpu/cpu.h"
#include "executable.h"
#include "families.h"
#include "support.h"

#include <stdlib.h>

enum { QUBITS = 10, COLUMNS = 1 << QUBITS };

/* The constant slots that the next batch would compute. */
static size_t count_refills(const qv_executable *executable) {
  qv_cpu_runner *runner = executable->bound.runner;
  const qv_plan *plan = runner->plan;
  qv_worker *worker = runner->workers;
  size_t count = 0;
  for (const qv_pass *p = plan->passes; p < plan->passes + plan->pass_count; p++)
    if (!qv_take_slots(runner, worker, runner->seats, p).has_shared)
      count += p->shared_formula_count;
  worker->pass_in_room = NULL;
  return count;
}

/* Takes the circuit. Its second row comes out the same after another row as in the least memory. */
static void run_with_and_without_room(test_circuit circuit,
                                      void (*check)(const qv_executable *, bool has_room)) {
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, test_program(&circuit), NULL);
  double *table = test_table(2), out[2][COLUMNS];
  CHECK_OK(test_run(executable, table, 1, out[0]));
  CHECK_OK(test_run(executable, table + TEST_PARAMETERS, 1, out[0]));
  check(executable, true);
  CHECK_OK(qv_executable_limit_memory(executable,
                                      qv_executable_describe(executable).min_workspace_bytes));
  CHECK_OK(test_run(executable, table + TEST_PARAMETERS, 1, out[1]));
  check(executable, false);
  ck_assert_mem_eq(out[0], out[1], sizeof out[0]);
  free(table);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  test_circuit_destroy(&circuit);
}

static void check_refills(const qv_executable *executable, bool has_room) {
  ck_assert_uint_gt(executable->bound.plan->pass_count, 1);
  if (has_room)
    ck_assert_uint_lt(count_refills(executable), 50);
  else
    ck_assert_uint_gt(count_refills(executable), 500);
}

START_TEST(constant_coefficients_are_computed_once_if_the_limit_allows) {
  run_with_and_without_room(test_volume(QUBITS), check_refills);
}
END_TEST

static void check_start(const qv_executable *executable, bool has_room) {
  ck_assert_int_eq(((const qv_cpu_runner *)executable->bound.runner)->has_start, has_room);
}

START_TEST(the_start_that_no_parameter_reaches_is_run_once_if_the_limit_allows) {
  test_circuit circuit = test_layered_circuit(QUBITS, 8);
  for (size_t i = 0; i < circuit.gate_count * 3 / 4; i++)
    for (size_t j = 0; j < 3; j++)
      circuit.gates[i].angles[j] = (test_angle){0.3 + (double)(i + j), 0, 0};
  run_with_and_without_room(circuit, check_start);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, constant_coefficients_are_computed_once_if_the_limit_allows);
  tcase_add_test(tests, the_start_that_no_parameter_reaches_is_run_once_if_the_limit_allows);
}
