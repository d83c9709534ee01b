#include "trial.h"

qv_status dynamic_try(qv_context *context, const qv_program *program, const qv_request *request,
                      qv_dynamic_way way, qv_walk_tuning tuning, qv_executable **out_executable) {
  CHECK_OK(qv_context_wait_until_started(context));
  qv_executable *executable = *out_executable = test_allocate(1, sizeof *executable);
  *executable = (qv_executable){.context = context,
                                .method = &qv_dynamic_method,
                                .shots = request->shots,
                                .memory_limit = context->options.memory_limit};
  qv_status status = qv_dynamic_create(executable, program, request, NULL, way, tuning);
  if (status) {
    qv_executable_destroy(executable);
    *out_executable = NULL;
  }
  return status;
}

qv_executable *dynamic_executable(qv_program *program, qv_request *request, qv_dynamic_way way) {
  qv_executable *executable;
  if (!request) request = shot_request(0);
  if (way == QV_WAY_CHEAPER)
    executable = shot_executable(false, program, request);
  else
    CHECK_OK(
        dynamic_try(shot_context(false), program, request, way, (qv_walk_tuning){0}, &executable));
  qv_request_destroy(request);
  qv_program_destroy(program);
  return executable;
}

shot_results dynamic_run(qv_executable *executable, qv_table table) {
  shot_results results = shot_results_for(executable, table.rows);
  CHECK_OK(shot_run_rows(executable, table, 1, 0, table.rows, &results));
  return results;
}

qv_program *dynamic_program(uint32_t qubits, uint32_t bits) {
  qv_program *program;
  CHECK_OK(qv_program_create(qubits, bits, TEST_PARAMETERS, &program));
  return program;
}

void dynamic_gate(qv_program *program, qv_gate_kind kind, uint32_t target, int control) {
  CHECK_OK(
      qv_program_add_gate(program, &(qv_gate){.kind = kind,
                                              .targets = &target,
                                              .target_count = 1,
                                              .controls = &(qv_control){.qubit = (uint32_t)control},
                                              .control_count = control >= 0}));
}

void dynamic_turn(qv_program *program, qv_gate_kind kind, uint32_t target, qv_value angle) {
  CHECK_OK(test_rotate(program, kind, target, angle, (qv_location){"turn.qasm", 7, 2}));
}

qv_value dynamic_measure(qv_program *program, uint32_t qubit, uint32_t bit) {
  qv_value value;
  CHECK_OK(
      qv_program_add_measure_at(program, qubit, bit, (qv_location){"measure.qasm", bit + 1, 1}));
  CHECK_OK(qv_program_read_bit(program, bit, &value));
  return value;
}

void dynamic_reset(qv_program *program, uint32_t qubit) {
  CHECK_OK(qv_program_add_reset(program, qubit, (qv_location){"reset.qasm", 3, 4}));
}

void dynamic_gate_if(qv_program *program, qv_value condition, qv_gate_kind kind, uint32_t target) {
  CHECK_OK(qv_program_begin_if(program, condition, (qv_location){"if.qasm", 5, 6}));
  dynamic_gate(program, kind, target, -1);
  CHECK_OK(qv_program_end_if(program));
}

qv_program *dynamic_coin(uint32_t qubits, uint32_t tosses, double angle) {
  qv_program *program = dynamic_program(qubits, tosses);
  for (uint32_t qubit = 1; qubit < qubits; qubit++)
    dynamic_gate(program, QV_GATE_H, qubit, qubit > 1 ? (int)qubit - 1 : -1);
  for (uint32_t toss = 0; toss < tosses; toss++) {
    dynamic_turn(program, QV_GATE_RY, 0, test_constant(program, angle));
    dynamic_measure(program, 0, toss);
    dynamic_reset(program, 0);
  }
  return program;
}
