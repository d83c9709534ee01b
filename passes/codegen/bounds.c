/* Checks at run time that indices, slices and extents fit their arrays. LLVM removes those that it
 * can prove, before it vectorises. */
#include "codegen/steps.h"

#include "mlir-c/AffineExpr.h"
#include "mlir-c/Dialect/Linalg.h"

/* There the host compares, so that a function without branches stays without. */
static bool runs_once(const qv_codegen *self, MlirOperation op) {
  return mlirBlockEqual(mlirOperationGetBlock(op), qv_body(self->entry));
}

static qv_site site_for(qv_codegen *self, qv_site_kind kind, const char *before, MlirOperation op,
                        const char *after) {
  char text[128];
  snprintf(text, sizeof text, "%s'%s'%s", before, qv_op_name(op), after);
  return (qv_site){.kind = kind, .text = qv_codegen_keep_text(self, text)};
}

static qv_index extent_of(MlirOperation op, MlirValue array, int64_t axis) {
  if (qv_extent(array, axis) >= 0) return (qv_index){.constant = qv_extent(array, axis)};
  return (qv_index){.value = qv_codegen_extent(qv_builder_before(op), array, axis)};
}

static void guard_equal(qv_codegen *self, MlirOperation op, qv_index a, qv_index b) {
  if (qv_index_equal(a, b)) return;
  qv_builder builder = qv_builder_before(op);
  qv_site site =
      site_for(self, QV_SITE_CHECK_EQUAL, "the arrays of ", op, " have extents that differ");
  MlirValue scalars[2];
  scalars[0] = qv_emit_index(builder, a);
  scalars[1] = qv_emit_index(builder, b);
  if (runs_once(self, op))
    qv_codegen_site(self, builder, site, 2, scalars, (MlirType){0});
  else
    qv_codegen_fail_if(self, builder, qv_emit_compare(builder, QV_NE, a, b), site, 2, scalars);
}

static void guard_loops(qv_codegen *self, MlirOperation op) {
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(op);
  struct {
    bool is_known;
    qv_index extent;
  } *loops = NULL;
  for (intptr_t i = 0; maps.ptr && i < mlirArrayAttrGetNumElements(maps); i++) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i));
    if (!loops) loops = qv_allocate((size_t)mlirAffineMapGetNumDims(map) + 1, sizeof *loops);
    for (intptr_t axis = 0; axis < mlirAffineMapGetNumResults(map); axis++) {
      MlirAffineExpr index = mlirAffineMapGetResult(map, axis);
      if (!mlirAffineExprIsADim(index)) continue;
      intptr_t loop = mlirAffineDimExprGetPosition(index);
      qv_index extent = extent_of(op, qv_operand(op, (size_t)i), axis);
      if (loops[loop].is_known) guard_equal(self, op, loops[loop].extent, extent);
      loops[loop].is_known = true;
      loops[loop].extent = extent;
    }
  }
  free(loops);
}

static void guard_cast(qv_codegen *self, MlirOperation op) {
  MlirValue result = qv_result(op);
  for (int64_t axis = 0; axis < mlirShapedTypeGetRank(mlirValueGetType(result)); axis++)
    if (qv_extent(result, axis) >= 0)
      guard_equal(self, op, extent_of(op, qv_operand(op, 0), axis), extent_of(op, result, axis));
}

/* False unless the index is a constant or a loop's counter, between 0 and a constant. */
static bool find_greatest(qv_index index, int64_t *out_greatest) {
  *out_greatest = index.constant;
  if (!index.value.ptr) return index.constant >= 0;
  MlirOperation loop = mlirBlockGetParentOperation(qv_block_of(index.value));
  int64_t start;
  if (!qv_op_is(loop, "scf.for") || !qv_same(index.value, mlirBlockGetArgument(qv_body(loop), 0)) ||
      !qv_match_index(qv_operand(loop, 0), &start) || start < 0 ||
      !qv_match_index(qv_operand(loop, 1), out_greatest) || *out_greatest <= 0)
    return false;
  --*out_greatest;
  return true;
}

static bool plainly_fits(qv_window_axis window, int64_t extent) {
  int64_t last;
  int64_t span;
  return !window.size.value.ptr && !window.stride.value.ptr && window.size.constant > 0 &&
         window.stride.constant > 0 && find_greatest(window.offset, &last) &&
         !__builtin_mul_overflow(window.size.constant - 1, window.stride.constant, &span) &&
         !__builtin_add_overflow(last, span, &last) && last < extent;
}

/* `scalars` are those of the site. */
static MlirValue emit_misfit(qv_builder builder, qv_window_axis window, const MlirValue *scalars) {
  qv_index extent = {.value = scalars[3]};
  MlirValue outside = qv_emit_compare(builder, QV_UGE, window.offset, extent);
  if (qv_index_is(window.size, 1)) return outside;
  MlirValue steps =
      qv_emit_index(builder, qv_emit_sum(builder, window.size, (qv_index){.constant = -1}));
  qv_index span = {.value = qv_emit_binary(builder, "arith.muli", steps, scalars[2])};
  MlirValue ends_outside =
      qv_emit_compare(builder, QV_UGE, qv_emit_sum(builder, window.offset, span), extent);
  outside = qv_emit_binary(builder, "arith.ori", outside, ends_outside);
  MlirValue is_negative = qv_emit_compare(builder, QV_SLT, window.size, (qv_index){0});
  outside = qv_emit_binary(builder, "arith.ori", outside, is_negative);
  return qv_emit_and(builder, outside, qv_emit_compare(builder, QV_NE, window.size, (qv_index){0}));
}

static void guard_window(qv_codegen *self, MlirOperation op, MlirValue array, int64_t axis,
                         qv_window_axis window) {
  if (plainly_fits(window, qv_extent(array, axis))) return;
  qv_builder builder = qv_builder_before(op);
  qv_site site = site_for(self, QV_SITE_CHECK_WINDOW, "", op, "");
  const qv_index indices[] = {window.offset, window.size, window.stride,
                              extent_of(op, array, axis)};
  MlirValue scalars[QV_COUNT_OF(indices)];
  for (size_t i = 0; i < QV_COUNT_OF(indices); i++) scalars[i] = qv_emit_index(builder, indices[i]);
  if (runs_once(self, op))
    qv_codegen_site(self, builder, site, QV_COUNT_OF(scalars), scalars, (MlirType){0});
  else
    qv_codegen_fail_if(self, builder, emit_misfit(builder, window, scalars), site,
                       QV_COUNT_OF(scalars), scalars);
}

static void guard_access(qv_codegen *self, MlirOperation op, size_t array) {
  const qv_index one = {.constant = 1};
  for (size_t i = array + 1; i < qv_operand_count(op); i++)
    guard_window(self, op, qv_operand(op, array), (int64_t)(i - array - 1),
                 (qv_window_axis){qv_index_of(qv_operand(op, i)), one, one});
}

/* A slice that is empty along one axis reaches nothing along the others, as when a loop of no steps
 * has become a batch. */
static qv_index size_if_any(MlirOperation op, int64_t axis, int64_t rank) {
  qv_builder builder = qv_builder_before(op);
  qv_index size = qv_window_axis_of(op, axis).size;
  for (int64_t other = 0; other < rank; other++) {
    qv_index count = qv_window_axis_of(op, other).size;
    if (other == axis || !count.value.ptr) continue;
    MlirValue choice[3] = {qv_emit_compare(builder, QV_EQ, count, (qv_index){0}), count.value};
    choice[2] = qv_emit_index(builder, size);
    size = (qv_index){
        .value = qv_emit(builder, "arith.select", mlirValueGetType(count.value), 3, choice)};
  }
  return size;
}

static void guard_subview(qv_codegen *self, MlirOperation op) {
  MlirValue array = qv_operand(op, 0);
  int64_t rank = mlirShapedTypeGetRank(mlirValueGetType(array));
  for (int64_t axis = 0; axis < rank; axis++) {
    qv_window_axis window = qv_window_axis_of(op, axis);
    if (plainly_fits(window, qv_extent(array, axis))) continue;
    /* Whole axes, the common case, need no choice, which only machine code could make. */
    if (!qv_index_is(window.offset, 0) || !window.size.value.ptr)
      window.size = size_if_any(op, axis, rank);
    guard_window(self, op, array, axis, window);
  }
}

void qv_codegen_guard_bounds(qv_codegen *self, MlirOperation op) {
  if (qv_op_is(op, "memref.load"))
    guard_access(self, op, 0);
  else if (qv_op_is(op, "memref.store"))
    guard_access(self, op, 1);
  else if (qv_op_is(op, "memref.subview"))
    guard_subview(self, op);
  else if (qv_op_is(op, "memref.cast"))
    guard_cast(self, op);
  else if (qv_op_has_prefix(op, "linalg.") && mlirOperationGetNumRegions(op))
    guard_loops(self, op);
}
