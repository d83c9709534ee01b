/* One --arg, a .npy file or a number, as a dense array of the type that a function takes. */
#ifndef QV_QRUN_CALL_ARGUMENT_H
#define QV_QRUN_CALL_ARGUMENT_H

#include "call/storage.h"
#include "compiled/function.h"
#include "passes/diagnostic.h"

/* Loads argument `index`, counted from 0. The view lies in the storage, which the caller releases,
 * after a failure too. */
bool qv_argument_load(const char *word, const qv_function_info *function, size_t index,
                      qv_diagnostic_sink sink, qv_view *out_view, qv_storage *out_storage);

#endif
