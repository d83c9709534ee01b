#include "transforms/bufferize/box.h"

/* Longer chains of views, or of extents taken from other buffers, are not followed. */
enum { MAX_CHAIN = 32 };

enum { GUESSED_EXTENT = 1024 };

bool qv_is_view(MlirOperation op) {
  static const char *const names[] = {"memref.subview",        "memref.cast",
                                      "memref.collapse_shape", "memref.expand_shape",
                                      "memref.reshape",        "memref.transpose"};
  if (!qv_op_has_prefix(op, "memref.")) return false;
  for (size_t i = 0; i < QV_COUNT_OF(names); i++)
    if (qv_op_is(op, names[i])) return true;
  return false;
}

MlirValue qv_root_of(MlirValue view) {
  while (qv_is_view(qv_definition(view))) view = qv_operand(qv_definition(view), 0);
  return view;
}

MlirValue qv_strip_casts(MlirValue view) {
  while (qv_op_is(qv_definition(view), "memref.cast")) {
    MlirValue source = qv_operand(qv_definition(view), 0);
    if (!mlirTypeIsAMemRef(mlirValueGetType(source))) break;
    view = source;
  }
  return view;
}

/* The operand that gives a dynamic extent of an allocation or a subview; null for other ops. */
static MlirValue extent_operand(MlirValue buffer, int64_t axis) {
  MlirOperation op = qv_definition(buffer);
  size_t position = 0;
  for (int64_t i = 0; i < axis; i++) position += qv_extent(buffer, i) == QV_DYNAMIC;
  if (qv_op_is(op, "memref.subview"))
    position += 1 + (size_t)mlirDenseI32ArrayGetElement(qv_attribute(op, "operandSegmentSizes"), 1);
  else if (!qv_op_is(op, "memref.alloc") && !qv_op_is(op, "memref.alloca"))
    return (MlirValue){0};
  return qv_operand(op, position);
}

static qv_index resolve(qv_index index) {
  for (int step = 0; step < MAX_CHAIN && index.value.ptr; step++) {
    if (qv_is_buffer(index.value)) {
      MlirValue buffer = qv_strip_casts(index.value);
      if (qv_extent(buffer, index.constant) != QV_DYNAMIC)
        return (qv_index){.constant = qv_extent(buffer, index.constant)};
      MlirValue operand = extent_operand(buffer, index.constant);
      if (!operand.ptr) return (qv_index){buffer, index.constant};
      index = qv_index_of(operand);
      continue;
    }
    MlirOperation dim = qv_definition(index.value);
    int64_t axis = 0;
    if (!qv_op_is(dim, "memref.dim") || !qv_match_index(qv_operand(dim, 1), &axis)) break;
    MlirType type = mlirValueGetType(qv_operand(dim, 0));
    if (!mlirTypeIsAMemRef(type) || axis < 0 || axis >= mlirShapedTypeGetRank(type)) break;
    index = (qv_index){qv_operand(dim, 0), axis};
  }
  return index;
}

qv_index qv_canonical_index(MlirValue index) { return resolve(qv_index_of(index)); }

qv_index qv_buffer_extent(MlirValue buffer, int64_t axis) {
  if (qv_extent(buffer, axis) != QV_DYNAMIC) return (qv_index){.constant = qv_extent(buffer, axis)};
  return resolve((qv_index){buffer, axis});
}

static int64_t rank_of(MlirValue buffer) {
  MlirType type = mlirValueGetType(buffer);
  return mlirShapedTypeHasRank(type) ? mlirShapedTypeGetRank(type) : -1;
}

bool qv_same_extents(MlirValue a, MlirValue b) {
  bool same = rank_of(a) >= 0 && rank_of(a) == rank_of(b);
  for (int64_t i = 0; same && i < rank_of(a); i++)
    same = qv_same_index(qv_buffer_extent(a, i), qv_buffer_extent(b, i));
  return same;
}

double qv_guess_elements(MlirValue buffer) {
  double count = 1;
  for (int64_t i = 0; i < rank_of(buffer); i++) {
    qv_index extent = qv_buffer_extent(buffer, i);
    count *= extent.value.ptr ? GUESSED_EXTENT : (double)extent.constant;
  }
  return count;
}

/* Whether the view has an axis for each of the box's that is longer than 1. */
static bool axes_correspond(const qv_box *box, MlirValue view) {
  int64_t surplus = 0;
  for (int64_t i = 0; i < box->rank; i++) surplus += !qv_index_is(box->axes[i].size, 1);
  for (int64_t i = 0; i < rank_of(view); i++) surplus -= qv_extent(view, i) != 1;
  return rank_of(view) >= 0 && surplus == 0;
}

static bool narrow_axis(qv_window_axis *axis, qv_window_axis part) {
  part = (qv_window_axis){resolve(part.offset), resolve(part.size), resolve(part.stride)};
  if (!qv_index_is(axis->stride, 1)) return false;
  if (qv_index_is(part.offset, 0)) {
    part.offset = axis->offset;
  } else if (!qv_index_is(axis->offset, 0)) {
    if (part.offset.value.ptr || axis->offset.value.ptr ||
        __builtin_add_overflow(part.offset.constant, axis->offset.constant, &part.offset.constant))
      return false;
  }
  if (qv_index_is(part.size, 1)) part.stride = part.size;
  *axis = part;
  return true;
}

/* `op` is a subview of its operand, or has indices into it after it. */
static void narrow(qv_box *box, MlirOperation op, size_t operand) {
  MlirValue source = qv_operand(op, operand);
  box->is_exact = box->is_ordered;
  if (!box->is_ordered) return;
  for (int64_t i = 0, axis = 0; i < rank_of(source); i++) {
    qv_window_axis part = {.size.constant = 1, .stride.constant = 1};
    if (qv_is_view(op))
      part = qv_window_axis_of(op, i);
    else
      part.offset = qv_index_of(qv_operand(op, operand + 1 + (size_t)i));
    if (qv_extent(source, i) == 1) {
      box->is_exact &= qv_index_is(part.size, 1);
      continue;
    }
    while (qv_index_is(box->axes[axis].size, 1)) axis++;
    box->is_exact &= narrow_axis(&box->axes[axis++], part);
  }
}

static bool keeps_order(MlirOperation view) {
  if (qv_op_is(view, "memref.reshape") || qv_op_is(view, "memref.transpose")) return false;
  if (!qv_op_is(view, "memref.cast")) return true;
  MlirValue source = qv_operand(view, 0);
  if (rank_of(source) != rank_of(qv_result(view))) return false;
  for (int64_t i = 0; i < rank_of(source); i++)
    if ((qv_extent(source, i) == 1) != (qv_extent(qv_result(view), i) == 1)) return false;
  return true;
}

qv_box qv_box_of(MlirValue view) {
  MlirOperation chain[MAX_CHAIN];
  size_t length = 0;
  for (; length < MAX_CHAIN && qv_is_view(qv_definition(view)); length++) {
    chain[length] = qv_definition(view);
    view = qv_operand(chain[length], 0);
  }
  qv_box box = {.root = qv_root_of(view)};
  box.is_exact = qv_same(box.root, view);
  if (rank_of(box.root) >= 0 && rank_of(box.root) <= QV_BOX_RANK) {
    box.rank = rank_of(box.root);
    for (int64_t i = 0; i < box.rank; i++)
      box.axes[i] = (qv_window_axis){.size = qv_buffer_extent(box.root, i), .stride.constant = 1};
    box.is_ordered = box.is_exact && axes_correspond(&box, view);
  }
  while (length--) {
    if (qv_op_is(chain[length], "memref.subview")) narrow(&box, chain[length], 0);
    box.is_ordered = box.is_ordered && box.is_exact && keeps_order(chain[length]) &&
                     axes_correspond(&box, qv_result(chain[length]));
  }
  return box;
}

qv_box qv_box_of_operand(MlirOperation op, size_t operand) {
  qv_box box = qv_box_of(qv_operand(op, operand));
  if (qv_op_is(op, "memref.load") || (qv_op_is(op, "memref.store") && operand))
    narrow(&box, op, operand);
  return box;
}

bool qv_same_axis(qv_window_axis a, qv_window_axis b) {
  return qv_same_index(a.offset, b.offset) && qv_same_index(a.size, b.size) &&
         qv_same_index(a.stride, b.stride);
}

/* The first position, and the one after the last. */
static bool constant_span(qv_window_axis axis, int64_t *out_begin, int64_t *out_end) {
  *out_begin = axis.offset.constant;
  return !axis.offset.value.ptr && !axis.size.value.ptr && !axis.stride.value.ptr &&
         axis.size.constant > 0 && axis.stride.constant > 0 &&
         !__builtin_mul_overflow(axis.size.constant - 1, axis.stride.constant, out_end) &&
         !__builtin_add_overflow(*out_end, *out_begin, out_end) &&
         !__builtin_add_overflow(*out_end, 1, out_end);
}

bool qv_box_contains(const qv_box *outer, const qv_box *inner) {
  if (!qv_same(outer->root, inner->root) || !outer->is_exact) return false;
  for (int64_t i = 0; i < outer->rank; i++) {
    qv_window_axis axis = outer->axes[i];
    if (qv_same_axis(axis, inner->axes[i])) continue;
    if (!qv_index_is(axis.stride, 1)) return false;
    if (qv_index_is(axis.offset, 0) && qv_same_index(axis.size, qv_buffer_extent(outer->root, i)))
      continue;
    int64_t begin[2];
    int64_t end[2];
    if (!constant_span(axis, &begin[0], &end[0]) ||
        !constant_span(inner->axes[i], &begin[1], &end[1]) || begin[1] < begin[0] ||
        end[1] > end[0])
      return false;
  }
  return true;
}

/* An offset as a value and a constant to add to it. The sum may wrap round, as the ops do. */
static qv_index split_offset(qv_index offset) {
  if (offset.value.ptr && qv_is_buffer(offset.value)) return offset;
  for (int step = 0; step < MAX_CHAIN && offset.value.ptr; step++) {
    MlirOperation op = qv_definition(offset.value);
    bool subtracts = qv_op_is(op, "arith.subi");
    if (!subtracts && !qv_op_is(op, "arith.addi") && !qv_op_is(op, "arith.index_cast")) break;
    MlirType type = mlirValueGetType(qv_operand(op, 0));
    if (!mlirTypeIsAIndex(type) && mlirIntegerTypeGetWidth(type) != 64) break;
    if (qv_operand_count(op) == 2) {
      MlirOperation term = qv_definition(qv_operand(op, 1));
      if (!qv_op_is(term, "arith.constant")) break;
      uint64_t number = (uint64_t)mlirIntegerAttrGetValueInt(qv_attribute(term, "value"));
      offset.constant = (int64_t)((uint64_t)offset.constant + (subtracts ? -number : number));
    }
    offset.value = qv_operand(op, 0);
  }
  return offset;
}

static bool axes_are_disjoint(qv_window_axis a, qv_window_axis b) {
  a.offset = split_offset(a.offset);
  b.offset = split_offset(b.offset);
  if (!qv_same(a.offset.value, b.offset.value) ||
      (a.offset.value.ptr && qv_is_buffer(a.offset.value)))
    return false;
  /* Only their distance counts. */
  a.offset =
      (qv_index){.constant = (int64_t)((uint64_t)a.offset.constant - (uint64_t)b.offset.constant)};
  b.offset = (qv_index){0};
  int64_t begin[2];
  int64_t end[2];
  return constant_span(a, &begin[0], &end[0]) && constant_span(b, &begin[1], &end[1]) &&
         (end[0] <= begin[1] || end[1] <= begin[0]);
}

bool qv_boxes_are_disjoint(const qv_box *a, const qv_box *b) {
  for (int64_t i = 0; qv_same(a->root, b->root) && i < a->rank; i++)
    if (axes_are_disjoint(a->axes[i], b->axes[i])) return true;
  return false;
}

bool qv_is_whole(MlirValue view) {
  qv_box box = qv_box_of(view);
  qv_box whole = qv_box_of(box.root);
  return qv_box_contains(&box, &whole);
}

bool qv_same_view(MlirValue a, MlirValue b) {
  a = qv_strip_casts(a);
  b = qv_strip_casts(b);
  if (qv_same(a, b)) return true;
  qv_box x = qv_box_of(a);
  qv_box y = qv_box_of(b);
  if (!qv_same(x.root, y.root) || !x.is_ordered || !y.is_ordered || rank_of(a) != rank_of(b))
    return false;
  for (int64_t i = 0; i < rank_of(a); i++)
    if ((qv_extent(a, i) == 1) != (qv_extent(b, i) == 1)) return false;
  for (int64_t i = 0; i < x.rank; i++)
    if (!qv_same_axis(x.axes[i], y.axes[i])) return false;
  return true;
}
