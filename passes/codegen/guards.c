/* Assertions, and the divisions that would trap, become failures of the call. */
#include "codegen/steps.h"

void qv_codegen_fail_if(qv_codegen *self, qv_builder builder, MlirValue condition, qv_site site,
                        size_t count, const MlirValue *scalars) {
  qv_builder outer = builder;
  qv_open_if(&builder, condition, 0, NULL);
  MlirOperation op = qv_codegen_site(self, builder, site, count, scalars, (MlirType){0});
  mlirOperationSetAttributeByName(op, qv_ref("fails"), mlirUnitAttrGet(self->context));
  qv_close(&builder, outer, 0, NULL);
}

static void fail_if(qv_codegen *self, qv_builder builder, MlirValue condition, const char *text) {
  qv_site site = {.kind = QV_SITE_FAIL, .text = qv_codegen_keep_text(self, text)};
  qv_codegen_fail_if(self, builder, condition, site, 0, NULL);
}

static MlirValue compare(qv_builder builder, qv_predicate predicate, MlirValue a, MlirValue b) {
  return qv_emit_compare(builder, predicate, (qv_index){.value = a}, (qv_index){.value = b});
}

static MlirValue integer_like(qv_builder builder, MlirValue model, int64_t number) {
  return qv_emit_constant(builder, mlirIntegerAttrGet(mlirValueGetType(model), number));
}

static void guard_assertion(qv_codegen *self, MlirOperation op) {
  qv_builder builder = qv_builder_before(op);
  MlirValue holds = qv_operand(op, 0);
  fail_if(self, builder, compare(builder, QV_EQ, holds, integer_like(builder, holds, 0)),
          qv_string_of(qv_attribute(op, "msg")));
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
          "an integer is divided by zero");
  if (!is_signed) return;
  MlirType type = mlirValueGetType(divisor);
  unsigned width = mlirTypeIsAIndex(type) ? 64 : mlirIntegerTypeGetWidth(type);
  int64_t least = (int64_t)(UINT64_MAX << (width - 1));
  MlirValue is_least = compare(builder, QV_EQ, dividend, integer_like(builder, divisor, least));
  MlirValue negates = compare(builder, QV_EQ, divisor, integer_like(builder, divisor, -1));
  fail_if(self, builder, qv_emit_and(builder, is_least, negates),
          "the least integer is divided by -1, which overflows");
}

void qv_codegen_guard_arithmetic(qv_codegen *self) {
  static const struct {
    const char *name;
    bool is_signed;
  } divisions[] = {
      {"arith.divsi", true},      {"arith.remsi", true},     {"arith.ceildivsi", true},
      {"arith.floordivsi", true}, {"arith.divui", false},    {"arith.remui", false},
      {"arith.ceildivui", false}, {"index.divs", true},      {"index.rems", true},
      {"index.ceildivs", true},   {"index.floordivs", true}, {"index.divu", false},
      {"index.remu", false},      {"index.ceildivu", false},
  };
  qv_op_list ops = qv_codegen_list(self->module);
  for (size_t i = 0; i < ops.count; i++) {
    for (size_t j = 0; j < QV_COUNT_OF(divisions); j++)
      if (qv_op_is(ops.items[i], divisions[j].name))
        guard_division(self, ops.items[i], divisions[j].is_signed);
    if (qv_op_is(ops.items[i], "cf.assert")) guard_assertion(self, ops.items[i]);
  }
  free(ops.items);
}
