/* A finished circuit to MLIR. */
#include "circuit/needs.h"

#include "support/report.h"

typedef struct emitter {
  const qv_qasm_circuit *circuit;
  qv_circuit_builder *builder;
  qv_qasm_needs needs;
  MlirValue *values; /* by node number */
  MlirValue *operands;
  size_t nodes_done, gates_done;
  uint32_t guard; /* of the open condition, or 0 */
  qv_location guard_location;
} emitter;

static MlirValue value_of(const emitter *e, qv_qasm_real real) {
  return real.node ? e->values[real.node] : qv_circuit_builder_constant(e->builder, real.constant);
}

static void emit_declarations(const emitter *e) {
  const qv_qasm_circuit *circuit = e->circuit;
  for (size_t i = 0; i < circuit->inputs.count; i++) {
    const qv_qasm_input *input = &circuit->inputs.items[i];
    e->values[input->node] =
        qv_circuit_builder_declare_input(e->builder, input->name, input->type, input->width,
                                         qv_qasm_locate(circuit->unit, input->place));
  }
  for (size_t i = 0; i < circuit->qubit_registers.count; i++) {
    const qv_qasm_register *qubits = &circuit->qubit_registers.items[i];
    qv_location location = qv_qasm_locate(circuit->unit, qubits->place);
    if (qubits->physical_number >= 0)
      qv_circuit_builder_declare_physical_qubit(e->builder, (uint32_t)qubits->physical_number,
                                                location);
    else
      qv_circuit_builder_declare_qubits(e->builder, qubits->name, qubits->count, qubits->indexed,
                                        location);
  }
  for (size_t i = 0; i < circuit->bit_registers.count; i++) {
    const qv_qasm_register *bits = &circuit->bit_registers.items[i];
    qv_circuit_builder_declare_bits(e->builder, bits->name, bits->count, bits->indexed,
                                    qv_qasm_locate(circuit->unit, bits->place));
  }
}

static void emit_nodes(emitter *e, size_t until) {
  while (e->nodes_done < until) {
    size_t number = ++e->nodes_done;
    const qv_qasm_node *node = &e->circuit->nodes.items[number - 1];
    if (!e->needs.is_read[number] || node->op == QV_OPERATOR_COUNT) continue;
    MlirValue a = value_of(e, node->a);
    MlirValue b = value_of(e, node->b);
    e->values[number] = qv_circuit_builder_operation(e->builder, node->op, a, b,
                                                     qv_qasm_locate(e->circuit->unit, node->place));
  }
}

/* A guard includes those around it, so conditions do not nest. */
static void set_guard(emitter *e, uint32_t guard, qv_qasm_place guarded) {
  if (guard == e->guard) return;
  if (e->guard) qv_circuit_builder_end_if(e->builder, e->guard_location);
  e->guard = guard;
  if (!guard) return;
  const qv_qasm_node *node = &e->circuit->nodes.items[guard - 1];
  e->guard_location =
      qv_qasm_locate(e->circuit->unit, node->op == QV_OPERATOR_COUNT ? guarded : node->place);
  qv_circuit_builder_begin_if(e->builder, e->values[guard], e->guard_location);
}

static void emit_gate(emitter *e, const qv_qasm_primitive *gate) {
  const qv_qasm_circuit *circuit = e->circuit;
  set_guard(e, gate->guard, gate->place);
  const qv_control *wires = &circuit->wires.items[gate->first_wire];
  uint32_t targets[QV_QASM_MAX_POWER_QUBITS];
  for (size_t i = 0; i < gate->target_count; i++) targets[i] = wires[gate->control_count + i].qubit;
  for (size_t i = 0; i < gate->operand_count; i++)
    e->operands[i] = value_of(e, circuit->operands.items[gate->first_operand + i]);
  qv_circuit_builder_gate(
      e->builder, &(qv_circuit_gate){.kind = gate->kind,
                                     .targets = targets,
                                     .target_count = gate->target_count,
                                     .controls = wires,
                                     .control_count = gate->control_count,
                                     .operands = e->operands,
                                     .operand_count = gate->operand_count,
                                     .location = qv_qasm_locate(circuit->unit, gate->place)});
}

static void emit_gates(emitter *e, size_t until) {
  while (e->gates_done < until) emit_gate(e, &e->circuit->gates.items[e->gates_done++]);
}

static void emit_early_event(emitter *e, size_t index) {
  const qv_qasm_event *event = &e->circuit->events.items[index];
  const qv_qasm_result_bit *destination = e->needs.destination[index];
  qv_location location = qv_qasm_locate(e->circuit->unit, event->place);
  emit_nodes(e, event->nodes_until);
  emit_gates(e, event->gates_before);
  set_guard(e, event->guard, event->place);
  if (!event->node) {
    qv_circuit_builder_reset(e->builder, event->qubit, location);
  } else if (!destination) {
    e->values[event->node] = qv_circuit_builder_outcome(e->builder, event->qubit, location);
  } else {
    qv_circuit_builder_measure(e->builder, event->qubit, destination->bit, location);
    if (e->needs.is_read[event->node])
      e->values[event->node] = qv_circuit_builder_read_bit(e->builder, destination->bit, location);
  }
}

/* A bit is written once, with its last value. */
static void emit_result_bit(emitter *e, size_t index) {
  const qv_qasm_circuit *circuit = e->circuit;
  const qv_qasm_result_bit *bit = &circuit->result_bits.items[index];
  const qv_qasm_event *source = e->needs.source[index];
  if (source && !e->needs.is_early[source - circuit->events.items])
    qv_circuit_builder_measure(e->builder, source->qubit, bit->bit,
                               qv_qasm_locate(circuit->unit, source->place));
  else if (!source || e->needs.destination[source - circuit->events.items] != bit)
    qv_circuit_builder_write_bit(e->builder, bit->bit, value_of(e, bit->value),
                                 qv_qasm_locate(circuit->unit, bit->place));
}

static size_t most_operands(const qv_qasm_circuit *circuit) {
  size_t most = 0;
  for (size_t i = 0; i < circuit->gates.count; i++)
    if (circuit->gates.items[i].operand_count > most) most = circuit->gates.items[i].operand_count;
  return most;
}

MlirModule qv_qasm_circuit_emit(qv_qasm_circuit *circuit, MlirContext context) {
  /* All that can fail comes before the builder, which an error would leak. */
  qv_qasm_unit *unit = circuit->unit;
  emitter e = {
      .circuit = circuit,
      .needs = qv_qasm_find_needs(circuit),
      .values = qv_qasm_allocate(unit, &unit->lasting, circuit->nodes.count + 1, sizeof(MlirValue)),
      .operands = qv_qasm_allocate(unit, &unit->lasting, most_operands(circuit), sizeof(MlirValue)),
  };
  e.builder = qv_circuit_builder_create(context, qv_qasm_locate(unit, (qv_qasm_place){0, 1, 1}));
  if (!e.builder) qv_qasm_fail(unit, (qv_qasm_place){0}, "out of memory");
  emit_declarations(&e);
  for (size_t i = 0; i < circuit->events.count; i++)
    if (e.needs.is_early[i]) emit_early_event(&e, i);
  emit_nodes(&e, circuit->nodes.count);
  emit_gates(&e, circuit->gates.count);
  set_guard(&e, 0, (qv_qasm_place){0});
  for (size_t i = 0; i < circuit->result_bits.count; i++) emit_result_bit(&e, i);
  MlirModule module = qv_circuit_builder_finish(e.builder);
  qv_circuit_builder_destroy(e.builder);
  if (mlirModuleIsNull(module)) qv_qasm_fail(unit, (qv_qasm_place){0}, "out of memory");
  return module;
}
