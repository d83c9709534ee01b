/* The evaluator of the direct way. */
#include "call/frame.h"

#include <string.h>

/* It wraps, as MLIR's arithmetic does. */
static int64_t compute(qv_opcode opcode, int64_t a, int64_t b) {
  switch (opcode) {
  case QV_STEP_ADD:
    return (int64_t)((uint64_t)a + (uint64_t)b);
  case QV_STEP_SUBTRACT:
    return (int64_t)((uint64_t)a - (uint64_t)b);
  case QV_STEP_MULTIPLY:
    return (int64_t)((uint64_t)a * (uint64_t)b);
  case QV_STEP_DIVIDE:
    return a / b;
  case QV_STEP_MIN:
    return a < b ? a : b;
  default:
    return a > b ? a : b;
  }
}

static void perform(qv_function *function, const qv_step *step) {
  const qv_site *site = &function->image->sites[step->a];
  const uint32_t *lists = function->image->script.lists;
  size_t count = qv_site_words(site);
  for (size_t i = 0; i < count; i++) function->words[i] = function->registers[lists[step->b + i]];
  qv_perform(&function->host, step->a, function->words);
  if (qv_site_yields(site))
    memcpy(&function->registers[step->to], function->words,
           qv_array_words(site->yields.rank) * sizeof(qv_word));
}

void qv_run_script(qv_function *function) {
  const qv_script *script = &function->image->script;
  qv_word *registers = function->registers;
  for (size_t i = 0; i < script->step_count; i++) {
    const qv_step *step = &script->steps[i];
    qv_word *to = &registers[step->to];
    switch (step->opcode) {
    case QV_STEP_ADDRESS:
      to->pointer = &registers[step->a];
      break;
    case QV_STEP_LOAD:
      to->integer = 0;
      memcpy(to, registers[step->a].pointer, step->b);
      break;
    case QV_STEP_STORE:
      memcpy(to->pointer, &registers[step->a], step->b);
      break;
    case QV_STEP_PERFORM:
      perform(function, step);
      break;
    default:
      to->integer = compute(step->opcode, registers[step->a].integer, registers[step->b].integer);
    }
  }
}
