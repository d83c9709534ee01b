/* --qv-simplify: rewrites of a circuit that keep its whole unitary, for any target.
 *
 * A sweep takes each gate in turn and tries the rules below on the gates before it. Arithmetic
 * moves ahead of the gates, so that a merged gate can stand where its first part stood. An op that
 * the pass does not know ends a run of gates, and nothing moves across it.
 *
 * A gate passes a conditional one that it commutes with, and a measurement if it is diagonal on
 * that qubit. Two gates meet only under the same conditions. Nothing assumes the state at the
 * start. */
#include "transforms/transforms.h"

#include "passes/places.h"
#include "transforms/simplify/algebra.h"
#include "transforms/simplify/collapse.h"
#include "transforms/simplify/conditions.h"
#include "transforms/simplify/sums.h"
#include "transforms/simplify/wires.h"

/* A second sweep rarely finds anything, and a bound keeps the pass linear. */
enum { MAX_SWEEPS = 4 };

typedef struct simplifier {
  qv_ops *ops;
  qv_phases phases;
  qv_angles angles;
  qv_sums sums;
  qv_wires wires;
  qv_conditions conditions;
  MlirOperation first_measurement;
  qv_map collapses; /* as they were before any gate went */
  bool may_find_more;
  bool has_ended_run;  /* one that was not empty */
  bool has_late_value; /* one that may have to stay behind a gate or an event */
  bool knows_values;   /* `angles` holds them all, from the sweep before */
} simplifier;

static void take_gate(simplifier *self, MlirOperation op, qv_gate_kind kind);

static qv_node *node_at(const simplifier *self, uint32_t node) {
  return &self->wires.nodes.items[node];
}

static const qv_pin *pin_at(const simplifier *self, uint32_t pin) {
  return &self->wires.pins.items[pin];
}

/* Gates of one family on the same pins add their angles. */
static qv_gate_kind family_of(const simplifier *self, const qv_node *node) {
  return self->phases.is_phase[node->kind] ? QV_GATE_P : node->kind;
}

static qv_term term_of(const simplifier *self, const qv_circuit_gate *gate) {
  if (gate->operand_count) return qv_angles_term(&self->angles, gate->operands[0]);
  return (qv_term){self->phases.fixed_angle[gate->kind], {0}};
}

/* Needs no look at the ops, which a gate would else repeat for each one that it passes. */
static bool may_be_inverse(const qv_node *a, const qv_node *b) {
  return qv_same(a->term.base, b->term.base) &&
         (!a->term.base.ptr || a->kind == QV_GATE_MATRIX || a->term.scale == -b->term.scale);
}

static MlirValue build_angle(simplifier *self, const qv_node *node) {
  MlirLocation location = qv_location_of(node->op);
  if (node->merged) return qv_sums_build(&self->sums, node->sum, location);
  if (qv_operand_count(node->op)) return qv_operand(node->op, 0);
  return qv_angles_constant(&self->angles, self->phases.fixed_angle[node->kind], location);
}

/* G, inverse of G: nothing. */
static bool cancel(simplifier *self, uint32_t earlier, uint32_t later) {
  const qv_node *first = node_at(self, earlier);
  const qv_node *second = node_at(self, later);
  if (first->merged || !may_be_inverse(first, second) ||
      !qv_gates_are_inverse(&self->angles, first->op, first->kind, second->op, second->kind))
    return false;
  qv_wires_remove(&self->wires, later);
  qv_wires_remove(&self->wires, earlier);
  return true;
}

/* G(a), G(b): G(a + b), or nothing if that is the identity. */
static bool merge(simplifier *self, uint32_t earlier, uint32_t later) {
  qv_node *first = node_at(self, earlier);
  const qv_node *second = node_at(self, later);
  qv_gate_kind family = family_of(self, first);
  if (family != family_of(self, second) ||
      !(qv_gate_describe(family)->traits & QV_GATE_IS_ADDITIVE))
    return false;
  qv_term added = second->term;
  if (qv_stages_of(&self->angles.stages, added.base) > first->stage) return false;
  if (first->sum == QV_NONE) first->sum = qv_sums_start(&self->sums, first->term);
  if (!qv_sums_add(&self->sums, first->sum, added)) return false;
  first->merged = true;
  /* A run reports a non-finite angle at the gate's place, which must be where that angle is. */
  if (added.base.ptr && qv_angles_may_fail(&self->angles, added.base))
    mlirOperationSetLocation(first->op, qv_location_of(second->op));
  qv_wires_remove(&self->wires, later);

  double angle = 0;
  if (qv_sums_match_constant(&self->sums, first->sum, &angle) &&
      qv_rotation_is_identity(family, angle, self->sums.sums.items[first->sum].largest_constant))
    qv_wires_remove(&self->wires, earlier);
  return true;
}

static bool cancel_or_merge(void *self, uint32_t earlier, uint32_t later) {
  return cancel(self, earlier, later) || merge(self, earlier, later);
}

typedef struct parity_rotation {
  uint32_t opening, rotation, closing; /* nodes */
  uint32_t qubits[2];                  /* the control, the target */
  bool negated;
} parity_rotation;

static bool is_lone_z_rotation(const simplifier *self, const qv_pin *pin) {
  if (pin->node == QV_NONE || pin->role == QV_ROLE_NEGATED_CONTROL) return false;
  const qv_node *node = node_at(self, pin->node);
  return node->pin_count == 1 && (node->kind == QV_GATE_RZ || self->phases.is_phase[node->kind]);
}

static bool match_parity_rotation(const simplifier *self, uint32_t closing, parity_rotation *out) {
  const qv_node *cx = node_at(self, closing);
  if (cx->kind != QV_GATE_X || cx->pin_count != 2) return false;
  uint32_t control_index = pin_at(self, cx->first_pin)->role >= QV_ROLE_CONTROL ? 0 : 1;
  const qv_pin *control = pin_at(self, cx->first_pin + control_index);
  const qv_pin *target = pin_at(self, cx->first_pin + 1 - control_index);
  const qv_pin *middle = pin_at(self, target->previous);
  if (!is_lone_z_rotation(self, middle) || node_at(self, middle->node)->scope != cx->scope)
    return false;
  uint32_t opening = pin_at(self, middle->previous)->node;
  *out = (parity_rotation){opening,
                           middle->node,
                           closing,
                           {control->qubit, target->qubit},
                           control->role == QV_ROLE_NEGATED_CONTROL};
  return opening != QV_NONE && node_at(self, opening)->kind == QV_GATE_X &&
         qv_wires_alike(&self->wires, opening, closing) &&
         qv_wires_pin_reaches(&self->wires, cx->first_pin + control_index,
                              node_at(self, opening)->first_pin + control_index);
}

static void take_new_rotation(simplifier *self, qv_cursor cursor, qv_gate_kind kind,
                              const uint32_t *targets, MlirValue angle, MlirLocation location) {
  qv_circuit_gate gate = {.kind = kind,
                          .targets = targets,
                          .target_count = qv_gate_describe(kind)->target_count,
                          .operands = &angle,
                          .operand_count = 1};
  take_gate(self, qv_ops_build_gate(self->ops, cursor, &gate, location), kind);
}

/* CX, RZ(a) on its target, CX: RZZ(a). P(a) is RZ(a) with a global phase of a / 2. */
static void rewrite_parity_rotation(simplifier *self, const parity_rotation *match) {
  const qv_node *rotation = node_at(self, match->rotation);
  bool has_phase = self->phases.is_phase[rotation->kind];
  MlirLocation location = qv_location_of(rotation->op);
  MlirValue angle = build_angle(self, rotation);
  qv_cursor cursor =
      qv_cursor_before(mlirOperationGetNextInBlock(node_at(self, match->closing)->op));
  qv_wires_remove(&self->wires, match->closing);
  qv_wires_remove(&self->wires, match->rotation);
  qv_wires_remove(&self->wires, match->opening);
  take_new_rotation(self, cursor, QV_GATE_RZZ, match->qubits,
                    qv_angles_scale(&self->angles, match->negated ? -1 : 1, angle, location),
                    location);
  if (has_phase)
    take_new_rotation(self, cursor, QV_GATE_GPHASE, NULL,
                      qv_angles_scale(&self->angles, 0.5, angle, location), location);
}

static void take_gate(simplifier *self, MlirOperation op, qv_gate_kind kind) {
  qv_circuit_gate gate = qv_ops_read_gate(self->ops, op, kind);
  uint32_t node = qv_wires_append(&self->wires, op, &gate, self->phases.is_phase[kind]);
  node_at(self, node)->scope = self->conditions.scope;
  node_at(self, node)->stage = self->angles.stages.current;
  node_at(self, node)->term = term_of(self, &gate);
  parity_rotation match;
  if (!node_at(self, node)->term.base.ptr && qv_gate_is_identity(&self->angles, &gate))
    qv_wires_remove(&self->wires, node);
  else if (match_parity_rotation(self, node, &match))
    rewrite_parity_rotation(self, &match);
  else
    qv_wires_meet(&self->wires, node, cancel_or_merge, self);
}

static void build_merged_gate(simplifier *self, const qv_node *node) {
  qv_circuit_gate gate = qv_ops_read_gate(self->ops, node->op, node->kind);
  double constant = 0;
  if (self->phases.is_phase[node->kind] && gate.target_count)
    gate.kind = qv_sums_match_constant(&self->sums, node->sum, &constant)
                    ? qv_phases_name(&self->phases, constant)
                    : QV_GATE_P;
  gate.operand_count = qv_gate_describe(gate.kind)->operand_count;
  MlirValue angle = gate.operand_count ? build_angle(self, node) : (MlirValue){0};
  gate.operands = &angle;
  qv_ops_build_gate(self->ops, qv_cursor_before(mlirOperationGetNextInBlock(node->op)), &gate,
                    qv_location_of(node->op));
}

static bool are_kin(void *user, uint32_t earlier, uint32_t later) {
  const simplifier *self = user;
  const qv_node *first = node_at(self, earlier), *second = node_at(self, later);
  return family_of(self, first) == family_of(self, second) ||
         qv_gate_describe(first->kind)->inverse == second->kind;
}

/* Whether a rule may now hold for a gate that was taken while a removed one stood before it. */
static bool has_new_meeting(simplifier *self) {
  for (size_t i = 0; i < self->wires.behind_gaps.count; i++) {
    uint32_t node = self->wires.behind_gaps.items[i];
    parity_rotation match;
    if (!node_at(self, node)->removed && (match_parity_rotation(self, node, &match) ||
                                          qv_wires_meet(&self->wires, node, are_kin, self)))
      return true;
  }
  return false;
}

/* Old ops go only now, since new arithmetic is placed by the first of each stage. */
static void end_run(simplifier *self) {
  const qv_node *nodes = self->wires.nodes.items;
  for (size_t i = 0; i < self->wires.nodes.count; i++)
    if (nodes[i].merged && !nodes[i].removed) build_merged_gate(self, &nodes[i]);
  for (size_t i = 0; i < self->wires.nodes.count; i++)
    if (nodes[i].merged || nodes[i].removed) mlirOperationDestroy(nodes[i].op);
  self->may_find_more |= has_new_meeting(self);
  if (self->angles.stages.starts.count) {
    self->has_late_value |= self->has_ended_run || self->angles.stages.current;
    self->has_ended_run = true;
  }
  qv_wires_clear(&self->wires);
  qv_sums_clear(&self->sums);
  qv_stages_end_run(&self->angles.stages);
}

static void take_event(simplifier *self, MlirOperation op, qv_op_class op_class) {
  if (op_class == QV_OP_MEASURE && !self->first_measurement.ptr) {
    self->first_measurement = op;
    self->collapses = qv_find_collapses(self->ops, op);
  }
  if (op_class == QV_OP_MEASURE || op_class == QV_OP_OUTCOME || op_class == QV_OP_RESET)
    qv_wires_fence(&self->wires, qv_number(op, "qubit"), op_class == QV_OP_RESET ? '-' : 'z');
  if (op_class == QV_OP_BEGIN_IF) qv_conditions_begin(&self->conditions, op);
  if (op_class == QV_OP_END_IF) qv_conditions_end(&self->conditions);
}

static void take_op(simplifier *self, MlirOperation op) {
  qv_op_kind kind = qv_ops_classify(self->ops, op);
  qv_stages *stages = &self->angles.stages;
  stages->at_hand = op;
  switch (kind.op_class) {
  case QV_OP_GATE:
    qv_stages_pass(stages);
    take_gate(self, op, kind.gate);
    break;
  case QV_OP_INPUT:
  case QV_OP_ELEMENT:
  case QV_OP_CONSTANT:
  case QV_OP_ARITHMETIC:
    if (self->knows_values) break;
    self->has_late_value |= self->has_ended_run;
    qv_stages_hoist(stages, op);
    if (kind.op_class == QV_OP_CONSTANT || kind.op_class == QV_OP_ARITHMETIC)
      qv_angles_adopt(&self->angles, op);
    break;
  case QV_OP_QUBITS:
  case QV_OP_PHYSICAL_QUBIT:
  case QV_OP_BITS:
    break;
  default:
    if (qv_is_event_class(kind.op_class)) {
      qv_stages_pass(stages);
      take_event(self, op, kind.op_class);
    } else {
      end_run(self);
    }
  }
}

static void sweep(simplifier *self, MlirBlock block) {
  self->may_find_more = self->has_ended_run = self->has_late_value = false;
  self->conditions = (qv_conditions){0};
  /* The terminator ends the last run. */
  for (MlirOperation op = mlirBlockGetFirstOperation(block), next; op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    take_op(self, op);
  }
  qv_conditions_finish(&self->conditions, &self->angles);
  qv_angles_erase_unused(&self->angles);
  /* Values that stand before all gates can serve any gate, so the next sweep keeps their tables. */
  self->knows_values = !self->has_late_value;
  if (!self->knows_values) qv_angles_clear(&self->angles);
}

static void simplify_block(qv_ops *ops, MlirBlock block) {
  simplifier self = {
      .ops = ops, .phases = qv_phases_find(), .angles.ops = ops, .may_find_more = true};
  self.sums.angles = &self.angles;
  for (int i = 0; self.may_find_more && i < MAX_SWEEPS; i++) sweep(&self, block);
  qv_angles_clear(&self.angles);
  qv_keep_collapses(ops, self.first_measurement, &self.collapses);
  qv_map_clear(&self.collapses);
}

bool qv_simplify_run(MlirOperation module) {
  qv_ops *ops = qv_ops_create(mlirOperationGetContext(module));
  QV_EACH_OP(function, qv_body(module)) {
    if (qv_is_circuit(function)) simplify_block(ops, qv_body(function));
  }
  qv_ops_destroy(ops);
  return true;
}
