/* One circuit on its way to a program and a request. */
#ifndef QV_PASSES_LOWER_LOWERING_H
#define QV_PASSES_LOWER_LOWERING_H

#include "dialect/ops.h"
#include "passes/lower.h"
#include "passes/places.h"
#include "support/near.h"

typedef struct qv_lowering {
  qv_ops *ops;
  struct qv_lowered_storage *out;
  qv_program *program;
  qv_request *request;
  FILE *listing;
  uint32_t qubit_count, bit_count, next_column;
  const char *last_file, *last_file_copy;
  qv_near_map values; /* from MLIR's to the program's, and from an argument to its first column */
  QV_ARRAY(qv_value) operands;
  QV_ARRAY(MlirOperation) terms; /* since the last result */
} qv_lowering;

static inline qv_value qv_operand_value(const qv_lowering *self, MlirOperation op, size_t index) {
  return qv_near_get(&self->values, qv_near_value(qv_operand(op, index)));
}

/* Reports the runtime's refusal at `op`. */
static inline bool qv_accepted(MlirOperation op, qv_status status) {
  if (status == QV_OK) return true;
  qv_fail(op, "%s", qv_status_message(status));
  qv_status_destroy(status);
  return false;
}

bool qv_lower_event(qv_lowering *self, MlirOperation op, qv_op_class op_class);
bool qv_lower_result(qv_lowering *self, MlirOperation op, qv_op_class op_class);
bool qv_lower_shots(qv_lowering *self, MlirOperation op);
bool qv_lower_derivative(qv_lowering *self, MlirOperation op, qv_op_class op_class);

/* How many of the arguments' last columns are cotangents, and so not the program's. */
uint32_t qv_cotangent_columns(const qv_lowering *self, MlirBlock body);

#endif
