/* From the function's last loop over rows, that axis is followed through every op that makes or
 * uses a tensor with it. Each must treat all rows alike and apart, so with any number of them, a
 * row's results are the same function of its inputs as in the trace. Nothing changes until that is
 * proved.
 */
#include "passes/any_rows.h"

#include "passes/lower.h"
#include "passes/verify.h"
#include "support/effects.h"
#include "support/graph.h"
#include "support/map.h"
#include "support/types.h"
#include "transforms/stablehlo/tensors.h"
#include "transforms/transforms.h"

#include "mlir-c/AffineExpr.h"
#include "mlir-c/Dialect/Linalg.h"

enum { LOOP_START, LOOP_END, LOOP_STEP, LOOP_CARRIED };

/* A use of an empty or a filled tensor. That may also serve ops that have nothing to do with rows,
 * so the use gets one of its own. */
typedef struct blank {
  MlirOperation user;
  size_t operand;
  int64_t axis;
} blank;

typedef struct tracer {
  MlirBlock body;
  int64_t rows;
  qv_map axes; /* the rows' axis of each tensor reached; for an op, which of its loops is theirs */
  qv_value_list tensors;
  qv_op_list loops;
  QV_ARRAY(blank) blanks;
} tracer;

static bool refuse(MlirOperation op) {
  return qv_fail(op,
                 "for any number of rows, each row must be treated alike and on its own, and this "
                 "'%s' may not do so; move it into the mapped function, or out of the program",
                 qv_op_name(op));
}

static uint32_t axis_of(const tracer *self, const void *handle) {
  return qv_map_get(&self->axes, qv_key_pointer(handle));
}

static bool has_rows(const tracer *self, MlirValue tensor, int64_t axis) {
  return axis >= 0 && axis < qv_rank(tensor) && qv_rank(tensor) <= QV_MAX_RANK &&
         mlirShapedTypeHasStaticShape(mlirValueGetType(tensor)) &&
         qv_extent(tensor, axis) == self->rows;
}

static bool reach(tracer *self, MlirOperation op, MlirValue tensor, int64_t axis) {
  if (!has_rows(self, tensor, axis) || !mlirBlockEqual(qv_block_of(tensor), self->body))
    return refuse(op);
  if (axis_of(self, tensor.ptr) != QV_NONE) return axis_of(self, tensor.ptr) == axis || refuse(op);
  qv_map_set(&self->axes, qv_key_pointer(tensor.ptr), (uint32_t)axis);
  QV_PUSH(self->tensors, tensor);
  return true;
}

static bool reach_operand(tracer *self, MlirOperation op, size_t operand, int64_t axis) {
  MlirValue tensor = qv_operand(op, operand);
  MlirOperation maker = qv_definition(tensor);
  bool is_filled = qv_op_is(maker, "linalg.fill") &&
                   mlirTypeEqual(mlirValueGetType(qv_operand(maker, 0)), qv_element_type(tensor));
  if (!has_rows(self, tensor, axis) || !(is_filled || qv_op_is(maker, "tensor.empty")))
    return reach(self, op, tensor, axis);
  QV_PUSH(self->blanks, (blank){op, operand, axis});
  return true;
}

/* The one axis on which an op reads or writes just position `counter` of its operand `tensor`, and
 * uses the counter for nothing else; or -1. */
static int64_t axis_at(MlirOperation op, size_t tensor, MlirValue counter) {
  bool is_slice = qv_op_is(op, tensor ? "tensor.insert_slice" : "tensor.extract_slice");
  if (!is_slice && !qv_op_is(op, tensor ? "tensor.insert" : "tensor.extract")) return -1;
  size_t uses = 0;
  for (size_t i = 0; i < qv_operand_count(op); i++) uses += qv_same(qv_operand(op, i), counter);
  for (int64_t axis = 0; uses == 1 && axis < qv_rank(qv_operand(op, tensor)); axis++) {
    if (!is_slice && qv_same(qv_operand(op, tensor + 1 + (size_t)axis), counter)) return axis;
    if (!is_slice) continue;
    qv_window_axis window = qv_window_axis_of(op, axis);
    if (qv_same(window.offset.value, counter) && qv_index_is(window.size, 1)) return axis;
  }
  return -1;
}

static MlirValue counter_of(MlirOperation loop) { return mlirBlockGetArgument(qv_body(loop), 0); }

static MlirValue carried_in(MlirOperation loop, size_t index) {
  return mlirBlockGetArgument(qv_body(loop), (intptr_t)index + 1);
}

/* The axis along which each step writes its own row of a carried tensor, and reads none; or -1. */
static int64_t written_axis(MlirOperation loop, size_t index) {
  MlirValue next = qv_operand(qv_last_op(qv_body(loop)), index);
  MlirOperation write = qv_definition(next);
  if (!write.ptr || qv_operand_count(write) < 2 || !qv_only_use(next).ptr ||
      !qv_same(qv_operand(write, 1), carried_in(loop, index)) ||
      !qv_only_use(carried_in(loop, index)).ptr)
    return -1;
  return axis_at(write, 1, counter_of(loop));
}

/* The number of its steps, if it only fills in rows; or else 0. */
static int64_t count_mapped_rows(MlirOperation op) {
  int64_t rows;
  if (!qv_op_is(op, "scf.for") || !qv_count_results(op) ||
      !qv_index_is(qv_index_of(qv_operand(op, LOOP_START)), 0) ||
      !qv_index_is(qv_index_of(qv_operand(op, LOOP_STEP)), 1) ||
      !qv_match_index(qv_operand(op, LOOP_END), &rows))
    return 0;
  for (size_t i = 0; i < qv_count_results(op); i++)
    if (written_axis(op, i) < 0) return 0;
  return rows;
}

static bool is_carried_write(MlirOperation loop, MlirOperation op) {
  for (size_t i = 0; i < qv_count_results(loop); i++)
    if (mlirOperationEqual(op, qv_definition(qv_operand(qv_last_op(qv_body(loop)), i))))
      return true;
  return false;
}

static bool follow_loop(tracer *self, MlirOperation loop) {
  if (axis_of(self, loop.ptr) != QV_NONE) return true;
  if (count_mapped_rows(loop) != self->rows) return refuse(loop);
  qv_map_set(&self->axes, qv_key_pointer(loop.ptr), 0);
  QV_PUSH(self->loops, loop);
  for (size_t i = 0; i < qv_count_results(loop); i++)
    if (!reach_operand(self, loop, LOOP_CARRIED + i, written_axis(loop, i)) ||
        !reach(self, loop, qv_nth_result(loop, i), written_axis(loop, i)))
      return false;
  QV_EACH_USE(use, counter_of(loop)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (!is_carried_write(loop, user) &&
        !reach_operand(self, user, 0, axis_at(user, 0, counter_of(loop))))
      return false;
  }
  return true;
}

static MlirAffineMap map_of(MlirOperation linalg, size_t operand) {
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(linalg);
  return mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, (intptr_t)operand));
}

/* QV_NONE where the axis follows no one loop. */
static uint32_t loop_along(MlirAffineMap map, int64_t axis) {
  MlirAffineExpr along = mlirAffineMapGetResult(map, axis);
  return mlirAffineExprIsADim(along) ? (uint32_t)mlirAffineDimExprGetPosition(along) : QV_NONE;
}

static bool reads_its_position(MlirOperation linalg, uint32_t loop) {
  qv_op_list reads = qv_collect_ops(linalg, "linalg.index");
  bool found = false;
  for (size_t i = 0; i < reads.count; i++)
    found |= mlirIntegerAttrGetValueInt(qv_attribute(reads.items[i], "dim")) == loop;
  free(reads.items);
  return found;
}

static bool follow_linalg(tracer *self, MlirOperation op, size_t reached, int64_t reached_axis) {
  if (!mlirLinalgGetIndexingMapsAttribute(op).ptr) return refuse(op);
  uint32_t loop = loop_along(map_of(op, reached), reached_axis);
  if (loop == QV_NONE || reads_its_position(op, loop)) return refuse(op);
  if (axis_of(self, op.ptr) != QV_NONE) return axis_of(self, op.ptr) == loop || refuse(op);
  qv_map_set(&self->axes, qv_key_pointer(op.ptr), loop);
  size_t inputs = qv_operand_count(op) - qv_count_results(op);
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    MlirAffineMap map = map_of(op, i);
    int64_t found = -1;
    for (int64_t axis = 0; axis < mlirAffineMapGetNumResults(map); axis++) {
      if (!mlirAffineExprIsFunctionOfDim(mlirAffineMapGetResult(map, axis), loop)) continue;
      if (found >= 0 || loop_along(map, axis) != loop) return refuse(op);
      found = axis;
    }
    /* A result without the axis is a sum over the rows, and perhaps the start of a mean. */
    if (i >= inputs && !reach(self, op, qv_nth_result(op, i - inputs), found)) return false;
    if (found >= 0 && !reach_operand(self, op, i, found)) return false;
  }
  return true;
}

static bool follow_maker(tracer *self, MlirValue tensor, int64_t axis) {
  MlirOperation maker = qv_definition(tensor);
  if (!maker.ptr) return true;
  if (qv_op_is(maker, "scf.for")) return follow_loop(self, maker);
  if (!qv_op_has_prefix(maker, "linalg.")) return refuse(maker);
  size_t inputs = qv_operand_count(maker) - qv_count_results(maker);
  return follow_linalg(self, maker, inputs + (size_t)mlirOpResultGetResultNumber(tensor), axis);
}

static bool follow_use(tracer *self, MlirOpOperand use, int64_t axis) {
  MlirOperation user = mlirOpOperandGetOwner(use), outer = qv_ancestor_in(self->body, user);
  bool is_outer = mlirOperationEqual(user, outer);
  if (qv_op_is(user, "func.return")) return true;
  if (is_outer && qv_op_has_prefix(user, "linalg."))
    return follow_linalg(self, user, mlirOpOperandGetOperandNumber(use), axis);
  if (qv_op_is(outer, "scf.for") && (is_outer || axis_at(user, 0, counter_of(outer)) == axis))
    return follow_loop(self, outer);
  return refuse(user);
}

static bool follow_rows(tracer *self, MlirOperation entry) {
  MlirOperation last = {0};
  QV_EACH_OP(op, self->body) {
    if (count_mapped_rows(op) > 0) last = op;
  }
  if (!last.ptr)
    return qv_fail(entry, "this function has no loop over rows to give any number of them; export "
                          "a vmap, with an example of at least 2 rows");
  self->rows = count_mapped_rows(last);
  if (!follow_loop(self, last)) return false;
  for (size_t i = 0; i < self->tensors.count; i++) {
    MlirValue tensor = self->tensors.items[i];
    if (!follow_maker(self, tensor, axis_of(self, tensor.ptr))) return false;
    QV_EACH_USE(use, tensor) {
      if (!follow_use(self, use, axis_of(self, tensor.ptr))) return false;
    }
  }
  return true;
}

static qv_shape shape_with(qv_builder builder, MlirValue tensor, int64_t axis, MlirValue rows) {
  qv_shape shape = qv_shape_of(builder, tensor);
  shape.sizes[axis] = (qv_index){.value = rows};
  return shape;
}

static void remake_blank(blank use, MlirValue rows) {
  qv_builder builder = qv_builder_before(use.user);
  MlirValue old = qv_operand(use.user, use.operand);
  MlirOperation maker = qv_definition(old);
  qv_shape shape = shape_with(builder, old, use.axis, rows);
  /* Not in a loop that reads it. */
  builder.cursor = qv_cursor_before(maker);
  mlirOperationSetOperand(use.user, (intptr_t)use.operand,
                          qv_op_is(maker, "linalg.fill")
                              ? qv_emit_fill(builder, &shape, qv_operand(maker, 0))
                              : qv_emit_empty(builder, &shape, qv_element_type(old)));
  if (qv_is_unused(old)) qv_erase_with_producers(maker);
}

static void retype(const tracer *self, qv_builder builder, MlirValue tensor, MlirValue rows) {
  qv_shape shape = shape_with(builder, tensor, axis_of(self, tensor.ptr), rows);
  mlirValueSetType(tensor, qv_shape_type(&shape, qv_element_type(tensor)));
}

static bool rewrite(const tracer *self, MlirOperation entry) {
  MlirValue model = {0};
  for (intptr_t i = mlirBlockGetNumArguments(self->body); i--;)
    if (axis_of(self, mlirBlockGetArgument(self->body, i).ptr) != QV_NONE)
      model = mlirBlockGetArgument(self->body, i);
  if (!model.ptr) return qv_fail(entry, "no argument of this function has the rows of its loop");
  qv_builder builder = qv_builder_before(mlirBlockGetFirstOperation(self->body));
  /* For a type, any value makes an extent dynamic. */
  for (size_t i = 0; i < self->tensors.count; i++)
    retype(self, builder, self->tensors.items[i], model);
  MlirValue rows = qv_emit_extent(builder, model, axis_of(self, model.ptr)).value;
  for (size_t i = 0; i < self->blanks.count; i++) remake_blank(self->blanks.items[i], rows);
  for (size_t i = 0; i < self->loops.count; i++) {
    MlirOperation loop = self->loops.items[i];
    mlirOperationSetOperand(loop, LOOP_END, rows);
    for (size_t j = 0; j < qv_count_results(loop); j++) {
      MlirType type = mlirValueGetType(qv_nth_result(loop, j));
      mlirValueSetType(carried_in(loop, j), type);
      mlirValueSetType(qv_operand(qv_last_op(qv_body(loop)), j), type);
    }
  }
  qv_update_function_type(entry);
  return true;
}

static bool is_static(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return !mlirTypeIsAShaped(type) || mlirShapedTypeHasStaticShape(type);
}

static bool check_signature(MlirOperation entry) {
  MlirBlock body = qv_body(entry);
  if (mlirBlockGetNextInRegion(body).ptr) return refuse(qv_last_op(body));
  bool ok = true;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++)
    ok &= is_static(mlirBlockGetArgument(body, i));
  for (size_t i = 0; i < qv_operand_count(qv_last_op(body)); i++)
    ok &= is_static(qv_operand(qv_last_op(body), i));
  return ok || qv_fail(entry, "this function already has extents that each call chooses, so it "
                              "cannot be given any number of rows as well");
}

bool qv_allow_any_rows(MlirModule module, const char *entry_name) {
  MlirOperation root = mlirModuleGetOperation(module);
  if (!qv_scatter_run(root) || !qv_unpeel_run(root)) return false;
  MlirOperation entry = qv_find_entry(module, entry_name);
  if (!entry.ptr || !check_signature(entry)) return false;
  tracer self = {.body = qv_body(entry)};
  bool ok = follow_rows(&self, entry) && rewrite(&self, entry) && qv_verify(module);
  qv_map_clear(&self.axes);
  free(self.tensors.items);
  free(self.loops.items);
  free(self.blanks.items);
  return ok;
}
