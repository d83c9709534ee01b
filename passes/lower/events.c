/* A circuit's measurements, resets, bits and conditions, into a program. */
#include "lower/listing.h"
#include "lower/lowering.h"

static uint32_t number_or_zero(MlirOperation op, const char *name) {
  return qv_attribute(op, name).ptr ? qv_number(op, name) : 0;
}

static qv_status add_event(qv_program *program, qv_lowered_event *event, qv_location location) {
  switch (event->op_class) {
  case QV_OP_MEASURE:
    return qv_program_add_measure_at(program, event->qubit, event->bit, location);
  case QV_OP_OUTCOME:
    return qv_program_add_outcome(program, event->qubit, location, &event->value);
  case QV_OP_RESET:
    return qv_program_add_reset(program, event->qubit, location);
  case QV_OP_READ_BIT:
    return qv_program_read_bit(program, event->bit, &event->value);
  case QV_OP_WRITE_BIT:
    return qv_program_write_bit(program, event->bit, event->value);
  case QV_OP_BEGIN_IF:
    return qv_program_begin_if(program, event->value, location);
  default:
    return qv_program_end_if(program);
  }
}

bool qv_lower_event(qv_lowering *self, MlirOperation op, qv_op_class op_class) {
  qv_lowered_event event = {.op_class = op_class,
                            .qubit = number_or_zero(op, "qubit"),
                            .bit = number_or_zero(op, "bit"),
                            .value = qv_operand_count(op) ? qv_operand_value(self, op, 0) : 0};
  qv_location location = qv_place_of(op);
  if (!qv_accepted(op, add_event(self->program, &event, location))) return false;
  if (mlirOperationGetNumResults(op))
    qv_near_set(&self->values, qv_near_value(qv_result(op)), event.value);
  qv_list_event(self->listing, &event);
  return true;
}
