/* A user's program, in the common part of C and C++: RY on one qubit, for two rows. */
#include <qvmap/qvmap.h>

#include <stdio.h>
#include <stdlib.h>

static void require(qv_status status) {
  if (status == QV_OK) return;
  fprintf(stderr, "%s\n", qv_status_message(status));
  exit(1);
}

int main(void) {
  qv_program *program;
  qv_value angle;
  require(qv_program_create(1, 0, 1, &program));
  require(qv_program_add_parameter(program, 0, &angle));
  const uint32_t qubit = 0;
  const qv_gate gate = {QV_GATE_RY, &qubit, 1, NULL, 0, &angle, 1, {NULL, 0, 0}};
  require(qv_program_add_gate(program, &gate));

  qv_context *context;
  qv_executable *executable;
  require(qv_context_create(NULL, &context));
  require(qv_executable_create(context, program, NULL, &executable));

  const double pi = 3.14159265358979323846, angles[2] = {pi / 3, pi / 2};
  double probs[2][2];
  const qv_table params = {angles, 2, 1, 1, 1};
  const qv_slice out = {probs, 2, 2, 2};
  require(qv_executable_probs(executable, params, out));
  printf("%.6f %.6f %.6f %.6f\n", probs[0][0], probs[0][1], probs[1][0], probs[1][1]);

  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_program_destroy(program);
  return 0;
}
