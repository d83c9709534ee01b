#include "transforms/simplify/collapse.h"

#include "passes/places.h"

static bool holds(const qv_map *set, qv_key key) { return qv_map_get(set, key) != QV_NONE; }

static void add_qubits(qv_map *qubits, qv_circuit_gate gate) {
  for (size_t i = 0; i < gate.target_count; i++)
    qv_map_set(qubits, qv_key_number(gate.targets[i]), 0);
  for (size_t i = 0; i < gate.control_count; i++)
    qv_map_set(qubits, qv_key_number(gate.controls[i].qubit), 0);
}

qv_map qv_find_collapses(qv_ops *ops, MlirOperation first) {
  QV_ARRAY(MlirOperation) tail = {0};
  for (MlirOperation op = first; op.ptr; op = mlirOperationGetNextInBlock(op)) QV_PUSH(tail, op);
  qv_map acted_on = {0}, collapses = {0};
  for (size_t i = tail.count; i-- > 0;) {
    MlirOperation op = tail.items[i];
    qv_op_kind kind = qv_ops_classify(ops, op);
    if (kind.op_class == QV_OP_GATE) add_qubits(&acted_on, qv_ops_read_gate(ops, op, kind.gate));
    if (kind.op_class == QV_OP_MEASURE && holds(&acted_on, qv_key_number(qv_number(op, "qubit"))))
      qv_map_set(&collapses, qv_key_pointer(op.ptr), 0);
    if (kind.op_class == QV_OP_RESET)
      qv_map_set(&acted_on, qv_key_number(qv_number(op, "qubit")), 0);
  }
  qv_map_clear(&acted_on);
  free(tail.items);
  return collapses;
}

void qv_keep_collapses(qv_ops *ops, MlirOperation first, const qv_map *before) {
  if (!before->count) return;
  qv_map after = qv_find_collapses(ops, first);
  for (MlirOperation op = first; op.ptr; op = mlirOperationGetNextInBlock(op)) {
    if (!holds(before, qv_key_pointer(op.ptr)) || holds(&after, qv_key_pointer(op.ptr))) continue;
    MlirOperation next = mlirOperationGetNextInBlock(op);
    uint32_t bit = qv_number(op, "bit");
    if (qv_ops_classify(ops, next).op_class != QV_OP_READ_BIT || qv_number(next, "bit") != bit)
      qv_ops_build_read_bit(ops, qv_cursor_before(next), bit, qv_location_of(op));
  }
  qv_map_clear(&after);
}
