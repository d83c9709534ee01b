/* qopt needs all of MLIR and LLVM, so it lives in the plugin that already holds them. */
#include "main.h"
#include "options.h"
#include "plugin/plugin.h"

#include <stdio.h>

int main(int argc, char **argv) {
  __typeof__(&qopt_main) run = qv_plugin_symbol("qopt_main");
  if (run) return run(argc, argv);
  fprintf(stderr, "qopt: error: cannot load qvmap's compiler plugin: %s\n", qv_plugin_error());
  return QOPT_FAILED;
}
