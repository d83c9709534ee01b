/* The rules compute again more than they need. MLIR's own clean-up knows neither that a circuit has
 * no effect nor that a linalg op may lose an input. */
#include "transforms/differentiate/nest.h"

static bool others_cover(const qv_nest *nest, const bool *is_dropped, size_t input) {
  for (int64_t axis = 0; axis < nest->maps[input].count; axis++) {
    bool is_covered = nest->maps[input].at[axis] < 0;
    for (size_t i = 0; i < nest->operand_count; i++)
      is_covered |=
          i != input && !is_dropped[i] && qv_list_has(&nest->maps[i], nest->maps[input].at[axis]);
    if (!is_covered) return false;
  }
  return true;
}

static void drop_inputs(const qv_nest *nest) {
  MlirOperation op = nest->op;
  bool *is_dropped = qv_allocate(nest->operand_count, sizeof *is_dropped);
  MlirValue *operands = qv_allocate(nest->operand_count, sizeof *operands);
  MlirAttribute *maps = qv_allocate(nest->operand_count, sizeof *maps);
  intptr_t kept = 0;
  for (size_t i = 0; i < nest->operand_count; i++) {
    MlirValue operand = qv_operand(op, i);
    if (i < nest->input_count && qv_is_unused(qv_loop_element(op, (size_t)kept))) {
      is_dropped[i] = others_cover(nest, is_dropped, i);
      if (is_dropped[i]) {
        mlirBlockEraseArgument(qv_body(op), (unsigned)kept);
        continue;
      }
      /* It only gives a loop its extent. */
      qv_shape shape = qv_shape_of(qv_builder_before(op), operand);
      operand = qv_emit_empty(qv_builder_before(op), &shape, qv_element_type(operand));
    }
    operands[kept] = operand;
    maps[kept++] = mlirArrayAttrGetElement(qv_attribute(op, "indexing_maps"), (intptr_t)i);
  }
  MlirContext context = mlirOperationGetContext(op);
  int32_t outputs = (int32_t)qv_count_results(op);
  mlirOperationSetOperands(op, kept, operands);
  mlirOperationSetAttributeByName(op, qv_ref("indexing_maps"),
                                  mlirArrayAttrGet(context, kept, maps));
  mlirOperationSetAttributeByName(
      op, qv_ref("operandSegmentSizes"),
      mlirDenseI32ArrayGet(context, 2, (int32_t[]){(int32_t)kept - outputs, outputs}));
  free(maps);
  free(operands);
  free(is_dropped);
}

static void prune_block(qv_callees *callees, MlirBlock block) {
  qv_op_list ops = qv_list_body(block);
  for (size_t i = ops.count; i-- > 0;) {
    if (qv_results_are_unused(ops.items[i]) && !qv_has_effect(callees, ops.items[i]))
      mlirOperationDestroy(ops.items[i]);
    else
      qv_prune(callees, ops.items[i]);
  }
  free(ops.items);
}

void qv_prune(qv_callees *callees, MlirOperation root) {
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(root); r++)
    if (qv_nth_body(root, r).ptr) prune_block(callees, qv_nth_body(root, r));
  if (!qv_op_is(root, "linalg.generic")) return;
  qv_nest nest;
  if (qv_nest_read(root, &nest)) drop_inputs(&nest);
  free(nest.maps);
}
