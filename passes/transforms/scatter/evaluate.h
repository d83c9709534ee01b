/* Follows an index back through the ops that compute it, to learn its formula and its bounds.
 *
 * Unregistered ops have met no verifier, so each rule checks what it relies on, and knows nothing
 * about an op that is malformed. */
#ifndef QV_PASSES_TRANSFORMS_SCATTER_EVALUATE_H
#define QV_PASSES_TRANSFORMS_SCATTER_EVALUATE_H

#include "transforms/scatter/affine.h"

/* An element of a tensor, as a function of the grid's point. A scalar's has rank 0. */
typedef struct qv_place {
  int64_t rank;
  const qv_affine *coordinates;
} qv_place;

/* The element of `value` at `place`. Its symbol can be read just before `anchor`. If `anchor` is an
 * scf.for, its steps from 0 are the points of the grid. */
qv_affine qv_evaluate(MlirOperation anchor, const qv_grid *grid, MlirValue value, qv_place place);

/* The bounds of an integer or index type; the unknown for a ui64, or any other type. */
qv_affine qv_bounds_of_type(MlirType type);

/* The dense integers of a constant op; null for any other value. */
MlirAttribute qv_constant_integers(MlirValue value);
int64_t qv_integer_at(MlirAttribute integers, int64_t position);

/* The rest is for the rules, which are split by the kind of op. */

typedef struct qv_evaluator {
  MlirOperation anchor;
  const qv_grid *grid;
  const struct qv_generic_frame *frame; /* the linalg.generic whose body is being read */
  int depth, visits;
} qv_evaluator;

qv_affine qv_evaluate_at(qv_evaluator *self, MlirValue value, qv_place place);

/* The row-major position of a place in a tensor; the unknown unless it is surely inside. */
qv_affine qv_position_in(MlirValue tensor, qv_place place);

/* Each returns false if it has no rule for the op, which has one result. */
bool qv_evaluate_arithmetic(qv_evaluator *self, MlirOperation op, qv_place place, qv_affine *out);
bool qv_evaluate_layout(qv_evaluator *self, MlirOperation op, qv_place place, qv_affine *out);

#endif
