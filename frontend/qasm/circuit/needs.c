/* Which nodes and measurements a finished circuit needs, and what depends on an outcome. */
#include "circuit/needs.h"

#include "support/report.h"

static void *new_items(const qv_qasm_circuit *circuit, size_t count, size_t size) {
  return qv_qasm_allocate(circuit->unit, &circuit->unit->lasting, count, size);
}

const bool *qv_qasm_circuit_trace_outcomes(const qv_qasm_circuit *circuit) {
  bool *depends = new_items(circuit, circuit->nodes.count + 1, sizeof *depends);
  for (size_t i = 0; i < circuit->events.count; i++) depends[circuit->events.items[i].node] = true;
  depends[0] = false;
  for (size_t number = 1; number <= circuit->nodes.count; number++) {
    const qv_qasm_node *node = &circuit->nodes.items[number - 1];
    depends[number] |= depends[node->a.node] || depends[node->b.node];
  }
  return depends;
}

/* Also marks what the gates and the events read. */
static void find_collapses(const qv_qasm_circuit *circuit, const qv_qasm_needs *needs) {
  const qv_qasm_register *last =
      &circuit->qubit_registers.items[circuit->qubit_registers.count - 1];
  bool *is_acted_on = new_items(circuit, (size_t)last->first + last->count, sizeof *is_acted_on);
  size_t gates = circuit->gates.count;
  for (size_t i = circuit->events.count;; i--) {
    const qv_qasm_event *event = i ? &circuit->events.items[i - 1] : NULL;
    for (; gates > (event ? event->gates_before : 0); gates--) {
      const qv_qasm_primitive *gate = &circuit->gates.items[gates - 1];
      needs->is_read[gate->guard] = true;
      for (size_t j = 0; j < gate->operand_count; j++)
        needs->is_read[circuit->operands.items[gate->first_operand + j].node] = true;
      for (size_t j = 0; j < gate->control_count + gate->target_count; j++)
        is_acted_on[circuit->wires.items[gate->first_wire + j].qubit] = true;
    }
    if (!event) return;
    needs->is_read[event->guard] = true;
    needs->is_early[i - 1] = !event->node || event->guard || is_acted_on[event->qubit];
    is_acted_on[event->qubit] |= !event->node;
  }
}

/* Operands precede their users, so one backward sweep finds them all. */
static void mark_operands(const qv_qasm_circuit *circuit, bool *is_read) {
  for (size_t number = circuit->nodes.count; number > 0; number--) {
    const qv_qasm_node *node = &circuit->nodes.items[number - 1];
    if (is_read[number]) is_read[node->a.node] = is_read[node->b.node] = true;
  }
}

qv_qasm_needs qv_qasm_find_needs(const qv_qasm_circuit *circuit) {
  size_t events = circuit->events.count, bits = circuit->result_bits.count;
  qv_qasm_needs needs = {.is_read = new_items(circuit, circuit->nodes.count + 1, sizeof(bool)),
                         .is_early = new_items(circuit, events, sizeof(bool)),
                         .destination = new_items(circuit, events, sizeof(qv_qasm_result_bit *)),
                         .source = new_items(circuit, bits, sizeof(qv_qasm_event *))};
  find_collapses(circuit, &needs);
  for (size_t i = 0; i < bits; i++) {
    const qv_qasm_result_bit *bit = &circuit->result_bits.items[i];
    needs.source[i] = qv_qasm_circuit_find_measure(circuit, bit->value.node);
    if (!needs.source[i]) {
      needs.is_read[bit->value.node] = true;
      continue;
    }
    size_t event = (size_t)(needs.source[i] - circuit->events.items);
    if (!needs.destination[event])
      needs.destination[event] = bit;
    else if (needs.is_early[event])
      needs.is_read[bit->value.node] = true;
  }
  mark_operands(circuit, needs.is_read);
  for (size_t i = 0; i < events; i++) {
    const qv_qasm_event *event = &circuit->events.items[i];
    needs.is_early[i] |= needs.is_read[event->node];
    if (!needs.is_early[i] && !event->is_recorded)
      qv_qasm_warn(
          circuit->unit, event->place,
          "this outcome is not stored in a bit of the top level, so it is no bit of the result");
  }
  return needs;
}
