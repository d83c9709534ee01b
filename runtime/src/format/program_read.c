/* Builds a stored program through the public functions, so it passes every check of theirs. After a
 * failure of the source they get zeros, which they may refuse, and the first failure stands. */
#include "base/array.h"
#include "base/error.h"
#include "format/program_records.h"

#include <stdlib.h>

typedef QV_ARRAY(uint32_t) number_list;

typedef struct reader {
  qv_byte_source source;
  qv_program *program;
  number_list qubits, operands;
  QV_ARRAY(qv_control) controls;
} reader;

static qv_status take_list(qv_byte_source *source, number_list *list) {
  size_t count = qv_take_count(source);
  if (!QV_RESIZE(*list, count)) return qv_status_out_of_memory();
  for (size_t i = 0; i < count; i++) list->data[i] = qv_take_u32(source);
  return QV_OK;
}

static qv_status read_operation(reader *self) {
  qv_operator op = qv_take_kind(&self->source, QV_OPERATOR_COUNT, "operator");
  qv_value a = qv_take_u32(&self->source), value;
  qv_value b = qv_operator_arity(op) == 2 ? qv_take_u32(&self->source) : a;
  return qv_program_add_operation(self->program, op, a, b, &value);
}

static qv_status read_preparation(reader *self) {
  uint32_t first_column = qv_take_u32(&self->source);
  QV_TRY(take_list(&self->source, &self->qubits));
  return qv_program_prepare_state(self->program, self->qubits.data, self->qubits.count,
                                  first_column, qv_take_location(&self->source));
}

static qv_status read_gate(reader *self) {
  qv_byte_source *source = &self->source;
  qv_gate_kind kind = qv_take_kind(source, QV_GATE_KIND_COUNT, "gate");
  QV_TRY(take_list(source, &self->qubits));
  size_t control_count = qv_take_count(source);
  if (!QV_RESIZE(self->controls, control_count)) return qv_status_out_of_memory();
  for (size_t i = 0; i < control_count; i++) {
    self->controls.data[i].qubit = qv_take_u32(source);
    self->controls.data[i].negated = qv_take_flag(source);
  }
  QV_TRY(take_list(source, &self->operands));
  qv_gate gate = {.kind = kind,
                  .targets = self->qubits.data,
                  .target_count = self->qubits.count,
                  .controls = self->controls.data,
                  .control_count = control_count,
                  .operands = self->operands.data,
                  .operand_count = self->operands.count,
                  .location = qv_take_location(source)};
  return qv_program_add_gate(self->program, &gate);
}

static qv_status read_event(qv_byte_source *source, qv_program *program, qv_record_kind kind) {
  uint32_t first = qv_take_u32(source);
  qv_value value;
  if (kind == QV_RECORD_READ) return qv_program_read_bit(program, first, &value);
  if (kind == QV_RECORD_WRITE) return qv_program_write_bit(program, first, qv_take_u32(source));
  uint32_t bit = kind == QV_RECORD_MEASURE ? qv_take_u32(source) : 0;
  qv_location location = qv_take_location(source);
  if (kind == QV_RECORD_MEASURE) return qv_program_add_measure_at(program, first, bit, location);
  if (kind == QV_RECORD_OUTCOME) return qv_program_add_outcome(program, first, location, &value);
  if (kind == QV_RECORD_RESET) return qv_program_add_reset(program, first, location);
  return qv_program_begin_if(program, first, location);
}

static qv_status read_record(reader *self) {
  qv_byte_source *source = &self->source;
  qv_record_kind kind = qv_take_kind(source, QV_RECORD_KIND_COUNT, "a record of kind");
  qv_value value;
  switch (kind) {
  case QV_RECORD_CONSTANT:
    return qv_program_add_constant(self->program, qv_take_real(source), &value);
  case QV_RECORD_PARAMETER:
    return qv_program_add_parameter(self->program, qv_take_u32(source), &value);
  case QV_RECORD_OPERATION:
    return read_operation(self);
  case QV_RECORD_PREPARE:
    return read_preparation(self);
  case QV_RECORD_GATE:
    return read_gate(self);
  case QV_RECORD_END_IF:
    return qv_program_end_if(self->program);
  default:
    return read_event(source, self->program, kind);
  }
}

qv_status qv_program_deserialize(const void *bytes, size_t size, qv_program **out_program) {
  QV_REQUIRE_POINTER(out_program);
  *out_program = NULL;
  if (size > 0) QV_REQUIRE_POINTER(bytes);
  reader self = {.source = qv_open_frame(&qv_program_format, bytes, size)};
  qv_byte_source *source = &self.source;
  qv_open_section(source, QV_SECTION_SHAPE);
  uint32_t qubits = qv_take_u32(source);
  uint32_t bits = qv_take_u32(source);
  uint32_t parameters = qv_take_u32(source);
  qv_accept(source, qv_program_create(qubits, bits, parameters, &self.program));
  qv_open_section(source, QV_SECTION_RECORDS);
  while (source->at != source->end) qv_accept(source, read_record(&self));
  free(self.qubits.data);
  free(self.operands.data);
  free(self.controls.data);
  qv_status status = qv_close_frame(source);
  if (status == QV_OK)
    *out_program = self.program;
  else
    qv_program_destroy(self.program);
  return status;
}
