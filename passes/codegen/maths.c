/* The ops of maths that upstream lowers inexactly, or not at all. */
#include "codegen/steps.h"

/* Upstream takes sinh as a difference of exponentials, which cancels near the real axis. */
static void expand_complex_sine(MlirOperation op) {
  qv_builder builder = qv_builder_before(op);
  MlirValue z = qv_operand(op, 0);
  MlirType real = mlirComplexTypeGetElementType(mlirValueGetType(z));
  MlirValue x = qv_emit(builder, "complex.re", real, 1, &z);
  MlirValue y = qv_emit(builder, "complex.im", real, 1, &z);
  static const char *const factors[2][2] = {{"math.sin", "math.cosh"}, {"math.cos", "math.sinh"}};
  MlirValue parts[2];
  for (size_t i = 0; i < 2; i++) {
    MlirValue circular = qv_emit(builder, factors[i][0], real, 1, &x);
    parts[i] = qv_emit_binary(builder, "arith.mulf", circular,
                              qv_emit(builder, factors[i][1], real, 1, &y));
  }
  qv_replace_op(op,
                qv_definition(qv_emit(builder, "complex.create", mlirValueGetType(z), 2, parts)));
}

/* Upstream's expansion has its bounds the wrong way round. */
static void expand_clamp(MlirOperation op) {
  qv_builder builder = qv_builder_before(op);
  MlirValue capped =
      qv_emit_binary(builder, "arith.minimumf", qv_operand(op, 0), qv_operand(op, 2));
  qv_replace_op(
      op, qv_definition(qv_emit_binary(builder, "arith.maximumf", capped, qv_operand(op, 1))));
}

/* Bits of llvm.is.fpclass, each for both signs. */
enum { INFINITE_CLASSES = 0x204, NORMAL_CLASSES = 0x108 };

static void expand_class_test(MlirOperation op, int classes) {
  MlirValue value = qv_operand(op, 0);
  MlirType result = mlirValueGetType(qv_result(op));
  MlirType i32 = mlirIntegerTypeGet(mlirOperationGetContext(op), 32);
  MlirNamedAttribute bits = qv_named("bit", mlirIntegerAttrGet(i32, classes));
  qv_replace_op(
      op, qv_build(qv_cursor_before(op), (qv_op_parts){.name = "llvm.intr.is.fpclass",
                                                       .location = mlirOperationGetLocation(op),
                                                       .operands = &value,
                                                       .operand_count = 1,
                                                       .attributes = &bits,
                                                       .attribute_count = 1,
                                                       .results = &result,
                                                       .result_count = 1}));
}

void qv_codegen_expand_maths(MlirOperation op) {
  if (qv_op_is(op, "complex.sin"))
    expand_complex_sine(op);
  else if (qv_op_is(op, "math.clampf"))
    expand_clamp(op);
  else if (qv_op_is(op, "math.isinf"))
    expand_class_test(op, INFINITE_CLASSES);
  else if (qv_op_is(op, "math.isnormal"))
    expand_class_test(op, NORMAL_CLASSES);
}
