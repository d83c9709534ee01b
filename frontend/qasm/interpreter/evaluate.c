/* The value of an expression. */
#include "interpreter/machine.h"

#include "classical/builtin.h"

#include <complex.h>

/* The rightmost digit is bit 0. */
static qv_qasm_value evaluate_bits(qv_qasm_machine *machine, const qv_qasm_name *digits) {
  if (digits->length > QV_QASM_MAX_ELEMENTS)
    QV_QASM_FAIL_HERE(machine, "a string may have at most %d bits", QV_QASM_MAX_ELEMENTS);
  qv_qasm_value bits = qv_qasm_new_bits(&machine->memory, (uint32_t)digits->length);
  for (size_t i = 0; i < digits->length; i++)
    qv_qasm_cell(&machine->memory, bits.view, i)->integer =
        digits->text[digits->length - 1 - i] == '1';
  return bits;
}

/* The right operand of && or ||, which runs only where `is_needed` holds. */
static qv_qasm_value evaluate_where(qv_qasm_machine *machine, const qv_qasm_expression *operand,
                                    qv_qasm_real is_needed) {
  qv_qasm_join skipped = qv_qasm_split(&machine->paths, is_needed);
  qv_qasm_value value = qv_qasm_evaluate(machine, operand);
  qv_qasm_move_to(machine, operand->join_place);
  qv_qasm_real truth = qv_qasm_to_truth(&machine->memory, value);
  qv_qasm_rejoin(&machine->paths, &skipped);
  return qv_qasm_bool_value(truth);
}

static qv_qasm_value evaluate_chain(qv_qasm_machine *machine, const qv_qasm_expression *chain) {
  qv_qasm_memory *memory = &machine->memory;
  qv_qasm_value total = qv_qasm_evaluate(machine, chain->items.first);
  for (const qv_qasm_expression *right = chain->items.first->next; right; right = right->next) {
    qv_qasm_spend(machine->unit, 1);
    qv_qasm_value operand;
    if (right->join == OP_AND || right->join == OP_OR) {
      qv_qasm_real truth = qv_qasm_to_truth(memory, total);
      total = qv_qasm_bool_value(truth);
      if (qv_qasm_is_constant(truth, right->join == OP_OR)) continue;
      operand = evaluate_where(
          machine, right, right->join == OP_AND ? truth : qv_qasm_not(machine->circuit, truth));
    } else {
      operand = qv_qasm_evaluate(machine, right);
      qv_qasm_move_to(machine, right->join_place);
    }
    total = qv_qasm_apply_binary(memory, right->join, total, operand, right);
  }
  return total;
}

static qv_qasm_value evaluate_call(qv_qasm_machine *machine, const qv_qasm_expression *call) {
  const qv_qasm_function *function = call->name->function;
  if (!call->means_builtin) return qv_qasm_call_subroutine(machine, call);
  qv_qasm_value arguments[QV_QASM_MAX_FUNCTION_ARGUMENTS] = {0};
  size_t count = 0;
  for (const qv_qasm_expression *argument = call->items.first; argument; argument = argument->next)
    arguments[count++] = qv_qasm_evaluate(machine, argument);
  qv_qasm_move_to(machine, call->place);
  qv_qasm_spend(machine->unit, 2);
  return function->apply(&machine->memory, function, arguments);
}

static qv_qasm_value evaluate_variable(qv_qasm_machine *machine,
                                       const qv_qasm_expression *expression) {
  if (expression->kind == EXPRESSION_NAME && expression->means_builtin)
    return qv_qasm_float_value(qv_qasm_constant(expression->name->constant));
  qv_qasm_reference reference = qv_qasm_refer(machine, expression);
  qv_qasm_move_to(machine, expression->place);
  return qv_qasm_load(machine, &reference);
}

static qv_qasm_value evaluate_unary(qv_qasm_machine *machine,
                                    const qv_qasm_expression *expression) {
  qv_qasm_value operand = qv_qasm_evaluate(machine, expression->operand);
  qv_qasm_move_to(machine, expression->place);
  if (expression->kind == EXPRESSION_UNARY)
    return qv_qasm_apply_unary(&machine->memory, expression->op, operand);
  qv_qasm_type type = qv_qasm_evaluate_type(machine, expression->type);
  qv_qasm_move_to(machine, expression->place);
  return qv_qasm_convert(&machine->memory, operand, type, true);
}

static qv_qasm_value evaluate_kind(qv_qasm_machine *machine, const qv_qasm_expression *expression) {
  switch (expression->kind) {
  case EXPRESSION_INTEGER:
    return qv_qasm_integer_value(expression->integer);
  case EXPRESSION_BOOL:
    return qv_qasm_bool_value(qv_qasm_constant((double)expression->integer));
  case EXPRESSION_REAL:
    return qv_qasm_float_value(qv_qasm_constant(expression->real));
  case EXPRESSION_IMAGINARY:
    return (qv_qasm_value){.type = {KIND_COMPLEX, 0}, .complex_number = I * expression->real};
  case EXPRESSION_DURATION:
    return (qv_qasm_value){.type = {KIND_DURATION, 0}, .real = expression->real};
  case EXPRESSION_BITS:
    return evaluate_bits(machine, expression->name);
  case EXPRESSION_NAME:
  case EXPRESSION_INDEX:
    return evaluate_variable(machine, expression);
  case EXPRESSION_PHYSICAL_QUBIT:
    return qv_qasm_physical_qubit(machine, expression);
  case EXPRESSION_UNARY:
  case EXPRESSION_CAST:
    return evaluate_unary(machine, expression);
  case EXPRESSION_CHAIN:
    return evaluate_chain(machine, expression);
  case EXPRESSION_CALL:
    return evaluate_call(machine, expression);
  case EXPRESSION_MEASURE:
    return qv_qasm_measure(machine, expression);
  case EXPRESSION_SET:
    QV_QASM_FAIL_HERE(machine, "expected one value, found a list in braces");
  default:
    QV_QASM_FAIL_HERE(machine, "expected one value here; a loop's range needs both its ends");
  }
}

qv_qasm_value qv_qasm_evaluate(qv_qasm_machine *machine, const qv_qasm_expression *expression) {
  qv_qasm_spend(machine->unit, 1);
  qv_qasm_descend(machine->unit, expression->place);
  qv_qasm_move_to(machine, expression->place);
  qv_qasm_value value = evaluate_kind(machine, expression);
  qv_qasm_move_to(machine, expression->place);
  qv_qasm_ascend(machine->unit);
  return value;
}

int64_t qv_qasm_evaluate_integer(qv_qasm_machine *machine, const qv_qasm_expression *expression,
                                 const char *what) {
  return qv_qasm_to_known_integer(&machine->memory, qv_qasm_evaluate(machine, expression), what);
}
