/* Writes a program as the calls that would build it. */
#include "base/error.h"
#include "format/program_records.h"
#include "program/program.h"

const qv_format qv_program_format = {"\x89QVP\r\n\x1a\n", "stored program",
                                     QV_PROGRAM_FORMAT_VERSION};

static void put_pair(qv_sink *sink, qv_record_kind kind, uint32_t number) {
  qv_put_number(sink, kind);
  qv_put_number(sink, number);
}

/* Those from `first` up to the next that an event makes. Each value so stands as early as it can,
 * whenever it was added. */
static void put_values(qv_sink *sink, const qv_program *program, size_t first) {
  for (size_t i = first; i < program->nodes.count; i++) {
    const qv_node *node = &program->nodes.data[i];
    switch (node->kind) {
    case QV_NODE_BIT:
      return;
    case QV_NODE_CONSTANT:
      qv_put_number(sink, QV_RECORD_CONSTANT);
      qv_put_real(sink, node->constant);
      break;
    case QV_NODE_PARAMETER:
      put_pair(sink, QV_RECORD_PARAMETER, node->a);
      break;
    case QV_NODE_OPERATION:
      put_pair(sink, QV_RECORD_OPERATION, node->op);
      qv_put_number(sink, node->a);
      if (qv_operator_arity(node->op) == 2) qv_put_number(sink, node->b);
      break;
    }
  }
}

static void put_gate(qv_sink *sink, const qv_program *program, size_t index) {
  qv_gate gate = qv_program_gate(program, index);
  put_pair(sink, QV_RECORD_GATE, gate.kind);
  qv_put_list(sink, gate.targets, gate.target_count);
  qv_put_number(sink, gate.control_count);
  for (size_t i = 0; i < gate.control_count; i++) {
    qv_put_number(sink, gate.controls[i].qubit);
    qv_put_number(sink, gate.controls[i].negated);
  }
  qv_put_list(sink, gate.operands, gate.operand_count);
  qv_put_location(sink, gate.location);
}

static void put_event(qv_sink *sink, const qv_program *program, const qv_program_event *event) {
  switch (event->kind) {
  case QV_EVENT_MEASURE:
    put_pair(sink, QV_RECORD_MEASURE, event->qubit);
    qv_put_number(sink, event->bit);
    qv_put_location(sink, event->location);
    break;
  case QV_EVENT_OUTCOME:
    put_pair(sink, QV_RECORD_OUTCOME, event->qubit);
    qv_put_location(sink, event->location);
    put_values(sink, program, event->value + 1);
    break;
  case QV_EVENT_RESET:
    put_pair(sink, QV_RECORD_RESET, event->qubit);
    qv_put_location(sink, event->location);
    break;
  case QV_EVENT_READ:
    put_pair(sink, QV_RECORD_READ, event->bit);
    put_values(sink, program, event->value + 1);
    break;
  case QV_EVENT_WRITE:
    put_pair(sink, QV_RECORD_WRITE, event->bit);
    qv_put_number(sink, event->value);
    break;
  case QV_EVENT_IF:
    put_pair(sink, QV_RECORD_IF, event->value);
    qv_put_location(sink, event->location);
    break;
  case QV_EVENT_END_IF:
    qv_put_number(sink, QV_RECORD_END_IF);
    break;
  }
}

static void put_records(qv_sink *sink, const qv_program *program) {
  const qv_preparation *preparation = &program->preparation;
  if (preparation->qubits) {
    put_pair(sink, QV_RECORD_PREPARE, preparation->first_column);
    qv_put_list(sink, preparation->qubits, preparation->qubit_count);
    qv_put_location(sink, preparation->location);
  }
  put_values(sink, program, 0);
  size_t gate = 0;
  for (size_t i = 0; i < program->events.count; i++) {
    while (gate < program->events.data[i].gates_before) put_gate(sink, program, gate++);
    put_event(sink, program, &program->events.data[i]);
  }
  while (gate < program->gates.count) put_gate(sink, program, gate++);
}

void qv_put_program(qv_sink *sink, const qv_program *program) {
  const char *outer_file = sink->last_file; /* of a section that holds this frame */
  size_t frame = qv_begin_frame(sink, &qv_program_format);
  size_t section = qv_begin_section(sink, QV_SECTION_SHAPE);
  qv_put_number(sink, program->qubit_count);
  qv_put_number(sink, program->bit_count);
  qv_put_number(sink, program->parameter_count);
  qv_end_section(sink, section);
  section = qv_begin_section(sink, QV_SECTION_RECORDS);
  put_records(sink, program);
  qv_end_section(sink, section);
  qv_end_frame(sink, frame);
  sink->last_file = outer_file;
}

qv_status qv_program_serialize(const qv_program *program, uint32_t flags, void *out_bytes,
                               size_t capacity, size_t *out_size) {
  QV_REQUIRE_POINTER(out_size);
  *out_size = 0;
  QV_REQUIRE_POINTER(program);
  QV_REQUIRE((flags & ~(uint32_t)QV_SERIALIZE_WITHOUT_LOCATIONS) == 0, "unknown flags %#x", flags);
  qv_sink sink = {.data = out_bytes,
                  .capacity = capacity,
                  .omits_locations = flags & QV_SERIALIZE_WITHOUT_LOCATIONS};
  qv_put_program(&sink, program);
  *out_size = sink.size;
  QV_REQUIRE(!out_bytes || sink.size <= capacity,
             "the program takes %zu bytes, and the buffer holds %zu", sink.size, capacity);
  return QV_OK;
}
