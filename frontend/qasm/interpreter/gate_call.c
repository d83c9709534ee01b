/* A gate call: its arguments, its modifiers, the broadcast over registers, and the expansion. */
#include "interpreter/machine.h"

#include "circuit/modifier.h"

#include <math.h>

/* An inv or a pow. */
typedef struct transform {
  const qv_qasm_modifier *syntax;
  qv_qasm_real exponent;
  bool is_whole;
  struct transform *outer;
} transform;

typedef struct application {
  const qv_qasm_statement *call;
  qv_qasm_real *angles;
  bool *is_reduced; /* by angle */
  qv_qasm_value *operands;
  uint32_t control_count;
  bool *is_negated; /* by control */
  transform *innermost;
  uint32_t *qubits; /* one of each operand */
} application;

static void *new_items(qv_qasm_machine *machine, size_t count, size_t size) {
  return qv_qasm_allocate(machine->unit, &machine->unit->scratch, count, size);
}

static qv_qasm_real require_finite(qv_qasm_machine *machine, qv_qasm_value value,
                                   const char *what) {
  qv_qasm_real real = qv_qasm_to_real(&machine->memory, value);
  if (!isfinite(real.constant))
    QV_QASM_FAIL_HERE(machine, "%s comes out as %g; it must be finite", what,
                      isnan(real.constant) ? NAN : real.constant);
  return real;
}

static void add_transform(qv_qasm_machine *machine, application *use,
                          const qv_qasm_modifier *modifier) {
  transform *added = new_items(machine, 1, sizeof *added);
  *added = (transform){.syntax = modifier, .outer = use->innermost};
  use->innermost = added;
  if (modifier->keyword == KEYWORD_INV) return;
  qv_qasm_value exponent = qv_qasm_evaluate(machine, modifier->argument);
  added->is_whole = qv_qasm_is_integral(exponent.type.kind) || exponent.type.kind == KIND_BITS;
  added->exponent = require_finite(machine, exponent, "this power");
}

static void evaluate_modifiers(qv_qasm_machine *machine, application *use) {
  const qv_qasm_statement *call = use->call;
  uint64_t controls = 0;
  use->is_negated = new_items(machine, call->operands.count, sizeof(bool));
  for (const qv_qasm_modifier *modifier = call->modifiers; modifier; modifier = modifier->next) {
    qv_qasm_spend(machine->unit, 1);
    if (modifier->keyword == KEYWORD_INV || modifier->keyword == KEYWORD_POW) {
      add_transform(machine, use, modifier);
      continue;
    }
    int64_t count = modifier->argument ? qv_qasm_evaluate_integer(machine, modifier->argument,
                                                                  "a number of controls")
                                       : 1;
    if (count < 1 || count > QV_QASM_MAX_ELEMENTS)
      QV_QASM_FAIL_HERE(machine, "a number of controls must be from 1 to %d, not %lld",
                        QV_QASM_MAX_ELEMENTS, (long long)count);
    for (uint64_t i = controls; i < controls + (uint64_t)count && i < call->operands.count; i++)
      use->is_negated[i] = modifier->keyword == KEYWORD_NEGCTRL;
    controls += (uint64_t)count;
  }
  /* gphase may name qubits that it does not need. */
  uint64_t wanted = controls + call->gate->qubit_count;
  if (call->operands.count < wanted ||
      (call->operands.count > wanted && call->gate->qubit_count > 0))
    qv_qasm_fail(machine->unit, call->name_place,
                 "with its modifiers, gate '%s' takes %llu qubit%s, not %u", call->gate->name,
                 (unsigned long long)wanted, qv_qasm_plural(wanted), call->operands.count);
  use->control_count = (uint32_t)controls;
}

static void evaluate_angles(qv_qasm_machine *machine, application *use) {
  const qv_qasm_statement *definition = use->call->gate->definition;
  bool is_controlled = use->control_count > 0 || machine->circuit->controls.count > 0;
  const qv_qasm_expression *formal = definition ? definition->arguments.first : NULL;
  qv_qasm_real *angle = use->angles;
  for (const qv_qasm_expression *argument = use->call->arguments.first; argument;
       argument = argument->next, angle++) {
    qv_qasm_value value = qv_qasm_evaluate(machine, argument);
    /* Qiskit passes a state preparation its complex amplitudes, and the body ignores them. */
    bool is_ignored = formal && formal->is_unused && value.type.kind == KIND_COMPLEX;
    if (!is_ignored) *angle = require_finite(machine, value, "this angle");
    use->is_reduced[angle - use->angles] = value.is_reduced;
    if (value.is_reduced && !definition && angle == use->angles &&
        qv_qasm_gate_shows_a_turn(use->call->gate, is_controlled))
      qv_qasm_warn_of_reduction(&machine->memory);
    if (formal) formal = formal->next;
  }
}

static bool names_an_input(const qv_qasm_name *name) {
  return name->global && name->global->is_input;
}

/* The input itself, or the formal that an enclosing gate has named after it. */
static bool stands_for_an_input(const qv_qasm_machine *machine, const qv_qasm_name *name) {
  const qv_qasm_symbol *symbol = qv_qasm_find_symbol(machine, name);
  return names_an_input(name) &&
         (symbol == name->global || (machine->gate_depth > 0 && symbol && symbol->is_constant));
}

/* Qiskit exports some ansatzes with formals that are named after the inputs, and a call that passes
 * them in another order. The file is valid, but is not the circuit that was exported. */
static void warn_of_permuted_inputs(qv_qasm_machine *machine, const qv_qasm_statement *call) {
  const qv_qasm_expression *formals = call->gate->definition->arguments.first;
  for (const qv_qasm_expression *formal = formals; formal; formal = formal->next)
    formal->name->is_marked = true;
  const qv_qasm_expression *formal = formals, *argument = call->arguments.first;
  for (; formal; formal = formal->next, argument = argument->next) {
    const qv_qasm_name *passed = argument->kind == EXPRESSION_NAME ? argument->name : NULL;
    if (passed && passed != formal->name && passed->is_marked && names_an_input(formal->name) &&
        stands_for_an_input(machine, passed)) {
      qv_qasm_warn(machine->unit, argument->place,
                   "input '%s' is passed for the parameter '%s' of gate '%s', which names its "
                   "parameters after the inputs but in another order; the file runs as written, "
                   "but if Qiskit exported it, decompose the circuit first",
                   passed->text, formal->name->text, call->gate->name);
      break;
    }
  }
  for (formal = formals; formal; formal = formal->next) formal->name->is_marked = false;
}

/* Returns how many times the gate is broadcast. */
static uint32_t evaluate_operands(qv_qasm_machine *machine, application *use) {
  uint32_t width = 0;
  size_t i = 0;
  use->operands = new_items(machine, use->call->operands.count, sizeof(qv_qasm_value));
  for (const qv_qasm_expression *operand = use->call->operands.first; operand;
       operand = operand->next, i++) {
    use->operands[i] = qv_qasm_evaluate_qubits(machine, operand);
    uint32_t size = use->operands[i].type.width;
    if (size > 0 && width > 0 && size != width)
      QV_QASM_FAIL_HERE(machine,
                        "this register has %u qubit%s, but an earlier one has %u; a gate "
                        "broadcasts only over registers of one size",
                        size, qv_qasm_plural(size), width);
    if (size > width) width = size;
  }
  return width ? width : 1;
}

static void bind_formals(qv_qasm_machine *machine, const application *use) {
  const qv_qasm_statement *definition = use->call->gate->definition;
  const uint32_t *qubits = use->qubits + use->control_count;
  size_t i = 0;
  for (const qv_qasm_expression *formal = definition->arguments.first; formal;
       formal = formal->next, i++) {
    qv_qasm_value storage = {.type = {KIND_FLOAT, 0},
                             .view = qv_qasm_new_cells(&machine->memory, 1)};
    qv_qasm_value *cell = qv_qasm_cell(&machine->memory, storage.view, 0);
    *cell = qv_qasm_float_value(use->angles[i]);
    cell->is_reduced = use->is_reduced[i];
    qv_qasm_bind(machine, formal->name, formal->place, storage)->is_constant = true;
  }
  for (const qv_qasm_expression *formal = definition->operands.first; formal; formal = formal->next)
    qv_qasm_bind(machine, formal->name, formal->place,
                 (qv_qasm_value){.type = {KIND_QUBITS, 0}, .view = {NULL, *qubits++, 1}});
}

static void expand_definition(qv_qasm_machine *machine, const application *use) {
  const qv_qasm_statement *call = use->call;
  qv_qasm_unit *unit = machine->unit;
  const qv_qasm_statement *definition = call->gate->definition;
  if (definition->kind == STATEMENT_OPAQUE)
    qv_qasm_fail_with_note(
        unit, call->name_place, definition->name_place, "it is declared here",
        "gate '%s' is opaque, so there is nothing to simulate; define it with 'gate'",
        call->gate->name);
  if (call->gate->least_steps > (double)unit->steps_left) qv_qasm_fail_on_steps(unit);
  qv_qasm_call_site site = {"the call of gate", call->gate->name, call->name_place, unit->calls};
  uint32_t outer_cells = machine->gate_cells;
  unit->calls = &site;
  machine->gate_cells = (uint32_t)machine->memory.cells.count;
  machine->gate_depth++;
  machine->frame++;
  qv_qasm_scope scope = qv_qasm_open_scope(machine);
  bind_formals(machine, use);
  qv_qasm_execute_definition(machine, definition);
  qv_qasm_close_scope(machine, scope);
  machine->frame--;
  machine->gate_depth--;
  machine->gate_cells = outer_cells;
  unit->calls = site.outer;
}

static void apply(qv_qasm_machine *machine, const application *use) {
  qv_qasm_circuit *circuit = machine->circuit;
  const qv_qasm_statement *call = use->call;
  for (size_t i = 0; i < use->control_count; i++)
    qv_qasm_circuit_push_control(circuit, use->qubits[i], use->is_negated[i]);
  size_t first = circuit->gates.count;
  if (use->innermost) circuit->open_modifiers++;
  qv_qasm_move_to(machine, call->place);
  if (call->gate->definition)
    expand_definition(machine, use);
  else
    qv_qasm_library_apply(circuit, call->gate, use->qubits + use->control_count, use->angles);
  for (const transform *step = use->innermost; step; step = step->outer) {
    qv_qasm_move_to(machine, step->syntax->place);
    qv_qasm_spend(machine->unit, 1);
    if (step->syntax->keyword == KEYWORD_INV)
      qv_qasm_invert_tail(circuit, first);
    else
      qv_qasm_raise_tail(circuit, first, step->exponent, step->is_whole);
  }
  if (use->innermost) circuit->open_modifiers--;
  circuit->controls.count -= use->control_count;
}

static void choose_qubits(qv_qasm_machine *machine, const application *use, uint32_t repetition) {
  machine->claims++;
  size_t i = 0;
  for (const qv_qasm_expression *operand = use->call->operands.first; operand;
       operand = operand->next, i++) {
    qv_qasm_view view = use->operands[i].view;
    use->qubits[i] = qv_qasm_view_at(view, view.count > 1 ? repetition : 0);
    qv_qasm_claim_qubit(machine, use->qubits[i], operand->place);
  }
}

void qv_qasm_call_gate(qv_qasm_machine *machine, const qv_qasm_statement *call) {
  application use = {.call = call,
                     .angles = new_items(machine, call->arguments.count, sizeof(qv_qasm_real)),
                     .is_reduced = new_items(machine, call->arguments.count, sizeof(bool)),
                     .qubits = new_items(machine, call->operands.count, sizeof(uint32_t))};
  if (call->modifiers) evaluate_modifiers(machine, &use);
  evaluate_angles(machine, &use);
  if (call->gate->definition && call->arguments.count > 1) warn_of_permuted_inputs(machine, call);
  uint32_t repetitions = evaluate_operands(machine, &use);
  /* A global phase is one phase, however many qubits it names. */
  if (call->gate->qubit_count == 0) {
    repetitions = 1;
    for (size_t i = 0; i < use.control_count; i++)
      if (use.operands[i].view.count > repetitions) repetitions = use.operands[i].view.count;
  }
  for (uint32_t i = 0; i < repetitions; i++) {
    choose_qubits(machine, &use, i);
    if (qv_qasm_is_reached(&machine->paths)) apply(machine, &use);
  }
}
