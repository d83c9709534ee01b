#include "circuit/circuit.h"

#include "support/report.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

/* What storing a node costs beside evaluating it, in steps. */
enum { NODE_STEPS = 2 };

enum { FEW_RECENT_NODES = 32, MANY_RECENT_NODES = 1024 };

typedef struct qv_qasm_recent_node {
  qv_qasm_node node;
  uint32_t number;
} recent_node;

void qv_qasm_circuit_destroy(qv_qasm_circuit *circuit) {
  free(circuit->inputs.items);
  free(circuit->qubit_registers.items);
  free(circuit->bit_registers.items);
  free(circuit->nodes.items);
  free(circuit->gates.items);
  free(circuit->wires.items);
  free(circuit->operands.items);
  free(circuit->events.items);
  free(circuit->result_bits.items);
  free(circuit->controls.items);
}

static void drop_if_large(qv_qasm_circuit *circuit) {
  size_t bytes = circuit->nodes.count * sizeof(qv_qasm_node) +
                 circuit->gates.count * sizeof(qv_qasm_primitive) +
                 circuit->events.count * sizeof(qv_qasm_event) +
                 circuit->wires.count * sizeof(qv_control) +
                 circuit->operands.count * sizeof(qv_qasm_real);
  if (bytes <= circuit->keep_bytes) return;
  circuit->is_dropping = true;
  circuit->nodes.count = 0;
  if (circuit->open_modifiers > 0) return;
  circuit->dropped_gates += circuit->gates.count + circuit->events.count;
  circuit->gates.count = circuit->events.count = circuit->wires.count = circuit->operands.count = 0;
}

static uint32_t add_node(qv_qasm_circuit *circuit, qv_qasm_node node) {
  qv_qasm_spend(circuit->unit, NODE_STEPS);
  drop_if_large(circuit);
  *QV_QASM_EXTEND(circuit->unit, circuit->nodes, 1) = node;
  return ++circuit->node_count;
}

qv_qasm_real qv_qasm_circuit_add_input(qv_qasm_circuit *circuit, const char *name,
                                       qv_input_type type, uint32_t width) {
  uint32_t node = add_node(circuit, (qv_qasm_node){.op = QV_OPERATOR_COUNT});
  *QV_QASM_EXTEND(circuit->unit, circuit->inputs, 1) =
      (qv_qasm_input){name, type, width, circuit->place, node};
  return (qv_qasm_real){0, node};
}

static uint64_t key_of(qv_qasm_real real) {
  uint64_t key = real.node;
  if (!real.node) memcpy(&key, &real.constant, sizeof key);
  return key;
}

static bool same_real(qv_qasm_real a, qv_qasm_real b) {
  return a.node == b.node && key_of(a) == key_of(b);
}

static bool is_node(const qv_qasm_node *a, const qv_qasm_node *b) {
  return a->op == b->op && same_real(a->a, b->a) && same_real(a->b, b->b);
}

static recent_node *find_recent(const qv_qasm_circuit *circuit, const qv_qasm_node *node) {
  const uint64_t odd = 0x9E3779B97F4A7C15;
  uint64_t hash = ((key_of(node->a) * odd + key_of(node->b)) * odd + node->op) * odd >> 40;
  return &circuit->recent[hash & (circuit->recent_count - 1)];
}

static void resize_recent(qv_qasm_circuit *circuit, size_t count) {
  const recent_node *old = circuit->recent;
  size_t old_count = circuit->recent_count;
  circuit->recent = qv_qasm_allocate(circuit->unit, &circuit->unit->lasting, count, sizeof *old);
  circuit->recent_count = count;
  for (size_t i = 0; i < old_count; i++)
    if (old[i].number) *find_recent(circuit, &old[i].node) = old[i];
}

qv_qasm_real qv_qasm_compute(qv_qasm_circuit *circuit, qv_operator op, qv_qasm_real a,
                             qv_qasm_real b) {
  if (!a.node && !b.node) return qv_qasm_constant(qv_operator_evaluate(op, a.constant, b.constant));
  if (qv_operator_arity(op) == 1) b = a;
  bool adds = op == QV_OPERATOR_ADD, multiplies = op == QV_OPERATOR_MUL;
  if ((adds && qv_qasm_is_constant(a, 0)) || (multiplies && qv_qasm_is_constant(a, 1))) return b;
  if ((adds || op == QV_OPERATOR_SUB) && qv_qasm_is_constant(b, 0)) return a;
  if ((multiplies || op == QV_OPERATOR_DIV) && qv_qasm_is_constant(b, 1)) return a;

  if (!circuit->recent_count) resize_recent(circuit, FEW_RECENT_NODES);
  qv_qasm_node node = {op, circuit->place, a, b};
  recent_node *known = find_recent(circuit, &node);
  if (known->number && is_node(&known->node, &node)) return (qv_qasm_real){0, known->number};
  /* It starts small, since clearing its full size would be much of a small circuit's import. */
  while (known->number && circuit->recent_count < MANY_RECENT_NODES) {
    resize_recent(circuit, 2 * circuit->recent_count);
    known = find_recent(circuit, &node);
  }
  *known = (recent_node){node, add_node(circuit, node)};
  return (qv_qasm_real){0, known->number};
}

void qv_qasm_circuit_require_room(qv_qasm_circuit *circuit, double count) {
  if ((double)qv_qasm_circuit_length(circuit) + count <= QV_QASM_MAX_GATES) return;
  circuit->unit->calls = NULL;
  qv_qasm_fail(circuit->unit, circuit->unit->statement,
               "this statement takes the circuit past the limit of %d gates", QV_QASM_MAX_GATES);
}

/* Returns the operands, for the caller to fill. */
static qv_qasm_real *add_primitive(qv_qasm_circuit *circuit, qv_gate_kind kind,
                                   const uint32_t *targets, uint32_t target_count,
                                   uint32_t operand_count) {
  qv_qasm_unit *unit = circuit->unit;
  uint32_t control_count = (uint32_t)circuit->controls.count;
  qv_qasm_circuit_require_room(circuit, 1);
  qv_qasm_spend(unit, 1 + control_count + operand_count);
  drop_if_large(circuit);
  *QV_QASM_EXTEND(unit, circuit->gates, 1) =
      (qv_qasm_primitive){kind,          circuit->place,     (uint32_t)circuit->wires.count,
                          control_count, target_count,       (uint32_t)circuit->operands.count,
                          operand_count, circuit->guard.node};
  qv_control *wires = QV_QASM_EXTEND(unit, circuit->wires, control_count + target_count);
  for (uint32_t i = 0; i < control_count; i++) wires[i] = circuit->controls.items[i];
  for (uint32_t i = 0; i < target_count; i++)
    wires[control_count + i] = (qv_control){targets[i], false};
  return QV_QASM_EXTEND(unit, circuit->operands, operand_count);
}

void qv_qasm_circuit_add(qv_qasm_circuit *circuit, qv_gate_kind kind, const uint32_t *targets,
                         const qv_qasm_real *angles) {
  const qv_gate_info *info = qv_gate_describe(kind);
  qv_qasm_real *operands =
      add_primitive(circuit, kind, targets, info->target_count, info->operand_count);
  for (uint32_t i = 0; i < info->operand_count; i++) operands[i] = angles[i];
}

void qv_qasm_circuit_add_phase(qv_qasm_circuit *circuit, qv_qasm_real angle) {
  if (!qv_qasm_is_constant(angle, 0)) *add_primitive(circuit, QV_GATE_GPHASE, NULL, 0, 1) = angle;
}

void qv_qasm_circuit_add_matrix(qv_qasm_circuit *circuit, const uint32_t *targets,
                                uint32_t target_count, const double complex *matrix) {
  uint32_t entries = 1U << 2 * target_count;
  qv_qasm_real *operands =
      add_primitive(circuit, QV_GATE_MATRIX, targets, target_count, 2 * entries);
  for (size_t i = 0; i < entries; i++) {
    operands[2 * i] = qv_qasm_constant(creal(matrix[i]));
    operands[2 * i + 1] = qv_qasm_constant(cimag(matrix[i]));
  }
}

static void add_event(qv_qasm_circuit *circuit, uint32_t qubit, uint32_t node) {
  qv_qasm_circuit_require_room(circuit, 1);
  qv_qasm_spend(circuit->unit, 1);
  drop_if_large(circuit);
  *QV_QASM_EXTEND(circuit->unit, circuit->events, 1) =
      (qv_qasm_event){.place = circuit->place,
                      .qubit = qubit,
                      .guard = circuit->guard.node,
                      .gates_before = (uint32_t)circuit->gates.count,
                      .node = node,
                      .nodes_until = circuit->node_count};
}

qv_qasm_real qv_qasm_circuit_add_measure(qv_qasm_circuit *circuit, uint32_t qubit) {
  uint32_t node =
      add_node(circuit, (qv_qasm_node){.op = QV_OPERATOR_COUNT, .place = circuit->place});
  add_event(circuit, qubit, node);
  return (qv_qasm_real){0, node};
}

void qv_qasm_circuit_add_reset(qv_qasm_circuit *circuit, uint32_t qubit) {
  add_event(circuit, qubit, 0);
}

qv_qasm_event *qv_qasm_circuit_find_measure(const qv_qasm_circuit *circuit, uint32_t node) {
  size_t low = 0, high = circuit->events.count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (circuit->events.items[middle].nodes_until < node)
      low = middle + 1;
    else
      high = middle;
  }
  bool is_found = node && low < circuit->events.count && circuit->events.items[low].node == node;
  return is_found ? &circuit->events.items[low] : NULL;
}

void qv_qasm_circuit_push_control(qv_qasm_circuit *circuit, uint32_t qubit, bool negated) {
  *QV_QASM_EXTEND(circuit->unit, circuit->controls, 1) = (qv_control){qubit, negated};
}
