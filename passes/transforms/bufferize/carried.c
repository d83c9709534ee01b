/* Takes memrefs out of the values that loops and branches carry. Each gets one buffer, its home,
 * which every edge copies to; coalescing then removes the copies that are not needed. So ownership
 * is static, and nothing is decided by flags or by comparing addresses at run time. */
#include "transforms/bufferize/steps.h"

/* An op's operands from `first` on flow into a list of carried values. */
typedef struct edge {
  MlirOperation op;
  size_t first;
} edge;

/* Values that are one list: a block's arguments from `first_argument` on, the results, or both. */
typedef struct junction {
  MlirOperation op;
  MlirBlock block;
  intptr_t first_argument;
  bool has_results;
  QV_ARRAY(edge) edges;
  size_t count;
  MlirValue *homes; /* null for a value that stays carried */
} junction;

static MlirValue argument_of(const junction *at, size_t i) {
  return mlirBlockGetArgument(at->block, at->first_argument + (intptr_t)i);
}
static MlirValue value_of(const junction *at, size_t i) {
  return at->block.ptr ? argument_of(at, i) : qv_nth_result(at->op, i);
}
static MlirValue incoming(edge from, size_t i) { return qv_operand(from.op, from.first + i); }
static bool is_ranked(MlirValue value) { return mlirTypeIsAMemRef(mlirValueGetType(value)); }

static void add_terminator(junction *at, intptr_t region, size_t first) {
  QV_PUSH(at->edges, (edge){qv_last_op(qv_nth_body(at->op, region)), first});
}

/* Returns how many the op has: scf.while has one before its condition, and one after. */
static size_t find_junctions(MlirOperation op, junction out[2]) {
  out[0] = out[1] = (junction){.op = op, .has_results = true, .count = qv_count_results(op)};
  if (qv_op_is(op, "scf.while")) {
    out[0] = (junction){.op = op, .block = qv_body(op), .count = qv_operand_count(op)};
    QV_PUSH(out[0].edges, (edge){op, 0});
    add_terminator(&out[0], 1, 0);
    out[1].block = qv_nth_body(op, 1);
    add_terminator(&out[1], 0, 1);
    return 2;
  }
  if (!qv_count_results(op)) return 0;
  if (qv_op_is(op, "scf.for")) {
    out[0].block = qv_body(op);
    out[0].first_argument = 1;
    QV_PUSH(out[0].edges, (edge){op, 3});
  } else if (!qv_is_branch(op)) {
    return 0;
  }
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++) add_terminator(&out[0], i, 0);
  return 1;
}

/* The value of an scf.while's other junction that is at the same position and of the same type. */
static MlirValue twin_of(const junction *other, size_t i, MlirValue value) {
  if (!other || i >= other->count || !is_ranked(value_of(other, i))) return (MlirValue){0};
  return qv_same_shape(value_of(other, i), value) ? value_of(other, i) : (MlirValue){0};
}

/* A buffer from before the op whose extents the value always has, by induction over the edges. */
static MlirValue find_shape(const junction *at, const junction *other, size_t i) {
  MlirValue value = value_of(at, i);
  MlirValue twin = twin_of(other, i, value);
  const junction *both[] = {at, twin.ptr ? other : NULL};
  MlirValue shape = {0};
  for (size_t j = 0; j < 2 && both[j]; j++)
    for (size_t e = 0; e < both[j]->edges.count && !shape.ptr; e++) {
      MlirValue source = qv_strip_casts(incoming(both[j]->edges.items[e], i));
      if (!qv_is_inside(source, at->op)) shape = source;
    }
  for (size_t j = 0; j < 2 && both[j] && shape.ptr; j++)
    for (size_t e = 0; e < both[j]->edges.count; e++) {
      MlirValue source = incoming(both[j]->edges.items[e], i);
      if (!qv_same_extents(source, shape) && !qv_same_extents(source, value) &&
          !(twin.ptr && qv_same_extents(source, twin)))
        return (MlirValue){0};
    }
  return shape;
}

/* The one buffer from before the op that the value always is; else null. */
static MlirValue find_invariant(const junction *at, size_t i) {
  MlirValue invariant = {0};
  for (size_t e = 0; e < at->edges.count; e++) {
    MlirValue source = qv_strip_casts(incoming(at->edges.items[e], i));
    if (qv_same(source, value_of(at, i))) continue;
    if (qv_is_inside(source, at->op) || (invariant.ptr && !qv_same(source, invariant)))
      return (MlirValue){0};
    invariant = source;
  }
  return invariant;
}

static void choose_homes(junction *at, const junction *other) {
  qv_builder builder = qv_builder_before(at->op);
  at->homes = qv_allocate(at->count + 1, sizeof *at->homes);
  for (size_t i = 0; i < at->count; i++) {
    MlirValue value = value_of(at, i);
    if (!is_ranked(value)) continue;
    at->homes[i] = find_invariant(at, i);
    if (at->homes[i].ptr) continue;
    MlirValue shape =
        mlirShapedTypeHasStaticShape(mlirValueGetType(value)) ? value : find_shape(at, other, i);
    if (shape.ptr) at->homes[i] = qv_emit_alloc_like(builder, shape);
  }
}

static void redirect(qv_builder builder, MlirValue value, MlirValue home) {
  MlirType type = mlirValueGetType(value);
  if (qv_can_retype(value, mlirValueGetType(home)) && qv_same_shape(value, home))
    qv_retype(value, home);
  else
    mlirValueReplaceAllUsesOfWith(value, qv_emit_cast(builder, home, type));
}

/* A value that stays carried is always a fresh buffer, and so row-major. */
static void make_row_major(qv_builder builder, MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (qv_is_identity(type)) return;
  mlirValueSetType(value, qv_identity_type(type));
  qv_interpose(value, qv_emit_cast(builder, value, type));
}

static void redirect_all(const junction *at) {
  for (size_t i = 0; i < at->count; i++) {
    if (!is_ranked(value_of(at, i))) continue;
    for (int is_result = !at->block.ptr; is_result <= at->has_results; is_result++) {
      MlirValue value = is_result ? qv_nth_result(at->op, i) : argument_of(at, i);
      qv_builder builder = qv_builder_before(is_result ? mlirOperationGetNextInBlock(at->op)
                                                       : mlirBlockGetFirstOperation(at->block));
      if (at->homes[i].ptr)
        redirect(builder, value, at->homes[i]);
      else
        make_row_major(builder, value);
    }
  }
}

/* All values are read before any home is written, since an edge may swap them. */
static void copy_along(const junction *at, edge from) {
  qv_builder builder = qv_builder_before(from.op);
  MlirValue *staged = qv_allocate(at->count + 1, sizeof *staged);
  qv_value_list operands = {0};
  for (size_t i = 0; i < from.first; i++) QV_PUSH(operands, qv_operand(from.op, i));
  for (size_t i = 0; i < at->count; i++) {
    MlirValue source = incoming(from, i);
    if (!at->homes[i].ptr) {
      MlirType type = mlirValueGetType(value_of(at, i));
      if (is_ranked(source))
        source = qv_emit_cast(builder, qv_emit_fresh_copy(builder, source), type);
      QV_PUSH(operands, source);
    } else if (!qv_same(qv_strip_casts(source), at->homes[i])) {
      bool is_safe = !at->block.ptr || mlirOperationEqual(from.op, at->op) ||
                     qv_is_inside(qv_root_of(source), at->op);
      staged[i] = is_safe ? source : qv_emit_fresh_copy(builder, source);
    }
  }
  for (size_t i = 0; i < at->count; i++)
    if (staged[i].ptr) qv_emit_copy(builder, staged[i], at->homes[i]);
  mlirOperationSetOperands(from.op, (intptr_t)operands.count, operands.items);
  free(operands.items);
  free(staged);
}

static void drop_results(const junction *at) {
  QV_ARRAY(MlirType) types = {0};
  qv_value_list operands = {0};
  for (size_t i = 0; i < at->count; i++)
    if (!at->homes[i].ptr) QV_PUSH(types, mlirValueGetType(qv_nth_result(at->op, i)));
  for (size_t i = 0; i < qv_operand_count(at->op); i++) QV_PUSH(operands, qv_operand(at->op, i));
  MlirOperation rebuilt =
      qv_rebuild(at->op, operands.count, operands.items, types.count, types.items);
  for (size_t i = 0, kept = 0; i < at->count; i++)
    if (!at->homes[i].ptr)
      mlirValueReplaceAllUsesOfWith(qv_nth_result(at->op, i), qv_nth_result(rebuilt, kept++));
  mlirOperationDestroy(at->op);
  free(operands.items);
  free(types.items);
}

static void settle(MlirOperation op) {
  junction junctions[2];
  size_t count = find_junctions(op, junctions);
  for (size_t j = 0; j < count; j++)
    choose_homes(&junctions[j], count == 2 ? &junctions[1 - j] : NULL);
  for (size_t j = 0; j < count; j++) redirect_all(&junctions[j]);
  for (junction *at = junctions; at < junctions + count; at++) {
    for (size_t e = 0; e < at->edges.count; e++) copy_along(at, at->edges.items[e]);
    for (size_t i = at->count; at->block.ptr && i--;)
      if (at->homes[i].ptr) mlirBlockEraseArgument(at->block, (unsigned)(at->first_argument + i));
    if (at->has_results) drop_results(at);
    free(at->homes);
    free(at->edges.items);
  }
}

/* A choice between buffers is a branch like any other. */
static MlirOperation select_to_branch(MlirOperation select) {
  qv_builder outer = qv_builder_before(select);
  qv_builder builder = outer;
  MlirValue chosen = qv_operand(select, 2);
  qv_open_if(&builder, qv_operand(select, 0), 1, &chosen);
  chosen = qv_operand(select, 1);
  qv_close(&builder, outer, 1, &chosen);
  qv_replace_op(select, qv_definition(chosen));
  return qv_definition(chosen);
}

void qv_settle_carried(MlirOperation function) {
  qv_op_list ops = qv_collect_ops(function, NULL);
  /* Settling replaces views, so the list may not hold on to them. */
  size_t count = 0;
  for (size_t i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (qv_op_is(op, "arith.select") && is_ranked(qv_result(op))) op = select_to_branch(op);
    if (qv_is_loop(op) || qv_is_branch(op)) ops.items[count++] = op;
  }
  for (size_t i = 0; i < count; i++) settle(ops.items[i]);
  free(ops.items);
}
