/* What all gates share: their operands, their controls and their adjoints. */
#include "recorder.h"

static bool check_not_measured(const qv_recorder *self) {
  return !self->measurements.count ||
         qv_fail(self->op, "a gate after a measurement, such as a snapshot, is not supported");
}

static void mark_adjoint(qv_recorder *self, bool begins) {
  qv_record_op(self, begins ? "qv.tape_begin_adjoint" : "qv.tape_end_adjoint", (qv_value_list){0},
               0, NULL);
}

bool qv_record_adjoint_mark(qv_recorder *self) {
  mark_adjoint(self, qv_op_is(self->op, "quantum.begin_adjoint"));
  return check_not_measured(self);
}

/* The tape checks the qubits of one gate against each other, but no one step of a decomposition
 * need have them all. So a gate that does nothing lists them, where only the run knows them. */
static void list_unknown_wires(qv_recorder *self, qv_value_list qubits) {
  bool is_known = true;
  int64_t number = 0;
  for (size_t i = 0; i < qubits.count; i++) is_known &= qv_match_integer(qubits.items[i], &number);
  if (is_known || qubits.count < 3) return;
  qv_controls all = {0};
  for (size_t i = 0; i < qubits.count; i++) qv_push_control(self, &all, qubits.items[i], true);
  qv_record_gate(self, QV_GATE_GPHASE, NULL, 0, &all, qv_record_real(self, 0));
  free(all.qubits.items);
  free(all.values.items);
}

bool qv_record_application(qv_recorder *self, qv_gate_recorder record) {
  MlirOperation op = self->op;
  size_t control_count = qv_count_operands(op, QV_SORT_BIT);
  size_t qubit_count = (size_t)mlirOperationGetNumResults(op);
  size_t first = qv_operand_count(op) - control_count - qubit_count;
  size_t end = first + qubit_count;
  qv_application gate = {0};
  qv_value_list qubits = {0};
  for (size_t i = 0; i < first; i++) QV_PUSH(gate.parameters, qv_operand(op, i));
  for (size_t i = first; i < end; i++) {
    MlirValue qubit = qv_operand(op, i);
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, (intptr_t)(i - first)), qubit);
    QV_PUSH(qubits, qubit);
    if (i + control_count < end) {
      QV_PUSH(gate.wires, qubit);
    } else {
      QV_PUSH(gate.controls.qubits, qubit);
      QV_PUSH(gate.controls.values, qv_operand(op, i + control_count));
    }
  }

  bool is_adjoint = qv_attribute(op, "adjoint").ptr;
  bool ok = check_not_measured(self) && qv_check_distinct(self, qubits);
  if (ok && is_adjoint) mark_adjoint(self, true);
  size_t first_step = self->recorded.count;
  ok = ok && record(self, &gate);
  if (ok && self->recorded.count - first_step > 1) list_unknown_wires(self, qubits);
  if (ok && is_adjoint) mark_adjoint(self, false);
  free(gate.parameters.items);
  free(gate.wires.items);
  free(gate.controls.qubits.items);
  free(gate.controls.values.items);
  free(qubits.items);
  return ok;
}
