#include "classical/builtin.h"

#include <complex.h>
#include <math.h>

static qv_qasm_value real_function(qv_qasm_memory *memory, const qv_qasm_function *function,
                                   const qv_qasm_value *arguments) {
  if (arguments[0].type.kind == KIND_COMPLEX && function->on_complex)
    return (qv_qasm_value){.type = arguments[0].type,
                           .complex_number = function->on_complex(arguments[0].complex_number)};
  qv_qasm_real a = qv_qasm_to_real(memory, arguments[0]);
  qv_qasm_real b = function->most_arguments == 2 ? qv_qasm_to_real(memory, arguments[1]) : a;
  qv_qasm_real result = qv_qasm_compute(memory->circuit, function->op, a, b);
  if (isfinite(a.constant) && isfinite(b.constant) && !isfinite(result.constant))
    QV_QASM_FAIL_HERE(memory, "%s(%g) is not a finite number", function->name, a.constant);
  return qv_qasm_float_value(result);
}

static qv_qasm_value absolute(qv_qasm_memory *memory, const qv_qasm_function *function,
                              const qv_qasm_value *arguments) {
  if (arguments[0].type.kind == KIND_COMPLEX)
    return qv_qasm_float_value(qv_qasm_constant(cabs(arguments[0].complex_number)));
  return real_function(memory, function, arguments);
}

static qv_qasm_value conjugate(qv_qasm_memory *memory, const qv_qasm_function *function,
                               const qv_qasm_value *arguments) {
  (void)function;
  qv_qasm_value value = qv_qasm_to_scalar(memory, arguments[0]);
  if (value.type.kind == KIND_COMPLEX) value.complex_number = conj(value.complex_number);
  return value;
}

static qv_qasm_value real_part(qv_qasm_memory *memory, const qv_qasm_function *function,
                               const qv_qasm_value *arguments) {
  (void)function;
  if (arguments[0].type.kind == KIND_COMPLEX)
    return qv_qasm_float_value(qv_qasm_constant(creal(arguments[0].complex_number)));
  return qv_qasm_float_value(qv_qasm_to_real(memory, arguments[0]));
}

static qv_qasm_value imaginary_part(qv_qasm_memory *memory, const qv_qasm_function *function,
                                    const qv_qasm_value *arguments) {
  (void)function;
  qv_qasm_value value = qv_qasm_to_scalar(memory, arguments[0]);
  return qv_qasm_float_value(
      qv_qasm_constant(value.type.kind == KIND_COMPLEX ? cimag(value.complex_number) : 0));
}

static qv_qasm_value as_operator(qv_qasm_memory *memory, const qv_qasm_function *function,
                                 const qv_qasm_value *arguments) {
  return qv_qasm_apply_binary(memory, function->op == QV_OPERATOR_POW ? OP_POWER : OP_REMAINDER,
                              arguments[0], arguments[1], NULL);
}

static qv_qasm_value popcount(qv_qasm_memory *memory, const qv_qasm_function *function,
                              const qv_qasm_value *arguments) {
  (void)function;
  qv_qasm_view bits = qv_qasm_representation(memory, arguments[0]).view;
  qv_qasm_real sum = qv_qasm_constant(0);
  for (size_t i = 0; i < bits.count; i++)
    sum = qv_qasm_add(memory->circuit, sum, qv_qasm_read_bit(memory, bits, i));
  return qv_qasm_make_scalar((qv_qasm_type){KIND_UINT, 0}, sum);
}

static qv_qasm_value rotate(qv_qasm_memory *memory, const qv_qasm_function *function,
                            const qv_qasm_value *arguments) {
  return qv_qasm_move_bits_by(memory, arguments[0], arguments[1], function->op == QV_OPERATOR_SUB,
                              true);
}

static qv_qasm_value size_of(qv_qasm_memory *memory, const qv_qasm_function *function,
                             const qv_qasm_value *arguments) {
  (void)function;
  const qv_qasm_value *whole = &arguments[0];
  if (!qv_qasm_is_view(whole->type.kind))
    QV_QASM_FAIL_HERE(memory, "sizeof takes an array or a register, not %s",
                      qv_qasm_describe(memory, whole));
  int64_t axis = arguments[1].type.kind == KIND_NONE
                     ? 0
                     : qv_qasm_to_known_integer(memory, arguments[1], "a dimension");
  bool is_array = whole->type.kind == KIND_ARRAY;
  if (axis < 0 || axis >= (is_array ? whole->shape->rank : 1))
    QV_QASM_FAIL_HERE(memory, "%s has no dimension %lld; they count from 0",
                      qv_qasm_describe(memory, whole), (long long)axis);
  return qv_qasm_make_scalar(
      (qv_qasm_type){KIND_UINT, 0},
      qv_qasm_constant(is_array ? whole->shape->dimensions[axis] : whole->view.count));
}

/* Those of both versions, and the spellings in Qiskit's exports. */
static const qv_qasm_function functions[] = {
    {"sin", 1, 1, real_function, QV_OPERATOR_SIN, csin},
    {"cos", 1, 1, real_function, QV_OPERATOR_COS, ccos},
    {"tan", 1, 1, real_function, QV_OPERATOR_TAN, ctan},
    {"arcsin", 1, 1, real_function, QV_OPERATOR_ASIN, NULL},
    {"arccos", 1, 1, real_function, QV_OPERATOR_ACOS, NULL},
    {"arctan", 1, 1, real_function, QV_OPERATOR_ATAN, NULL},
    {"asin", 1, 1, real_function, QV_OPERATOR_ASIN, NULL},
    {"acos", 1, 1, real_function, QV_OPERATOR_ACOS, NULL},
    {"atan", 1, 1, real_function, QV_OPERATOR_ATAN, NULL},
    {"atan2", 2, 2, real_function, QV_OPERATOR_ATAN2, NULL},
    {"exp", 1, 1, real_function, QV_OPERATOR_EXP, cexp},
    {"log", 1, 1, real_function, QV_OPERATOR_LOG, clog},
    {"ln", 1, 1, real_function, QV_OPERATOR_LOG, clog},
    {"sqrt", 1, 1, real_function, QV_OPERATOR_SQRT, csqrt},
    {"floor", 1, 1, real_function, QV_OPERATOR_FLOOR, NULL},
    {"ceiling", 1, 1, real_function, QV_OPERATOR_CEIL, NULL},
    {"ceil", 1, 1, real_function, QV_OPERATOR_CEIL, NULL},
    {"sign", 1, 1, real_function, QV_OPERATOR_SIGN, NULL},
    {"abs", 1, 1, absolute, QV_OPERATOR_ABS, NULL},
    {"conj", 1, 1, conjugate, QV_OPERATOR_COUNT, NULL},
    {"real", 1, 1, real_part, QV_OPERATOR_COUNT, NULL},
    {"imag", 1, 1, imaginary_part, QV_OPERATOR_COUNT, NULL},
    {"pow", 2, 2, as_operator, QV_OPERATOR_POW, NULL},
    {"mod", 2, 2, as_operator, QV_OPERATOR_FMOD, NULL},
    {"popcount", 1, 1, popcount, QV_OPERATOR_COUNT, NULL},
    {"rotl", 2, 2, rotate, QV_OPERATOR_ADD, NULL},
    {"rotr", 2, 2, rotate, QV_OPERATOR_SUB, NULL},
    {"sizeof", 1, 2, size_of, QV_OPERATOR_COUNT, NULL},
};

static const struct {
  const char *name;
  double value;
} constants[] = {
    {"pi", M_PI}, {"π", M_PI}, {"tau", 2 * M_PI}, {"τ", 2 * M_PI}, {"euler", M_E}, {"ℇ", M_E},
};

void qv_qasm_builtins_install(qv_qasm_unit *unit) {
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
    qv_qasm_intern_string(unit, functions[i].name)->function = &functions[i];
  for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
    qv_qasm_intern_string(unit, constants[i].name)->constant = constants[i].value;
}
