/* Which declaration a name means. Each name keeps a stack of them, so a look-up takes no search. */
#include "interpreter/machine.h"

/* What these cost beside evaluating an operand, in steps. */
enum { SCOPE_STEPS = 3, BINDING_STEPS = 2 };

qv_qasm_scope qv_qasm_open_scope(qv_qasm_machine *machine) {
  qv_qasm_spend(machine->unit, SCOPE_STEPS);
  machine->scope++;
  return (qv_qasm_scope){qv_qasm_save_temporaries(machine), machine->symbols};
}

void qv_qasm_close_scope(qv_qasm_machine *machine, qv_qasm_scope scope) {
  for (; machine->symbols != scope.symbols; machine->symbols = machine->symbols->previous)
    machine->symbols->name->symbol = machine->symbols->shadowed;
  qv_qasm_free_temporaries(machine, scope.watermark);
  machine->scope--;
}

qv_qasm_symbol *qv_qasm_bind(qv_qasm_machine *machine, qv_qasm_name *name, qv_qasm_place place,
                             qv_qasm_value storage) {
  qv_qasm_unit *unit = machine->unit;
  if (name->symbol && name->symbol->scope == machine->scope)
    qv_qasm_fail_with_note(unit, place, name->symbol->place, "the first declaration is here",
                           "'%s' is already declared", name->text);
  qv_qasm_spend(unit, BINDING_STEPS);
  qv_qasm_symbol *symbol =
      qv_qasm_allocate(unit, machine->scope ? &unit->scratch : &unit->lasting, 1, sizeof *symbol);
  *symbol = (qv_qasm_symbol){.name = name,
                             .place = place,
                             .storage = storage,
                             .scope = machine->scope,
                             .frame = machine->frame,
                             .shadowed = name->symbol,
                             .previous = machine->symbols};
  machine->symbols = name->symbol = symbol;
  if (machine->scope == 0) name->global = symbol;
  return symbol;
}

const qv_qasm_symbol *qv_qasm_find_symbol(const qv_qasm_machine *machine,
                                          const qv_qasm_name *name) {
  return name->symbol && name->symbol->frame == machine->frame ? name->symbol : name->global;
}

static bool names_a_value(const qv_qasm_name *name) { return name->symbol || name->constant != 0; }

void qv_qasm_fail_on_unknown_name(qv_qasm_machine *machine, const qv_qasm_expression *name) {
  const char *way_out = qv_qasm_suggest(machine->unit, name->name, names_a_value);
  if (!*way_out && (name->name->function || name->name->subroutine))
    way_out = "; a call needs parentheses";
  qv_qasm_fail(machine->unit, name->place, "'%s' is not declared%s", name->name->text, way_out);
}
