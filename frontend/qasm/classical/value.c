/* Cells, and values in words. */
#include "classical/value.h"

#include <string.h>

static const char *describe_array(qv_qasm_memory *memory, const qv_qasm_shape *shape) {
  const char *sizes = "";
  for (uint32_t i = 0; i < shape->rank; i++)
    sizes = qv_qasm_format(memory->unit, "%s%s%u", sizes, i ? " by " : "", shape->dimensions[i]);
  return qv_qasm_format(memory->unit, "an array of %s", sizes);
}

const char *qv_qasm_describe(qv_qasm_memory *memory, const qv_qasm_value *value) {
  static const char *const words[] = {
      [KIND_NONE] = "no value",       [KIND_BOOL] = "a bool",
      [KIND_INT] = "an integer",      [KIND_UINT] = "an integer",
      [KIND_FLOAT] = "a float",       [KIND_ANGLE] = "an angle",
      [KIND_DURATION] = "a duration", [KIND_COMPLEX] = "a complex number",
      [KIND_BITS] = "a bit",          [KIND_QUBITS] = "a qubit",
  };
  qv_qasm_kind kind = value->type.kind;
  if (kind == KIND_ARRAY) return describe_array(memory, value->shape);
  if (!qv_qasm_is_view(kind) || value->type.width == 0) return words[kind];
  return qv_qasm_format(memory->unit, "a register of %u %s%s", value->type.width,
                        kind == KIND_BITS ? "bit" : "qubit", qv_qasm_plural(value->type.width));
}

qv_qasm_view qv_qasm_new_cells(qv_qasm_memory *memory, size_t count) {
  if (memory->cells.count + count > QV_QASM_MAX_CELLS)
    QV_QASM_FAIL_HERE(memory, "the program's variables pass the limit of %d bits and elements",
                      QV_QASM_MAX_CELLS);
  qv_qasm_spend(memory->unit, count);
  qv_qasm_view view = {NULL, (uint32_t)memory->cells.count, (uint32_t)count};
  memset(QV_QASM_EXTEND(memory->unit, memory->cells, count), 0, count * sizeof(qv_qasm_value));
  return view;
}

qv_qasm_value qv_qasm_new_bits(qv_qasm_memory *memory, uint32_t width) {
  qv_qasm_view view = qv_qasm_new_cells(memory, width ? width : 1);
  for (size_t i = 0; i < view.count; i++) qv_qasm_cell(memory, view, i)->type.kind = KIND_BOOL;
  return (qv_qasm_value){.type = {KIND_BITS, width}, .view = view};
}

qv_qasm_value qv_qasm_copy_cells(qv_qasm_memory *memory, qv_qasm_value value) {
  qv_qasm_view copy = qv_qasm_new_cells(memory, value.view.count);
  for (size_t i = 0; i < copy.count; i++) {
    *qv_qasm_cell(memory, copy, i) = *qv_qasm_cell(memory, value.view, i);
    qv_qasm_cell(memory, copy, i)->is_result = false;
    qv_qasm_cell(memory, copy, i)->saved_at = 0;
  }
  value.view = copy;
  return value;
}

qv_qasm_real qv_qasm_read_bit(qv_qasm_memory *memory, qv_qasm_view bits, size_t i) {
  qv_qasm_spend(memory->unit, 1);
  return qv_qasm_scalar_real(qv_qasm_cell(memory, bits, i));
}
