/* Which values depend on the variables. */
#include "transforms/differentiate/reverse.h"

bool qv_is_varied(const qv_reverser *self, MlirValue value) {
  return qv_map_get(&self->is_varied, qv_key_pointer(value.ptr)) == 1;
}

void qv_set_varied(qv_reverser *self, MlirValue value, bool is_varied) {
  is_varied = is_varied && mlirTypeIsAFloat(qv_part_type(qv_element_type(value)));
  self->varied_count += is_varied && !qv_is_varied(self, value);
  qv_map_set(&self->is_varied, qv_key_pointer(value.ptr), is_varied);
}

static void spread(qv_reverser *self, MlirValue from, MlirValue to) {
  if (qv_is_varied(self, from)) qv_set_varied(self, to, true);
}

typedef struct search {
  const qv_reverser *reverser;
  MlirOperation root;
  qv_value_list found;
  qv_map is_found;
} search;

static MlirWalkResult find_captures(MlirOperation op, void *user) {
  search *self = user;
  for (size_t i = 0; op.ptr != self->root.ptr && i < qv_operand_count(op); i++) {
    MlirValue value = qv_operand(op, i);
    if (!qv_is_varied(self->reverser, value) || qv_is_inside(value, self->root) ||
        qv_map_get(&self->is_found, qv_key_pointer(value.ptr)) != QV_NONE)
      continue;
    qv_map_set(&self->is_found, qv_key_pointer(value.ptr), 0);
    QV_PUSH(self->found, value);
  }
  return MlirWalkResultAdvance;
}

qv_value_list qv_varied_captures(const qv_reverser *self, MlirOperation op) {
  search captures = {.reverser = self, .root = op};
  mlirOperationWalk(op, find_captures, &captures, MlirWalkPreOrder);
  qv_map_clear(&captures.is_found);
  return captures.found;
}

static bool uses_varied(const qv_reverser *self, MlirOperation op) {
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (qv_is_varied(self, qv_operand(op, i))) return true;
  if (!mlirOperationGetNumRegions(op)) return false;
  qv_value_list captures = qv_varied_captures(self, op);
  free(captures.items);
  return captures.count;
}

static bool mark_op(qv_reverser *self, MlirOperation op);

static bool mark_block(qv_reverser *self, MlirBlock block) {
  QV_EACH_OP(op, block) {
    if (mlirOperationGetNextInBlock(op).ptr && !mark_op(self, op)) return false;
  }
  return true;
}

static bool mark_for(qv_reverser *self, MlirOperation loop) {
  size_t count = 0;
  do {
    count = self->varied_count;
    for (size_t k = 0; k < qv_count_results(loop); k++)
      spread(self, qv_carried_initial(loop, k), qv_carried_argument(loop, k));
    if (!mark_block(self, qv_body(loop))) return false;
    for (size_t k = 0; k < qv_count_results(loop); k++) {
      spread(self, qv_carried_yield(loop, k), qv_carried_argument(loop, k));
      spread(self, qv_carried_argument(loop, k), qv_nth_result(loop, k));
    }
  } while (count != self->varied_count);
  return true;
}

static bool mark_if(qv_reverser *self, MlirOperation branch) {
  for (intptr_t arm = 0; arm < 2 && qv_nth_body(branch, arm).ptr; arm++) {
    if (!mark_block(self, qv_nth_body(branch, arm))) return false;
    for (size_t k = 0; k < qv_count_results(branch); k++)
      spread(self, qv_operand(qv_last_op(qv_nth_body(branch, arm)), k), qv_nth_result(branch, k));
  }
  return true;
}

/* What goes on a tape or into memory comes back where no use shows it. */
static bool check_effects(qv_reverser *self, MlirOperation op) {
  if (!qv_has_effect(self->callees, op)) return true;
  qv_op_list inner = qv_collect_ops(op, NULL);
  bool has_tape = false;
  for (size_t i = 0; i < inner.count; i++) has_tape |= qv_op_has_prefix(inner.items[i], "qv.tape_");
  free(inner.items);
  return has_tape ? qv_fail(op, "cannot differentiate a circuit whose wires or loop bounds only "
                                "the run decides; make them constants, or use method=\"fd\"")
                  : qv_fail_to_reverse(op);
}

static bool mark_op(qv_reverser *self, MlirOperation op) {
  if (qv_op_is(op, "scf.for")) return mark_for(self, op);
  if (qv_op_is(op, "scf.if")) return mark_if(self, op);
  if (!uses_varied(self, op)) return true;
  for (size_t r = 0; r < qv_count_results(op); r++) qv_set_varied(self, qv_nth_result(op, r), true);
  return qv_op_is(op, "qv.variable") || check_effects(self, op);
}

static void forget(qv_reverser *self, MlirValue value) {
  qv_set_varied(self, value, false);
  qv_set_adjoint(self, value, (MlirValue){0});
}

/* A new value may have the address of one that was erased. */
static MlirWalkResult forget_values(MlirOperation op, void *self) {
  for (size_t r = 0; r < qv_count_results(op); r++) forget(self, qv_nth_result(op, r));
  for (intptr_t region = 0; region < mlirOperationGetNumRegions(op); region++) {
    MlirBlock block = qv_nth_body(op, region);
    for (intptr_t i = 0; block.ptr && i < mlirBlockGetNumArguments(block); i++)
      forget(self, mlirBlockGetArgument(block, i));
  }
  return MlirWalkResultAdvance;
}

bool qv_mark_varied(qv_reverser *self, const qv_op_list *ops) {
  for (size_t i = 0; i < ops->count; i++) {
    mlirOperationWalk(ops->items[i], forget_values, self, MlirWalkPreOrder);
    if (!mark_op(self, ops->items[i])) return false;
  }
  return true;
}
