/* Which ops have no effect, when calls are followed into the module's functions. */
#ifndef QV_PASSES_TRANSFORMS_BATCH_CALLEES_H
#define QV_PASSES_TRANSFORMS_BATCH_CALLEES_H

#include "support/array.h"
#include "support/ir.h"
#include "support/map.h"

typedef struct qv_callee {
  MlirOperation function;
  bool has_effect, runs_circuit;
  bool has_shots; /* so two runs of it differ */
} qv_callee;

typedef struct qv_callees {
  MlirSymbolTable symbols;
  /* Those read so far. One that has no effect follows all that it calls. */
  QV_ARRAY(qv_callee) read;
  qv_map index_by_function;
  int depth;
} qv_callees;

qv_callees qv_callees_create(MlirOperation module);
void qv_callees_destroy(qv_callees *callees);

/* The function that a func.call or a qv.batch names. For any other op, or one that names nothing,
 * `function` is null. Recursion counts as an effect. */
qv_callee qv_read_callee(qv_callees *callees, MlirOperation op);

/* Covers the ops in its regions too. True where it cannot tell. */
bool qv_has_effect(qv_callees *callees, MlirOperation op);

/* The same, of an op that has no effect, for whether it runs a circuit with shots. */
bool qv_draws_shots(qv_callees *callees, MlirOperation op);

#endif
