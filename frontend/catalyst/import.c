#include "frontend/catalyst.h"

#include "stage/stage.h"

bool qv_catalyst_import(MlirModule module) {
  return qv_stage_tapes(mlirModuleGetOperation(module));
}
