/* Proves that a module does nothing but run one circuit on each row of its table. */
#ifndef QV_PASSES_LOWER_ENTRY_H
#define QV_PASSES_LOWER_ENTRY_H

#include "dialect/ops.h"

/* That circuit; or null, after an error that says what else the module does. */
MlirOperation qv_entry_circuit(const qv_ops *ops, MlirModule module);

#endif
