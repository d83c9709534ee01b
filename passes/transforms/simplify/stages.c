#include "transforms/simplify/stages.h"

void qv_stages_pass(qv_stages *stages) {
  MlirOperation op = stages->at_hand;
  if (stages->starts.count == stages->current) QV_PUSH(stages->starts, op);
  if (mlirOperationGetNumResults(op))
    qv_map_set(&stages->by_value, qv_key_pointer(qv_result(op).ptr), ++stages->current);
}

uint32_t qv_stages_of(const qv_stages *stages, MlirValue value) {
  uint32_t stage = qv_map_get(&stages->by_value, qv_key_pointer(value.ptr));
  return stage == QV_NONE ? 0 : stage;
}

void qv_stages_hoist(qv_stages *stages, MlirOperation op) {
  uint32_t stage = 0;
  for (size_t i = 0; stages->current && i < qv_operand_count(op); i++) {
    uint32_t needed = qv_stages_of(stages, qv_operand(op, i));
    if (needed > stage) stage = needed;
  }
  /* Also for stage 0, since an erased value may have had this address. */
  if (stages->current) qv_map_set(&stages->by_value, qv_key_pointer(qv_result(op).ptr), stage);
  if (stage < stages->starts.count) mlirOperationMoveBefore(op, stages->starts.items[stage]);
}

void qv_stages_end_run(qv_stages *stages) {
  free(stages->starts.items);
  qv_map_clear(&stages->by_value);
  *stages = (qv_stages){.at_hand = stages->at_hand};
}
