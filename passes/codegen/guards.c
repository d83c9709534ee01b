/* Checks at run time for what would otherwise trap, or pass an array's end. */
#include "codegen/steps.h"

#include "mlir-c/AffineExpr.h"
#include "mlir-c/Dialect/Linalg.h"

static void fail_if(qv_codegen *self, qv_builder builder, MlirValue condition, const char *text,
                    size_t count, const MlirValue *numbers) {
  qv_builder outer = builder;
  qv_open_if(&builder, condition, 0, NULL);
  qv_site site = {.kind = QV_SITE_FAIL, .text = qv_codegen_keep_text(self, text)};
  qv_codegen_site(self, builder, site, count, numbers, (MlirType){0});
  qv_close(&builder, outer, 0, NULL);
}

static MlirValue compare(qv_builder builder, qv_predicate predicate, MlirValue a, MlirValue b) {
  return qv_emit_compare(builder, predicate, (qv_index){.value = a}, (qv_index){.value = b});
}

typedef struct array_axis {
  MlirValue array;
  int64_t axis;
} array_axis;

static void guard_equal(qv_codegen *self, MlirOperation op, array_axis a, array_axis b) {
  /* The verifier has compared static extents. */
  if (qv_extent(a.array, a.axis) >= 0 && qv_extent(b.array, b.axis) >= 0) return;
  qv_builder builder = qv_builder_before(op);
  MlirValue extents[2];
  extents[0] = qv_codegen_extent(builder, a.array, a.axis);
  extents[1] = qv_codegen_extent(builder, b.array, b.axis);
  char text[128];
  snprintf(text, sizeof text, "the operands of '%s' have extents that differ", qv_op_name(op));
  fail_if(self, builder, compare(builder, QV_NE, extents[0], extents[1]), text, 2, extents);
}

void qv_codegen_guard_extents(qv_codegen *self, MlirOperation op) {
  if (!mlirOperationGetNumRegions(op)) return;
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(op);
  array_axis *first = NULL; /* along each loop */
  for (intptr_t i = 0; maps.ptr && i < mlirArrayAttrGetNumElements(maps); i++) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i));
    if (!first) first = qv_allocate((size_t)mlirAffineMapGetNumDims(map) + 1, sizeof *first);
    for (intptr_t axis = 0; axis < mlirAffineMapGetNumResults(map); axis++) {
      MlirAffineExpr index = mlirAffineMapGetResult(map, axis);
      if (!mlirAffineExprIsADim(index)) continue;
      array_axis *known = &first[mlirAffineDimExprGetPosition(index)];
      array_axis here = {qv_operand(op, (size_t)i), axis};
      if (known->array.ptr)
        guard_equal(self, op, *known, here);
      else
        *known = here;
    }
  }
  free(first);
}

static MlirValue integer_like(qv_builder builder, MlirValue model, int64_t number) {
  return qv_emit_constant(builder, mlirIntegerAttrGet(mlirValueGetType(model), number));
}

static void guard_assertion(qv_codegen *self, MlirOperation op) {
  qv_builder builder = qv_builder_before(op);
  MlirValue holds = qv_operand(op, 0);
  fail_if(self, builder, compare(builder, QV_EQ, holds, integer_like(builder, holds, 0)),
          qv_string_of(qv_attribute(op, "msg")), 0, NULL);
  mlirOperationDestroy(op);
}

static bool is_positive_constant(MlirValue value) {
  MlirOperation op = qv_definition(value);
  if (!qv_op_is(op, "arith.constant")) return false;
  return mlirIntegerAttrGetValueInt(qv_attribute(op, "value")) > 0;
}

static void guard_division(qv_codegen *self, MlirOperation op, bool is_signed) {
  MlirValue dividend = qv_operand(op, 0);
  MlirValue divisor = qv_operand(op, 1);
  if (is_positive_constant(divisor)) return;
  qv_builder builder = qv_builder_before(op);
  fail_if(self, builder, compare(builder, QV_EQ, divisor, integer_like(builder, divisor, 0)),
          "an integer is divided by zero", 0, NULL);
  if (!is_signed) return;
  MlirType type = mlirValueGetType(divisor);
  unsigned width = mlirTypeIsAIndex(type) ? 64 : mlirIntegerTypeGetWidth(type);
  int64_t least = (int64_t)(UINT64_MAX << (width - 1));
  MlirValue is_least = compare(builder, QV_EQ, dividend, integer_like(builder, divisor, least));
  MlirValue negates = compare(builder, QV_EQ, divisor, integer_like(builder, divisor, -1));
  fail_if(self, builder, qv_emit_and(builder, is_least, negates),
          "the least integer is divided by -1, which overflows", 0, NULL);
}

void qv_codegen_guard_arithmetic(qv_codegen *self) {
  static const struct {
    const char *name;
    bool is_signed;
  } divisions[] = {
      {"arith.divsi", true},      {"arith.remsi", true},      {"arith.ceildivsi", true},
      {"arith.floordivsi", true}, {"arith.divui", false},     {"arith.remui", false},
      {"arith.ceildivui", false}, {"index.divs", true},       {"index.rems", true},
      {"index.ceildivs", true},   {"index.floordivs", true},  {"index.divu", false},
      {"index.remu", false},      {"index.ceildivu", false},
  };
  qv_codegen_ops ops = qv_codegen_list(self->module);
  for (size_t i = 0; i < ops.count; i++) {
    for (size_t j = 0; j < QV_COUNT_OF(divisions); j++)
      if (qv_op_is(ops.items[i], divisions[j].name))
        guard_division(self, ops.items[i], divisions[j].is_signed);
    if (qv_op_is(ops.items[i], "cf.assert")) guard_assertion(self, ops.items[i]);
  }
  free(ops.items);
}
