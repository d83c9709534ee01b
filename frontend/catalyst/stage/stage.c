#include "stage/stage.h"

bool qv_stage_tapes(MlirOperation module) {
  (void)module;
  return true;
}
