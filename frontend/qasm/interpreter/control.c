/* Branches and loops. Each is decided now, so loops are unrolled and one branch is kept. */
#include "interpreter/machine.h"

static qv_qasm_value evaluate_condition(qv_qasm_machine *machine,
                                        const qv_qasm_expression *condition, bool as_truth) {
  qv_qasm_memory *memory = &machine->memory;
  qv_qasm_watermark watermark = qv_qasm_save_temporaries(machine);
  memory->in_condition = true;
  qv_qasm_value value = qv_qasm_evaluate(machine, condition);
  value = as_truth ? qv_qasm_bool_value(qv_qasm_to_truth(memory, value))
                   : qv_qasm_to_scalar(memory, value);
  memory->in_condition = false;
  qv_qasm_free_temporaries(machine, watermark);
  if (value.node)
    QV_QASM_FAIL_HERE(
        machine, "a condition that depends on an input is not supported yet; every row must run "
                 "the same gates, but an angle may be scaled by it, as in rx(pi * (a > b))");
  return value;
}

static bool holds(qv_qasm_machine *machine, const qv_qasm_expression *condition) {
  return evaluate_condition(machine, condition, true).integer != 0;
}

qv_qasm_flow qv_qasm_execute_if(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  while (statement && statement->kind == STATEMENT_IF && !holds(machine, statement->value))
    statement = statement->otherwise;
  return statement ? qv_qasm_execute_block(machine, statement->body) : FLOW_NEXT;
}

qv_qasm_flow qv_qasm_execute_switch(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  int64_t wanted = qv_qasm_to_known_integer(
      &machine->memory, evaluate_condition(machine, statement->value, false), "a switch's value");
  const qv_qasm_statement *chosen = NULL, *fallback = NULL;
  for (const qv_qasm_statement *option = statement->body; option; option = option->next) {
    if (option->arguments.count == 0 && fallback)
      qv_qasm_fail(machine->unit, option->place, "a switch may have only one 'default'");
    if (option->arguments.count == 0) fallback = option;
    for (const qv_qasm_expression *label = option->arguments.first; label; label = label->next) {
      if (qv_qasm_evaluate_integer(machine, label, "a case") != wanted) continue;
      if (chosen) QV_QASM_FAIL_HERE(machine, "the case %lld is listed twice", (long long)wanted);
      chosen = option;
    }
  }
  if (!chosen) chosen = fallback;
  return chosen ? qv_qasm_execute_block(machine, chosen->body) : FLOW_NEXT;
}

static bool leaves_loop(qv_qasm_flow flow) { return flow == FLOW_BREAK || flow == FLOW_RETURN; }
static qv_qasm_flow after_loop(qv_qasm_flow flow) {
  return flow == FLOW_RETURN ? FLOW_RETURN : FLOW_NEXT;
}

qv_qasm_flow qv_qasm_execute_while(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  qv_qasm_flow flow = FLOW_NEXT;
  while (!leaves_loop(flow) && holds(machine, statement->value))
    flow = qv_qasm_execute_block(machine, statement->body);
  return after_loop(flow);
}

/* Without a type, as early drafts wrote it, the variable takes the value's. */
static qv_qasm_flow run_iteration(qv_qasm_machine *machine, const qv_qasm_statement *loop,
                                  qv_qasm_value value) {
  qv_qasm_scope scope = qv_qasm_open_scope(machine);
  qv_qasm_type type = loop->type ? qv_qasm_evaluate_type(machine, loop->type) : value.type;
  qv_qasm_move_to(machine, loop->value->place);
  qv_qasm_value storage = qv_qasm_new_storage(machine, type);
  qv_qasm_store(machine, storage, value);
  qv_qasm_bind(machine, loop->name, loop->name_place, storage);
  qv_qasm_flow flow = qv_qasm_execute(machine, loop->body);
  qv_qasm_close_scope(machine, scope);
  return flow;
}

/* Python's start:end:step runs once here, and a countdown without a step not at all. */
static void warn_of_a_mistaken_range(qv_qasm_machine *machine, const qv_qasm_expression *range,
                                     int64_t start, int64_t step) {
  const qv_qasm_expression *middle = range->items.first->next, *last = middle->next;
  if (last->kind != EXPRESSION_INTEGER) return;
  if (middle->kind == EXPRESSION_OMITTED && last->integer == 0 && start > 0)
    qv_qasm_warn(machine->unit, range->place,
                 "this range is empty; to count down, give it a step, as in [%lld:-1:0]",
                 (long long)start);
  else if (last->integer > 0 && step > last->integer && step > start && start >= 0)
    qv_qasm_warn(machine->unit, range->place,
                 "this range has the step %lld and ends at %lld; the order is start:step:end",
                 (long long)step, (long long)last->integer);
}

static qv_qasm_flow loop_over_range(qv_qasm_machine *machine, const qv_qasm_statement *loop) {
  const qv_qasm_expression *from = loop->value->items.first;
  int64_t start = qv_qasm_evaluate_integer(machine, from, "a loop's range");
  int64_t step = qv_qasm_evaluate_step(machine, from->next);
  qv_qasm_integer count = qv_qasm_range_length(
      start, step, qv_qasm_evaluate_integer(machine, from->next->next, "a loop's range"));
  warn_of_a_mistaken_range(machine, loop->value, start, step);
  if (count > machine->unit->steps_left && !loop->may_exit_early)
    qv_qasm_fail(machine->unit, loop->value->place,
                 "this loop runs %.0f times; loops are unrolled, within a limit of %d steps",
                 (double)count, QV_QASM_MAX_STEPS);
  qv_qasm_flow flow = FLOW_NEXT;
  for (qv_qasm_integer i = 0; i < count && !leaves_loop(flow); i++)
    flow = run_iteration(machine, loop, qv_qasm_integer_value(start + i * step));
  return flow;
}

static qv_qasm_flow loop_over_set(qv_qasm_machine *machine, const qv_qasm_statement *loop) {
  qv_qasm_list items = loop->value->items;
  qv_qasm_value *values =
      qv_qasm_allocate(machine->unit, &machine->unit->scratch, items.count, sizeof *values);
  size_t count = 0;
  for (const qv_qasm_expression *item = items.first; item; item = item->next) {
    qv_qasm_value value = qv_qasm_evaluate(machine, item);
    values[count++] =
        value.type.kind == KIND_BITS ? qv_qasm_copy_cells(&machine->memory, value) : value;
  }
  qv_qasm_flow flow = FLOW_NEXT;
  for (size_t i = 0; i < count && !leaves_loop(flow); i++)
    flow = run_iteration(machine, loop, values[i]);
  return flow;
}

static qv_qasm_flow loop_over_elements(qv_qasm_machine *machine, const qv_qasm_statement *loop) {
  qv_qasm_value whole = qv_qasm_evaluate(machine, loop->value);
  bool is_array = whole.type.kind == KIND_ARRAY;
  if (is_array ? whole.shape->rank != 1 : whole.type.kind != KIND_BITS)
    QV_QASM_FAIL_HERE(machine,
                      "a loop runs over a range, a set, bits or an array of one dimension, not %s",
                      qv_qasm_describe(&machine->memory, &whole));
  qv_qasm_flow flow = FLOW_NEXT;
  for (size_t i = 0; i < whole.view.count && !leaves_loop(flow); i++) {
    qv_qasm_value bit = {.type = {KIND_BITS, 0}, .view = {NULL, qv_qasm_view_at(whole.view, i), 1}};
    flow = run_iteration(machine, loop,
                         is_array ? *qv_qasm_cell(&machine->memory, whole.view, i) : bit);
  }
  return flow;
}

qv_qasm_flow qv_qasm_execute_for(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  if (statement->value->kind == EXPRESSION_RANGE)
    return after_loop(loop_over_range(machine, statement));
  if (statement->value->kind == EXPRESSION_SET)
    return after_loop(loop_over_set(machine, statement));
  return after_loop(loop_over_elements(machine, statement));
}
