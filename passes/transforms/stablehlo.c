#include "passes/stablehlo.h"

bool qv_stablehlo_lower(MlirOperation root) {
  (void)root;
  return true;
}

bool qv_function_fold(MlirOperation function) {
  (void)function;
  return true;
}
