/* An index that an input or a measurement decides. The statement that has it runs once for each
 * value, on the path where the index has that value. */
#include "interpreter/machine.h"

#include <math.h>

typedef struct qv_qasm_choices {
  struct {
    uint32_t taken, size;
  } indices[QV_QASM_MAX_VARYING_INDICES];
  uint32_t count, met; /* of those that are known, and of those that this run has come to */
  size_t length;       /* of the circuit, when this run began */
  qv_qasm_join later, done;
} qv_qasm_choices;

/* False after the last combination. */
static bool advance(qv_qasm_choices *choices) {
  for (; choices->count > 0; choices->count--)
    if (++choices->indices[choices->count - 1].taken < choices->indices[choices->count - 1].size)
      return true;
  return false;
}

void qv_qasm_for_each_choice(qv_qasm_machine *machine, qv_qasm_action *action, const void *what) {
  qv_qasm_paths *paths = &machine->paths;
  qv_qasm_choices choices, *outer = machine->choices;
  choices.count = 0;
  choices.later = choices.done = qv_qasm_open_join(paths);
  machine->choices = &choices;
  do {
    qv_qasm_watermark watermark = qv_qasm_save_temporaries(machine);
    choices.met = 0;
    choices.length = qv_qasm_circuit_length(machine->circuit);
    size_t lowest_before = paths->lowest_written;
    paths->lowest_written = SIZE_MAX;
    action(machine, what);
    if (lowest_before < paths->lowest_written) paths->lowest_written = lowest_before;
    qv_qasm_free_temporaries(machine, watermark);
    if (choices.count == 0) break;
    qv_qasm_jump(paths, &choices.done);
    qv_qasm_rejoin(paths, &choices.later);
  } while (advance(&choices));
  qv_qasm_rejoin(paths, &choices.done);
  machine->choices = outer;
}

bool qv_qasm_can_choose(const qv_qasm_machine *machine) {
  const qv_qasm_choices *choices = machine->choices;
  if (!choices) return false;
  /* What a subroutine has done so far, it would do again on the paths that come later. */
  return !qv_qasm_is_reached(&machine->paths) ||
         (choices->length == qv_qasm_circuit_length(machine->circuit) &&
          machine->paths.lowest_written >= choices->done.cells);
}

static bool is_last(const qv_qasm_choices *choices) {
  for (size_t i = 0; i < choices->met; i++)
    if (choices->indices[i].taken + 1 < choices->indices[i].size) return false;
  return true;
}

uint32_t qv_qasm_choose_position(qv_qasm_machine *machine, qv_qasm_real index, uint32_t size) {
  qv_qasm_circuit *c = machine->circuit;
  qv_qasm_choices *choices = machine->choices;
  if (choices->met == QV_QASM_MAX_VARYING_INDICES)
    QV_QASM_FAIL_HERE(machine,
                      "a statement may have at most %d indices that depend on an input or a "
                      "measurement; store some of the elements in variables first",
                      QV_QASM_MAX_VARYING_INDICES);
  if (choices->met == choices->count) {
    choices->indices[choices->count].taken = 0;
    choices->indices[choices->count++].size = size;
  }
  uint32_t position = choices->indices[choices->met++].taken;
  index = qv_qasm_wrap(c, qv_qasm_within(c, index, -(double)size, size - 1), 0, size);
  qv_qasm_real matches =
      qv_qasm_not(c, qv_qasm_nonzero(c, qv_qasm_offset(c, index, -(double)position)));
  /* No path is left after the last combination, and none must seem to be: it would have no values.
   */
  if (is_last(choices))
    c->guard = qv_qasm_only_if(c, matches, c->guard);
  else
    qv_qasm_jump_unless(&machine->paths, &choices->later, matches);
  return position;
}

bool qv_qasm_rule_out_choice(qv_qasm_machine *machine) {
  qv_qasm_circuit *circuit = machine->circuit;
  if (!machine->choices || machine->choices->met == 0) return false;
  if (!qv_qasm_is_reached(&machine->paths)) return true;
  qv_qasm_real guard = circuit->guard, zero = qv_qasm_constant(0);
  circuit->guard = qv_qasm_compute(circuit, QV_OPERATOR_KEEP, qv_qasm_constant(NAN), guard);
  qv_qasm_circuit_add(circuit, QV_GATE_GPHASE, NULL, &zero);
  circuit->guard = guard;
  qv_qasm_jump(&machine->paths, &machine->choices->done);
  return true;
}
