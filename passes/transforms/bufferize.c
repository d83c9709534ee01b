#include "transforms/transforms.h"

bool qv_bufferize_run(MlirOperation module) {
  (void)module;
  return true;
}
