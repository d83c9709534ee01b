/* Builds upstream ops on indices and tensors, and the loops and branches around them. */
#ifndef QV_PASSES_SUPPORT_BUILDER_H
#define QV_PASSES_SUPPORT_BUILDER_H

#include "support/window.h"

/* NumPy's limit. It lets a shape be an array on the stack. */
#define QV_MAX_RANK 64

typedef struct qv_builder {
  qv_cursor cursor;
  MlirLocation location;
} qv_builder;

static inline qv_builder qv_builder_before(MlirOperation op) {
  return (qv_builder){qv_cursor_before(op), mlirOperationGetLocation(op)};
}

/* An op with one result and no attribute. */
MlirValue qv_emit(qv_builder builder, const char *name, MlirType result, size_t count,
                  const MlirValue *operands);

/* Such an op whose result has the type of its operands. */
MlirValue qv_emit_binary(qv_builder builder, const char *name, MlirValue a, MlirValue b);

MlirValue qv_emit_constant(qv_builder builder, MlirAttribute value);

/* Gives an integer another signedness, since arith takes only signless ones. */
MlirValue qv_emit_reinterpret(qv_builder builder, MlirValue integer, MlirType type);

/* These emit nothing where the answer is already at hand. */
MlirValue qv_emit_index(qv_builder builder, qv_index index);
qv_index qv_emit_sum(qv_builder builder, qv_index a, qv_index b);
qv_index qv_emit_product(qv_builder builder, qv_index a, int64_t factor);
qv_index qv_emit_extent(qv_builder builder, MlirValue tensor, int64_t axis);
qv_index qv_emit_to_index(qv_builder builder, MlirValue integer);

/* arith.cmpi's predicates, by their numbers. */
typedef enum qv_predicate {
  QV_EQ,
  QV_NE,
  QV_SLT,
  QV_SLE,
  QV_SGT,
  QV_SGE,
  QV_ULT,
  QV_ULE,
  QV_UGT,
  QV_UGE
} qv_predicate;

MlirValue qv_emit_compare(qv_builder builder, qv_predicate predicate, qv_index a, qv_index b);

/* A null `a` is true. */
MlirValue qv_emit_and(qv_builder builder, MlirValue a, MlirValue b);

/* `at` and `window` have an entry for each axis of `tensor`. */
MlirValue qv_emit_extract(qv_builder builder, MlirValue tensor, const qv_index *at);
MlirValue qv_emit_insert(qv_builder builder, MlirValue element, MlirValue tensor,
                         const qv_index *at);
MlirValue qv_emit_extract_slice(qv_builder builder, MlirType result, MlirValue tensor,
                                const qv_window_axis *window);
MlirValue qv_emit_insert_slice(qv_builder builder, MlirValue slice, MlirValue tensor,
                               const qv_window_axis *window);

/* A loop or a branch carries `count` values. Each of these moves the builder into or out of it, and
 * changes `carried` to the values' names there. */

/* Opens a loop from 0 to `end`, and returns its counter. */
MlirValue qv_open_for(qv_builder *builder, qv_index end, size_t count, MlirValue *carried);

/* Opens a branch that passes the values on as they are unless `condition` holds. */
void qv_open_if(qv_builder *builder, MlirValue condition, size_t count, const MlirValue *carried);

/* Closes all that was opened since the builder was `outer`. */
void qv_close(qv_builder *builder, qv_builder outer, size_t count, MlirValue *carried);

#endif
