#include "transforms/transforms.h"

bool qv_unpeel_run(MlirOperation module) {
  (void)module;
  return true;
}
