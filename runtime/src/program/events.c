/* Records measurements, resets, bits and conditions among a program's gates. */
#include "base/error.h"
#include "program/program.h"

#include <math.h>

static qv_status check_qubit(const qv_program *program, uint32_t qubit) {
  QV_REQUIRE(qubit < program->qubit_count, "there is no qubit %u; the program has %u", qubit,
             program->qubit_count);
  return QV_OK;
}

static qv_status check_bit(const qv_program *program, uint32_t bit) {
  QV_REQUIRE(bit < program->bit_count, "there is no bit %u; the program has %u", bit,
             program->bit_count);
  return QV_OK;
}

static qv_status check_truth(const qv_program *program, qv_value value, const char *role) {
  QV_REQUIRE(value < program->nodes.count, "value %u is not of this program", value);
  const qv_node *node = &program->nodes.data[value];
  if (node->kind != QV_NODE_CONSTANT || isfinite(node->constant)) return QV_OK;
  return qv_status_create(QV_CODE_NON_FINITE, "%s is %s", role,
                          isnan(node->constant) ? "not a number" : "infinite");
}

static qv_status record(qv_program *program, qv_program_event event) {
  QV_TRY(qv_program_keep_location(program, &event.location));
  if (!QV_RESERVE(program->events, 1)) return qv_status_out_of_memory();
  event.gates_before = program->gates.count;
  program->events.data[program->events.count++] = event;
  program->is_dynamic |= event.kind != QV_EVENT_MEASURE;
  return QV_OK;
}

qv_status qv_program_add_measure(qv_program *program, uint32_t qubit, uint32_t bit) {
  QV_REQUIRE_POINTER(program);
  QV_TRY(check_qubit(program, qubit));
  QV_TRY(check_bit(program, bit));
  QV_TRY(record(program, (qv_program_event){.kind = QV_EVENT_MEASURE, .qubit = qubit, .bit = bit}));
  program->qubits[qubit].measured = true;
  program->bit_sources[bit] = qubit + 1;
  program->written_bits[bit] = true;
  return QV_OK;
}

qv_status qv_program_add_reset(qv_program *program, uint32_t qubit, qv_location location) {
  QV_REQUIRE_POINTER(program);
  QV_TRY(qv_status_locate(check_qubit(program, qubit), location, -1));
  return record(program,
                (qv_program_event){.kind = QV_EVENT_RESET, .qubit = qubit, .location = location});
}

qv_status qv_program_read_bit(qv_program *program, uint32_t bit, qv_value *out_value) {
  QV_REQUIRE_POINTER(program);
  QV_REQUIRE_POINTER(out_value);
  QV_TRY(check_bit(program, bit));
  if (!program->written_bits[bit]) return qv_program_add_constant(program, 0, out_value);
  /* First, so that no failure leaves a value without its event. */
  if (!QV_RESERVE(program->events, 1)) return qv_status_out_of_memory();
  QV_TRY(qv_program_add_node(program, (qv_node){.kind = QV_NODE_BIT, .a = bit}, out_value));
  return record(program,
                (qv_program_event){.kind = QV_EVENT_READ, .bit = bit, .value = *out_value});
}

qv_status qv_program_write_bit(qv_program *program, uint32_t bit, qv_value value) {
  QV_REQUIRE_POINTER(program);
  QV_TRY(check_bit(program, bit));
  QV_TRY(check_truth(program, value, "a bit's value"));
  QV_TRY(record(program, (qv_program_event){.kind = QV_EVENT_WRITE, .bit = bit, .value = value}));
  program->written_bits[bit] = true;
  return QV_OK;
}

qv_status qv_program_begin_if(qv_program *program, qv_value condition, qv_location location) {
  QV_REQUIRE_POINTER(program);
  QV_TRY(qv_status_locate(check_truth(program, condition, "a condition"), location, -1));
  QV_TRY(record(program,
                (qv_program_event){.kind = QV_EVENT_IF, .value = condition, .location = location}));
  program->open_ifs++;
  return QV_OK;
}

qv_status qv_program_end_if(qv_program *program) {
  QV_REQUIRE_POINTER(program);
  QV_REQUIRE(program->open_ifs > 0, "there is no 'if' to end");
  QV_TRY(record(program, (qv_program_event){.kind = QV_EVENT_END_IF}));
  program->open_ifs--;
  return QV_OK;
}

int64_t qv_program_bit_source(const qv_program *program, uint32_t bit) {
  return bit < qv_program_bit_count(program) ? (int64_t)program->bit_sources[bit] - 1 : -1;
}

bool qv_program_writes_bit(const qv_program *program, uint32_t bit) {
  return bit < qv_program_bit_count(program) && program->written_bits[bit];
}
