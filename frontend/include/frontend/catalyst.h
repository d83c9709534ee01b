/* The front end for the IR that Catalyst exports. */
#ifndef QV_FRONTEND_CATALYST_H
#define QV_FRONTEND_CATALYST_H

#include "mlir-c/IR.h"

/* Rewrites a parsed module's quantum functions into the qv dialect, and removes what only
 * Catalyst's runtime needs. A module with none of Catalyst's ops stays as it is. The context must
 * have had qv_dialect_add_upstream. False after an error, which has then gone to the context's
 * handlers. */
bool qv_catalyst_import(MlirModule module);

#endif
