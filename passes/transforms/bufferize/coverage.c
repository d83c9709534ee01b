#include "transforms/bufferize/coverage.h"

enum { MAX_BOXES = 32, MAX_CASTS = 16 };

bool qv_coverage_contains(const qv_coverage *coverage, const qv_box *box) {
  for (size_t i = 0; i < coverage->count; i++)
    if (qv_box_contains(&coverage->items[i], box)) return true;
  return false;
}

static bool is_constant_run(qv_window_axis axis) {
  return !axis.offset.value.ptr && !axis.size.value.ptr && qv_index_is(axis.stride, 1) &&
         axis.offset.constant >= 0 && axis.size.constant >= 0 &&
         axis.offset.constant <= INT64_MAX - axis.size.constant;
}

/* Grows `box` by `other` if they differ along one axis only, and touch there. */
static bool absorb(qv_box *box, const qv_box *other) {
  int64_t differing = -1;
  for (int64_t i = 0; i < box->rank; i++) {
    if (qv_same_axis(box->axes[i], other->axes[i])) continue;
    if (differing >= 0) return false;
    differing = i;
  }
  if (differing < 0) return true;
  qv_window_axis low = box->axes[differing];
  qv_window_axis high = other->axes[differing];
  if (!is_constant_run(low) || !is_constant_run(high)) return false;
  if (high.offset.constant < low.offset.constant) {
    high = low;
    low = other->axes[differing];
  }
  if (low.offset.constant + low.size.constant < high.offset.constant) return false;
  int64_t size = high.offset.constant + high.size.constant - low.offset.constant;
  if (size > low.size.constant) low.size.constant = size;
  box->axes[differing] = low;
  return true;
}

void qv_coverage_add(qv_coverage *coverage, qv_box box) {
  if (!box.is_exact || qv_coverage_contains(coverage, &box)) return;
  for (size_t i = coverage->count; i--;) {
    if (!absorb(&box, &coverage->items[i])) continue;
    coverage->items[i] = coverage->items[--coverage->count];
    i = coverage->count;
  }
  if (coverage->count < MAX_BOXES) QV_PUSH(*coverage, box);
}

/* Of any integer type. */
static qv_index bound_of(MlirValue value) {
  MlirOperation op = qv_definition(value);
  bool is_constant = qv_op_is(op, "arith.constant") || qv_op_is(op, "index.constant");
  if (!is_constant) return qv_canonical_index(value);
  return (qv_index){.constant = mlirIntegerAttrGetValueInt(qv_attribute(op, "value"))};
}

static bool is_wide_cast(MlirOperation op, bool counter_is_small) {
  if (!qv_op_is(op, "arith.index_cast") && !qv_op_is(op, "arith.trunci") &&
      !qv_op_is(op, "arith.extsi") && !qv_op_is(op, "index.casts"))
    return false;
  MlirType type = mlirValueGetType(qv_result(op));
  return mlirTypeIsAIndex(type) || (mlirTypeIsAInteger(type) &&
                                    mlirIntegerTypeGetWidth(type) >= (counter_is_small ? 32 : 64));
}

/* JAX counts a negative index from the end: i < 0 ? i + n : i. */
static bool wraps_negatives(MlirOperation select) {
  if (!qv_op_is(select, "arith.select")) return false;
  MlirOperation test = qv_definition(qv_operand(select, 0));
  return qv_op_is(test, "arith.cmpi") &&
         mlirIntegerAttrGetValueInt(qv_attribute(test, "predicate")) == QV_SLT &&
         qv_same(qv_operand(test, 0), qv_operand(select, 2)) &&
         qv_index_is(bound_of(qv_operand(test, 1)), 0);
}

/* For a loop whose counter is never negative. */
static bool is_counter(MlirValue value, MlirOperation loop) {
  qv_index end = bound_of(qv_operand(loop, 1));
  for (int step = 0; step < MAX_CASTS; step++) {
    MlirOperation op = qv_definition(value);
    if (is_wide_cast(op, !end.value.ptr && end.constant <= INT32_MAX))
      value = qv_operand(op, 0);
    else if (wraps_negatives(op))
      value = qv_operand(op, 2);
  }
  return qv_same(value, mlirBlockGetArgument(qv_body(loop), 0));
}

static bool varies(qv_index index, MlirOperation loop) {
  return index.value.ptr && qv_is_inside(index.value, loop);
}

bool qv_box_over_loop(qv_box *box, MlirOperation loop) {
  qv_index begin = bound_of(qv_operand(loop, 0));
  qv_index end = bound_of(qv_operand(loop, 1));
  qv_index step = bound_of(qv_operand(loop, 2));
  if (begin.value.ptr || begin.constant < 0 || step.value.ptr || step.constant < 1) return false;
  bool surely_runs = !end.value.ptr && end.constant > begin.constant;
  bool is_swept = false;
  for (int64_t i = 0; i < box->rank; i++) {
    qv_window_axis *axis = &box->axes[i];
    if (varies(axis->size, loop) || varies(axis->stride, loop)) return false;
    if (!varies(axis->offset, loop)) continue;
    if (is_swept || !is_counter(axis->offset.value, loop) || !qv_same_index(axis->size, step) ||
        !qv_index_is(axis->stride, 1) || !(surely_runs || (end.value.ptr && !begin.constant)))
      return false;
    is_swept = true;
    axis->offset = begin;
    axis->size = surely_runs ? (qv_index){.constant = end.constant - begin.constant} : end;
  }
  return is_swept || surely_runs;
}
