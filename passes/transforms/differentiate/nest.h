/* A linalg op as a nest of loops. */
#ifndef QV_PASSES_TRANSFORMS_DIFFERENTIATE_NEST_H
#define QV_PASSES_TRANSFORMS_DIFFERENTIATE_NEST_H

#include "transforms/differentiate/reverse.h"

typedef struct qv_nest {
  MlirOperation op;
  int64_t loop_count;
  size_t input_count, operand_count;
  qv_list *maps; /* as in qv_loops */
} qv_nest;

/* False unless each axis runs along one loop or none, and all outputs along the same. The caller
 * frees `maps` in either case. */
bool qv_nest_read(MlirOperation op, qv_nest *out_nest);

/* Whether the map has an axis along each of the loops. */
bool qv_map_covers(const qv_list *map, int64_t loop_count);

/* product.c: adds to a factor's adjoint by a product that BLAS can run. False, with nothing done,
 * for any other op. */
bool qv_reverse_product(qv_reverser *self, const qv_nest *nest);

#endif
