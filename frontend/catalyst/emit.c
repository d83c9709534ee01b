/* Emits the tape's ops, and their constants. */
#include "recorder.h"

MlirValue qv_record_constant(qv_recorder *self, MlirAttribute value) {
  uint32_t index = qv_map_get(&self->constant_by_attribute, qv_key_pointer(value.ptr));
  if (index != QV_NONE) return self->constants.items[index];
  qv_builder start = {qv_cursor_before(mlirBlockGetFirstOperation(qv_body(self->function))),
                      self->builder.location};
  MlirValue constant = qv_emit_constant(start, value);
  qv_map_set(&self->constant_by_attribute, qv_key_pointer(value.ptr),
             (uint32_t)self->constants.count);
  QV_PUSH(self->constants, constant);
  return constant;
}

MlirValue qv_record_integer(qv_recorder *self, int64_t number) {
  return qv_record_constant(self, qv_integer_attribute(self->context, number));
}

MlirValue qv_record_real(qv_recorder *self, double number) {
  MlirType f64 = mlirF64TypeGet(self->context);
  return qv_record_constant(self, mlirFloatAttrDoubleGet(self->context, f64, number));
}

MlirValue qv_record_bit(qv_recorder *self, bool bit) {
  return qv_record_constant(self, mlirBoolAttrGet(self->context, bit));
}

MlirValue qv_record_scaled(qv_recorder *self, MlirValue angle, double factor) {
  if (factor == 1) return angle;
  return qv_emit_binary(self->builder, "arith.mulf", angle, qv_record_real(self, factor));
}

void qv_record_op(qv_recorder *self, const char *name, qv_value_list operands,
                  size_t attribute_count, const MlirNamedAttribute *attributes) {
  qv_op_parts parts = {.name = name,
                       .location = self->builder.location,
                       .operands = operands.items,
                       .operand_count = operands.count,
                       .attributes = attributes,
                       .attribute_count = attribute_count};
  QV_PUSH(self->recorded, qv_build(self->builder.cursor, parts));
}

void qv_push_reversed(qv_value_list *list, MlirOperation op, size_t first, size_t count) {
  while (count--) QV_PUSH(*list, qv_operand(op, first + count));
}

bool qv_are_distinct(const MlirValue *qubits, size_t count) {
  if (count < 2) return true;
  /* Equal constants are one value. */
  qv_map seen = {0};
  for (size_t i = 0; i < count; i++) qv_map_set(&seen, qv_key_pointer(qubits[i].ptr), 0);
  bool ok = seen.count == count;
  qv_map_clear(&seen);
  return ok;
}

bool qv_check_distinct(const qv_recorder *self, qv_value_list qubits) {
  return qv_are_distinct(qubits.items, qubits.count) ||
         qv_fail(self->op, "the wires of '%s' must all differ", qv_op_name(self->op));
}

void qv_push_control(qv_recorder *self, qv_controls *controls, MlirValue qubit, bool value) {
  QV_PUSH(controls->qubits, qubit);
  QV_PUSH(controls->values, qv_record_bit(self, value));
}

static void append(qv_value_list *list, const MlirValue *values, size_t count) {
  for (size_t i = 0; i < count; i++) QV_PUSH(*list, values[i]);
}

void qv_record_gate(qv_recorder *self, qv_gate_kind kind, const MlirValue *targets,
                    size_t target_count, const qv_controls *controls, MlirValue parameter) {
  size_t control_count = controls ? controls->qubits.count : 0;
  qv_value_list operands = {0};
  append(&operands, targets, target_count);
  if (control_count) {
    append(&operands, controls->qubits.items, control_count);
    append(&operands, controls->values.items, control_count);
  }
  if (parameter.ptr) QV_PUSH(operands, parameter);
  MlirNamedAttribute attributes[] = {
      qv_named("gate", qv_string_attribute(self->context, qv_gate_describe(kind)->name)),
      qv_named("controls", qv_integer_attribute(self->context, (int64_t)control_count))};
  qv_record_op(self, "qv.tape_gate", operands, control_count ? 2 : 1, attributes);
  free(operands.items);
}
