#include "program/traits.h"

#include "plan/span.h"
#include "program/program.h"

bool qv_program_is_dynamic(const qv_program *program) { return program->is_dynamic; }

bool qv_program_exceeds_states(const qv_program *program) {
  return qv_program_qubit_count(program) > QV_MAX_DIMENSIONS;
}
