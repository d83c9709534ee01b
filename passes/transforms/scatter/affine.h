/* What is known about an integer at all points of a grid: its bounds, and perhaps a formula. */
#ifndef QV_PASSES_TRANSFORMS_SCATTER_AFFINE_H
#define QV_PASSES_TRANSFORMS_SCATTER_AFFINE_H

#include "support/builder.h"

/* An extent is positive, or negative if it is dynamic. */
typedef struct qv_grid {
  int64_t rank;
  int64_t extents[QV_MAX_RANK];
} qv_grid;

/* A run-time integer that is the same at all points: a scalar, or a tensor's element by its
 * row-major position. */
typedef struct qv_symbol {
  MlirValue value;
  int64_t position;
} qv_symbol;

/* The integer lies in [low, high]. If `exact`, it is constant + symbol + the sum of
 * steps[axis] * point[axis], modulo 2^64, where a null symbol is 0 and an axis of extent 1 has no
 * step. */
typedef struct qv_affine {
  int64_t low, high;
  bool exact;
  int64_t constant;
  qv_symbol symbol;
  int64_t steps[QV_MAX_RANK];
} qv_affine;

/* Only bounds, unless they meet. */
qv_affine qv_affine_between(int64_t low, int64_t high);

static inline qv_affine qv_affine_constant(int64_t constant) {
  return qv_affine_between(constant, constant);
}
static inline qv_affine qv_affine_unknown(void) { return qv_affine_between(INT64_MIN, INT64_MAX); }

static inline bool qv_affine_is_constant(const qv_affine *a) {
  return a->low == a->high && a->exact && !a->symbol.value.ptr;
}
static inline bool qv_affine_is_within(const qv_affine *a, int64_t low, int64_t high) {
  return a->low >= low && a->high <= high;
}

/* A point's coordinate along `axis`, and its row-major position in a static grid. */
qv_affine qv_affine_coordinate(const qv_grid *grid, int64_t axis);
qv_affine qv_affine_position(const qv_grid *grid);

/* A result that may not fit in 64 bits has no bounds. Such a sum keeps its formula. */
qv_affine qv_affine_sum(const qv_affine *a, const qv_affine *b);
qv_affine qv_affine_product(const qv_affine *a, int64_t factor);

/* Whether both are exact, with one formula. */
bool qv_affine_equal(const qv_affine *a, const qv_affine *b);

enum { QV_NO_AXIS = -1, QV_MANY_AXES = -2 };

/* The one axis along which an exact integer changes, or one of the above. */
int64_t qv_affine_axis(const qv_affine *a);

static inline bool qv_affine_is_uniform(const qv_affine *a) {
  return a->exact && qv_affine_axis(a) == QV_NO_AXIS;
}

/* An exact integer at the grid's first point. */
qv_affine qv_affine_origin(const qv_affine *a, const qv_grid *grid);

/* Computes an exact integer. Only those entries of `point` are read that it depends on. */
qv_index qv_affine_emit(qv_builder builder, const qv_affine *a, const qv_index *point);

#endif
