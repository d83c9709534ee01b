#include "schedule.h"

#include <stdio.h>
#include <string.h>

/* Upstream passes that keep the qv dialect's rules. */
static const qv_pass upstream[] = {
    {"canonicalize", "MLIR's canonicalizer", NULL},
    {"cse", "MLIR's elimination of common subexpressions", NULL},
    {"symbol-dce", "MLIR's removal of unused functions", NULL},
};
enum { UPSTREAM_COUNT = sizeof upstream / sizeof *upstream };

bool qopt_describe_pass(size_t index, qv_pass *out_pass) {
  size_t own = 0;
  while (qv_pipeline_pass(own)) own++;
  if (index < own)
    *out_pass = *qv_pipeline_pass(index);
  else if (index == own)
    *out_pass = (qv_pass){QV_PIPELINE_NAME, "All of the above, in order", NULL};
  else if (index <= own + UPSTREAM_COUNT)
    *out_pass = upstream[index - own - 1];
  else
    return false;
  return true;
}

static bool add_step(MlirPassManager manager, const char *step) {
  MlirStringRef unknown;
  if (qv_pipeline_add_text(mlirPassManagerGetAsOpPassManager(manager), step, &unknown)) return true;
  fprintf(stderr, "qopt: error: '%.*s' is not a pass or a pipeline; %s\n", (int)unknown.length,
          unknown.data,
          memmem(unknown.data, unknown.length, "(qv-", 4)
              ? "the qv passes stand in builtin.module(...) or func.func(...)"
              : "--list-passes names them");
  return false;
}

MlirPassManager qopt_schedule(MlirContext context, const qopt_options *options,
                              MlirOpPrintingFlags flags) {
  MlirPassManager manager =
      mlirPassManagerCreateOnOperation(context, mlirStringRefCreateFromCString("builtin.module"));
  for (size_t i = 0; i < options->step_count; i++) {
    if (add_step(manager, options->steps[i])) continue;
    mlirPassManagerDestroy(manager);
    return (MlirPassManager){0};
  }
  if (options->print_before_all || options->print_after_all)
    mlirPassManagerEnableIRPrinting(manager, options->print_before_all, options->print_after_all,
                                    false, false, false, flags, mlirStringRefCreate("", 0));
  if (options->timing) mlirPassManagerEnableTiming(manager);
  return manager;
}
