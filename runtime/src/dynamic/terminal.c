/* Finds the measurements that can wait until the end of a program, from that end backwards. */
#include "dynamic/script.h"

const bool *qv_find_terminal_measurements(qv_arena *arena, const qv_program *program) {
  bool *is_terminal = QV_NEW(arena, bool, program->events.count);
  bool *is_acted_on = QV_NEW(arena, bool, program->qubit_count);
  bool *is_read = QV_NEW(arena, bool, program->bit_count);
  size_t gates = program->gates.count, open_ifs = 0;
  for (size_t i = program->events.count; i-- > 0;) {
    const qv_program_event *event = &program->events.data[i];
    while (gates > event->gates_before) {
      qv_gate gate = qv_program_gate(program, --gates);
      for (size_t j = 0; j < qv_wires_of(&gate); j++) is_acted_on[qv_wire_of(&gate, j)] = true;
    }
    switch (event->kind) {
    case QV_EVENT_MEASURE:
      is_terminal[i] = !open_ifs && !is_acted_on[event->qubit] && !is_read[event->bit];
      is_acted_on[event->qubit] = !is_terminal[i];
      is_read[event->bit] = open_ifs > 0;
      break;
    case QV_EVENT_OUTCOME:
    case QV_EVENT_RESET:
      is_acted_on[event->qubit] = true;
      break;
    case QV_EVENT_READ:
      is_read[event->bit] = true;
      break;
    case QV_EVENT_WRITE:
      /* Under a condition, it chooses between the new value and the old. */
      is_read[event->bit] = open_ifs > 0;
      break;
    case QV_EVENT_IF:
      open_ifs--;
      break;
    case QV_EVENT_END_IF:
      open_ifs++;
      break;
    }
  }
  return is_terminal;
}
