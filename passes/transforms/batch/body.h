/* The ops of one block as a graph, in which an op stands for all that its regions hold. */
#ifndef QV_PASSES_TRANSFORMS_BATCH_BODY_H
#define QV_PASSES_TRANSFORMS_BATCH_BODY_H

#include "support/graph.h"
#include "support/map.h"

/* scf.for's operands. */
enum { QV_FOR_START, QV_FOR_END, QV_FOR_STEP, QV_FOR_CARRIED };

/* A carried value before an scf.for, at the start of a step, and at its end. */
static inline MlirValue qv_carried_initial(MlirOperation loop, size_t index) {
  return qv_operand(loop, QV_FOR_CARRIED + index);
}
static inline MlirValue qv_carried_argument(MlirOperation loop, size_t index) {
  return mlirBlockGetArgument(qv_body(loop), 1 + (intptr_t)index);
}
static inline MlirValue qv_carried_yield(MlirOperation loop, size_t index) {
  return qv_operand(mlirBlockGetTerminator(qv_body(loop)), index);
}
static inline void qv_set_carried_initial(MlirOperation loop, size_t index, MlirValue value) {
  mlirOperationSetOperand(loop, QV_FOR_CARRIED + (intptr_t)index, value);
}

/* Whether `op` is an scf.for with a signed counter of type index. */
bool qv_is_counted_loop(MlirOperation op);

/* A map as a set of ops. */
static inline bool qv_is_marked(const qv_map *set, MlirOperation op) {
  return qv_map_get(set, qv_key_pointer(op.ptr)) == 1;
}
static inline void qv_mark(qv_map *set, MlirOperation op) {
  qv_map_set(set, qv_key_pointer(op.ptr), 1);
}

/* Appends the values of `op`'s own block that it uses, some perhaps twice. */
void qv_append_used(MlirOperation op, qv_value_list *values);

/* All ops but the terminator. The caller frees the list. */
qv_op_list qv_list_body(MlirBlock block);

/* Puts ops of a block, and of the blocks around it, in order: outer ones first. */
void qv_sort_ops(qv_op_list *ops);

/* The owner of the only use, if it has one result; or null. */
MlirOperation qv_only_user(MlirValue value);

bool qv_results_are_unused(MlirOperation op);

/* From last to first, erases those of the ops, which have no effect, that nothing uses. */
void qv_erase_unused(const qv_op_list *ops);

#endif
