/* Runs control flow at compile time. A loop whose bounds are known is unrolled. A branch whose
 * condition is not known runs all its arms, each under a guard, and selects among their results.
 * The recursion is as deep as regions nest, which the parser bounds. */
#include "stage/recording.h"

enum {
  /* Of a loop without gates. Integers may be wires, so they are worth more than angles. */
  MAX_REAL_TRIPS = 64,
  MAX_INTEGER_TRIPS = 1 << 16,
};

typedef QV_ARRAY(qv_node_id) node_list;

static void find_operands(const qv_trace *trace, qv_scope scope, MlirOperation op, size_t first,
                          node_list *out_nodes) {
  out_nodes->count = 0;
  for (size_t i = first, n = qv_operand_count(op); i < n; i++)
    QV_PUSH(*out_nodes, qv_trace_find(trace, scope, qv_operand(op, i)));
}

static MlirBlock block_of(MlirOperation op, intptr_t region) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

/* `values` are the block's last arguments, and become its terminator's operands. */
static bool run_block(qv_trace *trace, qv_scope scope, MlirBlock block, node_list *values) {
  if (!block.ptr) return true;
  intptr_t first = mlirBlockGetNumArguments(block) - (intptr_t)values->count;
  for (size_t i = 0; i < values->count; i++)
    qv_trace_bind(trace, scope, mlirBlockGetArgument(block, first + (intptr_t)i), values->items[i]);
  trace->steps_left -= 1 + (int64_t)values->count;
  MlirOperation op = mlirBlockGetFirstOperation(block);
  for (MlirOperation next; (next = mlirOperationGetNextInBlock(op)).ptr; op = next)
    if (!qv_unroll(trace, scope, op)) return false;
  find_operands(trace, scope, op, 0, values);
  return trace->steps_left > 0;
}

static bool run_for(qv_trace *trace, qv_scope scope, MlirOperation loop, node_list *values) {
  int64_t bounds[3];
  for (size_t i = 0; i < QV_COUNT_OF(bounds); i++) {
    qv_scalar bound = qv_trace_evaluate(trace, qv_trace_find(trace, scope, qv_operand(loop, i)), 0);
    if (bound.kind != QV_SCALAR_INTEGER) return false;
    if (bound.integer < 0 && qv_attribute(loop, "unsignedCmp").ptr) return false;
    bounds[i] = bound.integer;
  }
  if (bounds[2] <= 0) return false;
  uint64_t start = (uint64_t)bounds[0], step = (uint64_t)bounds[2];
  uint64_t trips = bounds[0] < bounds[1] ? (((uint64_t)bounds[1] - start - 1) / step) + 1 : 0;
  if (trips > (uint64_t)scope.max_trips) return false;
  /* A trip takes at least three steps, so there is no need to wait for them to run out. */
  if ((int64_t)trips > trace->steps_left / 3) {
    trace->steps_left = 0;
    return false;
  }
  MlirValue counter = mlirBlockGetArgument(qv_body(loop), 0);
  find_operands(trace, scope, loop, QV_COUNT_OF(bounds), values);
  for (uint64_t trip = 0; trip < trips; trip++) {
    int64_t count = (int64_t)(start + (trip * step));
    qv_trace_bind(trace, scope, counter,
                  qv_trace_add_integer(trace, scope, count, mlirValueGetType(counter)));
    if (!run_block(trace, scope, qv_body(loop), values)) return false;
  }
  return true;
}

static bool run_while(qv_trace *trace, qv_scope scope, MlirOperation loop, node_list *values) {
  find_operands(trace, scope, loop, 0, values);
  for (int64_t trip = 0; trip <= scope.max_trips; trip++) {
    if (!run_block(trace, scope, block_of(loop, 0), values) || !values->count) return false;
    qv_scalar goes_on = qv_trace_evaluate(trace, values->items[0], 0);
    if (goes_on.kind != QV_SCALAR_INTEGER) return false;
    memmove(values->items, values->items + 1, --values->count * sizeof *values->items);
    if (!goes_on.integer) return true;
    if (!run_block(trace, scope, block_of(loop, 1), values)) return false;
  }
  return false;
}

/* The scope in which, besides, `condition` has that value. */
static qv_scope narrow(qv_trace *trace, qv_scope scope, qv_node_id condition, bool value) {
  MlirType i1 = qv_node_at(trace, condition)->type;
  qv_node_id never = qv_trace_add_integer(trace, scope, 0, i1);
  if (!value)
    condition = qv_trace_add_select(trace, scope, condition, never,
                                    qv_trace_add_integer(trace, scope, 1, i1));
  if (scope.guard != QV_NONE)
    condition = qv_trace_add_select(trace, scope, scope.guard, condition, never);
  scope.guard = condition;
  return scope;
}

static bool run_guarded(qv_trace *trace, qv_scope scope, MlirBlock arm, node_list *values) {
  values->count = 0;
  if (!scope.recording) return run_block(trace, scope, arm, values);
  /* An adjoint that opens or closes in only one arm would make the order of gates unknown. */
  size_t outer = scope.recording->adjoint_floor;
  size_t floor = scope.recording->adjoint_floor = scope.recording->adjoints.count;
  bool ok = run_block(trace, scope, arm, values) && scope.recording->adjoints.count == floor;
  scope.recording->adjoint_floor = outer;
  return ok;
}

/* Runs `arm` where `condition` holds, and there puts its results in the place of `values`. */
static bool run_instead(qv_trace *trace, qv_scope scope, qv_node_id condition, MlirBlock arm,
                        node_list *values) {
  node_list taken = {0};
  bool ok = run_guarded(trace, narrow(trace, scope, condition, true), arm, &taken);
  for (size_t i = 0; ok && i < values->count && i < taken.count; i++)
    values->items[i] =
        qv_trace_add_select(trace, scope, condition, taken.items[i], values->items[i]);
  free(taken.items);
  return ok;
}

static bool run_if(qv_trace *trace, qv_scope scope, MlirOperation branch, node_list *values) {
  qv_node_id condition = qv_trace_find(trace, scope, qv_operand(branch, 0));
  qv_scalar known = qv_trace_evaluate(trace, condition, 0);
  if (known.kind == QV_SCALAR_INTEGER)
    return run_block(trace, scope, block_of(branch, !known.integer), values);
  /* At most one arm acts, so their order is free. */
  return run_guarded(trace, narrow(trace, scope, condition, false), block_of(branch, 1), values) &&
         run_instead(trace, scope, condition, block_of(branch, 0), values);
}

/* The default is the first region, and the cases follow. */
static bool run_switch(qv_trace *trace, qv_scope scope, MlirOperation branch, node_list *values) {
  MlirAttribute cases = qv_attribute(branch, "cases");
  intptr_t count = mlirDenseArrayGetNumElements(cases);
  qv_node_id selector = qv_trace_find(trace, scope, qv_operand(branch, 0));
  qv_scalar known = qv_trace_evaluate(trace, selector, 0);
  trace->steps_left -= count;
  if (known.kind == QV_SCALAR_INTEGER) {
    while (count && mlirDenseI64ArrayGetElement(cases, count - 1) != known.integer) count--;
    return run_block(trace, scope, block_of(branch, count), values);
  }
  qv_node is_case = {.kind = QV_NODE_EQUAL,
                     .guard = QV_NONE,
                     .type = mlirIntegerTypeGet(trace->ops->context, 1),
                     .anchor = scope.anchor};
  node_list conditions = {0};
  qv_scope otherwise = scope;
  for (intptr_t i = 0; i < count; i++) {
    qv_node_id label = qv_trace_add_integer(trace, scope, mlirDenseI64ArrayGetElement(cases, i),
                                            qv_node_at(trace, selector)->type);
    QV_PUSH(conditions, qv_trace_push(trace, is_case, 2, (qv_node_id[]){selector, label}));
    otherwise = narrow(trace, otherwise, conditions.items[i], false);
  }
  bool ok = run_guarded(trace, otherwise, block_of(branch, 0), values);
  for (size_t i = 0; ok && i < conditions.count; i++)
    ok = run_instead(trace, scope, conditions.items[i], block_of(branch, (intptr_t)i + 1), values);
  free(conditions.items);
  return ok;
}

static bool run_regions(qv_trace *trace, qv_scope scope, MlirOperation op, qv_opcode code) {
  node_list results = {0};
  bool ok = (code == QV_CODE_FOR && run_for(trace, scope, op, &results)) ||
            (code == QV_CODE_WHILE && run_while(trace, scope, op, &results)) ||
            (code == QV_CODE_IF && run_if(trace, scope, op, &results)) ||
            (code == QV_CODE_SWITCH && run_switch(trace, scope, op, &results));
  for (size_t i = 0; ok && i < results.count; i++)
    qv_trace_bind(trace, scope, mlirOperationGetResult(op, (intptr_t)i), results.items[i]);
  free(results.items);
  return ok;
}

/* Where a guard fails, a result is replaced by zeros, which takes a shape and a type of number. */
static bool can_guard(MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirType type = mlirValueGetType(mlirOperationGetResult(op, i));
    MlirType element = qv_type_element(type);
    if (qv_type_size(type) < 0 ||
        !(qv_integer_width(element) || mlirTypeIsAFloat(element) || mlirTypeIsAComplex(element)))
      return false;
  }
  return true;
}

bool qv_unroll(qv_trace *trace, qv_scope scope, MlirOperation op) {
  qv_op_facts facts = qv_trace_facts(trace, op);
  if (facts.code == QV_CODE_TAPE) return qv_record(scope.recording, scope, op);
  if (facts.has_tape_op) return run_regions(trace, scope, op, facts.code);
  if (facts.has_effect || (scope.guard != QV_NONE && facts.may_trap && !can_guard(op)))
    return false;
  qv_trace_add_op(trace, scope, op, facts);
  return true;
}

qv_node_id qv_unroll_result(qv_trace *trace, qv_node_id node) {
  qv_node found = *qv_node_at(trace, node);
  if (found.derived != QV_NONE) return found.derived == node ? QV_NONE : found.derived;
  qv_op_facts facts = qv_trace_facts(trace, found.op);
  /* Unrolling cannot be deferred, so what steers it is evaluated first. */
  size_t steering = facts.code == QV_CODE_FOR ? 3 : facts.code != QV_CODE_WHILE;
  for (size_t i = 0; i < steering; i++) qv_trace_element(trace, qv_node_operand(trace, node, i), 0);
  if (qv_is_deferring(trace)) return QV_NONE;

  bool is_integer = qv_integer_width(qv_type_element(found.type));
  qv_scope scope = {.id = trace->scope_count++,
                    .guard = found.guard,
                    .anchor = found.anchor,
                    .max_trips = is_integer ? MAX_INTEGER_TRIPS : MAX_REAL_TRIPS};
  size_t count = qv_operand_count(found.op);
  for (size_t i = 0; i < found.operand_count; i++)
    qv_trace_bind(trace, scope, i < count ? qv_operand(found.op, i) : facts.captures[i - count],
                  qv_node_operand(trace, node, i));
  int64_t sinking_left = trace->sinking_left;
  bool ok = run_regions(trace, scope, found.op, facts.code);
  /* These nodes are a cost of sinking, and must not pay for more of it. */
  if (!is_integer) trace->sinking_left = sinking_left - (trace->sinking_left - sinking_left) / 4;
  if (!ok) {
    qv_node_at(trace, node)->derived = node;
    return QV_NONE;
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(found.op); i++)
    qv_node_at(trace, node - found.result + (qv_node_id)i)->derived =
        qv_trace_find(trace, scope, mlirOperationGetResult(found.op, i));
  return qv_node_at(trace, node)->derived;
}
