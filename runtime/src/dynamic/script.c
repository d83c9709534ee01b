/* Reads a program's gates and events into lines on wires. */
#include "dynamic/script.h"

/* A value that an event has read is known before any later value is needed. */
qv_value qv_script_value(qv_script *script, qv_value of_program) {
  qv_value *values = script->values;
  for (; script->value_count <= of_program; script->value_count++) {
    qv_node node = script->program->nodes.data[script->value_count];
    if (node.kind == QV_NODE_OPERATION)
      values[script->value_count] =
          qv_express_operation(&script->pool, node.op, values[node.a], values[node.b]);
    else if (node.kind != QV_NODE_BIT)
      values[script->value_count] = qv_express(&script->pool, node);
  }
  return values[of_program];
}

/* On one or two targets, with the control unless that is QV_NO_WIRE. */
static void add_plain_gate(qv_script *script, qv_gate_kind kind, const uint32_t *targets,
                           uint32_t control, qv_value condition) {
  size_t count = qv_gate_describe(kind)->target_count;
  qv_gate gate = {.kind = kind,
                  .targets = qv_arena_copy(script->arena, targets, count, sizeof *targets),
                  .target_count = count,
                  .controls = qv_arena_copy(script->arena, &(qv_control){.qubit = control}, 1,
                                            sizeof(qv_control)),
                  .control_count = control != QV_NO_WIRE};
  QV_PUSH(script->arena, script->lines,
          (qv_line){.kind = QV_LINE_GATE, .condition = condition, .gate = gate});
}

uint32_t qv_script_wire(qv_script *script, uint32_t qubit) {
  qv_tap held = qv_tap_of(script->qubits[qubit]);
  if (held.wire != QV_NO_WIRE) return held.wire;
  uint32_t wire = script->wire_count++;
  if (held.value != QV_NEVER) add_plain_gate(script, QV_GATE_X, &wire, QV_NO_WIRE, held.value);
  script->qubits[qubit] = (qv_tap){.wire = wire + 1};
  return wire;
}

/* Classical controls join the condition, and a flip of a classical qubit changes its value. */
static void read_gate(qv_script *script, qv_gate gate, qv_value condition) {
  qv_expressions *pool = &script->pool;
  qv_control *controls = QV_NEW(script->arena, qv_control, gate.control_count);
  size_t count = 0;
  for (const qv_control *c = gate.controls; c < gate.controls + gate.control_count; c++) {
    qv_tap held = qv_tap_of(script->qubits[c->qubit]);
    if (held.wire != QV_NO_WIRE)
      controls[count++] = (qv_control){held.wire, c->negated};
    else
      condition = qv_express_and(pool, c->negated ? qv_express_not(pool, held.value) : held.value,
                                 condition);
  }
  if (condition == QV_NEVER) return;
  if (gate.kind == QV_GATE_X && count == 0 && !script->qubits[gate.targets[0]].wire) {
    qv_value *value = &script->qubits[gate.targets[0]].value;
    *value = qv_express_xor(pool, *value, condition);
    return;
  }
  uint32_t *targets = QV_NEW(script->arena, uint32_t, gate.target_count);
  qv_value *operands = QV_NEW(script->arena, qv_value, gate.operand_count);
  for (size_t i = 0; i < gate.target_count; i++)
    targets[i] = qv_script_wire(script, gate.targets[i]);
  for (size_t i = 0; i < gate.operand_count; i++)
    operands[i] = qv_script_value(script, gate.operands[i]);
  gate.targets = targets;
  gate.controls = controls;
  gate.control_count = count;
  gate.operands = operands;
  QV_PUSH(script->arena, script->lines,
          (qv_line){.kind = QV_LINE_GATE, .condition = condition, .gate = gate});
}

/* Returns the outcome. */
static qv_value close_wire(qv_script *script, uint32_t wire, const qv_program_event *event) {
  qv_node outcome = {.kind = QV_NODE_BIT, .a = (uint32_t)script->closings.count};
  QV_PUSH(script->arena, script->closings,
          (qv_closing){wire, event->qubit, event->kind == QV_EVENT_RESET, event->location});
  QV_PUSH(script->arena, script->lines, (qv_line){.kind = QV_LINE_CLOSE});
  return qv_express(&script->pool, outcome);
}

/* Under a condition the qubit must keep its wire, so a spare one takes the outcome. */
static qv_value measure(qv_script *script, const qv_program_event *event, qv_value condition) {
  qv_tap held = qv_tap_of(script->qubits[event->qubit]);
  if (held.wire == QV_NO_WIRE || condition == QV_NEVER) return held.value;
  if (condition != QV_ALWAYS) {
    uint32_t spare = script->wire_count++;
    add_plain_gate(script, QV_GATE_X, &spare, held.wire, condition);
    return close_wire(script, spare, event);
  }
  qv_value outcome = close_wire(script, held.wire, event);
  script->qubits[event->qubit] = (qv_tap){.value = outcome};
  return outcome;
}

static void reset(qv_script *script, const qv_program_event *event, qv_value condition) {
  qv_tap *stored = &script->qubits[event->qubit], held = qv_tap_of(*stored);
  if (held.wire == QV_NO_WIRE) {
    stored->value =
        qv_express_and(&script->pool, held.value, qv_express_not(&script->pool, condition));
  } else if (condition == QV_ALWAYS) {
    close_wire(script, held.wire, event);
    *stored = (qv_tap){0};
  } else if (condition != QV_NEVER) {
    uint32_t pair[] = {held.wire, script->wire_count++};
    add_plain_gate(script, QV_GATE_SWAP, pair, QV_NO_WIRE, condition);
    close_wire(script, pair[1], event);
  }
}

/* Whether the event's value is not 0. Where the condition holds, it must be finite. */
static qv_value read_truth(qv_script *script, const qv_program_event *event, qv_value condition) {
  qv_value value = qv_script_value(script, event->value);
  bool is_if = event->kind == QV_EVENT_IF;
  if (condition != QV_NEVER && !qv_is_surely_finite(&script->pool, value)) {
    qv_gate gate = {.operands = qv_arena_copy(script->arena, &value, 1, sizeof value),
                    .operand_count = 1,
                    .location = event->location};
    /* A computed index becomes a condition for each element, and one that picks none is a NaN. */
    const char *role = is_if
                           ? "a computed index is out of range or repeats a qubit, or the condition"
                           : "the value";
    QV_PUSH(script->arena, script->lines,
            (qv_line){QV_LINE_CHECK, condition, gate, role, is_if ? "if" : "bit"});
  }
  return qv_express_truth(&script->pool, value);
}

static void write_bit(qv_script *script, uint32_t bit, qv_value value, qv_value condition) {
  script->bits[bit] = (qv_tap){
      .value = qv_express_choice(&script->pool, condition, value, script->bits[bit].value)};
}

/* `conditions` points to the innermost of those that are open, and is returned as it is then. */
static qv_value *read_event(qv_script *script, const qv_program_event *event,
                            qv_value *conditions) {
  qv_value condition = *conditions;
  switch (event->kind) {
  case QV_EVENT_MEASURE:
    write_bit(script, event->bit, measure(script, event, condition), condition);
    break;
  case QV_EVENT_OUTCOME:
    script->values[event->value] = measure(script, event, condition);
    break;
  case QV_EVENT_RESET:
    reset(script, event, condition);
    break;
  case QV_EVENT_READ:
    script->values[event->value] = script->bits[event->bit].value;
    break;
  case QV_EVENT_WRITE:
    write_bit(script, event->bit, read_truth(script, event, condition), condition);
    break;
  case QV_EVENT_IF:
    conditions[1] = qv_express_and(&script->pool, read_truth(script, event, condition), condition);
    return conditions + 1;
  case QV_EVENT_END_IF:
    return conditions - 1;
  }
  return conditions;
}

void qv_script_read(qv_script *script, qv_arena *arena, const qv_program *program,
                    const qv_request *request) {
  *script = (qv_script){.arena = arena,
                        .program = program,
                        .request = request,
                        .qubits = QV_NEW(arena, qv_tap, program->qubit_count),
                        .bits = QV_NEW(arena, qv_tap, program->bit_count),
                        .values = QV_NEW(arena, qv_value, program->nodes.count)};
  qv_expressions_start(&script->pool, arena);
  for (uint32_t i = 0; i < program->preparation.qubit_count; i++)
    qv_script_wire(script, program->preparation.qubits[i]);
  const bool *is_terminal = qv_find_terminal_measurements(arena, program);
  qv_value *conditions = QV_NEW(arena, qv_value, program->events.count + 1);
  *conditions = QV_ALWAYS;
  size_t gates = 0;
  for (size_t i = 0; i < program->events.count; i++) {
    const qv_program_event *event = &program->events.data[i];
    while (gates < event->gates_before)
      read_gate(script, qv_program_gate(program, gates++), *conditions);
    if (is_terminal[i])
      script->bits[event->bit] = script->qubits[event->qubit];
    else
      conditions = read_event(script, event, conditions);
  }
  while (gates < program->gates.count)
    read_gate(script, qv_program_gate(program, gates++), QV_ALWAYS);
}
