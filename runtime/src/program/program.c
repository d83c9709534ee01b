#include "program/program.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

qv_status qv_program_create(uint32_t qubit_count, uint32_t bit_count, uint32_t parameter_count,
                            qv_program **out_program) {
  QV_REQUIRE_POINTER(out_program);
  *out_program = NULL;
  QV_REQUIRE(qubit_count <= QV_PROGRAM_MAX_WIDTH && bit_count <= QV_PROGRAM_MAX_WIDTH,
             "%u qubits and %u bits are too many; a program holds up to %u of each", qubit_count,
             bit_count, QV_PROGRAM_MAX_WIDTH);
  qv_program *program = calloc(1, sizeof *program);
  if (!program) return qv_status_out_of_memory();
  program->qubit_count = qubit_count;
  program->bit_count = bit_count;
  program->parameter_count = parameter_count;
  program->qubits = calloc((size_t)qubit_count + 1, sizeof *program->qubits);
  program->bit_sources = calloc((size_t)bit_count + 1, sizeof *program->bit_sources);
  program->written_bits = calloc((size_t)bit_count + 1, sizeof *program->written_bits);
  if (!program->qubits || !program->bit_sources || !program->written_bits) {
    qv_program_destroy(program);
    return qv_status_out_of_memory();
  }
  *out_program = program;
  return QV_OK;
}

void qv_program_destroy(qv_program *program) {
  if (!program) return;
  for (size_t i = 0; i < program->files.count; i++) free(program->files.data[i]);
  free((void *)program->files.data);
  free(program->nodes.data);
  free(program->gates.data);
  free(program->targets.data);
  free(program->controls.data);
  free(program->operands.data);
  free(program->preparation.qubits);
  free(program->qubits);
  free(program->bit_sources);
  free(program->written_bits);
  free(program->events.data);
  free(program->checks.data);
  free(program);
}

qv_status qv_program_add_node(qv_program *program, qv_node node, qv_value *out_value) {
  QV_REQUIRE_POINTER(out_value);
  QV_REQUIRE(program->nodes.count < INT32_MAX, "a program holds up to %d values", INT32_MAX);
  if (!QV_RESERVE(program->nodes, 1)) return qv_status_out_of_memory();
  *out_value = (qv_value)program->nodes.count;
  program->nodes.data[program->nodes.count++] = node;
  return QV_OK;
}

qv_status qv_program_add_constant(qv_program *program, double constant, qv_value *out_value) {
  QV_REQUIRE_POINTER(program);
  return qv_program_add_node(program, (qv_node){.kind = QV_NODE_CONSTANT, .constant = constant},
                             out_value);
}

qv_status qv_program_add_parameter(qv_program *program, uint32_t index, qv_value *out_value) {
  QV_REQUIRE_POINTER(program);
  QV_REQUIRE(index < program->parameter_count, "there is no parameter %u; the program has %u",
             index, program->parameter_count);
  return qv_program_add_node(program, (qv_node){.kind = QV_NODE_PARAMETER, .a = index}, out_value);
}

qv_status qv_program_add_operation(qv_program *program, qv_operator op, qv_value a, qv_value b,
                                   qv_value *out_value) {
  QV_REQUIRE_POINTER(program);
  QV_REQUIRE(qv_operator_arity(op) > 0, "there is no operator %d", (int)op);
  if (qv_operator_arity(op) == 1) b = a;
  QV_REQUIRE(QV_MAX(a, b) < program->nodes.count, "value %u is not of this program", QV_MAX(a, b));
  qv_node left = program->nodes.data[a], right = program->nodes.data[b];
  if (left.kind == QV_NODE_CONSTANT && right.kind == QV_NODE_CONSTANT) {
    double result = qv_operator_evaluate(op, left.constant, right.constant);
    return qv_program_add_constant(program, result, out_value);
  }
  return qv_program_add_node(
      program, (qv_node){.kind = QV_NODE_OPERATION, .op = op, .a = a, .b = b}, out_value);
}

/* The program's own copy of a file's name, or NULL without memory. */
static const char *intern_file(qv_program *program, const char *file) {
  /* Only recent names are compared, so that a program of many files is built in linear time. */
  enum { RECENT = 16 };
  for (size_t i = program->files.count, seen = 0; i-- > 0 && seen < RECENT; seen++)
    if (strcmp(program->files.data[i], file) == 0) return program->files.data[i];
  char *copy = QV_RESERVE(program->files, 1) ? strdup(file) : NULL;
  if (copy) program->files.data[program->files.count++] = copy;
  return copy;
}

qv_status qv_program_keep_location(qv_program *program, qv_location *location) {
  if (!location->file) return QV_OK;
  location->file = intern_file(program, location->file);
  return location->file ? QV_OK : qv_status_out_of_memory();
}

static void use_qubit(qv_program *program, uint32_t qubit) {
  program->is_dynamic |= program->qubits[qubit].measured;
  program->qubits[qubit].is_used = true;
}

qv_status qv_program_add_gate(qv_program *program, const qv_gate *gate) {
  QV_REQUIRE_POINTER(program);
  QV_REQUIRE_POINTER(gate);
  QV_TRY(qv_status_locate(qv_program_check_gate(program, gate), gate->location, -1));
  qv_location location = gate->location;
  QV_TRY(qv_program_keep_location(program, &location));
  if (!QV_RESERVE(program->gates, 1) || !QV_RESERVE(program->targets, gate->target_count) ||
      !QV_RESERVE(program->controls, gate->control_count) ||
      !QV_RESERVE(program->operands, gate->operand_count))
    return qv_status_out_of_memory();

  program->gates.data[program->gates.count++] = (qv_stored_gate){
      .kind = gate->kind,
      .target_count = (uint32_t)gate->target_count,
      .control_count = (uint32_t)gate->control_count,
      .operand_count = (uint32_t)gate->operand_count,
      .first_target = program->targets.count,
      .first_control = program->controls.count,
      .first_operand = program->operands.count,
      .location = location,
  };
  for (size_t i = 0; i < gate->target_count; i++) {
    program->targets.data[program->targets.count++] = gate->targets[i];
    use_qubit(program, gate->targets[i]);
  }
  for (size_t i = 0; i < gate->control_count; i++) {
    program->controls.data[program->controls.count++] = gate->controls[i];
    use_qubit(program, gate->controls[i].qubit);
  }
  for (size_t i = 0; i < gate->operand_count; i++)
    program->operands.data[program->operands.count++] = gate->operands[i];
  return QV_OK;
}

static qv_status check_preparation(qv_program *program, const uint32_t *qubits, size_t count,
                                   uint32_t first_column) {
  QV_REQUIRE(!program->preparation.qubits, "the program already has a prepared state");
  QV_REQUIRE(program->gates.count == 0, "a state is prepared before the first gate, not after it");
  QV_REQUIRE(program->events.count == 0,
             "a state is prepared before the first measurement, reset or condition, not after it");
  QV_REQUIRE(count < 32 && first_column + (UINT64_C(2) << count) <= program->parameter_count,
             "a state of %zu qubits takes 2^%zu columns from column %u on; the program has %u",
             count, count + 1, first_column, program->parameter_count);
  return qv_program_check_qubits(program, &(qv_gate){.targets = qubits, .target_count = count});
}

qv_status qv_program_prepare_state(qv_program *program, const uint32_t *qubits, size_t count,
                                   uint32_t first_column, qv_location location) {
  QV_REQUIRE_POINTER(program);
  if (count > 0) QV_REQUIRE_POINTER(qubits);
  QV_TRY(qv_status_locate(check_preparation(program, qubits, count, first_column), location, -1));
  QV_TRY(qv_program_keep_location(program, &location));
  uint32_t *copy = calloc(count + 1, sizeof *copy);
  if (!copy) return qv_status_out_of_memory();
  for (size_t i = 0; i < count; i++) use_qubit(program, copy[i] = qubits[i]);
  program->preparation = (qv_preparation){copy, (uint32_t)count, first_column, location};
  return QV_OK;
}

qv_gate qv_program_gate(const qv_program *program, size_t index) {
  const qv_stored_gate *stored = &program->gates.data[index];
  return (qv_gate){
      .kind = stored->kind,
      .targets = program->targets.data + stored->first_target,
      .target_count = stored->target_count,
      .controls = program->controls.data + stored->first_control,
      .control_count = stored->control_count,
      .operands = program->operands.data + stored->first_operand,
      .operand_count = stored->operand_count,
      .location = stored->location,
  };
}

uint32_t qv_program_qubit_count(const qv_program *program) {
  return program ? program->qubit_count : 0;
}

uint32_t qv_program_bit_count(const qv_program *program) {
  return program ? program->bit_count : 0;
}

uint32_t qv_program_parameter_count(const qv_program *program) {
  return program ? program->parameter_count : 0;
}

size_t qv_program_gate_count(const qv_program *program) {
  return program ? program->gates.count : 0;
}
