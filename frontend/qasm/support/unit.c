#include "support/unit.h"

#include "support/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void qv_qasm_unit_destroy(qv_qasm_unit *unit) {
  if (unit->c_locale) freelocale(unit->c_locale);
  qv_qasm_arena_destroy(&unit->lasting);
  qv_qasm_arena_destroy(&unit->syntax);
  qv_qasm_arena_destroy(&unit->scratch);
  free(unit->sources.items);
  free(unit->names);
}

void *qv_qasm_allocate(qv_qasm_unit *unit, qv_qasm_arena *arena, size_t count, size_t size) {
  size_t bytes;
  void *memory =
      __builtin_mul_overflow(count, size, &bytes) ? NULL : qv_qasm_arena_allocate(arena, bytes);
  if (!memory) qv_qasm_fail(unit, unit->statement, "out of memory");
  return memory;
}

void *qv_qasm_grow(qv_qasm_unit *unit, void *items, size_t *capacity, size_t needed, size_t size) {
  size_t grown = *capacity ? 2 * *capacity : 64;
  if (grown < needed) grown = needed;
  void *moved = reallocarray(items, grown, size);
  if (!moved) qv_qasm_fail(unit, unit->statement, "out of memory");
  *capacity = grown;
  return moved;
}

char *qv_qasm_format(qv_qasm_unit *unit, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = qv_qasm_allocate(unit, &unit->lasting, size, 1);
  va_start(arguments, format);
  (void)vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

void qv_qasm_fail_on_steps(qv_qasm_unit *unit) {
  unit->calls = NULL;
  qv_qasm_fail(unit, unit->statement,
               "unrolling this statement takes the program past the limit of %d steps; look for a "
               "loop without end, or definitions that multiply",
               QV_QASM_MAX_STEPS);
}

void qv_qasm_fail_on_depth(qv_qasm_unit *unit, qv_qasm_place place) {
  qv_qasm_fail(unit, place, "brackets, blocks and calls nest more than %d deep%s",
               QV_QASM_MAX_DEPTH, unit->calls ? "; look for a recursion without end" : "");
}
