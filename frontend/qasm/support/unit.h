/* What all stages of one import share: memory, sources, budgets, and the way out on an error.
 *
 * An error unwinds with longjmp. That is safe because a stage owns nothing on its stack: all its
 * memory is in these arenas, or in a vector that the import frees. */
#ifndef QV_QASM_UNIT_H
#define QV_QASM_UNIT_H

#include "frontend/includes.h"
#include "passes/diagnostic.h"
#include "support/arena.h"
#include "support/bounds.h"

#include <locale.h>
#include <setjmp.h>

typedef struct qv_qasm_place {
  uint32_t source; /* an index into the unit's sources */
  uint32_t line;
  uint32_t column;
} qv_qasm_place;

/* A call or an include that is under way. An error lists them in notes. */
typedef struct qv_qasm_call_site {
  const char *what;
  const char *name;
  qv_qasm_place place;
  const struct qv_qasm_call_site *outer;
} qv_qasm_call_site;

/* A growing array. Its owner frees `items`. */
#define QV_QASM_VECTOR(type)                                                                       \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

/* Appends `n` uninitialised items, and yields the first. */
#define QV_QASM_EXTEND(unit, vector, n)                                                            \
  ((vector).items = qv_qasm_reserve(unit, (vector).items, &(vector).capacity,                      \
                                    (vector).count + (n), sizeof(__typeof__(*(vector).items))),    \
   (vector).count += (n), &(vector).items[(vector).count - (n)])

typedef enum qv_qasm_outcome { OUTCOME_RUNNING, OUTCOME_FAILED, OUTCOME_ENDED } qv_qasm_outcome;

typedef struct qv_qasm_unit {
  jmp_buf exit; /* receives a qv_qasm_outcome */
  qv_diagnostic_sink sink;
  locale_t c_locale;
  qv_qasm_arena lasting; /* lives as long as the import */
  qv_qasm_arena syntax;  /* a top-level statement's tree; a definition's stays */
  qv_qasm_arena scratch; /* a statement's temporaries; a declaration's stay for its scope */
  qv_includes includes;
  QV_QASM_VECTOR(struct qv_qasm_source *) sources;
  QV_QASM_VECTOR(struct qv_qasm_alias) aliases;
  struct qv_qasm_name **names; /* an open-addressed hash table */
  size_t name_count, name_capacity;

  const qv_qasm_call_site *calls;
  qv_qasm_place
      statement; /* the top-level statement under way, which a spent budget is blamed on */
  int64_t steps_left;
  uint32_t depth;

  bool mute_warnings;
  qv_qasm_place warned[QV_QASM_MAX_WARNINGS];
  size_t warning_count;
} qv_qasm_unit;

void qv_qasm_unit_destroy(qv_qasm_unit *unit);

/* These fail the import when memory runs out. */
void *qv_qasm_allocate(qv_qasm_unit *unit, qv_qasm_arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));
void *qv_qasm_grow(qv_qasm_unit *unit, void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));
char *qv_qasm_format(qv_qasm_unit *unit, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline void *qv_qasm_reserve(qv_qasm_unit *unit, void *items, size_t *capacity,
                                    size_t needed, size_t size) {
  return items && needed <= *capacity ? items : qv_qasm_grow(unit, items, capacity, needed, size);
}

_Noreturn void qv_qasm_fail_on_steps(qv_qasm_unit *unit);
_Noreturn void qv_qasm_fail_on_depth(qv_qasm_unit *unit, qv_qasm_place place);

static inline void qv_qasm_spend(qv_qasm_unit *unit, size_t steps) {
  unit->steps_left -= (int64_t)steps;
  if (unit->steps_left < 0) qv_qasm_fail_on_steps(unit);
}

/* Every recursion passes through this pair. */
static inline void qv_qasm_descend(qv_qasm_unit *unit, qv_qasm_place place) {
  if (++unit->depth > QV_QASM_MAX_DEPTH) qv_qasm_fail_on_depth(unit, place);
}
static inline void qv_qasm_ascend(qv_qasm_unit *unit) { unit->depth--; }

#endif
