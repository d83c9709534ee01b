/* Programs reset their ancillas before each use, although they have uncomputed them. */
#include "base/error.h"
#include "plan/rewrite/rewriter.h"

/* Whether its events are resets, and then measurements after the last gate. */
static bool only_resets(const qv_program *program) {
  bool has_measured = false;
  for (size_t i = 0; i < program->events.count; i++) {
    const qv_program_event *event = &program->events.data[i];
    bool is_last = event->kind == QV_EVENT_MEASURE && event->gates_before == program->gates.count;
    if (!is_last && (event->kind != QV_EVENT_RESET || has_measured)) return false;
    has_measured |= is_last;
  }
  return true;
}

static bool are_idle(qv_planner *planner) {
  const qv_program *program = planner->program;
  qv_plan_values(planner);
  qv_plan_lower(planner);
  planner->positions = QV_NEW(planner->scratch, int, program->qubit_count);
  int count = 0;
  for (uint32_t qubit = 0; qubit < program->qubit_count; qubit++)
    planner->positions[qubit] = planner->qubit_values[qubit] == QV_QUBIT_UNKNOWN ? count++ : -1;
  return count <= QV_MAX_WIRES &&
         qv_resets_find_zeros(qv_rewriter_create(planner), planner->wire_ops);
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) qv_status guard(qv_planner *planner, jmp_buf *out_of_memory,
                                                 bool *out_are_idle) {
  if (setjmp(*out_of_memory)) return qv_status_out_of_memory();
  *out_are_idle = are_idle(planner);
  return QV_OK;
}

qv_status qv_plan_check_resets(const qv_program *program, bool *out_are_idle) {
  *out_are_idle = false;
  if (!program->is_dynamic || !only_resets(program)) return QV_OK;
  jmp_buf out_of_memory;
  qv_arena scratch = {.out_of_memory = &out_of_memory};
  qv_plan plan = {.arena = scratch};
  qv_planner planner = {
      .scratch = &scratch, .plan = &plan, .program = program, .request = &(qv_request){0}};
  qv_status status = guard(&planner, &out_of_memory, out_are_idle);
  qv_arena_release(&plan.arena);
  qv_arena_release(&scratch);
  return status;
}
