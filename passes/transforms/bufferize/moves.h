/* Moves the ops that make a view up, so that it exists where a temporary is first used. */
#ifndef QV_PASSES_BUFFERIZE_MOVES_H
#define QV_PASSES_BUFFERIZE_MOVES_H

#include "transforms/bufferize/access.h"

enum { QV_MAX_MOVED = 64 };

typedef struct qv_mover {
  const qv_function_facts *function;
  MlirOperation anchor;
  MlirOperation ops[QV_MAX_MOVED]; /* producers first */
  size_t count, visited;
} qv_mover;

/* Lists the ops that `value` needs before the anchor. False if one cannot move, or if the value
 * depends on `temporary`. */
bool qv_plan_moves(qv_mover *plan, MlirValue value, MlirValue temporary);
void qv_apply_moves(const qv_mover *plan);

void qv_move_before(MlirOperation op, MlirOperation anchor);

#endif
