#include "helpers.h"

#include <stdlib.h>
#include <string.h>

void test_check_fails(qv_status status, qv_code code, const char *words, const char *file,
                      int line) {
  if (qv_status_code(status) != code || !strstr(qv_status_message(status), words))
    test_fail(file, line, "expected code %d with '%s', got code %d with '%s'", (int)code, words,
              (int)qv_status_code(status), qv_status_message(status));
  qv_status_destroy(status);
}

void *test_allocate(size_t count, size_t size) {
  void *data = calloc(count + 1, size);
  if (!data) abort();
  return data;
}

void *test_resize(void *data, size_t count, size_t size) {
  void *resized = reallocarray(data, count + 1, size);
  if (!resized) abort();
  return resized;
}

qv_value test_constant(qv_program *program, double constant) {
  qv_value value;
  CHECK_OK(qv_program_add_constant(program, constant, &value));
  return value;
}

qv_value test_parameter(qv_program *program, uint32_t index) {
  qv_value value;
  CHECK_OK(qv_program_add_parameter(program, index, &value));
  return value;
}

qv_value test_operation(qv_program *program, qv_operator op, qv_value a, qv_value b) {
  qv_value value;
  CHECK_OK(qv_program_add_operation(program, op, a, b, &value));
  return value;
}

qv_status test_rotate(qv_program *program, qv_gate_kind kind, uint32_t qubit, qv_value angle,
                      qv_location location) {
  return qv_program_add_gate(program, &(qv_gate){.kind = kind,
                                                 .targets = &qubit,
                                                 .target_count = 1,
                                                 .operands = &angle,
                                                 .operand_count = 1,
                                                 .location = location});
}

qv_context *test_context(uint32_t threads, uint64_t memory_limit) {
  qv_context *context;
  CHECK_OK(qv_context_create(&(qv_context_options){.device = QV_DEVICE_CPU,
                                                   .threads = threads,
                                                   .memory_limit = memory_limit},
                             &context));
  return context;
}

qv_executable *test_executable(qv_context *context, qv_program *program,
                               const qv_request *request) {
  qv_executable *executable;
  CHECK_OK(qv_executable_create(context, program, request, &executable));
  qv_program_destroy(program);
  return executable;
}
