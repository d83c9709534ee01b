/* Branches and loops. Loops are unrolled, and each branch that some path takes is run. */
#include "interpreter/machine.h"

#include <stdlib.h>

static qv_qasm_real evaluate_truth(qv_qasm_machine *machine, const qv_qasm_expression *condition) {
  qv_qasm_watermark watermark = qv_qasm_save_temporaries(machine);
  qv_qasm_value storage = qv_qasm_new_storage(machine, (qv_qasm_type){KIND_BOOL, 0});
  qv_qasm_initialize(machine, storage, condition);
  qv_qasm_real truth = qv_qasm_scalar_real(qv_qasm_cell(&machine->memory, storage.view, 0));
  qv_qasm_free_temporaries(machine, watermark);
  qv_qasm_move_to(machine, condition->place);
  return truth;
}

/* Where `truth` holds, the path runs `body` and then waits at `done`. */
static void branch(qv_qasm_machine *machine, qv_qasm_real truth, const qv_qasm_statement *body,
                   qv_qasm_join *done) {
  if (qv_qasm_is_constant(truth, 0)) return;
  qv_qasm_place place = machine->circuit->place;
  qv_qasm_join rest = qv_qasm_split(&machine->paths, truth);
  qv_qasm_execute_block(machine, body);
  qv_qasm_move_to(machine, place);
  qv_qasm_jump(&machine->paths, done);
  qv_qasm_rejoin(&machine->paths, &rest);
}

void qv_qasm_execute_if(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  qv_qasm_place place = statement->place;
  qv_qasm_join done = qv_qasm_open_join(&machine->paths);
  for (const qv_qasm_statement *arm = statement; arm && qv_qasm_is_reached(&machine->paths);
       arm = arm->otherwise) {
    if (arm->kind == STATEMENT_IF)
      branch(machine, evaluate_truth(machine, arm->value), arm->body, &done);
    else
      qv_qasm_execute_block(machine, arm->body);
  }
  qv_qasm_move_to(machine, place);
  qv_qasm_rejoin(&machine->paths, &done);
}

typedef struct label {
  int64_t value;
  size_t order;
  qv_qasm_place place;
} label;

static int compare_labels(const void *a, const void *b) {
  const label *left = a, *right = b;
  if (left->value != right->value) return left->value < right->value ? -1 : 1;
  return (left->order > right->order) - (left->order < right->order);
}

/* Those of all cases, in their order. */
static const int64_t *evaluate_labels(qv_qasm_machine *machine, const qv_qasm_statement *cases) {
  qv_qasm_unit *unit = machine->unit;
  size_t count = 0;
  for (const qv_qasm_statement *option = cases; option; option = option->next)
    count += option->arguments.count;
  int64_t *values = qv_qasm_allocate(unit, &unit->scratch, count, sizeof *values);
  label *sorted = qv_qasm_allocate(unit, &unit->scratch, count, sizeof *sorted);
  size_t i = 0;
  for (const qv_qasm_statement *option = cases; option; option = option->next)
    for (const qv_qasm_expression *item = option->arguments.first; item; item = item->next, i++) {
      values[i] = qv_qasm_evaluate_integer(machine, item, "a case");
      sorted[i] = (label){values[i], i, item->place};
    }
  qsort(sorted, count, sizeof *sorted, compare_labels);
  for (i = 1; i < count; i++)
    if (sorted[i].value == sorted[i - 1].value)
      qv_qasm_fail(unit, sorted[i].place, "the case %lld is listed twice",
                   (long long)sorted[i].value);
  return values;
}

static const qv_qasm_statement *find_default(qv_qasm_machine *machine,
                                             const qv_qasm_statement *cases) {
  const qv_qasm_statement *fallback = NULL;
  for (const qv_qasm_statement *option = cases; option; option = option->next) {
    if (option->arguments.count > 0) continue;
    if (fallback)
      qv_qasm_fail(machine->unit, option->place, "a switch may have only one 'default'");
    fallback = option;
  }
  return fallback;
}

static qv_qasm_value evaluate_subject(qv_qasm_machine *machine, const qv_qasm_expression *subject) {
  qv_qasm_memory *memory = &machine->memory;
  qv_qasm_value value = qv_qasm_evaluate(machine, subject);
  if (value.type.kind == KIND_BITS || qv_qasm_is_integral(value.type.kind)) return value;
  if (value.node)
    QV_QASM_FAIL_HERE(machine, "a switch's value must be an integer, not %s",
                      qv_qasm_describe(memory, &value));
  return qv_qasm_integer_value(qv_qasm_to_known_integer(memory, value, "a switch's value"));
}

void qv_qasm_execute_switch(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  qv_qasm_value subject = evaluate_subject(machine, statement->value);
  const qv_qasm_statement *fallback = find_default(machine, statement->body);
  const int64_t *labels = evaluate_labels(machine, statement->body);
  qv_qasm_join done = qv_qasm_open_join(&machine->paths);
  for (const qv_qasm_statement *option = statement->body;
       option && qv_qasm_is_reached(&machine->paths); option = option->next) {
    qv_qasm_real truth = qv_qasm_constant(0);
    qv_qasm_move_to(machine, statement->value->place);
    for (size_t i = 0; i < option->arguments.count; i++) {
      qv_qasm_watermark watermark = qv_qasm_save_temporaries(machine);
      qv_qasm_value matches = qv_qasm_apply_binary(&machine->memory, OP_EQUAL, subject,
                                                   qv_qasm_integer_value(*labels++), NULL);
      truth = qv_qasm_add(machine->circuit, truth, qv_qasm_scalar_real(&matches));
      qv_qasm_free_temporaries(machine, watermark);
    }
    branch(machine, truth, option->body, &done);
  }
  if (fallback) qv_qasm_execute_block(machine, fallback->body);
  qv_qasm_move_to(machine, statement->place);
  qv_qasm_rejoin(&machine->paths, &done);
}

static bool goes_on(const qv_qasm_machine *machine) { return qv_qasm_is_reached(&machine->paths); }

static void run_turn(qv_qasm_machine *machine, const qv_qasm_statement *loop) {
  machine->loop->next_turn = qv_qasm_open_join(&machine->paths);
  qv_qasm_execute(machine, loop->body);
  qv_qasm_move_to(machine, loop->place);
  qv_qasm_rejoin(&machine->paths, &machine->loop->next_turn);
}

static void loop_while(qv_qasm_machine *machine, const qv_qasm_statement *loop) {
  for (int uncertain = 0; goes_on(machine);) {
    if (uncertain > QV_QASM_MAX_UNCERTAIN_TURNS)
      qv_qasm_fail(machine->unit, loop->place,
                   "an input or a measurement decides when this loop ends, and it has no bound of "
                   "at most %d turns; give it one, as in 'for int turn in [1:20] { if (done) "
                   "break; ... }'",
                   QV_QASM_MAX_UNCERTAIN_TURNS);
    uint32_t guard = machine->circuit->guard.node;
    qv_qasm_jump_unless(&machine->paths, &machine->loop->exit,
                        evaluate_truth(machine, loop->value));
    qv_qasm_scope scope = qv_qasm_open_scope(machine);
    run_turn(machine, loop);
    qv_qasm_close_scope(machine, scope);
    uncertain += machine->circuit->guard.node != guard;
  }
}

/* Without a type, as early drafts wrote it, the variable takes the value's. */
static void run_iteration(qv_qasm_machine *machine, const qv_qasm_statement *loop,
                          qv_qasm_value value) {
  qv_qasm_scope scope = qv_qasm_open_scope(machine);
  qv_qasm_type type = loop->type ? qv_qasm_evaluate_type(machine, loop->type) : value.type;
  qv_qasm_move_to(machine, loop->value->place);
  qv_qasm_value storage = qv_qasm_new_storage(machine, type);
  qv_qasm_store(machine, storage, value);
  qv_qasm_bind(machine, loop->name, loop->name_place, storage);
  run_turn(machine, loop);
  qv_qasm_close_scope(machine, scope);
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

static void loop_over_range(qv_qasm_machine *machine, const qv_qasm_statement *loop) {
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
  for (qv_qasm_integer i = 0; i < count && goes_on(machine); i++)
    run_iteration(machine, loop, qv_qasm_integer_value(start + i * step));
}

static void loop_over_set(qv_qasm_machine *machine, const qv_qasm_statement *loop) {
  qv_qasm_list items = loop->value->items;
  qv_qasm_value *values =
      qv_qasm_allocate(machine->unit, &machine->unit->scratch, items.count, sizeof *values);
  size_t count = 0;
  for (const qv_qasm_expression *item = items.first; item; item = item->next) {
    qv_qasm_value value = qv_qasm_evaluate(machine, item);
    values[count++] =
        value.type.kind == KIND_BITS ? qv_qasm_copy_cells(&machine->memory, value) : value;
  }
  for (size_t i = 0; i < count && goes_on(machine); i++) run_iteration(machine, loop, values[i]);
}

static void loop_over_elements(qv_qasm_machine *machine, const qv_qasm_statement *loop) {
  qv_qasm_value whole = qv_qasm_evaluate(machine, loop->value);
  bool is_array = whole.type.kind == KIND_ARRAY;
  if (is_array ? whole.shape->rank != 1 : whole.type.kind != KIND_BITS)
    QV_QASM_FAIL_HERE(machine,
                      "a loop runs over a range, a set, bits or an array of one dimension, not %s",
                      qv_qasm_describe(&machine->memory, &whole));
  for (size_t i = 0; i < whole.view.count && goes_on(machine); i++) {
    qv_qasm_value bit = {.type = {KIND_BITS, 0}, .view = {NULL, qv_qasm_view_at(whole.view, i), 1}};
    run_iteration(machine, loop, is_array ? *qv_qasm_cell(&machine->memory, whole.view, i) : bit);
  }
}

void qv_qasm_execute_loop(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  qv_qasm_loop loop = {.exit = qv_qasm_open_join(&machine->paths)}, *outer = machine->loop;
  machine->loop = &loop;
  if (statement->kind == STATEMENT_WHILE)
    loop_while(machine, statement);
  else if (statement->value->kind == EXPRESSION_RANGE)
    loop_over_range(machine, statement);
  else if (statement->value->kind == EXPRESSION_SET)
    loop_over_set(machine, statement);
  else
    loop_over_elements(machine, statement);
  qv_qasm_rejoin(&machine->paths, &loop.exit);
  machine->loop = outer;
}
