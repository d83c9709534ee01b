/* The steps of the import, in their order. Each is false after it has reported an error. */
#ifndef QV_CATALYST_STEPS_H
#define QV_CATALYST_STEPS_H

#include "quantum.h"

/* Whether the op is of one of Catalyst's dialects. */
bool qv_catalyst_owns(MlirOperation op);

/* Gives each op one place, outside Python's libraries. */
void qv_catalyst_locate(MlirOperation module);

/* Reports the first op of the module that asks for something which is not supported. */
bool qv_catalyst_check_support(MlirOperation module);

/* Leaves one module of functions, in which each call is a func.call that fits its callee. */
bool qv_catalyst_flatten(MlirOperation module);

/* That step gives each of grad, value_and_grad, vjp and jvp to the second. */
bool qv_is_gradient_op(MlirOperation op);
bool qv_rewrite_gradient(MlirOperation op, MlirOperation callee);

/* Inlines all that a quantum function calls, so that its ops are its whole circuit. */
bool qv_catalyst_inline(MlirOperation function, MlirSymbolTable symbols);

/* Checks the form and the place of each quantum op. Later steps trust both. */
bool qv_catalyst_check_ops(MlirOperation function);

/* Dissolves adjoint regions, and brings the other quantum ops to one form each. */
bool qv_catalyst_normalize(MlirOperation function);

/* Parts of that step, which replace a sample or counts. `device` is the last before it, or null. */
void qv_normalize_device(MlirOperation device);
bool qv_normalize_sample(MlirOperation op, MlirOperation device);
bool qv_normalize_counts(MlirOperation op, MlirOperation device);

/* Replaces the quantum ops by those of the tape. */
bool qv_catalyst_record(MlirOperation function);

#endif
