/* The inputs that --grad names. */
#ifndef QV_QRUN_INPUT_GRADIENT_INPUTS_H
#define QV_QRUN_INPUT_GRADIENT_INPUTS_H

#include "input/inputs.h"

/* `names` has commas between inputs or arrays of them, and NULL is all. Writes the inputs in
 * declaration order, and returns their count, which is 0 after an error. */
size_t qv_gradient_inputs_find(const qv_inputs *inputs, const char *names, uint32_t *out_inputs,
                               qv_diagnostic_sink sink);

#endif
