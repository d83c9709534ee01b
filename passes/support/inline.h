/* Copies of a block's ops, and calls replaced by their callees. */
#ifndef QV_PASSES_SUPPORT_INLINE_H
#define QV_PASSES_SUPPORT_INLINE_H

#include "support/ir.h"

/* Copies the ops of `owner`'s first block to `cursor`, with `arguments` for the block's. Its
 * terminator is not copied: the values that it would take go to `out_yielded`. */
void qv_copy_body(qv_cursor cursor, MlirOperation owner, const MlirValue *arguments,
                  MlirValue *out_yielded);

/* The same for the first block of any of its regions. */
void qv_copy_region(qv_cursor cursor, MlirOperation owner, intptr_t region,
                    const MlirValue *arguments, MlirValue *out_yielded);

/* Replaces a call by the body of `callee`, a function of one block that does not hold the call. */
void qv_inline_call(MlirOperation call, MlirOperation callee);

#endif
