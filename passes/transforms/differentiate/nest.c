#include "transforms/differentiate/nest.h"

#include "mlir-c/AffineExpr.h"
#include "mlir-c/AffineMap.h"
#include "support/effects.h"

bool qv_map_covers(const qv_list *map, int64_t loop_count) {
  for (int64_t loop = 0; loop < loop_count; loop++)
    if (!qv_list_has(map, loop)) return false;
  return true;
}

static bool read_map(MlirAffineMap map, qv_nest *nest, qv_list *out_map) {
  nest->loop_count = mlirAffineMapGetNumDims(map);
  if (nest->loop_count > QV_MAX_RANK || mlirAffineMapGetNumResults(map) > QV_MAX_RANK) return false;
  for (intptr_t axis = 0; axis < mlirAffineMapGetNumResults(map); axis++) {
    MlirAffineExpr entry = mlirAffineMapGetResult(map, axis);
    bool is_zero = mlirAffineExprIsAConstant(entry) && !mlirAffineConstantExprGetValue(entry);
    if (!is_zero && !mlirAffineExprIsADim(entry)) return false;
    qv_list_add(out_map, is_zero ? -1 : mlirAffineDimExprGetPosition(entry));
  }
  return true;
}

/* The ops whose maps follow from their names and operands. */
static bool read_named_maps(qv_nest *nest) {
  static const struct {
    const char *name, *maps[3];
  } products[] = {{"linalg.dot", {"0", "0", ""}},
                  {"linalg.matvec", {"01", "1", "0"}},
                  {"linalg.vecmat", {"1", "10", "0"}}};
  MlirOperation op = nest->op;
  for (size_t i = 0; i < QV_COUNT_OF(products); i++) {
    if (!qv_op_is(op, products[i].name)) continue;
    nest->loop_count = i ? 2 : 1;
    for (size_t operand = 0; operand < 3; operand++)
      for (const char *loop = products[i].maps[operand]; *loop; loop++)
        qv_list_add(&nest->maps[operand], *loop - '0');
    return true;
  }
  if (nest->operand_count != 2 || qv_rank(qv_operand(op, 1)) > QV_MAX_RANK) return false;
  nest->loop_count = qv_rank(qv_operand(op, 1));
  nest->maps[1] = qv_list_range(nest->loop_count);
  if (qv_op_is(op, "linalg.fill")) return true;
  nest->maps[0] = nest->maps[1];
  qv_list listed;
  if (qv_op_is(op, "linalg.transpose") && qv_read_list(op, "permutation", QV_ANY_COUNT, &listed)) {
    for (int64_t axis = 0; axis < listed.count; axis++) nest->maps[0].at[listed.at[axis]] = axis;
    return true;
  }
  if (qv_op_is(op, "linalg.broadcast") && qv_read_list(op, "dimensions", QV_ANY_COUNT, &listed)) {
    nest->maps[0].count = 0;
    for (int64_t axis = 0; axis < nest->loop_count; axis++)
      if (!qv_list_has(&listed, axis)) qv_list_add(&nest->maps[0], axis);
    return true;
  }
  return qv_op_is(op, "linalg.copy");
}

bool qv_nest_read(MlirOperation op, qv_nest *out_nest) {
  size_t count = qv_operand_count(op);
  *out_nest = (qv_nest){.op = op,
                        .input_count = qv_linalg_input_count(op),
                        .operand_count = count,
                        .maps = qv_allocate(count, sizeof(qv_list))};
  if (!qv_count_results(op) || out_nest->input_count + qv_count_results(op) != count) return false;
  MlirAttribute maps = qv_attribute(op, "indexing_maps");
  if (!maps.ptr) return read_named_maps(out_nest);
  for (size_t i = 0; i < count; i++)
    if (!read_map(mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, (intptr_t)i)), out_nest,
                  &out_nest->maps[i]))
      return false;
  for (size_t i = out_nest->input_count; i < count; i++)
    for (int64_t loop = 0; loop < out_nest->loop_count; loop++)
      if (qv_list_has(&out_nest->maps[i], loop) != qv_list_has(&out_nest->maps[count - 1], loop))
        return false;
  return true;
}
