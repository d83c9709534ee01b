/* Clears away what keeps the two sides of a copy apart, once plain coalescing can do no more. */
#ifndef QV_PASSES_BUFFERIZE_OBSTACLES_H
#define QV_PASSES_BUFFERIZE_OBSTACLES_H

#include "transforms/bufferize/access.h"

/* A source that each step of a loop writes anew is allocated in the step, where its target is
 * known. True if it moved. */
bool qv_sink_source(qv_bufferizer *self, const qv_function_facts *function, MlirOperation copy);

/* A target that is part of a fresh copy of another buffer is made before the source is computed,
 * which can then be computed in it. True if it moved. */
bool qv_advance_target(qv_bufferizer *self, const qv_function_facts *function, MlirOperation copy);

/* The slices of the source that may be read after the copy, if copies of them could stand for them
 * and would cost less than it. The caller frees the list. */
qv_value_list qv_choose_snapshots(qv_bufferizer *self, const qv_function_facts *function,
                                  MlirOperation copy);

/* Gives the slice's uses to a copy, made where the slice is. */
void qv_take_snapshot(MlirValue slice);

#endif
