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

static bool is_dynamic(const qv_program *program, qv_program_event event) {
  if (event.kind != QV_EVENT_RESET) return event.kind != QV_EVENT_MEASURE;
  return program->qubits[event.qubit].is_used || program->qubits[event.qubit].measured;
}

static qv_status record(qv_program *program, qv_program_event event) {
  QV_TRY(qv_program_keep_location(program, &event.location));
  if (!QV_RESERVE(program->events, 1)) return qv_status_out_of_memory();
  event.gates_before = program->gates.count;
  program->events.data[program->events.count++] = event;
  program->is_dynamic |= is_dynamic(program, event);
  return QV_OK;
}

/* The steps that can fail come first, so that no value is left without its event. */
static qv_status record_with_value(qv_program *program, qv_program_event event,
                                   qv_value *out_value) {
  QV_TRY(qv_program_keep_location(program, &event.location));
  if (!QV_RESERVE(program->events, 1)) return qv_status_out_of_memory();
  QV_TRY(qv_program_add_node(program, (qv_node){.kind = QV_NODE_BIT}, out_value));
  event.value = *out_value;
  return record(program, event);
}

qv_status qv_program_add_measure(qv_program *program, uint32_t qubit, uint32_t bit) {
  QV_REQUIRE_POINTER(program);
  return qv_program_add_measure_at(program, qubit, bit, (qv_location){0});
}

qv_status qv_program_add_measure_at(qv_program *program, uint32_t qubit, uint32_t bit,
                                    qv_location location) {
  QV_REQUIRE_POINTER(program);
  QV_TRY(qv_status_locate(check_qubit(program, qubit), location, -1));
  QV_TRY(qv_status_locate(check_bit(program, bit), location, -1));
  QV_TRY(record(program,
                (qv_program_event){
                    .kind = QV_EVENT_MEASURE, .qubit = qubit, .bit = bit, .location = location}));
  program->qubits[qubit].measured = true;
  program->bit_sources[bit] = qubit + 1;
  program->written_bits[bit] = true;
  return QV_OK;
}

qv_status qv_program_add_outcome(qv_program *program, uint32_t qubit, qv_location location,
                                 qv_value *out_value) {
  QV_REQUIRE_POINTER(program);
  QV_REQUIRE_POINTER(out_value);
  QV_TRY(qv_status_locate(check_qubit(program, qubit), location, -1));
  return record_with_value(
      program, (qv_program_event){.kind = QV_EVENT_OUTCOME, .qubit = qubit, .location = location},
      out_value);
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
  return record_with_value(program, (qv_program_event){.kind = QV_EVENT_READ, .bit = bit},
                           out_value);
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

qv_status qv_program_add_check(qv_program *program, qv_check check) {
  QV_TRY(qv_program_keep_location(program, &check.location));
  if (!QV_RESERVE(program->checks, 1)) return qv_status_out_of_memory();
  program->checks.data[program->checks.count++] = check;
  return QV_OK;
}

int64_t qv_program_bit_source(const qv_program *program, uint32_t bit) {
  return bit < qv_program_bit_count(program) ? (int64_t)program->bit_sources[bit] - 1 : -1;
}

bool qv_program_writes_bit(const qv_program *program, uint32_t bit) {
  return bit < qv_program_bit_count(program) && program->written_bits[bit];
}
