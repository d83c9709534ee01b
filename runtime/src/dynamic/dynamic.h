/* The method for programs with resets, conditions or measurements before their end. It defers the
 * measurements where that is cheaper, and else branches on their outcomes. */
#ifndef QV_DYNAMIC_DYNAMIC_H
#define QV_DYNAMIC_DYNAMIC_H

#include "dynamic/team.h"

typedef enum qv_dynamic_way { QV_WAY_CHEAPER, QV_WAY_DEFERRED, QV_WAY_BRANCHED } qv_dynamic_way;

/* An executable's state. It has a deferred executable, or else a tree and its walkers. */
typedef struct qv_dynamic {
  qv_executable *deferred;
  qv_tree tree;
  qv_walker walker;
  qv_team team;
  size_t result_bits;
} qv_dynamic;

/* The method's `create`, for tests that reach both ways and every edge with small programs. */
qv_status qv_dynamic_create(qv_executable *executable, const qv_program *program,
                            const qv_request *request, const qv_geometry *geometry,
                            qv_dynamic_way way, qv_walk_tuning tuning);

/* choice.c. It does not depend on the threads or the rows, which must not change a shot. */
bool qv_deferring_is_cheaper(const qv_tree *tree, const qv_executable *deferred);

#endif
