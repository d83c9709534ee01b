/* Replaces a buffer by a view of another layout. The layout is part of a memref's type, so the
 * types of all views of it change too, by the rules of MLIR's verifiers. */
#include "transforms/bufferize/steps.h"

enum { MAX_DEPTH = 32 };

static int64_t times(int64_t a, int64_t b) {
  int64_t product = 0;
  if (a == 0 || b == 0) return 0;
  bool unknown = a == QV_DYNAMIC || b == QV_DYNAMIC || __builtin_mul_overflow(a, b, &product);
  return unknown ? QV_DYNAMIC : product;
}

static int64_t plus(int64_t a, int64_t b) {
  int64_t sum = 0;
  return a == QV_DYNAMIC || b == QV_DYNAMIC || __builtin_add_overflow(a, b, &sum) ? QV_DYNAMIC
                                                                                  : sum;
}

static int64_t entry(MlirOperation op, const char *list, int64_t axis) {
  return mlirDenseI64ArrayGetElement(qv_attribute(op, list), axis);
}

static void slice_layout(MlirOperation subview, const qv_layout *source, qv_layout *result) {
  for (int64_t i = 0, kept = 0; i < source->rank; i++) {
    result->offset =
        plus(result->offset, times(entry(subview, "static_offsets", i), source->strides[i]));
    if (kept < result->rank && entry(subview, "static_sizes", i) == result->extents[kept])
      result->strides[kept++] = times(entry(subview, "static_strides", i), source->strides[i]);
  }
}

static int64_t group_size(MlirOperation reshape, int64_t group) {
  return mlirArrayAttrGetNumElements(
      mlirArrayAttrGetElement(qv_attribute(reshape, "reassociation"), group));
}

static void expanded_layout(MlirOperation expand, const qv_layout *source, qv_layout *result) {
  for (int64_t i = 0; i < result->rank; i++) result->strides[i] = 1;
  for (int64_t group = source->rank - 1, axis = result->rank; group >= 0; group--) {
    int64_t stride = source->strides[group];
    for (int64_t left = group_size(expand, group); left > 0 && axis > 0; left--) {
      result->strides[--axis] = stride;
      stride = times(stride, result->extents[axis]);
    }
  }
}

/* False unless each group of axes is provably contiguous. */
static bool collapsed_layout(MlirOperation collapse, const qv_layout *source, qv_layout *result) {
  for (int64_t group = 0, first = 0; group < result->rank; first += group_size(collapse, group++)) {
    int64_t last = first + group_size(collapse, group) - 1;
    if (first < 0 || last < first || last >= source->rank) return false;
    while (last > first && source->extents[last] == 1) last--;
    bool is_known = last == first || source->extents[last] != QV_DYNAMIC;
    result->strides[group] = is_known ? source->strides[last] : QV_DYNAMIC;
    int64_t stride = source->strides[last];
    for (int64_t i = last; i > first; i--) {
      stride = times(stride, source->extents[i]);
      if (source->extents[i - 1] != 1 && (stride == QV_DYNAMIC || stride != source->strides[i - 1]))
        return false;
    }
  }
  return true;
}

/* To a reshape's verifier, strided<[1]> is row-major too. */
static bool has_identity_map(MlirType memref) {
  return mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(memref));
}

MlirType qv_view_type(MlirOperation view, MlirType source_type) {
  qv_layout source;
  qv_layout result;
  if (!qv_is_view(view) || qv_op_is(view, "memref.reshape") || qv_op_is(view, "memref.transpose") ||
      !qv_layout_of(source_type, &source))
    return (MlirType){0};
  MlirType old = mlirValueGetType(qv_result(view));
  if (!qv_layout_of(old, &result)) return (MlirType){0};
  result.offset = source.offset;
  if (qv_op_is(view, "memref.subview")) {
    slice_layout(view, &source, &result);
  } else if (qv_is_identity(source_type) ||
             (!qv_op_is(view, "memref.cast") && has_identity_map(source_type))) {
    return qv_identity_type(old);
  } else if (qv_op_is(view, "memref.cast")) {
    memcpy(result.strides, source.strides, sizeof result.strides);
  } else if (qv_op_is(view, "memref.expand_shape")) {
    expanded_layout(view, &source, &result);
  } else if (!collapsed_layout(view, &source, &result)) {
    return (MlirType){0};
  }
  return qv_strided_type(old, &result);
}

static bool takes_any_layout(MlirOperation op) {
  return qv_op_has_prefix(op, "linalg.") || qv_op_has_prefix(op, "qv.") ||
         qv_op_is(op, "memref.load") || qv_op_is(op, "memref.store") ||
         qv_op_is(op, "memref.copy") || qv_op_is(op, "memref.dim");
}

static bool can_retype(MlirValue old, MlirType type, int depth) {
  if (mlirTypeEqual(mlirValueGetType(old), type)) return true;
  if (depth == MAX_DEPTH) return false;
  QV_EACH_USE(use, old) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (takes_any_layout(user)) continue;
    MlirType result = qv_view_type(user, type);
    if (result.ptr ? !can_retype(qv_result(user), result, depth + 1)
                   : !qv_can_cast(type, mlirValueGetType(old)))
      return false;
  }
  return true;
}

bool qv_can_retype(MlirValue old, MlirType type) { return can_retype(old, type, 0); }

/* Recurses no deeper than can_retype did. */
void qv_retype(MlirValue old, MlirValue view) {
  MlirType type = mlirValueGetType(view);
  if (mlirTypeEqual(mlirValueGetType(old), type)) mlirValueReplaceAllUsesOfWith(old, view);
  for (MlirOpOperand use; (use = mlirValueGetFirstUse(old)).ptr;) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    MlirType result = qv_view_type(user, type);
    MlirValue operand = view;
    if (!result.ptr && !takes_any_layout(user))
      operand = qv_emit_cast(qv_builder_before(user), view, mlirValueGetType(old));
    mlirOperationSetOperand(user, mlirOpOperandGetOperandNumber(use), operand);
    if (!result.ptr) continue;
    if (!qv_op_is(user, "memref.cast") || !mlirTypeEqual(result, type)) {
      MlirOperation clone = mlirOperationClone(user);
      mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(user), user, clone);
      operand = qv_result(clone);
      mlirValueSetType(operand, result);
    }
    qv_retype(qv_result(user), operand);
    mlirOperationDestroy(user);
  }
}
