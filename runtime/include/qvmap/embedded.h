/* What stands behind the functions in an object file from qopt. See docs/embedding.md. */
#ifndef QVMAP_EMBEDDED_H
#define QVMAP_EMBEDDED_H

#include "qvmap/context.h"
#include "qvmap/program.h"

/* It lies in the object file, whose NAME_embedded() returns it. Its first call plans it, and it
 * keeps the plan. Any thread may use it; calls of one take turns, and calls of two do not. */
typedef struct qv_embedded qv_embedded;

/* Frees all that it keeps, and makes later calls run on `context`, which must last until it is
 * replaced or released. With NULL they run on a default context of its own, as they do at first.
 * Accepts a NULL `embedded`. */
QV_API void qv_embedded_use_context(qv_embedded *embedded, qv_context *context);

/* The same with NULL: its memory and threads are gone until the next call. */
QV_API void qv_embedded_release(qv_embedded *embedded);

/* Every later call of a module's function draws its shots from `*seed`. With NULL, the module's own
 * seed holds again, or else each call has a new one. Accepts a NULL `embedded`. */
QV_API void qv_embedded_set_seed(qv_embedded *embedded, const uint64_t *seed);

/* What NAME_program calls. The caller owns the new program. */
QV_API QV_MUST_USE qv_status qv_embedded_program(const qv_embedded *embedded,
                                                 qv_program **out_program);

/* What NAME calls for a circuit. Both buffers are dense, row after row. */
QV_API QV_MUST_USE qv_status qv_embedded_probs(qv_embedded *embedded, size_t rows,
                                               const double *params, double *out_probs);

/* What NAME calls for a module's function, with its machine code, if it has any, and its arguments
 * as words. */
QV_API QV_MUST_USE qv_status qv_embedded_call(qv_embedded *embedded, void (*code)(void),
                                              const void *words);

#endif
