/* The size of an element, and the type of a function whose body has changed. */
#ifndef QV_PASSES_SUPPORT_TYPES_H
#define QV_PASSES_SUPPORT_TYPES_H

#include "support/ir.h"

/* 0 for what is not a number. */
int64_t qv_element_bytes(MlirType element);

/* Sets a function's type from its block's arguments and its return. */
void qv_update_function_type(MlirOperation function);

#endif
