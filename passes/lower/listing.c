#include "lower/listing.h"

static void list_registers(FILE *stream, const char *sort, const qv_register *list, size_t count) {
  for (size_t i = 0; i < count; i++) {
    fprintf(stream, "%s %s", sort, list[i].name);
    if (list[i].indexed) fprintf(stream, "[%u]", list[i].size);
    fputc('\n', stream);
  }
}

void qv_list_declarations(FILE *stream, const qv_lowered *lowered) {
  if (!stream) return;
  for (size_t i = 0; i < lowered->input_count; i++)
    fprintf(stream, "input %s %s\n", qv_input_type_name(lowered->inputs[i].type),
            lowered->inputs[i].name);
  list_registers(stream, "qubit", lowered->qubit_registers, lowered->qubit_register_count);
  list_registers(stream, "bit", lowered->bit_registers, lowered->bit_register_count);
}

void qv_list_parameter(FILE *stream, qv_value value, uint32_t column) {
  if (stream) fprintf(stream, "v%u = parameter %u\n", value, column);
}

void qv_list_constant(FILE *stream, qv_value value, double constant) {
  if (stream) fprintf(stream, "v%u = %.17g\n", value, constant);
}

void qv_list_operation(FILE *stream, qv_value value, qv_operator op, qv_value a, qv_value b) {
  if (!stream) return;
  fprintf(stream, "v%u = %s v%u", value, strchr(qv_operator_op_name(op), '.') + 1, a);
  if (qv_operator_arity(op) == 2) fprintf(stream, " v%u", b);
  fputc('\n', stream);
}

static void list_qubits(FILE *stream, const uint32_t *qubits, size_t count) {
  for (size_t i = 0; i < count; i++) fprintf(stream, " q%u", qubits[i]);
}

void qv_list_gate(FILE *stream, const qv_gate *gate) {
  if (!stream) return;
  fputs(qv_gate_describe(gate->kind)->name, stream);
  for (size_t i = 0; i < gate->operand_count; i++)
    fprintf(stream, "%sv%u", i ? ", " : "(", gate->operands[i]);
  if (gate->operand_count) fputc(')', stream);
  list_qubits(stream, gate->targets, gate->target_count);
  if (gate->control_count) fputs(" if", stream);
  for (size_t i = 0; i < gate->control_count; i++)
    fprintf(stream, " %sq%u", gate->controls[i].negated ? "!" : "", gate->controls[i].qubit);
  if (gate->location.file)
    fprintf(stream, "  // %s:%u:%u", gate->location.file, gate->location.line,
            gate->location.column);
  fputc('\n', stream);
}

void qv_list_event(FILE *stream, const qv_lowered_event *event) {
  if (!stream) return;
  switch (event->op_class) {
  case QV_OP_MEASURE:
    fprintf(stream, "measure q%u -> b%u\n", event->qubit, event->bit);
    break;
  case QV_OP_OUTCOME:
    fprintf(stream, "v%u = measure q%u\n", event->value, event->qubit);
    break;
  case QV_OP_RESET:
    fprintf(stream, "reset q%u\n", event->qubit);
    break;
  case QV_OP_READ_BIT:
    fprintf(stream, "v%u = b%u\n", event->value, event->bit);
    break;
  case QV_OP_WRITE_BIT:
    fprintf(stream, "b%u = v%u\n", event->bit, event->value);
    break;
  case QV_OP_BEGIN_IF:
    fprintf(stream, "if v%u\n", event->value);
    break;
  default:
    fputs("end\n", stream);
  }
}

void qv_list_prepare(FILE *stream, const uint32_t *qubits, size_t count, uint32_t first_column) {
  if (!stream) return;
  fputs("prepare", stream);
  list_qubits(stream, qubits, count);
  fprintf(stream, " from parameter %u\n", first_column);
}

void qv_list_term(FILE *stream, const qv_observable_term *term) {
  if (!stream) return;
  fprintf(stream, "term v%u", term->coefficient.value);
  for (size_t i = 0; i < term->pauli_count; i++)
    fprintf(stream, " %c%u", term->paulis[i].letter, term->paulis[i].qubit);
  for (size_t m = 0; m < term->matrix_count; m++) {
    const qv_hermitian *matrix = &term->matrices[m];
    for (size_t i = 0; i < (size_t)2 << (2 * matrix->qubit_count); i++)
      fprintf(stream, "%sv%u", i ? ", " : " matrix(", matrix->entries[i].value);
    fputc(')', stream);
    list_qubits(stream, matrix->qubits, matrix->qubit_count);
  }
  fputc('\n', stream);
}

void qv_list_result(FILE *stream, const char *sort, const uint32_t *qubits, size_t count) {
  if (!stream) return;
  fputs(sort, stream);
  list_qubits(stream, qubits, count);
  fputc('\n', stream);
}
