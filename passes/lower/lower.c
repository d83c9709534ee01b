/* A circuit's declarations, values and gates, into a program. */
#include "passes/lower.h"

#include "dialect/ops.h"
#include "lower/listing.h"
#include "lower/lowering.h"

typedef QV_ARRAY(qv_register) register_list;

/* A qv_lowered, and what it points to. */
typedef struct qv_lowered_storage {
  qv_lowered lowered;
  QV_ARRAY(char *) strings;
  QV_ARRAY(qv_input) inputs;
  register_list qubit_registers, bit_registers;
} storage;

static const char *keep_string(qv_lowering *self, const char *text) {
  size_t size = strlen(text) + 1;
  char *copy = memcpy(qv_allocate(size, 1), text, size);
  QV_PUSH(self->out->strings, copy);
  return copy;
}

static qv_location keep_location(qv_lowering *self, MlirOperation op) {
  qv_location location = qv_place_of(op);
  if (!location.file) return location;
  if (location.file != self->last_file) {
    self->last_file = location.file;
    self->last_file_copy = keep_string(self, location.file);
  }
  location.file = self->last_file_copy;
  return location;
}

static qv_input read_input(qv_lowering *self, MlirOperation op) {
  qv_input input = {.name = keep_string(self, qv_string_of(qv_attribute(op, "name"))),
                    .location = keep_location(self, op)};
  MlirAttribute type = qv_attribute(op, "type");
  if (type.ptr && qv_input_type_find(qv_string_of(type), &input.type))
    input.width = qv_input_type_width(qv_string_of(type));
  return input;
}

static qv_register read_register(qv_lowering *self, MlirOperation op, bool physical) {
  qv_register declared = {.size = qv_declared_size(op),
                          .indexed = qv_attribute(op, "size").ptr != NULL,
                          .physical_number = physical ? (int64_t)qv_number(op, "number") : -1,
                          .location = keep_location(self, op)};
  char number[16];
  if (physical) snprintf(number, sizeof number, "$%u", qv_number(op, "number"));
  declared.name = keep_string(self, physical ? number : qv_string_of(qv_attribute(op, "name")));
  return declared;
}

static void read_declarations(qv_lowering *self, MlirBlock body) {
  storage *out = self->out;
  QV_EACH_OP(op, body) {
    qv_op_class op_class = qv_ops_classify(self->ops, op).op_class;
    if (op_class == QV_OP_INPUT) {
      QV_PUSH(out->inputs, read_input(self, op));
    } else if (op_class == QV_OP_QUBITS || op_class == QV_OP_PHYSICAL_QUBIT) {
      QV_PUSH(out->qubit_registers, read_register(self, op, op_class == QV_OP_PHYSICAL_QUBIT));
      self->qubit_count += qv_declared_size(op);
    } else if (op_class == QV_OP_BITS) {
      QV_PUSH(out->bit_registers, read_register(self, op, false));
      self->bit_count += qv_declared_size(op);
    }
  }
  out->lowered = (qv_lowered){.inputs = out->inputs.items,
                              .input_count = out->inputs.count,
                              .qubit_registers = out->qubit_registers.items,
                              .qubit_register_count = out->qubit_registers.count,
                              .bit_registers = out->bit_registers.items,
                              .bit_register_count = out->bit_registers.count};
  qv_list_declarations(self->listing, &out->lowered);
}

static bool lower_value(qv_lowering *self, MlirOperation op, qv_op_kind kind) {
  qv_program *program = self->program;
  qv_value value = 0;
  double constant = 0;
  if (kind.op_class == QV_OP_INPUT || kind.op_class == QV_OP_ELEMENT) {
    uint32_t column = kind.op_class == QV_OP_INPUT
                          ? self->next_column++
                          : qv_operand_value(self, op, 0) + qv_number(op, "index");
    if (!qv_accepted(op, qv_program_add_parameter(program, column, &value))) return false;
    qv_list_parameter(self->listing, value, column);
  } else if (kind.op_class == QV_OP_CONSTANT && qv_match_f64(qv_result(op), &constant)) {
    if (!qv_accepted(op, qv_program_add_constant(program, constant, &value))) return false;
    qv_list_constant(self->listing, value, constant);
  } else {
    qv_value a = qv_operand_value(self, op, 0);
    qv_value b = qv_operand_value(self, op, qv_operand_count(op) - 1);
    if (!qv_accepted(op, qv_program_add_operation(program, kind.arithmetic, a, b, &value)))
      return false;
    qv_list_operation(self->listing, value, kind.arithmetic, a, b);
  }
  qv_near_set(&self->values, qv_near_value(qv_result(op)), value);
  return true;
}

static bool lower_gate(qv_lowering *self, MlirOperation op, qv_gate_kind kind) {
  qv_circuit_gate read = qv_ops_read_gate(self->ops, op, kind);
  self->operands.count = 0;
  for (size_t i = 0; i < read.operand_count; i++)
    QV_PUSH(self->operands, qv_operand_value(self, op, i));
  qv_gate gate = {.kind = kind,
                  .targets = read.targets,
                  .target_count = read.target_count,
                  .controls = read.controls,
                  .control_count = read.control_count,
                  .operands = self->operands.items,
                  .operand_count = self->operands.count,
                  .location = qv_place_of(op)};
  qv_list_gate(self->listing, &gate);
  return qv_accepted(op, qv_program_add_gate(self->program, &gate));
}

static bool lower_prepare(qv_lowering *self, MlirOperation op) {
  qv_circuit_gate read = qv_ops_read_gate(self->ops, op, QV_GATE_MATRIX);
  uint32_t first_column = qv_operand_value(self, op, 0);
  qv_list_prepare(self->listing, read.targets, read.target_count, first_column);
  return qv_accepted(op, qv_program_prepare_state(self->program, read.targets, read.target_count,
                                                  first_column, qv_place_of(op)));
}

static bool lower_op(qv_lowering *self, MlirOperation op) {
  qv_op_kind kind = qv_ops_classify(self->ops, op);
  if (qv_is_event_class(kind.op_class)) return qv_lower_event(self, op, kind.op_class);
  switch (kind.op_class) {
  case QV_OP_QUBITS:
  case QV_OP_PHYSICAL_QUBIT:
  case QV_OP_BITS:
    return true;
  case QV_OP_PREPARE:
    return lower_prepare(self, op);
  case QV_OP_TERM:
    QV_PUSH(self->terms, op);
    return true;
  case QV_OP_PROBS:
  case QV_OP_STATE:
  case QV_OP_EXPVAL:
  case QV_OP_VARIANCE:
  case QV_OP_SAMPLES:
    return qv_lower_result(self, op, kind.op_class);
  case QV_OP_SHOTS:
    return qv_lower_shots(self, op);
  case QV_OP_JACOBIAN:
  case QV_OP_VJP:
    return qv_lower_derivative(self, op, kind.op_class);
  case QV_OP_INPUT:
  case QV_OP_ELEMENT:
  case QV_OP_CONSTANT:
  case QV_OP_ARITHMETIC:
    return lower_value(self, op, kind);
  case QV_OP_GATE:
    return lower_gate(self, op, kind.gate);
  default:
    return qv_op_is(op, "func.return") ||
           qv_fail(op, "cannot run '%s' in a circuit, which holds only gates and f64 arithmetic",
                   qv_op_name(op));
  }
}

/* Returns the number of parameters. */
static uint32_t place_arguments(qv_lowering *self, MlirBlock body) {
  uint32_t columns = 0;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    qv_near_set(&self->values, qv_near_value(argument), columns);
    columns += (uint32_t)qv_column_count(argument);
  }
  return columns - qv_cotangent_columns(self, body);
}

static bool lower_circuit(qv_lowering *self, MlirOperation circuit) {
  MlirBlock body = qv_body(circuit);
  read_declarations(self, body);
  if (!qv_accepted(circuit, qv_program_create(self->qubit_count, self->bit_count,
                                              place_arguments(self, body), &self->program)))
    return false;
  QV_EACH_OP(op, body) {
    if (!lower_op(self, op)) return false;
  }
  return true;
}

qv_lowered *qv_lower_circuit(MlirOperation circuit, FILE *listing) {
  qv_lowering self = {.ops = qv_ops_create(mlirOperationGetContext(circuit)),
                      .out = qv_allocate(1, sizeof(storage)),
                      .listing = listing};
  bool ok = lower_circuit(&self, circuit);
  qv_lowered *lowered = &self.out->lowered;
  lowered->program = self.program;
  lowered->request = self.request;
  qv_near_clear(&self.values);
  free(self.operands.items);
  free(self.terms.items);
  qv_ops_destroy(self.ops);
  if (ok) return lowered;
  qv_lowered_destroy(lowered);
  return NULL;
}

void qv_lowered_destroy(qv_lowered *lowered) {
  if (!lowered) return;
  storage *owner = (storage *)lowered;
  qv_program_destroy(lowered->program);
  qv_request_destroy(lowered->request);
  for (size_t i = 0; i < owner->strings.count; i++) free(owner->strings.items[i]);
  free(owner->strings.items);
  free(owner->inputs.items);
  free(owner->qubit_registers.items);
  free(owner->bit_registers.items);
  free(owner);
}
