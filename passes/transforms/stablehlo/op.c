/* The checks of operands and regions. attributes.c reads the attributes. */
#include "transforms/stablehlo/op.h"

#include "support/map.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

const char *qv_source_name(MlirOperation op) {
  return qv_op_has_prefix(op, "chlo.") ? qv_op_name(op) + strlen("chlo.") : qv_hlo_name(op);
}

bool qv_reject(MlirOperation op, const char *format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return qv_fail(op, "'%s' %s", qv_op_name(op), message);
}

int64_t qv_list_find(const qv_list *list, int64_t entry) {
  for (int64_t i = 0; i < list->count; i++)
    if (list->at[i] == entry) return i;
  return -1;
}

qv_list qv_list_range(int64_t count) {
  qv_list list = {0};
  while (list.count < count) qv_list_add(&list, list.count);
  return list;
}

bool qv_check_axes(MlirOperation op, const qv_list *list, int64_t rank, bool ascends) {
  for (int64_t i = 0; i < list->count; i++) {
    int64_t axis = list->at[i];
    if (axis < 0 || axis >= rank)
      return qv_fail(op, "'%s' names axis %" PRId64 " of a tensor of rank %" PRId64, list->name,
                     axis, rank);
    if (qv_list_find(list, axis) != i)
      return qv_fail(op, "'%s' names axis %" PRId64 " twice", list->name, axis);
    if (ascends && i && axis < list->at[i - 1]) return qv_fail(op, "'%s' must ascend", list->name);
  }
  return true;
}

bool qv_check_disjoint(MlirOperation op, const qv_list *a, const qv_list *b) {
  for (int64_t i = 0; i < a->count; i++)
    if (qv_list_has(b, a->at[i]))
      return qv_fail(op, "'%s' and '%s' both name axis %" PRId64, a->name, b->name, a->at[i]);
  return true;
}

bool qv_is_padded(MlirOperation op) {
  return mlirOperationGetNumRegions(op) == 2 && !qv_body(op).ptr;
}

MlirBlock qv_region_block(MlirOperation op, intptr_t region) {
  region += qv_is_padded(op);
  if (region >= mlirOperationGetNumRegions(op)) return (MlirBlock){0};
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

bool qv_check_region(MlirOperation op, intptr_t region, size_t argument_count,
                     const MlirType *arguments, size_t result_count, const MlirType *results) {
  MlirBlock block = qv_region_block(op, region);
  if (!block.ptr || mlirBlockGetNextInRegion(block).ptr)
    return qv_reject(op, "needs one block in region %td", region);
  if ((size_t)mlirBlockGetNumArguments(block) != argument_count)
    return qv_reject(op, "needs %zu arguments in region %td", argument_count, region);
  for (size_t i = 0; i < argument_count; i++)
    if (!mlirTypeEqual(mlirValueGetType(mlirBlockGetArgument(block, (intptr_t)i)), arguments[i]))
      return qv_reject(op, "has the wrong type for argument %zu of region %td", i, region);
  MlirOperation exit = qv_last_op(block);
  if (strcmp(qv_hlo_name(exit), "return") != 0 || qv_operand_count(exit) != result_count)
    return qv_reject(op, "must end region %td by returning %zu value%s", region, result_count,
                     result_count == 1 ? "" : "s");
  for (size_t i = 0; i < result_count; i++)
    if (!mlirTypeEqual(mlirValueGetType(qv_operand(exit, i)), results[i]))
      return qv_reject(op, "returns the wrong type as value %zu of region %td", i, region);
  return true;
}

typedef struct order_check {
  qv_map seen;
  bool ok;
} order_check;

static MlirWalkResult check_order(MlirOperation op, void *user) {
  order_check *self = user;
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    MlirOperation producer = qv_definition(qv_operand(op, i));
    if (!producer.ptr || mlirOperationGetTypeID(mlirOperationGetParentOperation(producer)).ptr ||
        qv_map_get(&self->seen, qv_key_pointer(producer.ptr)) != QV_NONE)
      continue;
    self->ok = qv_fail(op, "operand %zu is used before it is defined", i);
    return MlirWalkResultInterrupt;
  }
  qv_map_set(&self->seen, qv_key_pointer(op.ptr), 0);
  return MlirWalkResultAdvance;
}

bool qv_check_order(MlirOperation root) {
  order_check check = {.ok = true};
  mlirOperationWalk(root, check_order, &check, MlirWalkPostOrder);
  qv_map_clear(&check.seen);
  return check.ok;
}

bool qv_shapes_agree(MlirValue a, MlirValue b) {
  if (qv_rank(a) != qv_rank(b)) return false;
  for (int64_t axis = 0; axis < qv_rank(a); axis++)
    if (!qv_may_be_equal(qv_extent(a, axis), qv_extent(b, axis))) return false;
  return true;
}

int64_t qv_static_size(MlirValue tensor) {
  int64_t count = 1;
  bool is_empty = false;
  for (int64_t axis = 0; axis < qv_rank(tensor); axis++) {
    int64_t extent = qv_extent(tensor, axis);
    if (extent < 0 || extent > QV_MAX_NUMBER / count) return -1;
    is_empty = is_empty || !extent;
    if (extent) count *= extent;
  }
  return is_empty ? 0 : count;
}
