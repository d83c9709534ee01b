/* Scalars of every type: reading constants, selecting, and passing an op to its arithmetic. */
#include "stage/scalar.h"

unsigned qv_integer_width(MlirType type) {
  if (mlirTypeIsAIndex(type)) return 64;
  unsigned width = mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type) : 0;
  return width <= 64 ? width : 0;
}

bool qv_is_complex_f64(MlirType type) {
  return mlirTypeIsAComplex(type) && mlirTypeIsAF64(mlirComplexTypeGetElementType(type));
}

qv_scalar qv_scalar_integer(uint64_t bits, MlirType type) {
  unsigned width = qv_integer_width(type);
  if (!width) return QV_UNKNOWN;
  return (qv_scalar){.kind = QV_SCALAR_INTEGER,
                     .integer = (int64_t)(bits << (64 - width)) >> (64 - width)};
}

uint64_t qv_scalar_unsigned(qv_scalar integer, MlirType type) {
  unsigned width = qv_integer_width(type);
  return (uint64_t)integer.integer & (width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX);
}

qv_scalar qv_scalar_from_truth(const qv_formulas *formulas, qv_formula truth) {
  double constant;
  if (qv_formula_match_constant(formulas, truth, &constant))
    return (qv_scalar){.kind = QV_SCALAR_INTEGER, .integer = constant != 0 ? -1 : 0};
  return (qv_scalar){.kind = QV_SCALAR_TRUTH, .formula = truth};
}

qv_formula qv_scalar_truth(qv_formulas *formulas, qv_scalar boolean) {
  if (boolean.kind == QV_SCALAR_INTEGER) return qv_formula_constant(formulas, boolean.integer != 0);
  return boolean.kind == QV_SCALAR_TRUTH ? boolean.formula : QV_NONE;
}

static qv_formula read_float(qv_formulas *formulas, MlirAttribute dense, MlirType type,
                             int64_t index) {
  const char *data = mlirDenseElementsAttrGetRawData(dense);
  double wide;
  float narrow;
  if (mlirTypeIsAF64(type)) {
    memcpy(&wide, data + ((size_t)index * sizeof wide), sizeof wide);
    return qv_formula_constant(formulas, wide);
  }
  memcpy(&narrow, data + ((size_t)index * sizeof narrow), sizeof narrow);
  return qv_formula_constant(formulas, narrow);
}

static qv_scalar read_dense(qv_formulas *formulas, MlirAttribute dense, MlirType type,
                            int64_t index) {
  if (mlirDenseElementsAttrIsSplat(dense)) index = 0;
  unsigned width = qv_integer_width(type);
  if (width == 1) return qv_scalar_integer(mlirDenseElementsAttrGetBoolValue(dense, index), type);
  if (width == 8 || width == 16 || width == 32 || width == 64) {
    uint64_t bits = 0; /* little-endian, as every supported target is */
    const char *data = mlirDenseElementsAttrGetRawData(dense);
    memcpy(&bits, data + ((size_t)index * (width / 8)), width / 8);
    return qv_scalar_integer(bits, type);
  }
  bool is_complex = mlirTypeIsAComplex(type);
  MlirType part = is_complex ? mlirComplexTypeGetElementType(type) : type;
  if (!mlirTypeIsAF64(part) && !mlirTypeIsAF32(part)) return QV_UNKNOWN;
  if (!is_complex) return qv_scalar_real(read_float(formulas, dense, part, index));
  qv_formula real = read_float(formulas, dense, part, 2 * index);
  return qv_scalar_complex(real, read_float(formulas, dense, part, (2 * index) + 1));
}

qv_scalar qv_scalar_of_attribute(qv_formulas *formulas, MlirAttribute constant, MlirType type,
                                 int64_t index) {
  if (mlirAttributeIsADenseElements(constant)) return read_dense(formulas, constant, type, index);
  if (mlirAttributeIsAInteger(constant) && qv_integer_width(type))
    return qv_scalar_integer((uint64_t)mlirIntegerAttrGetValueInt(constant), type);
  if (mlirAttributeIsAFloat(constant) && (mlirTypeIsAF64(type) || mlirTypeIsAF32(type)))
    return qv_scalar_real(qv_formula_constant(formulas, mlirFloatAttrGetValueDouble(constant)));
  if (!mlirAttributeIsAArray(constant) || !mlirTypeIsAComplex(type)) return QV_UNKNOWN;
  MlirType part = mlirComplexTypeGetElementType(type);
  qv_scalar real = qv_scalar_of_attribute(formulas, mlirArrayAttrGetElement(constant, 0), part, 0);
  qv_scalar other = qv_scalar_of_attribute(formulas, mlirArrayAttrGetElement(constant, 1), part, 0);
  return real.kind == QV_SCALAR_REAL ? qv_scalar_complex(real.formula, other.formula) : QV_UNKNOWN;
}

qv_scalar qv_scalar_select(qv_formulas *formulas, qv_scalar condition, qv_scalar a, qv_scalar b,
                           MlirType type) {
  if (condition.kind == QV_SCALAR_INTEGER) return condition.integer ? a : b;
  if (a.kind == QV_SCALAR_INTEGER && b.kind == a.kind && a.integer == b.integer) return a;
  if (condition.kind != QV_SCALAR_TRUTH) return QV_UNKNOWN;
  qv_formula truth = condition.formula;
  if (qv_integer_width(type) == 1) {
    qv_formula x = qv_scalar_truth(formulas, a), y = qv_scalar_truth(formulas, b);
    if (x == QV_NONE || y == QV_NONE) return QV_UNKNOWN;
    qv_formula otherwise = qv_formula_not(formulas, truth);
    x = qv_formula_is(formulas, x, 1) ? truth : qv_formula_and(formulas, truth, x);
    y = qv_formula_is(formulas, y, 1) ? otherwise : qv_formula_and(formulas, otherwise, y);
    return qv_scalar_from_truth(formulas, qv_formula_or(formulas, x, y));
  }
  if (qv_integer_width(type)) return qv_scalar_select_count(formulas, truth, a, b, type);
  if (a.kind != b.kind) return QV_UNKNOWN;
  if (a.kind == QV_SCALAR_REAL && mlirTypeIsAF64(type))
    return qv_scalar_real(qv_formula_select(formulas, truth, a.formula, b.formula));
  if (a.kind != QV_SCALAR_COMPLEX || !qv_is_complex_f64(type)) return QV_UNKNOWN;
  qv_formula real = qv_formula_select(formulas, truth, a.formula, b.formula);
  return qv_scalar_complex(real, qv_formula_select(formulas, truth, a.imaginary, b.imaginary));
}

qv_scalar qv_scalar_apply(qv_formulas *formulas, MlirOperation op, qv_op_facts facts,
                          const qv_scalar operands[QV_SCALAR_MAX_OPERANDS]) {
  if (mlirOperationGetNumResults(op) != 1) return QV_UNKNOWN;
  formulas->location = mlirOperationGetLocation(op);
  MlirType type = qv_element_type(qv_result(op));
  qv_scalar a = operands[0], b = operands[1];
  switch (facts.code) {
  case QV_CODE_CONSTANT:
    return qv_scalar_of_attribute(formulas, qv_attribute(op, "value"), type, 0);
  case QV_CODE_SELECT:
    return qv_scalar_select(formulas, a, b, operands[2], type);
  case QV_CODE_SIGNEDNESS:
    return a.kind == QV_SCALAR_INTEGER &&
                   qv_integer_width(type) == qv_integer_width(qv_element_type(qv_operand(op, 0)))
               ? a
               : QV_UNKNOWN;
  case QV_CODE_INTEGER:
    return qv_scalar_apply_integer(formulas, op, (qv_integer_op)facts.detail, a, b);
  case QV_CODE_OPERATOR:
    return qv_scalar_apply_operator(formulas, op, (qv_operator)facts.detail, a, b);
  case QV_CODE_REAL:
    return qv_scalar_apply_real(formulas, op, (qv_real_op)facts.detail, a, b);
  case QV_CODE_COMPLEX:
    return qv_scalar_apply_complex(formulas, op, (qv_complex_op)facts.detail, a, b);
  default:
    return QV_UNKNOWN;
  }
}
