#include "qvmap/operator.h"

#include <math.h>

static double add(double a, double b) { return a + b; }
static double subtract(double a, double b) { return a - b; }
static double multiply(double a, double b) { return a * b; }
static double divide(double a, double b) { return a / b; }
static double minimum(double a, double b) { return isnan(a) || a < b ? a : b; }
static double maximum(double a, double b) { return isnan(a) || a > b ? a : b; }
static double negate(double a) { return -a; }
static double sign(double a) { return isnan(a) || a == 0 ? a : copysign(1, a); }
static double less(double a, double b) { return a < b; }
static double equal(double a, double b) { return a == b; }
static double keep(double a, double b) { return b == 0 ? 0 : a; }

static const struct {
  double (*unary)(double);
  double (*binary)(double, double);
} operators[QV_OPERATOR_COUNT] = {
    [QV_OPERATOR_ADD] = {.binary = add},      [QV_OPERATOR_SUB] = {.binary = subtract},
    [QV_OPERATOR_MUL] = {.binary = multiply}, [QV_OPERATOR_DIV] = {.binary = divide},
    [QV_OPERATOR_POW] = {.binary = pow},      [QV_OPERATOR_FMOD] = {.binary = fmod},
    [QV_OPERATOR_ATAN2] = {.binary = atan2},  [QV_OPERATOR_COPYSIGN] = {.binary = copysign},
    [QV_OPERATOR_MIN] = {.binary = minimum},  [QV_OPERATOR_MAX] = {.binary = maximum},
    [QV_OPERATOR_NEG] = {.unary = negate},    [QV_OPERATOR_ABS] = {.unary = fabs},
    [QV_OPERATOR_SIGN] = {.unary = sign},     [QV_OPERATOR_FLOOR] = {.unary = floor},
    [QV_OPERATOR_CEIL] = {.unary = ceil},     [QV_OPERATOR_TRUNC] = {.unary = trunc},
    [QV_OPERATOR_SQRT] = {.unary = sqrt},     [QV_OPERATOR_EXP] = {.unary = exp},
    [QV_OPERATOR_LOG] = {.unary = log},       [QV_OPERATOR_SIN] = {.unary = sin},
    [QV_OPERATOR_COS] = {.unary = cos},       [QV_OPERATOR_TAN] = {.unary = tan},
    [QV_OPERATOR_ASIN] = {.unary = asin},     [QV_OPERATOR_ACOS] = {.unary = acos},
    [QV_OPERATOR_ATAN] = {.unary = atan},     [QV_OPERATOR_LESS] = {.binary = less},
    [QV_OPERATOR_EQUAL] = {.binary = equal},  [QV_OPERATOR_KEEP] = {.binary = keep},
};

int qv_operator_arity(qv_operator op) {
  if ((unsigned)op >= QV_OPERATOR_COUNT) return 0;
  return operators[op].unary ? 1 : 2;
}

double qv_operator_evaluate(qv_operator op, double a, double b) {
  if ((unsigned)op >= QV_OPERATOR_COUNT) return NAN;
  return operators[op].unary ? operators[op].unary(a) : operators[op].binary(a, b);
}
