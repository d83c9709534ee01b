/* A finished circuit to MLIR. */
#include "circuit/circuit.h"

#include "support/report.h"

typedef struct emitter {
  const qv_qasm_circuit *circuit;
  qv_circuit_builder *builder;
  bool *is_live;     /* by node number */
  MlirValue *values; /* by node number */
  MlirValue *operands;
} emitter;

/* Operands precede their users, so one backward sweep finds all that a gate needs. */
static void mark_live_nodes(const emitter *e) {
  const qv_qasm_circuit *circuit = e->circuit;
  for (size_t i = 0; i < circuit->gates.count; i++) {
    const qv_qasm_primitive *gate = &circuit->gates.items[i];
    for (size_t j = 0; j < gate->operand_count; j++)
      e->is_live[circuit->operands.items[gate->first_operand + j].node] = true;
  }
  for (size_t number = circuit->nodes.count; number > 0; number--) {
    const qv_qasm_node *node = &circuit->nodes.items[number - 1];
    if (e->is_live[number]) e->is_live[node->a.node] = e->is_live[node->b.node] = true;
  }
}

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

static void emit_nodes(const emitter *e) {
  for (size_t number = 1; number <= e->circuit->nodes.count; number++) {
    const qv_qasm_node *node = &e->circuit->nodes.items[number - 1];
    if (!e->is_live[number] || node->op == QV_OPERATOR_COUNT) continue;
    MlirValue a = value_of(e, node->a);
    MlirValue b = value_of(e, node->b);
    e->values[number] = qv_circuit_builder_operation(e->builder, node->op, a, b,
                                                     qv_qasm_locate(e->circuit->unit, node->place));
  }
}

static void emit_gate(const emitter *e, const qv_qasm_primitive *gate) {
  const qv_qasm_circuit *circuit = e->circuit;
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

MlirModule qv_qasm_circuit_emit(qv_qasm_circuit *circuit, MlirContext context) {
  /* All that can fail comes before the builder, which an error would leak. */
  qv_qasm_unit *unit = circuit->unit;
  emitter e = {
      .circuit = circuit,
      .is_live = qv_qasm_allocate(unit, &unit->lasting, circuit->nodes.count + 1, sizeof(bool)),
      .values = qv_qasm_allocate(unit, &unit->lasting, circuit->nodes.count + 1, sizeof(MlirValue)),
      .operands = qv_qasm_allocate(unit, &unit->lasting, (size_t)2 << 2 * QV_QASM_MAX_POWER_QUBITS,
                                   sizeof(MlirValue)),
  };
  mark_live_nodes(&e);
  e.builder = qv_circuit_builder_create(context, qv_qasm_locate(unit, (qv_qasm_place){0, 1, 1}));
  if (!e.builder) qv_qasm_fail(unit, (qv_qasm_place){0}, "out of memory");
  emit_declarations(&e);
  emit_nodes(&e);
  for (size_t i = 0; i < circuit->gates.count; i++) emit_gate(&e, &circuit->gates.items[i]);
  for (size_t i = 0; i < circuit->measurements.count; i++) {
    const qv_qasm_measurement *measurement = &circuit->measurements.items[i];
    qv_circuit_builder_measure(e.builder, measurement->qubit, measurement->bit,
                               qv_qasm_locate(unit, measurement->place));
  }
  MlirModule module = qv_circuit_builder_finish(e.builder);
  qv_circuit_builder_destroy(e.builder);
  if (mlirModuleIsNull(module)) qv_qasm_fail(unit, (qv_qasm_place){0}, "out of memory");
  return module;
}
