/* A function's types, as messages and --describe show them. */
#ifndef QV_QRUN_CALL_SIGNATURE_H
#define QV_QRUN_CALL_SIGNATURE_H

#include "base/prose.h"
#include "compiled/function.h"
#include "flags/command.h"

/* "float64[3, ?]", or for a scalar "float64". A very long one is cut short. */
qv_phrase qv_phrase_array(const char *dtype, size_t rank, const int64_t *shape);
qv_phrase qv_phrase_type(const qv_array_type *type);

void qv_signature_describe(qv_prose *text, const qv_function_info *function);

/* Whether the command has an --arg for each argument, and an -o for each result or none. */
bool qv_signature_check(const qv_function_info *function, const qv_command *command,
                        qv_diagnostic_sink sink);

#endif
