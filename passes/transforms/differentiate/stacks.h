/* A stack holds a value for each step of a loop, along its first axis. */
#ifndef QV_PASSES_TRANSFORMS_DIFFERENTIATE_STACKS_H
#define QV_PASSES_TRANSFORMS_DIFFERENTIATE_STACKS_H

#include "support/builder.h"

/* `like` is a scalar or has a static shape. It only gives the type of a row. */
MlirValue qv_stack_create(qv_builder builder, qv_index count, MlirValue like);
MlirValue qv_stack_read(qv_builder builder, MlirValue stack, qv_index row, MlirValue like);
MlirValue qv_stack_write(qv_builder builder, MlirValue stack, qv_index row, MlirValue value);

/* A tensor of the type of `like`, which has a static shape. It is 1 at the element numbered `hot`
 * if its own are numbered from `first`, and else 0. */
MlirValue qv_emit_one_hot(qv_builder builder, MlirValue like, int64_t first, MlirValue hot);

#endif
