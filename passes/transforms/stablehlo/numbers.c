#include "transforms/stablehlo/numbers.h"

#include <math.h>

bool qv_is_number_type(MlirType type) {
  if (mlirTypeIsAInteger(type))
    return mlirIntegerTypeGetWidth(type) >= 1 && mlirIntegerTypeGetWidth(type) <= 64;
  MlirType part = qv_part_type(type);
  return mlirTypeIsAF32(part) || mlirTypeIsAF64(part) || mlirTypeIsAF16(type) ||
         mlirTypeIsABF16(type);
}

qv_kind qv_kind_of(MlirType type) {
  if (mlirTypeIsAComplex(type)) return QV_COMPLEX;
  if (mlirTypeIsAFloat(type)) return QV_FLOAT;
  return qv_width_of(type) == 1 ? QV_BOOLEAN : QV_SIGNED;
}

unsigned qv_width_of(MlirType type) {
  if (mlirTypeIsAIndex(type)) return 64;
  return mlirTypeIsAFloat(type) ? mlirFloatTypeGetWidth(type) : mlirIntegerTypeGetWidth(type);
}

MlirValue qv_complex_constant(qv_builder builder, MlirType type, MlirAttribute parts) {
  MlirNamedAttribute value = qv_named("value", parts);
  return qv_result(qv_build(builder.cursor, (qv_op_parts){"complex.constant", builder.location,
                                                          NULL, 0, &value, 1, &type, 1}));
}

MlirValue qv_emit_number(qv_builder builder, MlirType type, double number) {
  MlirContext context = mlirTypeGetContext(type);
  if (qv_kind_of(type) < QV_FLOAT)
    return qv_emit_constant(builder, mlirIntegerAttrGet(type, (int64_t)number));
  MlirAttribute parts[] = {mlirFloatAttrDoubleGet(context, qv_part_type(type), number),
                           mlirFloatAttrDoubleGet(context, qv_part_type(type), 0)};
  return mlirTypeIsAFloat(type)
             ? qv_emit_constant(builder, parts[0])
             : qv_complex_constant(builder, type, mlirArrayAttrGet(context, 2, parts));
}

MlirValue qv_bits_like(qv_builder builder, MlirValue like, uint64_t bits) {
  return qv_emit_constant(builder, mlirIntegerAttrGet(mlirValueGetType(like), (int64_t)bits));
}

static MlirValue emit_by_kind(qv_builder builder, const char *const *names, MlirValue x,
                              MlirValue y) {
  return qv_emit_binary(builder, names[qv_kind_of(mlirValueGetType(x))], x, y);
}

MlirValue qv_add(qv_builder builder, MlirValue x, MlirValue y) {
  static const char *const names[] = {"arith.ori", "arith.addi", NULL, "arith.addf", "complex.add"};
  return emit_by_kind(builder, names, x, y);
}

MlirValue qv_subtract(qv_builder builder, MlirValue x, MlirValue y) {
  static const char *const names[] = {"arith.xori", "arith.subi", NULL, "arith.subf",
                                      "complex.sub"};
  return emit_by_kind(builder, names, x, y);
}

MlirValue qv_multiply(qv_builder builder, MlirValue x, MlirValue y) {
  static const char *const names[] = {"arith.andi", "arith.muli", NULL, "arith.mulf",
                                      "complex.mul"};
  return emit_by_kind(builder, names, x, y);
}

MlirValue qv_divide(qv_builder builder, MlirValue x, MlirValue y) {
  bool is_float = mlirTypeIsAFloat(mlirValueGetType(x));
  return qv_emit_binary(builder, is_float ? "arith.divf" : "complex.div", x, y);
}

MlirValue qv_select(qv_builder builder, MlirValue condition, MlirValue x, MlirValue y) {
  return qv_emit(builder, "arith.select", mlirValueGetType(x), 3, (MlirValue[]){condition, x, y});
}

MlirValue qv_compare(qv_builder builder, qv_predicate predicate, MlirValue x, MlirValue y) {
  if (!mlirTypeIsAFloat(mlirValueGetType(x)))
    return qv_emit_compare(builder, predicate, (qv_index){.value = x}, (qv_index){.value = y});
  /* arith.cmpf's oeq, une, olt, ole, ogt and oge. */
  static const int64_t numbers[QV_UGE + 1] = {1, 13, 4, 5, 2, 3};
  MlirType type = qv_integer_type(builder, 1);
  MlirNamedAttribute named =
      qv_named("predicate", qv_integer_attribute(mlirTypeGetContext(type), numbers[predicate]));
  return qv_result(
      qv_build(builder.cursor, (qv_op_parts){"arith.cmpf", builder.location, (MlirValue[]){x, y}, 2,
                                             &named, 1, &type, 1}));
}

MlirValue qv_total_order(qv_builder builder, MlirValue x) {
  unsigned width = qv_width_of(mlirValueGetType(x));
  MlirValue bits = qv_cast(builder, "arith.bitcast", x, qv_integer_type(builder, width));
  MlirValue magnitude = qv_bits_like(builder, bits, UINT64_MAX >> (65 - width));
  MlirValue flipped = qv_emit_binary(builder, "arith.xori", bits, magnitude);
  return qv_select(builder, qv_compare_with(builder, QV_SLT, bits, 0), flipped, bits);
}

MlirValue qv_real_part(qv_builder builder, MlirValue x) {
  MlirType type = mlirValueGetType(x);
  return mlirTypeIsAComplex(type) ? qv_cast(builder, "complex.re", x, qv_part_type(type)) : x;
}

MlirValue qv_imaginary_part(qv_builder builder, MlirValue x) {
  MlirType type = mlirValueGetType(x);
  return mlirTypeIsAComplex(type) ? qv_cast(builder, "complex.im", x, qv_part_type(type))
                                  : qv_like(builder, x, 0);
}

MlirValue qv_complex(qv_builder builder, MlirValue real, MlirValue imaginary) {
  return qv_emit(builder, "complex.create", mlirComplexTypeGet(mlirValueGetType(real)), 2,
                 (MlirValue[]){real, imaginary});
}

/* arith leaves the result undefined outside the integer's range. */
static MlirValue saturate(qv_builder builder, MlirValue x, MlirType type, bool is_signed) {
  unsigned bits = qv_width_of(type) - is_signed;
  double limit = ldexp(1, (int)bits);
  uint64_t largest = UINT64_MAX >> (64 - bits);
  MlirValue is_high = qv_compare_with(builder, QV_SGE, x, limit);
  MlirValue is_low = qv_compare_with(builder, QV_SLE, x, is_signed ? -limit : 0);
  MlirValue is_nan = qv_compare(builder, QV_NE, x, x);
  MlirValue is_outside = qv_or(builder, qv_or(builder, is_high, is_low), is_nan);
  MlirValue inside = qv_select(builder, is_outside, qv_like(builder, x, 0), x);
  MlirValue result = qv_cast(builder, is_signed ? "arith.fptosi" : "arith.fptoui", inside, type);
  if (is_signed)
    result = qv_select(builder, is_low, qv_bits_like(builder, result, ~largest), result);
  return qv_select(builder, is_high, qv_bits_like(builder, result, largest), result);
}

static MlirValue convert_real(qv_builder builder, MlirValue x, qv_kind from, MlirType type,
                              qv_kind to) {
  if (mlirTypeEqual(mlirValueGetType(x), type)) return x;
  if (to == QV_BOOLEAN) return qv_compare_with(builder, QV_NE, x, 0);
  bool narrows = qv_width_of(type) < qv_width_of(mlirValueGetType(x));
  if (from != QV_FLOAT) {
    const char *widen = from == QV_SIGNED ? "arith.extsi" : "arith.extui";
    if (to != QV_FLOAT) return qv_cast(builder, narrows ? "arith.trunci" : widen, x, type);
    return qv_cast(builder, from == QV_SIGNED ? "arith.sitofp" : "arith.uitofp", x, type);
  }
  if (to != QV_FLOAT) return saturate(builder, x, type, to == QV_SIGNED);
  if (qv_width_of(type) != qv_width_of(mlirValueGetType(x)))
    return qv_cast(builder, narrows ? "arith.truncf" : "arith.extf", x, type);
  MlirValue wide = qv_cast(builder, "arith.extf", x, mlirF32TypeGet(mlirTypeGetContext(type)));
  return qv_cast(builder, "arith.truncf", wide, type);
}

MlirValue qv_convert(qv_builder builder, MlirValue x, qv_kind from, MlirType type, qv_kind to) {
  if (mlirTypeEqual(mlirValueGetType(x), type)) return x;
  qv_kind part = from == QV_COMPLEX ? QV_FLOAT : from;
  if (to != QV_COMPLEX) return convert_real(builder, qv_real_part(builder, x), part, type, to);
  type = qv_part_type(type);
  MlirValue real = convert_real(builder, qv_real_part(builder, x), part, type, QV_FLOAT);
  return qv_complex(builder, real,
                    from == QV_COMPLEX
                        ? convert_real(builder, qv_imaginary_part(builder, x), part, type, QV_FLOAT)
                        : qv_like(builder, real, 0));
}

qv_index qv_clamped_index(qv_builder builder, MlirValue integer, qv_kind kind, qv_index last) {
  bool is_signed = kind == QV_SIGNED;
  MlirValue limit = qv_emit_index(builder, last);
  MlirValue index = qv_cast(builder, is_signed ? "arith.index_cast" : "arith.index_castui", integer,
                            mlirValueGetType(limit));
  if (is_signed) index = qv_emit_binary(builder, "arith.maxsi", index, qv_like(builder, index, 0));
  return (qv_index){
      .value = qv_emit_binary(builder, is_signed ? "arith.minsi" : "arith.minui", index, limit)};
}
