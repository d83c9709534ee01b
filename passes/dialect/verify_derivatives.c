/* The ops that ask for derivatives: of a circuit's results, and of classical code. */
#include "dialect/verifier.h"

#include "qvmap/view.h"

static bool has_type_of(MlirValue a, MlirValue b) {
  return mlirTypeEqual(mlirValueGetType(a), mlirValueGetType(b));
}

static bool is_static(MlirValue value) {
  return qv_is_tensor(value) && mlirShapedTypeHasStaticShape(mlirValueGetType(value));
}

/* Whether it is `rows` of `variable`, along a first axis. */
static bool is_stack_of(MlirValue stack, uint64_t rows, MlirValue variable) {
  bool fits = is_static(stack) && qv_rank(stack) == qv_rank(variable) + 1 &&
              (uint64_t)qv_extent(stack, 0) == rows &&
              mlirTypeEqual(qv_element_type(stack), qv_element_type(variable));
  for (int64_t axis = 0; fits && axis < qv_rank(variable); axis++)
    fits = qv_extent(stack, axis + 1) == qv_extent(variable, axis);
  return fits;
}

static bool check_cotangents(MlirOperation vjp, const MlirOperation *values, size_t count) {
  MlirBlock body = mlirOperationGetBlock(vjp);
  intptr_t first = mlirBlockGetNumArguments(body) - (intptr_t)count;
  bool fits = first >= 0;
  for (size_t i = 0; fits && i < count; i++) {
    MlirValue cotangent = mlirBlockGetArgument(body, first + (intptr_t)i);
    fits = has_type_of(cotangent, qv_result(values[i])) && qv_is_unused(cotangent);
  }
  return fits || qv_fail(vjp, "a circuit with 'qv.vjp' must end its arguments in an unused "
                              "cotangent for each value, of that value's type");
}

bool qv_verify_circuit_derivative(MlirOperation op, const MlirOperation *values, size_t count) {
  if (!count || !mlirValueIsABlockArgument(qv_operand(op, 0)))
    return qv_fail(op, "'%s' must follow a result, and take an argument of the circuit",
                   qv_op_name(op));
  uint64_t columns = 0;
  for (size_t i = 0; i < count; i++) {
    if (!is_static(qv_result(values[i])) || qv_op_is(values[i], "qv.samples"))
      return qv_fail(op, "'%s' needs results of static shape that are not samples", qv_op_name(op));
    columns += qv_column_count(qv_result(values[i]));
  }
  if (qv_op_is(op, "qv.jacobian"))
    return is_stack_of(qv_result(op), columns, qv_operand(op, 0)) ||
           qv_fail(op, "'qv.jacobian' yields its operand's shape for each column of the values");
  return (has_type_of(qv_result(op), qv_operand(op, 0)) ||
          qv_fail(op, "'qv.vjp' yields its operand's type")) &&
         check_cotangents(op, values, count);
}

static bool is_real_tensor(MlirValue value) {
  return qv_is_tensor(value) && mlirTypeIsAFloat(qv_element_type(value)) &&
         qv_rank(value) < QV_VIEW_MAX_RANK;
}

static bool check_variables(MlirOperation op, size_t count) {
  for (size_t i = 0; i < count; i++) {
    MlirValue variable = qv_operand(op, i);
    if (!qv_op_is(qv_definition(variable), "qv.variable") ||
        !mlirBlockEqual(qv_block_of(variable), mlirOperationGetBlock(op)))
      return qv_fail(op, "operand %zu of '%s' must be a 'qv.variable' of the same block", i,
                     qv_op_name(op));
  }
  return true;
}

static bool check_pullback(MlirOperation op, size_t variables) {
  size_t values = (qv_operand_count(op) - variables) / 2;
  bool fits = variables + (2 * values) == qv_operand_count(op);
  for (size_t i = 0; fits && i < variables; i++)
    fits = has_type_of(qv_operand(op, i), mlirOperationGetResult(op, (intptr_t)i));
  for (size_t i = variables; fits && i < variables + values; i++)
    fits = has_type_of(qv_operand(op, i), qv_operand(op, i + values));
  return fits || qv_fail(op, "'qv.pullback' takes variables, values and a cotangent of each "
                             "value's type, and yields the variables' types");
}

static bool check_derivatives(MlirOperation op, size_t variables) {
  uint64_t rows = 0;
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    if (!is_static(qv_operand(op, i)))
      return qv_fail(op, "a Jacobian needs arguments and results of static shape");
    if (i >= variables) rows += qv_column_count(qv_operand(op, i));
  }
  for (size_t i = 0; i < variables; i++)
    if (!is_stack_of(mlirOperationGetResult(op, (intptr_t)i), rows, qv_operand(op, i)))
      return qv_fail(op, "'qv.derivatives' yields a variable's shape for each element of the "
                         "values");
  return true;
}

bool qv_verify_differentiation(MlirOperation op, qv_op_class op_class) {
  size_t variables = (size_t)mlirOperationGetNumResults(op);
  bool fits = variables && qv_operand_count(op) >= variables;
  for (size_t i = 0; fits && i < qv_operand_count(op); i++)
    fits = is_real_tensor(qv_operand(op, i));
  if (!fits)
    return qv_fail(op, "'%s' must take tensors of real floats, and have a result for each variable",
                   qv_op_name(op));
  if (op_class == QV_OP_VARIABLE)
    return has_type_of(qv_result(op), qv_operand(op, 0)) ||
           qv_fail(op, "'qv.variable' yields its operand's type");
  return check_variables(op, variables) &&
         (op_class == QV_OP_PULLBACK ? check_pullback : check_derivatives)(op, variables);
}
