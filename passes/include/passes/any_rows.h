/* Frees a mapped function from the number of rows that it was traced for. */
#ifndef QV_PASSES_ANY_ROWS_H
#define QV_PASSES_ANY_ROWS_H

#include "mlir-c/IR.h"

/* Takes a verified module before its pipeline, and a function of it with static shapes. Afterwards
 * each dynamic extent of that function's type is the number of rows, and its caller must see that
 * they agree. False after an error. */
bool qv_allow_any_rows(MlirModule module, const char *entry);

#endif
