/* Builds RY(t) on one qubit and a CX onto a second, and runs it for five values of t. */
#include <qvmap/qvmap.h>

#include <stdio.h>

static qv_status build(qv_program *program) {
  qv_value t;
  qv_status status = qv_program_add_parameter(program, 0, &t);
  qv_gate ry = {.kind = QV_GATE_RY,
                .targets = (uint32_t[]){0},
                .target_count = 1,
                .operands = &t,
                .operand_count = 1};
  qv_gate cx = {.kind = QV_GATE_X,
                .targets = (uint32_t[]){1},
                .target_count = 1,
                .controls = &(qv_control){.qubit = 0},
                .control_count = 1};
  if (status == QV_OK) status = qv_program_add_gate(program, &ry);
  if (status == QV_OK) status = qv_program_add_gate(program, &cx);
  return status;
}

int main(void) {
  const double angles[5] = {0, 0.5, 1, 1.5, 2};
  double probs[5][4];
  qv_table table = {.data = angles, .rows = 5, .columns = 1, .row_stride = 1, .column_stride = 1};
  qv_slice out = {.data = probs, .rows = 5, .columns = 4, .row_stride = 4};

  qv_program *program = NULL;
  qv_context *context = NULL;
  qv_executable *executable = NULL;
  qv_status status = qv_program_create(2, 0, 1, &program);
  if (status == QV_OK) status = build(program);
  if (status == QV_OK) status = qv_context_create(NULL, &context);
  if (status == QV_OK) status = qv_executable_create(context, program, NULL, &executable);
  if (status == QV_OK) status = qv_executable_probs(executable, table, out);

  int failed = status != QV_OK;
  if (failed) (void)fprintf(stderr, "error: %s\n", qv_status_message(status));
  for (int row = 0; !failed && row < 5; row++)
    printf("t = %.1f: P(11) = %.6f\n", angles[row], probs[row][3]);
  qv_status_destroy(status);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_program_destroy(program);
  return failed;
}
