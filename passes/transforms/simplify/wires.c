#include "transforms/simplify/wires.h"

/* A global phase touches no qubit, and meets the others on this one. */
#define NO_QUBIT UINT32_MAX

static uint32_t ring_of(qv_wires *wires, uint32_t qubit) {
  uint32_t ring = qv_map_get(&wires->ring_by_qubit, qv_key_number(qubit));
  if (ring != QV_NONE) return ring;
  ring = (uint32_t)wires->pins.count;
  QV_PUSH(wires->pins, (qv_pin){qubit, QV_NONE, ring, ring, '-', 0});
  qv_map_set(&wires->ring_by_qubit, qv_key_number(qubit), ring);
  return ring;
}

static void link_last(qv_wires *wires, uint32_t pin) {
  uint32_t ring = ring_of(wires, wires->pins.items[pin].qubit);
  qv_pin *pins = wires->pins.items;
  pins[pin].previous = pins[ring].previous;
  pins[pin].next = ring;
  pins[pins[ring].previous].next = pin;
  pins[ring].previous = pin;
}

static void push_pin(qv_wires *wires, uint32_t qubit, uint32_t node, char axis, size_t role) {
  QV_PUSH(wires->pins, (qv_pin){.qubit = qubit, .node = node, .axis = axis, .role = (uint8_t)role});
}

static int compare_qubits(const void *a, const void *b) {
  uint32_t left = ((const qv_pin *)a)->qubit;
  uint32_t right = ((const qv_pin *)b)->qubit;
  return (left > right) - (left < right);
}

static void sort_pins(qv_pin *pins, size_t count) {
  if (count > 2) {
    qsort(pins, count, sizeof *pins, compare_qubits);
  } else if (pins[0].qubit > pins[count - 1].qubit) {
    qv_pin first = pins[0];
    pins[0] = pins[1];
    pins[1] = first;
  }
}

uint32_t qv_wires_append(qv_wires *wires, MlirOperation op, const qv_circuit_gate *gate,
                         bool is_phase) {
  const qv_gate_info *info = qv_gate_describe(gate->kind);
  uint32_t node = (uint32_t)wires->nodes.count;
  uint32_t first = (uint32_t)wires->pins.count;
  for (size_t i = 0; i < gate->target_count; i++) {
    size_t role = info->traits & QV_GATE_IS_SYMMETRIC ? 0 : i;
    const char *axis = i < info->target_count ? &info->axes[i] : "-";
    push_pin(wires, gate->targets[i], node, *axis, is_phase ? QV_ROLE_CONTROL : role);
  }
  for (size_t i = 0; i < gate->control_count; i++)
    push_pin(wires, gate->controls[i].qubit, node, 'z',
             gate->controls[i].negated ? QV_ROLE_NEGATED_CONTROL : QV_ROLE_CONTROL);
  if (wires->pins.count == first) push_pin(wires, NO_QUBIT, node, 'z', QV_ROLE_CONTROL);
  uint32_t count = (uint32_t)wires->pins.count - first;
  sort_pins(wires->pins.items + first, count);
  for (uint32_t i = 0; i < count; i++) link_last(wires, first + i);
  QV_PUSH(
      wires->nodes,
      (qv_node){
          .op = op, .kind = gate->kind, .first_pin = first, .pin_count = count, .sum = QV_NONE});
  return node;
}

void qv_wires_fence(qv_wires *wires, uint32_t qubit, char axis) {
  push_pin(wires, qubit, QV_NONE, axis, 0);
  link_last(wires, (uint32_t)wires->pins.count - 1);
}

static void list_followers(qv_wires *wires, uint32_t pin) {
  const qv_pin *at = &wires->pins.items[pin];
  for (int passed = 0; passed <= QV_LOOK_BACK; passed++) {
    at = &wires->pins.items[at->next];
    if (at->node != QV_NONE)
      QV_PUSH(wires->behind_gaps, at->node);
    else if (at->axis == '-')
      return;
  }
}

void qv_wires_remove(qv_wires *wires, uint32_t node) {
  qv_node *gone = &wires->nodes.items[node];
  qv_pin *pins = wires->pins.items;
  gone->removed = true;
  for (uint32_t i = gone->first_pin; i < gone->first_pin + gone->pin_count; i++) {
    list_followers(wires, i);
    pins[pins[i].previous].next = pins[i].next;
    pins[pins[i].next].previous = pins[i].previous;
  }
}

bool qv_wires_alike(const qv_wires *wires, uint32_t a, uint32_t b) {
  const qv_node *nodes = wires->nodes.items;
  if (nodes[a].pin_count != nodes[b].pin_count || nodes[a].scope != nodes[b].scope) return false;
  const qv_pin *left = wires->pins.items + nodes[a].first_pin;
  const qv_pin *right = wires->pins.items + nodes[b].first_pin;
  for (uint32_t i = 0; i < nodes[a].pin_count; i++)
    if (left[i].qubit != right[i].qubit || left[i].role != right[i].role) return false;
  return true;
}

static bool commute(const qv_pin *a, const qv_pin *b) {
  return a->axis == b->axis && a->axis != '-';
}

bool qv_wires_pin_reaches(const qv_wires *wires, uint32_t later, uint32_t earlier) {
  const qv_pin *pins = wires->pins.items;
  uint32_t at = pins[later].previous;
  for (int passed = 0; at != earlier; passed++, at = pins[at].previous)
    if (passed == QV_LOOK_BACK || !commute(&pins[at], &pins[later])) return false;
  return true;
}

static bool other_pins_reach(const qv_wires *wires, const qv_node *later, const qv_node *earlier) {
  for (uint32_t i = 1; i < later->pin_count; i++)
    if (!qv_wires_pin_reaches(wires, later->first_pin + i, earlier->first_pin + i)) return false;
  return true;
}

bool qv_wires_meet(const qv_wires *wires, uint32_t node,
                   bool (*accept)(void *user, uint32_t earlier, uint32_t later), void *user) {
  const qv_node *nodes = wires->nodes.items;
  const qv_pin *own = &wires->pins.items[nodes[node].first_pin];
  const qv_pin *at = own;
  for (int passed = 0; passed <= QV_LOOK_BACK; passed++) {
    at = &wires->pins.items[at->previous];
    if (at->node != QV_NONE && qv_wires_alike(wires, at->node, node)) {
      /* What bars the way to this node bars the way to all before it. */
      if (!other_pins_reach(wires, &nodes[node], &nodes[at->node])) break;
      if (accept(user, at->node, node)) return true;
    }
    if (!commute(at, own)) break;
  }
  return false;
}

void qv_wires_clear(qv_wires *wires) {
  free(wires->nodes.items);
  free(wires->pins.items);
  free(wires->behind_gaps.items);
  qv_map_clear(&wires->ring_by_qubit);
  *wires = (qv_wires){0};
}
