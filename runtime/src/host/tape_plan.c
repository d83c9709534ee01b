/* Turns a recorded structure into a program and a request, and plans them. */
#include "base/arena.h"
#include "base/error.h"
#include "host/recording.h"

typedef struct builder {
  const qv_structure *structure;
  qv_program *program;
  qv_request *request;
  qv_arena arena;
  /* For the record at hand, by the index of its qubits and numbers. */
  uint32_t *qubits;
  qv_control *controls;
  qv_value *values;
  QV_ARRAY(qv_observable_term) terms; /* since the last observable */
} builder;

static qv_location place_of(size_t record) {
  return (qv_location){.file = "tape", .line = (uint32_t)record};
}

static const qv_recorded_qubit *qubits_of(const builder *b, const qv_record *record) {
  return record->qubit_count ? b->structure->qubits.data + record->first_qubit : NULL;
}

static uint32_t *write_numbers(const builder *b, const qv_record *record, uint32_t *out_qubits) {
  for (size_t i = 0; i < record->qubit_count; i++) out_qubits[i] = qubits_of(b, record)[i].number;
  return out_qubits;
}

static qv_status add_gate(builder *b, size_t index) {
  const qv_record *record = &b->structure->records.data[index];
  qv_gate gate = {.kind = (qv_gate_kind)record->detail,
                  .targets = b->qubits,
                  .controls = b->controls,
                  .operands = b->values,
                  .operand_count = record->number_count,
                  .location = place_of(index)};
  for (size_t i = 0; i < record->qubit_count; i++) {
    qv_recorded_qubit qubit = qubits_of(b, record)[i];
    if (qubit.role == QV_ROLE_TARGET)
      b->qubits[gate.target_count++] = qubit.number;
    else
      b->controls[gate.control_count++] =
          (qv_control){qubit.number, qubit.role == QV_ROLE_NEGATED_CONTROL};
  }
  for (uint32_t i = 0; i < record->number_count; i++)
    QV_TRY(qv_program_add_parameter(b->program, record->first_number + i, &b->values[i]));
  return qv_program_add_gate(b->program, &gate);
}

/* Either end of a region leads to the other and turns the walk around, so that a region's gates are
 * met backwards, and any nesting takes one visit to each record. */
static qv_status add_gates(builder *b) {
  const qv_record *records = b->structure->records.data;
  bool forwards = true;
  for (size_t i = 1; i < b->structure->records.count; i = forwards ? i + 1 : i - 1) {
    const qv_record *record = &records[i];
    if (record->kind == QV_RECORD_GATE) QV_TRY(add_gate(b, i));
    if (record->kind == QV_RECORD_PREPARE)
      QV_TRY(qv_program_prepare_state(b->program, write_numbers(b, record, b->qubits),
                                      record->qubit_count, record->first_number, place_of(i)));
    if (record->kind == QV_RECORD_ADJOINT) {
      i = record->detail;
      forwards = !forwards;
    }
  }
  return QV_OK;
}

static qv_status add_real(builder *b, uint32_t number, qv_real *out_real) {
  out_real->varies = true;
  return qv_program_add_parameter(b->program, number, &out_real->value);
}

static qv_status add_term(builder *b, const qv_record *record) {
  qv_pauli *paulis = QV_NEW(&b->arena, qv_pauli, record->qubit_count);
  qv_hermitian *matrices = QV_NEW(&b->arena, qv_hermitian, record->detail);
  qv_observable_term term = {.paulis = paulis,
                             .pauli_count = record->qubit_count,
                             .matrices = matrices,
                             .matrix_count = record->detail};
  QV_TRY(add_real(b, record->first_number, &term.coefficient));
  for (size_t i = 0; i < term.pauli_count; i++)
    paulis[i] = (qv_pauli){qubits_of(b, record)[i].number, (char)qubits_of(b, record)[i].role};
  for (size_t i = 0; i < term.matrix_count; i++) {
    const qv_record *matrix = record + 1 + i;
    qv_real *entries = QV_NEW(&b->arena, qv_real, matrix->number_count);
    for (uint32_t k = 0; k < matrix->number_count; k++)
      QV_TRY(add_real(b, matrix->first_number + k, &entries[k]));
    uint32_t *qubits = QV_NEW(&b->arena, uint32_t, matrix->qubit_count);
    matrices[i] = (qv_hermitian){write_numbers(b, matrix, qubits), matrix->qubit_count, entries};
  }
  QV_PUSH(&b->arena, b->terms, term);
  return QV_OK;
}

static qv_status add_result(builder *b, const qv_record *record) {
  if (record->detail == QV_RESULT_STATE) return qv_request_add_state(b->request);
  const uint32_t *qubits = record->qubit_count ? write_numbers(b, record, b->qubits) : NULL;
  if (record->detail == QV_RESULT_PROBS)
    return qv_request_add_probs(b->request, qubits, record->qubit_count);
  if (record->detail == QV_RESULT_SAMPLES)
    return qv_request_add_samples(b->request, qubits, record->qubit_count);
  qv_observable observable = {b->terms.data, b->terms.count};
  b->terms.count = 0;
  return record->detail == QV_RESULT_EXPVAL ? qv_request_add_expval(b->request, observable)
                                            : qv_request_add_variance(b->request, observable);
}

static qv_status build(builder *b) {
  const qv_record *records = b->structure->records.data;
  size_t count = b->structure->records.count, width = 0, operands = 0;
  for (size_t i = 0; i < count; i++) {
    width = QV_MAX(width, records[i].qubit_count);
    if (records[i].kind == QV_RECORD_GATE) operands = QV_MAX(operands, records[i].number_count);
  }
  b->qubits = QV_NEW(&b->arena, uint32_t, width + 1);
  b->controls = QV_NEW(&b->arena, qv_control, width);
  b->values = QV_NEW(&b->arena, qv_value, operands);
  uint32_t parameters = records[count - 1].first_number + records[count - 1].number_count;
  QV_TRY(qv_program_create(records[0].detail, 0, parameters, &b->program));
  QV_TRY(qv_request_create(&b->request));
  QV_TRY(qv_request_set_shots(b->request, b->structure->shots));
  QV_TRY(add_gates(b));
  for (size_t i = 0; i < count; i++) {
    if (records[i].kind == QV_RECORD_TERM) QV_TRY(add_term(b, &records[i]));
    if (records[i].kind == QV_RECORD_RESULT)
      QV_TRY(qv_status_locate(add_result(b, &records[i]), place_of(i), -1));
  }
  return QV_OK;
}

/* The builder is the caller's, since a jump may lose what changed in this function's variables. */
static qv_status build_in_arena(builder *b) {
  jmp_buf out_of_memory;
  b->arena.out_of_memory = &out_of_memory;
  qv_status status;
  if (setjmp(out_of_memory) == 0)
    status = build(b);
  else
    status = qv_status_out_of_memory();
  qv_arena_release(&b->arena);
  b->arena.out_of_memory = NULL;
  return status;
}

qv_status qv_structure_plan(const qv_structure *structure, qv_context *context,
                            qv_executable **out_executable) {
  builder b = {.structure = structure};
  qv_status status = build_in_arena(&b);
  if (status == QV_OK) status = qv_request_set_batch_rows(b.request, 1);
  if (status == QV_OK) status = qv_executable_create(context, b.program, b.request, out_executable);
  qv_request_destroy(b.request);
  qv_program_destroy(b.program);
  return status;
}
