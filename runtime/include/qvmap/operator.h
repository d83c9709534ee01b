/* The arithmetic that turns a row's parameters into angles. All of it is on doubles. */
#ifndef QVMAP_OPERATOR_H
#define QVMAP_OPERATOR_H

#include "qvmap/api.h"

/* Each is the C function or operator of its name. New ones go at the end. */
typedef enum qv_operator {
  QV_OPERATOR_ADD,
  QV_OPERATOR_SUB,
  QV_OPERATOR_MUL,
  QV_OPERATOR_DIV,
  QV_OPERATOR_POW,
  QV_OPERATOR_FMOD,
  QV_OPERATOR_ATAN2,
  QV_OPERATOR_COPYSIGN,
  QV_OPERATOR_MIN, /* NaN if either operand is */
  QV_OPERATOR_MAX, /* NaN if either operand is */
  QV_OPERATOR_NEG,
  QV_OPERATOR_ABS,
  QV_OPERATOR_SIGN, /* -1, 0 or 1 */
  QV_OPERATOR_FLOOR,
  QV_OPERATOR_CEIL,
  QV_OPERATOR_TRUNC,
  QV_OPERATOR_SQRT,
  QV_OPERATOR_EXP,
  QV_OPERATOR_LOG,
  QV_OPERATOR_SIN,
  QV_OPERATOR_COS,
  QV_OPERATOR_TAN,
  QV_OPERATOR_ASIN,
  QV_OPERATOR_ACOS,
  QV_OPERATOR_ATAN,
  QV_OPERATOR_LESS,  /* 1 if a < b, or else 0 */
  QV_OPERATOR_EQUAL, /* 1 if a == b, or else 0 */
  QV_OPERATOR_KEEP,  /* 0 if b is 0, whatever a is, or else a */
  QV_OPERATOR_COUNT
} qv_operator;

/* 1 or 2; 0 for a number that names no operator. */
QV_API int qv_operator_arity(qv_operator op);

/* What a run computes for `op`. A unary operator ignores `b`. NaN if `op` names no operator. */
QV_API double qv_operator_evaluate(qv_operator op, double a, double b);

#endif
